"""Translates the statements `def` and `class`."""

from __future__ import annotations

import ast
import sys

from ... import expr as E
from .annotations import AnnotationTranslator
from .base import NONE, Steps
from .functions import docstring_of
from .names import Names
from .scopes import annotations_of, type_parameters_of
from .support.classes import ClassUnderWay
from .support.type_parameters import generic_base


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
            parameters = [] if alias is None else [E.member(alias, "__type_params__")]
            arguments[len(node.bases) : len(node.bases)] = [E.call(generic_base, each) for each in parameters]
            plan = steps.copy(E.call(ClassUnderWay, node.name, *arguments))
            body = self.class_body(node, qualname, is_generic=alias is not None)
            steps.add(E.call_method(plan, "note_body", E.call(body, E.member(plan, "namespace"), *parameters)))
            # The guest calls the metaclass itself, which may look at its caller.
            made = E.call(
                E.member(plan, "metaclass"),
                E.star(E.member(plan, "arguments")),
                E.double_star(E.member(plan, "keywords")),
            )
            return steps.finish(E.call_method(plan, "checked", made))

        return self.define(node, decorators, self.generic(node, make) if type_parameters_of(node) else make(None))

    def class_body(self, node: ast.ClassDef, qualname: str, is_generic: bool) -> E.Lambda:
        """A function that fills a namespace, and gives the cell of `__class__` if the methods need one."""
        names = Names(self.names.scope.children[node], self.names, f"{qualname}.")
        translator, span = self.nested(names), self.span_of_definition(node)
        namespace = translator.namespace = E.Parameter(".namespace")
        parameters = [namespace, E.Parameter(".type_parameters")] if is_generic else [namespace]
        store, needed, doc = translator.store, names.scope.inner_free, docstring_of(node.body)

        body = [store("__module__", translator.load("__name__")), store("__qualname__", self.constant(qualname))]
        if sys.version_info >= (3, 13):
            body.append(store("__firstlineno__", self.constant(span.line)))
        if is_generic:
            body.append(store("__type_params__", parameters[1]))
        if "__classdict__" in needed:
            body.append(E.Assign(names.variable("__classdict__"), namespace))
        if doc is not None:
            body.append(store("__doc__", E.constant(doc)))
        body += translator.with_annotations(node.body[doc is not None :], namespace)
        if sys.version_info >= (3, 13):
            body.append(store("__static_attributes__", E.constant(tuple(sorted(names.scope.static_attributes)))))
        if "__classdict__" in needed and sys.version_info >= (3, 12):
            body.append(store("__classdictcell__", E.cell_of(names.variable("__classdict__"))))
        body.append(store("__classcell__", E.cell_of(names.variable("__class__"))) if "__class__" in needed else NONE)

        block = E.Block(tuple(body), tuple(names.variables.values()))
        return E.Lambda(tuple(parameters), block, node.name, span=span, qualname=qualname, namespace=namespace)
