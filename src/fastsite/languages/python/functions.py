"""Translates what has a scope like a function's: the code of a `def`, a lambda, and comprehensions."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any, Self

from ... import expr as E
from .base import NONE, NOTHING, Steps
from .imports import ImportTranslator
from .names import Names
from .scopes import Scope, parameters_of
from .support import merge_into

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_COMPREHENSION_NAMES = {ast.ListComp: "<listcomp>", ast.SetComp: "<setcomp>", ast.DictComp: "<dictcomp>"}


def docstring_of(body: list[ast.stmt]) -> str | None:
    first = body[0] if body else None
    if not (isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)) or sys.flags.optimize > 1:
        return None
    text = first.value.value
    if not isinstance(text, str):
        return None
    if sys.version_info < (3, 13):
        return text
    # Unlike `inspect.cleandoc`, the compiler keeps blank lines, and takes only spaces for indentation.
    head, *lines = text.expandtabs().split("\n")
    margin = min([len(line) - len(rest) for line in lines if (rest := line.lstrip(" "))], default=0)
    return "\n".join([head.lstrip(" "), *[line[margin:] for line in lines]])


class FunctionTranslator(ImportTranslator):
    def closure(
        self,
        scope: Scope,
        name: str,
        span: E.Span,
        parameters: Sequence[E.Variable],
        build: Callable[[Self], list[E.Node]],
        defaults: tuple[E.Node | None, ...] = (),
        doc: str | None = None,
        extra_captures: Sequence[E.Variable] = (),
    ) -> E.Lambda:
        """A function of a scope just inside this one. `build` is given its translator, when its body is needed."""
        outer, qualname = self.names, self.names.qualified(name)
        prefix = f"{qualname}." if scope.is_comprehension else f"{qualname}.<locals>."

        def body() -> E.Node:
            names = Names(scope, outer, prefix)
            translator = self.nested(names)
            names.new_variable = translator.new_variable  # type: ignore[assignment]
            for parameter in parameters:
                if parameter.name in scope.bound:
                    names.variables[parameter.name] = parameter
                    translator.note_set(parameter.name, parameter)
            count = len(names.variables)
            nodes = build(translator)
            del names.new_variable
            return E.Block(tuple(nodes), tuple(names.variables.values())[count:])

        captures = *outer.captures(scope), *extra_captures
        return E.Lambda(
            tuple(parameters),
            E.Deferred(body, captures, self.source.frames) if self.source.lazy else body(),
            name,
            defaults=defaults,
            generator=scope.is_generator,
            asynchronous=scope.is_async,
            span=span,
            qualname=qualname,
            doc=doc,
        )

    def new_parameter(self, name: str, kind: str, node: ast.arg) -> E.Parameter:
        """A subclass can give it a static type."""
        return E.Parameter(name, object, None, kind)

    def defaults(self, given: ast.arguments) -> tuple[E.Node | None, ...]:
        """One for each parameter, or none at all."""
        if not given.defaults and not any(given.kw_defaults):
            return ()
        required = len(given.posonlyargs) + len(given.args) - len(given.defaults)
        nodes = [None] * required + given.defaults + [None] * bool(given.vararg) + given.kw_defaults
        return (*[None if node is None else self.visit(node) for node in nodes], *[None] * bool(given.kwarg))

    def function(self, node: Function, defaults: tuple[E.Node | None, ...]) -> E.Lambda:
        scope = self.names.scope.children[node]
        parameters = [self.new_parameter(scope.mangle(each.arg), kind, each) for each, kind in parameters_of(node.args)]

        def build(translator: Self) -> list[E.Node]:
            if node.args.posonlyargs or node.args.args:
                translator.first_parameter = parameters[0]
            if isinstance(node, ast.Lambda):
                return [translator.visit(node.body)]
            return [*translator.statements(node.body[doc is not None :]), NONE]

        name, doc = ("<lambda>", None) if isinstance(node, ast.Lambda) else (node.name, docstring_of(node.body))
        return self.closure(scope, name, self.span_of_definition(node), parameters, build, defaults, doc)

    def span_of_definition(self, node: Function | ast.ClassDef) -> E.Span:
        """A definition begins at its first decorator."""
        decorators = getattr(node, "decorator_list", None)
        return E.Span(self.source.filename, decorators[0].lineno) if decorators else self.source.span(node)

    def visit_Lambda(self, node: ast.Lambda) -> E.Node:
        return self.function(node, self.defaults(node.args))

    def clauses(self, clauses: list[ast.comprehension], iterator: E.Node, innermost: Callable[[], E.Node]) -> E.Node:
        """The loops of a comprehension, given the iterator of the first."""
        clause, *rest = clauses

        def body() -> E.Node:
            tests = [self.test(test) for test in clause.ifs]
            tree = (
                self.clauses(rest, self.iterator(rest[0].iter, bool(rest[0].is_async)), innermost)
                if rest
                else innermost()
            )
            return E.if_(E.and_also(*tests), tree) if tests else tree

        return self.iterate(clause, iterator, bool(clause.is_async), body, E.break_())

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> E.Node:
        first, iterator = node.generators[0], E.Parameter(".0")

        def build(translator: Self) -> list[E.Node]:
            translator.first_parameter = iterator  # which is what CPython gives to `super()`

            def produce() -> E.Node:
                if not isinstance(node.elt, ast.Starred):
                    return translator.at(node.elt, E.Yield(translator.visit(node.elt)))
                item = E.Variable(".item")
                loop = E.for_(item, translator.visit(node.elt.value), E.Yield(item))
                return translator.at(node.elt, E.block(loop, variables=[item]))

            return [translator.clauses(node.generators, iterator, produce), NONE]

        function = self.closure(self.names.scope.children[node], "<genexpr>", self.source.span(node), [iterator], build)
        return self.at(node, E.Call(function, (self.iterator(first.iter, bool(first.is_async)),)))

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> E.Node:
        first, steps = node.generators[0], Steps()
        iterator = steps.hold(self.iterator(first.iter, bool(first.is_async)))
        result = steps.temporary()
        empty = (
            E.list_() if isinstance(node, ast.ListComp) else E.set_() if isinstance(node, ast.SetComp) else E.dict_()
        )
        steps.add(E.Assign(result, empty))
        prefix = f"{_COMPREHENSION_NAMES[type(node)]}." if sys.version_info < (3, 12) else ""
        self.enter_inline(self.names.scope.children[node], prefix)
        loops = self.leave_inline(self.clauses(node.generators, iterator, lambda: self.gather(node, result)), NOTHING)
        return self.at(node, steps.finish(loops, result))

    visit_SetComp = visit_DictComp = visit_ListComp

    def gather(self, node: Any, result: E.Node) -> E.Node:
        """Adds one item to the result of a comprehension."""
        if isinstance(node, ast.DictComp):
            key = self.visit(node.key)
            if node.value is None:
                return E.call(merge_into, result, key)
            return E.Assign(E.Index(result, key), self.visit(node.value))
        is_list = isinstance(node, ast.ListComp)
        if isinstance(node.elt, ast.Starred):
            return E.call(list.extend if is_list else set.update, result, self.visit(node.elt.value))
        return E.call(list.append if is_list else set.add, result, self.visit(node.elt))
