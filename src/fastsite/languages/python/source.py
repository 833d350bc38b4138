"""One file of source: what its scopes share, and positions in it."""

from __future__ import annotations

import ast
import sys
from typing import Any

from ... import expr as E

MAX_DEPTH = 2000
"""The most levels that a syntax tree may have. Each `elif`, and each operator of a chain, is one."""
LAZY_ANNOTATIONS = sys.version_info >= (3, 14)
_new_tuple = tuple.__new__  # twice as quick as calling a named tuple's class


class Source:
    def __init__(self, filename: str, body: list[ast.stmt], lazy: bool) -> None:
        self.filename, self.lazy = filename, lazy
        self.lazy_imports: set[str] = set()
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
        return _new_tuple(E.Span, (self.filename, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset))

    def refusal(self, node: Any, reason: str) -> SyntaxError:
        return SyntaxError(
            reason, (self.filename, getattr(node, "lineno", 1), getattr(node, "col_offset", 0) + 1, None)
        )
