"""Finds the syntax errors and warnings that Python's parser leaves to its compiler, such as a misplaced `return`.

Only CPython can word these as CPython does. But asking it about a whole file would cost as much as compiling the file.
So this notes each construct that is not plainly right, and asks about the statements that hold one. The bytecode is
thrown away. A doubt too many costs only time.
"""

from __future__ import annotations

import ast
import sys
from bisect import bisect_left
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .scopes import Scope

_NEWEST_KNOWN = (3, 15)
_MOST_BLOCKS = 18  # CPython allows twenty, and takes one or two for a generator
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Nothing is known of their values, so CPython cannot warn that a comma may be missing or that `is` has a literal.
_OPAQUE = {ast.Name, ast.Attribute, ast.Call, ast.Subscript}


class Doubts:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.futures = _leading_futures(body)
        self.nodes: list[Any] = []
        self.is_total = sys.version_info[:2] > _NEWEST_KNOWN
        self.jumps: set[ast.AST] = set()
        self.owned_jumps: set[ast.AST] = set()
        # For each level of the syntax tree, the most blocks that one statement there opens.
        self.blocks: dict[Scope, dict[int, int]] = {}

    def settle(self, ask: Callable[[ast.Module | None], object]) -> None:
        """`ask` compiles a module, or with None the whole source."""
        self.nodes += self.jumps - self.owned_jumps
        if not self.is_total:
            statements = {_statement_around(node, self.body) for node in self.nodes}.difference(self.futures)
            ordered = sorted(statements, key=lambda statement: (statement.lineno, statement.col_offset))
            try:
                if ordered or self.futures:
                    ask(ast.Module([*self.futures, *ordered], []))
                return
            except (SyntaxError, RecursionError):
                pass  # It may be only for want of the statements that were left out.
        ask(None)

    def always(self, node: Any, scope: Scope, depth: int) -> None:
        self.nodes.append(node)

    def declaration(self, node: ast.Global | ast.Nonlocal, scope: Scope, depth: int) -> None:
        self.nodes.append(node)
        self.is_total |= scope.parent is None

    def function(self, node: ast.FunctionDef, scope: Scope, depth: int) -> None:
        if getattr(node, "type_params", None):
            self.nodes.append(node)

    def class_(self, node: ast.ClassDef, scope: Scope, depth: int) -> None:
        if _has_wrong_name(node.keywords) or getattr(node, "type_params", None):
            self.nodes.append(node)

    def call(self, node: ast.Call, scope: Scope, depth: int) -> None:
        keywords = node.keywords
        if node.func.__class__ not in _OPAQUE or (keywords and _has_wrong_name(keywords)):
            self.nodes.append(node)

    def subscript(self, node: ast.Subscript, scope: Scope, depth: int) -> None:
        if node.value.__class__ not in _OPAQUE:
            self.nodes.append(node)

    def compare(self, node: ast.Compare, scope: Scope, depth: int) -> None:
        if len(node.ops) > 1 or node.ops[0].__class__ in (ast.Is, ast.IsNot):
            for operand in node.left, *node.comparators:
                if operand.__class__ not in _OPAQUE and getattr(operand, "value", 0) is not None:
                    self.nodes.append(node)

    def assert_(self, node: ast.Assert, scope: Scope, depth: int) -> None:
        if isinstance(node.test, (ast.Tuple, ast.BinOp)):
            self.nodes.append(node)

    def import_(self, node: ast.Import | ast.ImportFrom, scope: Scope, depth: int) -> None:
        self.is_total |= getattr(node, "module", None) == "__future__" and node not in self.futures
        if getattr(node, "is_lazy", False) or (node.names[0].name == "*" and scope.parent is not None):
            self.nodes.append(node)

    def return_(self, node: ast.Return, scope: Scope, depth: int) -> None:
        if scope.definition is None:
            self.nodes.append(node)

    def yield_(self, node: ast.expr, scope: Scope, depth: int) -> None:
        if not isinstance(scope.definition, ast.FunctionDef):
            self.nodes.append(node)

    def await_(self, node: ast.AST, scope: Scope, depth: int) -> None:
        if not isinstance(scope.definition, ast.AsyncFunctionDef):
            self.nodes.append(node)

    def comprehension(self, node: ast.ListComp, scope: Scope, depth: int) -> None:
        if len(node.generators) > 1 or node.generators[0].is_async:
            self.nodes.append(node)

    def jump(self, node: ast.Break | ast.Continue, scope: Scope, depth: int) -> None:
        self.jumps.add(node)

    def open_blocks(self, scope: Scope, depth: int, count: int) -> None:
        levels = self.blocks.setdefault(scope, {})
        levels[depth] = max(levels.get(depth, 0), count)
        self.is_total |= sum(levels.values()) > _MOST_BLOCKS

    def loop(self, node: ast.For | ast.AsyncFor | ast.While, scope: Scope, depth: int) -> None:
        self.open_blocks(scope, depth, 1)
        if isinstance(node, ast.AsyncFor):
            self.await_(node, scope, depth)
        pending: list[Any] = node.body[:]
        for statement in pending:
            cls = statement.__class__
            if cls is ast.Break or cls is ast.Continue:
                self.owned_jumps.add(statement)
            for field in _TRANSPARENT_TO_JUMPS.get(cls, ()):
                pending += getattr(statement, field)

    def with_(self, node: ast.With | ast.AsyncWith, scope: Scope, depth: int) -> None:
        self.open_blocks(scope, depth, len(node.items))
        if isinstance(node, ast.AsyncWith):
            self.await_(node, scope, depth)

    def try_(self, node: ast.Try, scope: Scope, depth: int) -> None:
        self.open_blocks(scope, depth, 3)
        may_return = any(not isinstance(statement, (ast.Expr, ast.Assign, ast.Delete)) for statement in node.finalbody)
        if may_return or any(handler.type is None for handler in node.handlers[:-1]):
            self.nodes.append(node)


