"""A scope and its names, and the parts of a definition that belong to scopes of their own."""

from __future__ import annotations

import ast
from typing import Any

# An inline scope has variables of its own, but runs in the function around it.
MODULE, CLASS, FUNCTION, INLINE = "module", "class", "function", "inline"
CLASS_CELLS = frozenset({"__class__", "__classdict__"})


class Scope:
    """The names in one scope, mangled. The class's values are the usual ones."""

    is_comprehension = is_generator = is_async = False
    sees_class = False  # whether this is an annotation scope that looks in the namespace of a class first
    definition: ast.AST | None = None  # of a function or a lambda
    mangles_only: frozenset[str] | None = None
    annotated: tuple[ast.AnnAssign, ...] = ()
    globals: frozenset[str] = frozenset()
    nonlocals: frozenset[str] = frozenset()
    # Those that can be deleted, or change in the middle of an expression.
    volatile: frozenset[str] = frozenset()
    static_attributes: frozenset[str] = frozenset()

    def __init__(self, kind: str, parent: Scope | None, private: str | None) -> None:
        self.kind, self.parent, self.private = kind, parent, private
        self.bound: set[str] = set()
        self.free: set[str] = set()
        """What this scope and those in it may need from the functions around it."""
        self.inner_free: set[str] = set()
        self.children: dict[object, Scope] = {}
        """By their node, or by a node and a role."""

    def mangle(self, name: str) -> str:
        if self.private is None or name[:2] != "__" or name[-2:] == "__" or "." in name:
            return name
        if self.mangles_only is not None and name not in self.mangles_only:
            return name
        prefix = self.private.lstrip("_")
        return f"_{prefix}{name}" if prefix else name

    def mangled(self, names: set[str]) -> set[str]:
        return names if self.private is None or "__" not in "".join(names) else set(map(self.mangle, names))

    def close(self) -> None:
        """Settles the names, once the scopes inside have settled theirs."""
        self.bound, self.free = self.mangled(self.bound), self.mangled(self.free)
        if self.kind is not CLASS:
            if "super" in self.free:
                self.free.add("__class__")
            self.free |= self.inner_free
        if self.sees_class:
            self.free.add("__classdict__")
        if self.globals or self.nonlocals:
            self.bound -= self.globals | self.nonlocals
            self.free = (self.free | self.nonlocals) - self.globals
        self.free -= self.bound
        if self.kind is CLASS:
            self.free |= self.inner_free - CLASS_CELLS
        if self.parent is not None:
            self.parent.inner_free |= self.free


def parameters_of(arguments: ast.arguments) -> list[tuple[ast.arg, str]]:
    """Each parameter with its kind, in the order of the signature."""
    found = [(each, "positional_only") for each in arguments.posonlyargs]
    found += [(each, "positional_or_keyword") for each in arguments.args]
    if arguments.vararg:
        found.append((arguments.vararg, "var_positional"))
    found += [(each, "keyword_only") for each in arguments.kwonlyargs]
    if arguments.kwarg:
        found.append((arguments.kwarg, "var_keyword"))
    return found


def annotations_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[tuple[str, ast.expr]]:
    """In the order that CPython evaluates them."""
    given = function.args
    parameters = *given.args, *given.posonlyargs, given.vararg, *given.kwonlyargs, given.kwarg
    found = [(each.arg, each.annotation) for each in parameters if each is not None and each.annotation is not None]
    return found if function.returns is None else [*found, ("return", function.returns)]


def type_parameters_of(node: ast.AST) -> list[Any]:
    return getattr(node, "type_params", [])


def lazy_parts_of(parameter: Any) -> tuple[list[ast.expr], ast.expr | None]:
    """The bound or the constraints of a type parameter, and its default."""
    bound = getattr(parameter, "bound", None)
    bounds = [] if bound is None else bound.elts if isinstance(bound, ast.Tuple) else [bound]
    return bounds, getattr(parameter, "default_value", None)
