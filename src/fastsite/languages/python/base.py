"""What every part of the translator uses: dispatch on a node's class, positions, temporaries and names."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from ... import expr as E
from .names import Names
from .operations import Operations
from .scopes import CLASS, Scope
from .source import Source
from .support import MISSING, delete_name, look_up

NONE, TRUE, FALSE, NOTHING = E.constant(None), E.constant(True), E.constant(False), E.empty()
ABSENT = E.constant(MISSING)
_SHARED_CONSTANTS = {int, str, bytes}
# A variable that might be unset, or might change in the middle of an expression, is always inside an At.
_INERT = {E.Constant, E.Variable, E.Parameter}


def is_inert(node: E.Node) -> bool:
    """Whether it makes no difference when, or how often, a node is evaluated."""
    return node.__class__ in _INERT


def sequence(nodes: list[E.Node]) -> E.Node:
    return nodes[0] if len(nodes) == 1 else E.Block(tuple(nodes))


class Steps:
    """A block that is being written, and its temporaries."""

    def __init__(self) -> None:
        self.nodes: list[E.Node] = []
        self.temporaries: list[E.Variable] = []
        self.add = self.nodes.append

    def temporary(self, cls: type = object) -> E.Variable:
        self.temporaries.append(variable := E.Variable(".value", cls))
        return variable

    def copy(self, value: E.Node) -> E.Variable:
        variable = self.temporary(object if value.type in (E.void, E.never) else value.type)
        self.add(E.Assign(variable, value))
        return variable

    def hold(self, value: E.Node) -> E.Node:
        """Evaluates a node now, and gives a node that stands for its value."""
        return value if is_inert(value) else self.copy(value)

    def finish(self, *last: E.Node) -> E.Node:
        if not self.temporaries:
            return sequence([*self.nodes, *last])
        return E.Block((*self.nodes, *last), tuple(self.temporaries))


class BaseTranslator(Operations):
    """Translates the body of one function, class or module. The method `visit_X` translates the class X of `ast`."""

    visitors: ClassVar[dict[type, Callable[[Any, Any], E.Node]]]
    namespace: E.Variable  # of a class
    first_parameter: E.Variable | None = None

    def __init_subclass__(cls) -> None:
        names = [name[6:] for name in dir(cls) if name.startswith("visit_")]
        cls.visitors = {getattr(ast, name): getattr(cls, f"visit_{name}") for name in names if hasattr(ast, name)}

    def __init__(self, source: Source, names: Names) -> None:
        self.source, self.names = source, names
        self.loops: list[tuple[E.LabelTarget, E.LabelTarget]] = []
        # The variables that are sure to be set from here on, in the order that they became so.
        self.known: dict[E.Variable, None] = {}

    def nested(self, names: Names) -> Self:
        """The translator of a function or a class inside this one."""
        return type(self)(self.source, names)

    def visit(self, node: ast.AST) -> E.Node:
        return self.visitors[node.__class__](self, node)

    def at(self, node: ast.AST, tree: E.Node) -> E.Node:
        return E.At(self.source.span(node), tree)

    def statements(self, body: Iterable[ast.stmt]) -> list[E.Node]:
        translated = []
        for statement in body:
            tree = self.visitors[statement.__class__](self, statement)
            translated.append(tree if tree.__class__ is E.At else self.at(statement, tree))
        return translated

    def suite(self, body: list[ast.stmt]) -> E.Node:
        """Statements that might not run."""
        if not body:
            return NOTHING
        mark = len(self.known)
        tree = sequence(self.statements(body))
        self.forget(mark)
        return tree

    def forget(self, count: int) -> None:
        while len(self.known) > count:
            self.known.popitem()

    def constant(self, value: object) -> E.Constant:
        """As in CPython, equal literals of one file are one object, and those that look like names are interned."""
        cls = value.__class__
        if cls not in _SHARED_CONSTANTS:
            return NONE if value is None else E.Constant(value)
        constant = self.source.constants.get((cls, value))
        if constant is None:
            if isinstance(value, str) and value.isascii() and value.replace("_", "a").isalnum():
                value = sys.intern(value)
            constant = self.source.constants[cls, value] = E.Constant(value)
        return constant

    def enter_inline(self, scope: Scope, prefix: str = "") -> None:
        self.names = Names(scope, self.names, self.names.prefix + prefix)

    def leave_inline(self, *body: E.Node) -> E.Node:
        names = self.names
        assert names.outer is not None
        self.names = names.outer
        return E.Block(body, tuple(names.variables.values()))

    def new_variable(self, name: str) -> E.Variable:
        """Makes a local variable of this function. A subclass can give it a static type."""
        return E.Variable(name)

    def assign_variable(self, variable: E.Variable, value: E.Node) -> E.Node:
        return E.Assign(variable, value)

    def home(self, name: str) -> E.Node:
        """The target that a store to a mangled name goes to."""
        scope = self.names.scope
        if scope.kind is not CLASS:
            variable = self.names.find(name)
        elif name in scope.nonlocals:
            variable = self.names.find_outside(name)
        elif name in scope.globals:
            variable = None
        else:
            return E.Index(self.namespace, self.constant(name))
        return E.Global(name) if variable is None else variable

    def load(self, name: str) -> E.Node:
        """Reads a name. The result has no position."""
        names = self.names
        scope = names.scope
        name = scope.mangle(name)
        if scope.kind is CLASS:
            return self.load_through_class(name, names, self.namespace)
        if scope.sees_class:
            for each in names.outwards():
                if each.scope.kind is CLASS:
                    return self.load_through_class(name, each, each.variable("__classdict__"))
                if name in each.scope.bound:
                    break
        variable = names.find(name)
        return self.load_global(name) if variable is None else variable

    def load_global(self, name: str) -> E.Node:
        return E.Global(name)

    def load_through_class(self, name: str, names: Names, namespace: E.Node) -> E.Node:
        if name in names.scope.globals:
            return self.load_global(name)
        variable = None if name in names.scope.bound else names.find_outside(name)
        found, otherwise = E.Variable(".found"), self.load_global(name) if variable is None else variable
        is_absent = E.is_(E.Assign(found, E.call(look_up, namespace, self.constant(name))), ABSENT)
        return E.Block((E.Conditional(is_absent, otherwise, found),), (found,))

    def store(self, name: str, value: E.Node) -> E.Node:
        name = self.names.scope.mangle(name)
        home = self.home(name)
        if not isinstance(home, E.Variable):
            return E.Assign(home, value)
        self.note_set(name, home)
        return self.assign_variable(home, value)

    def note_set(self, name: str, variable: E.Variable) -> None:
        scope = self.names.scope
        if name in scope.bound and name not in scope.volatile:
            self.known[variable] = None

    def unbind(self, name: str) -> E.Node:
        name = self.names.scope.mangle(name)
        home = self.home(name)
        if isinstance(home, E.Index):
            return E.call(delete_name, self.namespace, name)
        return E.Delete(home)