_TRANSPARENT_TO_JUMPS = {
    ast.If: ("body", "orelse"),
    ast.With: ("body",),
    ast.Try: ("body", "handlers", "orelse"),
    ast.ExceptHandler: ("body",),
}
Doubt = Callable[[Doubts, Any, "Scope", int], None]
_BY_NAMES: dict[str, Doubt] = {
    "Match NamedExpr Starred TryStar TypeAlias": Doubts.always,
    "Global Nonlocal": Doubts.declaration,
    "FunctionDef AsyncFunctionDef": Doubts.function,
    "ClassDef": Doubts.class_,
    "Call": Doubts.call,
    "Subscript": Doubts.subscript,
    "Compare": Doubts.compare,
    "Assert": Doubts.assert_,
    "Import ImportFrom": Doubts.import_,
    "Return": Doubts.return_,
    "Yield YieldFrom": Doubts.yield_,
    "Await": Doubts.await_,
    "ListComp SetComp DictComp GeneratorExp": Doubts.comprehension,
    "Break Continue": Doubts.jump,
    "For AsyncFor While": Doubts.loop,
    "With AsyncWith": Doubts.with_,
    "Try": Doubts.try_,
}
DOUBT_ABOUT = {name: doubt for names, doubt in _BY_NAMES.items() for name in names.split()}
"""By the name of a node's class."""


def _has_wrong_name(keywords: list[ast.keyword]) -> bool:
    return len({"__debug__", *[each.arg for each in keywords]}) <= len(keywords)


def _leading_futures(body: list[ast.stmt]) -> list[ast.stmt]:
    start = end = int(ast.get_docstring(ast.Module(body, []), clean=False) is not None)
    while end < len(body) and isinstance(each := body[end], ast.ImportFrom) and each.module == "__future__":
        end += 1
    return body[start:end]


def _statement_around(node: Any, body: list[ast.stmt], may_enter_class: bool = True) -> ast.stmt:
    """The method that holds a node, or else the statement at the top of the module."""
    start = node.lineno, node.col_offset + 1
    statement = body[bisect_left(body, start, key=lambda each: (each.end_lineno, each.end_col_offset))]
    if may_enter_class and isinstance(statement, ast.ClassDef):
        member = _statement_around(node, statement.body, False)
        if isinstance(member, _FUNCTIONS) and (member.body[0].lineno, member.body[0].col_offset) < start:
            return member
    return statement
