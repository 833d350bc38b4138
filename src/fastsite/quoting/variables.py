"""Gives variables their static types: from annotations, or else from what is assigned, where that changes no answer."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import Any, Self, TypeVar

from .. import expr as E
from .._fastsite import ValueType, boolean, float64, int64, uint64
from ..compiler.errors import PYTHON_ERRORS
from ..expr.types import KIND_OF, name_of
from ..languages.python.base import Steps
from ..languages.python.functions import Function
from ..languages.python.names import Names
from ..languages.python.scopes import CLASS, parameters_of
from ..languages.python.source import Source
from .annotations import UNKNOWN, Reader, is_static, ours, substitute
from .arithmetic import Number, of_its_type
from .numbers import NumberTranslator
from .quotation import ANY_INT, ANY_OBJECT, Key, Kind, Quotation

_Node = TypeVar("_Node", bound=E.Node)


def _annotated_names(definition: Function) -> Iterator[tuple[str, ast.AnnAssign]]:
    pending: list[ast.AST] = [] if isinstance(definition, ast.Lambda) else list(reversed(definition.body))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            yield node.target.id, node
        elif not isinstance(node, Function | ast.ClassDef | ast.expr):
            pending += reversed(list(ast.iter_child_nodes(node)))


class VariableTranslator(NumberTranslator):
    parent: Self | None = None
    definition: Function | None = None  # None in a class, a generator expression or an annotation
    # The function inside this one that is being translated, and the types that it declares.
    inner: tuple[Function, dict[str, type]]

    def __init__(self, source: Source, names: Names, quotation: Quotation) -> None:
        super().__init__(source, names)
        self.quotation, self.own_names = quotation, names
        self.declared: dict[str, type] = {}
        self.set_flags: dict[E.Variable, E.Variable] = {}
        self.first_kinds: dict[str, Kind] = {}

    def nested(self, names: Names) -> Self:
        translator = type(self)(self.source, names, self.quotation)
        translator.parent = self
        if hasattr(self, "inner") and self.names.scope.children.get(self.inner[0]) is names.scope:
            translator.definition, translator.declared = self.inner
        return translator

    # Annotations

    def is_hidden(self, name: str) -> bool:
        """Whether a name means a variable of the quoted function, whose value is not known yet."""
        inside = list(self.names.outwards())[:-2]  # the last two are the closure and the module
        return any(name in each.scope.bound for each in inside if each is self.names or each.scope.kind is not CLASS)

    def static_value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute) and isinstance(cls := self.static_value(node.value), ValueType):
            return getattr(cls, node.attr, UNKNOWN)
        value = substitute(Reader(self.quotation.names, self.is_hidden).look_up(node), self.quotation.type_arguments)
        is_builtin = isinstance(node, ast.Name) and value is getattr(builtins, node.id, None)
        return UNKNOWN if is_builtin and node.id in self.quotation.unsure else value  # type: ignore[attr-defined]

    def static_type(self, annotation: Any) -> type:
        cls = substitute(annotation, self.quotation.type_arguments)
        self.quotation.is_static |= is_static(cls)
        return cls if is_static(cls) else object

    def function(self, node: Function, defaults: tuple[E.Node | None, ...]) -> E.Lambda:
        scope, declared = self.names.scope.children[node], {}
        outside = Reader(self.quotation.names, self.is_hidden)
        inside = Reader(self.quotation.names, lambda name: name in scope.bound or self.is_hidden(name))
        evaluated = self.quotation.annotations if self.parent is None else {}

        def type_of(name: str, annotation: ast.expr | None) -> type:
            return self.static_type(ours(evaluated[name]) if name in evaluated else outside.read(annotation))

        for each, kind in parameters_of(node.args):
            name = scope.mangle(each.arg)
            declared[name] = object if kind.startswith("var_") else type_of(name, each.annotation)
        parameters = set(declared)
        for name, statement in _annotated_names(node):
            name, cls = scope.mangle(name), self.static_type(inside.read(statement.annotation))
            if cls is not object and declared.setdefault(name, cls) is not cls:
                earlier = f"{'the parameter' if name in parameters else 'the variable'} {name!r}"
                raise self.source.refusal(statement, f"{earlier} is {name_of(declared[name])}, not {name_of(cls)}")
        yields = scope.is_generator or isinstance(node, ast.Lambda)
        returns = declared["return"] = object if yields else type_of("return", getattr(node, "returns", None))
        self.inner = node, declared
        function = super().function(node, defaults)
        return function if returns is object else function.replace(returns=returns)

    def new_parameter(self, name: str, kind: str, node: ast.arg) -> E.Parameter:
        return self.declare(E.Parameter(name, self.inner[1][name], None, kind))

    def visit_Return(self, node: ast.Return) -> E.Node:
        return E.Return(self.convert(self.optional(node.value), self.declared.get("return", object)))

    # Variables

    def key(self, name: str) -> Key:
        return self.definition, name

    def declare(self, node: _Node) -> _Node:
        if KIND_OF.get(node.type, "b") != "b":
            self.note(of_its_type(node, is_declared=True))
        return node

    def new_variable(self, name: str) -> E.Variable:
        if name in self.declared:
            variable = self.declare(E.Variable(name, self.declared[name]))
            if self.key(name) in self.quotation.read_early:
                flag = self.own_names.variables[f".{name} is set"] = E.Variable(f".{name} is set", boolean)
                self.set_flags[variable] = flag
            return variable
        kind = self.quotation.inferred.setdefault(self.key(name), self.first_kinds.get(name, ANY_OBJECT))
        variable = E.Variable(name, kind.storage)
        if kind.cls is int:
            self.note(Number(variable, kind.low, kind.high))
        return variable

    def kind_of(self, value: E.Node) -> Kind:
        """The kind of variable that would keep a value just as Python does."""
        number = self.number_in(value)
        if number is None:
            return Kind(value.type) if self.quotation.is_static and is_static(value.type) else ANY_OBJECT
        return Kind(float64) if number.is_float else Kind(int, number.low, number.high)

    def learn(self, name: str, kind: Kind) -> None:
        known = self.quotation.inferred[self.key(name)]
        if (joined := known.join(kind)) is not known:
            self.quotation.inferred[self.key(name)], self.quotation.has_learned = joined, True

    def is_inferred(self, variable: E.Variable) -> bool:
        own = self.own_names.variables.get(variable.name) is variable
        return own and self.key(variable.name) in self.quotation.inferred and variable.name not in self.declared

    def expect(self, name: str, value: E.Node) -> None:
        """The first value of a variable that only this function's own statements use decides its first kind."""
        scope = self.names.scope
        name = scope.mangle(name)
        is_private = name not in scope.volatile and name not in scope.inner_free
        if self.definition is not None and self.names is self.own_names and is_private:
            self.first_kinds.setdefault(name, self.kind_of(value))

    def store(self, name: str, value: E.Node) -> E.Node:
        self.expect(name, value)
        return super().store(name, value)

    def assign_in_parallel(self, targets: list[ast.expr], values: list[E.Node]) -> E.Node:
        for target, value in zip(targets, values, strict=True):
            if isinstance(target, ast.Name):
                self.expect(target.id, value)
        return super().assign_in_parallel(targets, values)

    def assign_variable(self, variable: E.Variable, value: E.Node) -> E.Node:
        if self.is_inferred(variable):
            self.learn(variable.name, self.kind_of(value))
        store = E.Assign(variable, self.convert(value, variable.type))
        owner = self.owner_of(variable)
        flag = None if owner is None else owner.set_flags.get(variable)
        return store if flag is None else E.block(store, E.assign(flag, True), variable)

    def receiver(self, target: ast.expr, steps: Steps, taken: list[E.Variable]) -> E.Variable:
        found = super().receiver(target, steps, taken)
        return steps.temporary() if found in self.quotation.numbers else found

    def owner_of(self, variable: E.Variable) -> Self | None:
        translator: Self | None = self
        while translator is not None and translator.own_names.variables.get(variable.name) is not variable:
            translator = translator.parent
        return translator

    def is_surely_set(self, variable: E.Variable) -> bool:
        return variable in self.known or (self.parent is not None and self.parent.is_surely_set(variable))

    def visit_Name(self, node: ast.Name) -> E.Node:
        """A variable of a value type starts at zero, where Python's has no value."""
        tree, variable = super().visit_Name(node), self.load(node.id)
        if type(variable) is not E.Variable or not isinstance(variable.type, ValueType) or self.is_surely_set(variable):
            return tree
        owner = self.owner_of(variable)
        assert owner is not None
        if owner.is_inferred(variable):
            owner.learn(variable.name, ANY_INT if variable.type in (int64, uint64) else ANY_OBJECT)
        elif variable not in owner.set_flags:
            self.quotation.read_early.add(owner.key(variable.name))
            self.quotation.has_learned = True
        else:
            error = E.call(PYTHON_ERRORS.unset_variable, variable.name, owner is not self)
            return self.declare(self.at(node, E.condition(owner.set_flags[variable], variable, E.throw(error))))
        return tree

    def delete(self, target: ast.expr) -> E.Node:
        if isinstance(target, ast.Name) and isinstance(self.load(target.id).type, ValueType):
            raise self.source.refusal(target, f"cannot delete {target.id!r}: it has a value type")
        return super().delete(target)
