"""Translates the statements `def` and `class`."""

from __future__ import annotations

import ast

from ... import expr as E
from .annotations import AnnotationTranslator
from .base import NONE, Steps
from .functions import docstring_of
from .names import Names
from .scopes import annotations_of, type_parameters_of
from .support.classes import begin_class
from .support.type_parameters import generic_base

_BEGIN_CLASS = E.constant(begin_class)


class DefinitionTranslator(AnnotationTranslator):
    def define(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, decorators: list[E.Node], value: E.Node
    ) -> E.Node:
        for decorator, function in zip(reversed(node.decorator_list), reversed(decorators), strict=True):
            value = self.at(decorator, self.invoke(function, (value,)))
        return self.store(node.name, value)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> E.Node:
        decorators, defaults = self.items(node.decorator_list), self.defaults(node.args)

        def make(alias: E.Node | None) -> E.Node:
            function = self.function(node, defaults)
            if alias is None and not annotations_of(node):
                return function
            steps = Steps()
            made = steps.copy(function)
            if alias is not None:
                steps.add(E.assign(E.member(made, "__type_params__"), E.member(alias, "__type_params__")))
            return steps.finish(*self.annotate_function(node, made), made)

        return self.define(node, decorators, self.generic(node, make) if type_parameters_of(node) else make(None))

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> E.Node:
        decorators, qualname = self.items(node.decorator_list), self.names.qualified(node.name)

        def make(alias: E.Node | None) -> E.Node:
            steps, arguments = Steps(), self.arguments(node.bases, node.keywords)
            parameters: list[E.Node] = [] if alias is None else [E.member(alias, "__type_params__")]
            arguments[len(node.bases) : len(node.bases)] = [E.call(generic_base, each) for each in parameters]
            body, scope = self.class_body(node, qualname), self.names.scope.children[node]
            line, attributes = self.span_of_definition(node).line, tuple(sorted(scope.static_attributes))
            header = E.Constant((node.name, qualname, line, docstring_of(node.body), attributes))
            plan = steps.copy(E.Call(_BEGIN_CLASS, (header, body, *(parameters or [NONE]), *arguments)))
            # The guest itself calls the body and the metaclass, since either may look at its caller.
            maker = E.call_method(plan, "maker", E.Call(E.Member(plan, "body")))
            return steps.finish(E.call_method(plan, "checked", E.Call(maker)))

        return self.define(node, decorators, self.generic(node, make) if type_parameters_of(node) else make(None))

    def class_body(self, node: ast.ClassDef, qualname: str) -> E.Lambda:
        """A function that fills a namespace, and gives the cells that the class is to fill in."""
        names = Names(self.names.scope.children[node], self.names, f"{qualname}.")
        translator, needed = self.nested(names), names.scope.inner_free
        namespace = translator.namespace = E.Parameter(".namespace")
        body = translator.with_annotations(node.body[docstring_of(node.body) is not None :], namespace)
        if "__classdict__" in needed:
            body.insert(0, E.Assign(names.variable("__classdict__"), namespace))
        cells = [E.cell_of(names.variable(name)) if name in needed else NONE for name in ("__class__", "__classdict__")]
        block = E.Block((*body, self.tuple_of(node, [*cells])), tuple(names.variables.values()))
        span = self.span_of_definition(node)
        return E.Lambda((namespace,), block, node.name, span=span, qualname=qualname, namespace=namespace)
