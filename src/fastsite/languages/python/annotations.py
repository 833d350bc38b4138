"""Translates annotations, type parameters and type aliases."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, Self

from ... import expr as E
from .base import NOTHING, Steps, sequence
from .functions import FunctionTranslator
from .scopes import CLASS, FUNCTION, MODULE, Scope, annotations_of, lazy_parts_of, type_parameters_of
from .source import LAZY_ANNOTATIONS
from .support.annotations import describe_annotations, set_up_annotations
from .support.type_parameters import make_alias

# Of an annotation: its name, its expression, and its number if it counts only once its statement has run.
Entry = tuple[str, ast.expr, int | None]
_LAST_FORMAT_OF_VALUES = 2


class AnnotationTranslator(FunctionTranslator):
    executed: E.Variable | None = None  # the numbers of the annotated statements that have run

    def annotation(self, node: ast.expr) -> E.Node:
        if self.source.annotations_are_text:
            return self.constant(ast.unparse(node))
        return self.unstarred(node)

    def unstarred(self, node: ast.expr) -> E.Node:
        """`*Ts` stands for the one item that it unpacks to."""
        if not isinstance(node, ast.Starred):
            return self.visit(node)
        item = E.Variable(".item")
        return self.at(node, E.block(E.unpack(self.visit(node.value), [item]), item, variables=[item]))

    @property
    def annotations_are_lazy(self) -> bool:
        return LAZY_ANNOTATIONS and not self.source.annotations_are_text

    def annotate_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, function: E.Node) -> list[E.Node]:
        scope = self.names.scope
        entries: list[Entry] = [(scope.mangle(name), value, None) for name, value in annotations_of(node)]
        if not entries:
            return []
        if self.annotations_are_lazy:
            evaluator = self.evaluator(scope.children[node, "annotations"], node, entries)
            return [E.assign(E.member(function, "__annotate__"), evaluator)]
        values = E.dict_(*[(self.constant(name), self.annotation(value)) for name, value, _ in entries])
        return [E.assign(E.member(function, "__annotations__"), values)]

    def evaluator(self, scope: Scope, node: ast.stmt, entries: list[Entry]) -> E.Node:
        """An `__annotate__` function. `annotationlib` cannot run it on false globals, so it knows every format."""
        format_, executed = E.Parameter("format", kind="positional_only"), self.executed
        captures = self.names.captures(scope)
        extra = [executed] if executed is not None and any(number is not None for _, _, number in entries) else []

        def build(translator: Self) -> list[E.Node]:
            steps = Steps()
            cells = E.dict_(*[(variable.name, E.cell_of(variable)) for variable in captures])
            described = E.call(describe_annotations, format_, E.current_function(), E.constant(entries), cells, *extra)
            steps.add(E.if_(E.gt(format_, _LAST_FORMAT_OF_VALUES), E.return_(described)))
            found = steps.copy(E.dict_())
            for name, value, number in entries:
                store = E.assign(E.index(found, name), translator.annotation(value))
                steps.add(store if number is None else E.if_(E.contains(executed, number), store))
            return [steps.finish(found)]

        return self.closure(scope, "__annotate__", self.source.span(node), [format_], build, extra_captures=extra)

    def with_annotations(self, body: list[ast.stmt], namespace: E.Node) -> list[E.Node]:
        """The statements of a module or a class, with what keeps their annotations."""
        scope = self.names.scope
        if not scope.annotated:
            return self.statements(body)
        if not self.annotations_are_lazy:
            return [E.call(set_up_annotations, namespace), *self.statements(body)]
        steps = Steps()
        self.executed = steps.copy(E.convert(E.set_(), object))
        self.numbers = {each: number for number, each in enumerate(scope.annotated) if each.simple}
        # A class that exists has run all its unconditional statements.
        for statement in body if scope.kind is CLASS else ():
            self.numbers.pop(statement, None)  # type: ignore[call-overload]
        entries: list[Entry] = [
            (scope.mangle(each.target.id), each.annotation, self.numbers.get(each))
            for each in sorted(scope.annotated, key=lambda each: (each.lineno, each.col_offset))
            if each.simple and isinstance(each.target, ast.Name)
        ]
        if not entries:
            return [steps.finish(*self.statements(body))]
        evaluator = self.evaluator(scope.children["annotations"], scope.annotated[0], entries)
        if scope.kind is MODULE:
            return [steps.finish(self.store("__annotate__", evaluator), *self.statements(body))]
        return [steps.finish(*self.statements(body), self.store("__annotate_func__", evaluator))]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> E.Node:
        target, scope = node.target, self.names.scope
        steps: list[E.Node] = []
        if node.value is not None:
            steps.append(self.assign(target, self.visit(node.value)))
        elif isinstance(target, ast.Attribute):
            steps.append(self.visit(target.value))
        elif isinstance(target, ast.Subscript):
            steps += self.visit(target.value), self.visit(target.slice)
        if scope.kind is FUNCTION:
            pass
        elif self.annotations_are_lazy:
            if node in self.numbers:
                steps.append(E.call(set.add, self.executed, self.numbers[node]))
        elif node.simple and isinstance(target, ast.Name):
            held = Steps()
            value = held.hold(self.annotation(node.annotation))
            steps.append(held.finish(E.assign(E.index(self.load("__annotations__"), scope.mangle(target.id)), value)))
        elif not self.source.annotations_are_text:
            steps.append(self.annotation(node.annotation))
        return sequence(steps or [NOTHING])

    def thunk(self, node: ast.expr, name: str) -> E.Node:
        """A function that evaluates a part of a type parameter, or the value of an alias."""
        scope = self.names.scope.children[node, "lazy"]
        return self.closure(scope, name, self.source.span(node), [], lambda translator: [translator.unstarred(node)])

    def alias(self, name: str, parameters: list[Any], value: ast.expr | None) -> E.Node:
        shapes, thunks = [], []
        for parameter in parameters:
            bounds, default = lazy_parts_of(parameter)
            is_constrained = isinstance(getattr(parameter, "bound", None), ast.Tuple)
            shapes.append((type(parameter).__name__, parameter.name, is_constrained, len(bounds), default is not None))
            thunks += [self.thunk(part, parameter.name) for part in filter(None, [*bounds, default])]
        thunks.append(E.constant(None) if value is None else self.thunk(value, name))
        return E.call(make_alias, E.globals_(), self.names.qualified(name), E.constant(tuple(shapes)), *thunks)

    def generic(self, node: Any, build: Callable[[E.Node], E.Node], name: str = "_", value: Any = None) -> E.Node:
        """Translates a definition in the scope of its type parameters. `build` is given an alias that has them."""
        parameters, steps = type_parameters_of(node), Steps()
        self.enter_inline(self.names.scope.children[node, "type parameters"])
        alias = steps.copy(self.alias(name, parameters, value))
        for index, parameter in enumerate(parameters):
            steps.add(self.store(parameter.name, E.index(E.member(alias, "__type_params__"), index)))
        return self.leave_inline(steps.finish(build(alias)))

    def visit_TypeAlias(self, node: Any) -> E.Node:
        name = node.name.id
        if not node.type_params:
            return self.store(name, self.alias(name, [], node.value))
        return self.store(name, self.generic(node, lambda alias: alias, name, node.value))
