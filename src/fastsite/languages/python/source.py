"""One file of source: reading it, checking it, and positions in it."""

from __future__ import annotations

import ast
import sys
from typing import Any

from ... import expr as E

MAX_DEPTH = 2000
"""The most levels that a syntax tree may have. Each `elif`, and each operator of a chain, is one."""
LAZY_ANNOTATIONS = sys.version_info >= (3, 14)


def parse(source: Any, filename: str, mode: str) -> Any:
    """The syntax tree of a valid program.

    Many of Python's syntax errors and warnings, such as a `return` outside a function, come from the stages after its
    parser. So the compiler is asked for its verdict, and the bytecode is thrown away.
    """
    tree: Any = (
        source if isinstance(source, ast.AST) else compile(source, filename, mode, ast.PyCF_ONLY_AST, dont_inherit=True)
    )
    try:
        compile(tree, filename, mode, dont_inherit=True)
    except RecursionError:
        # The compiler takes deeper text than it takes trees.
        if tree is source:
            raise
        compile(source, filename, mode, dont_inherit=True)
    return tree


class Source:
    """What all the scopes of one file share."""

    def __init__(self, filename: str, body: list[ast.stmt], lazy: bool) -> None:
        self.filename, self.lazy = filename, lazy
        self.frames = 0
        """How many nested calls it can take to translate any part."""
        self.constants: dict[tuple[type, object], E.Constant] = {}
        self.annotations_are_text = any(
            alias.name == "annotations"
            for statement in body
            if statement.__class__ is ast.ImportFrom and statement.module == "__future__"
            for alias in statement.names
        )

    def span(self, node: Any) -> E.Span:
        return E.Span(self.filename, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)

    def refusal(self, node: Any, reason: str) -> SyntaxError:
        return SyntaxError(
            reason, (self.filename, getattr(node, "lineno", 1), getattr(node, "col_offset", 0) + 1, None)
        )
