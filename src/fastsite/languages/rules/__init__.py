"""Rules: users' conditions on records, in Python's expression syntax."""

from .bounds import STANDARD_FUNCTIONS as STANDARD_FUNCTIONS
from .bounds import TooLarge as TooLarge
from .engine import CompiledRule as CompiledRule
from .engine import RulesEngine as RulesEngine
