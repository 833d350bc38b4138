"""Lox, the language of Crafting Interpreters, built on fastsite's public API alone.

Read it in this order:

    scanner     text to tokens
    parser      the grammar, in one pass: an expression tree is the only syntax tree
    resolver    which variable each name means
    trees       the tree for each construct
    binder      what the operators, calls and properties in those trees mean
    objects     classes and instances, which answer for themselves in every language
    engine      all of that, for hosts, the command and editors
"""

from .errors import LoxError as LoxError
from .objects import LoxClass as LoxClass
from .objects import LoxInstance as LoxInstance
