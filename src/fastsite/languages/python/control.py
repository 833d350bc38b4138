"""Translates branches, loops and jumps."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable

from ... import expr as E
from .assignments import AssignmentTranslator
from .base import NONE, NOTHING, Steps, sequence
from .operations import boxed
from .support.protocols import async_iterator, next_awaitable


class ControlTranslator(AssignmentTranslator):
    displays_values = False  # of expression statements, as at the interactive prompt

    def visit_Expr(self, node: ast.Expr) -> E.Node:
        value = self.visit(node.value)
        return E.call_method(E.constant(sys), "displayhook", value) if self.displays_values else value

    def visit_Pass(self, node: ast.stmt) -> E.Node:
        return NOTHING

    visit_Global = visit_Nonlocal = visit_Pass

    def visit_If(self, node: ast.If) -> E.Node:
        return E.Conditional(self.test(node.test), self.suite(node.body), self.suite(node.orelse), E.void)

    def visit_Return(self, node: ast.Return) -> E.Node:
        return E.Return(NONE if node.value is None else self.visit(node.value))

    def visit_Break(self, node: ast.Break) -> E.Node:
        return E.break_(self.loops[-1][0])

    def visit_Continue(self, node: ast.Continue) -> E.Node:
        return E.continue_(self.loops[-1][1])

    def loop_body(self, body: list[ast.stmt], labels: tuple[E.LabelTarget, E.LabelTarget]) -> E.Node:
        self.loops.append(labels)
        tree = self.suite(body)
        self.loops.pop()
        return tree

    def ending(self, orelse: list[ast.stmt], end: E.LabelTarget) -> E.Node:
        """The `else` of a loop is inside the loop's node, so that a `break` skips it with no label of its own."""
        return E.block(self.suite(orelse), E.break_(end)) if orelse else E.break_(end)

    def visit_While(self, node: ast.While) -> E.Node:
        labels = E.LabelTarget("break"), E.LabelTarget("continue")
        test, body = self.test(node.test), self.loop_body(node.body, labels)
        return E.Loop(E.Conditional(test, body, self.ending(node.orelse, labels[0]), E.void), *labels)

    def visit_For(self, node: ast.For | ast.AsyncFor) -> E.Node:
        labels = E.LabelTarget("break"), E.LabelTarget("continue")
        is_async = isinstance(node, ast.AsyncFor)
        iterator = self.iterator(node.iter, is_async)
        ending = self.ending(node.orelse, labels[0])
        return self.iterate(node, iterator, is_async, lambda: self.loop_body(node.body, labels), ending, labels)

    visit_AsyncFor = visit_For

    def iterator(self, iterable: ast.expr, is_async: bool) -> E.Node:
        value = self.unchanging(iterable)
        return self.at(iterable, E.call(async_iterator, value) if is_async else E.Unary("iter", boxed(value)))

    def iterate(
        self,
        clause: ast.For | ast.AsyncFor | ast.comprehension,
        iterator: E.Node,
        is_async: bool,
        body: Callable[[], E.Node],
        ending: E.Node,
        labels: tuple[E.LabelTarget | None, E.LabelTarget | None] = (None, None),
    ) -> E.Node:
        steps, mark = Steps(), len(self.known)
        iterator = steps.hold(iterator)
        item = self.receiver(clause.target, steps, [])
        advance = self.advance_async(iterator, item) if is_async else E.Advance(iterator, item)
        delivery = self.deliver(clause.target, item, steps)
        if delivery:
            # The item may be large, or have a finalizer.
            delivery.append(E.Assign(item, NONE))
        turn = E.Conditional(self.at(clause.iter, advance), sequence([*delivery, body()]), ending, E.void)
        self.forget(mark)
        return steps.finish(E.Loop(turn, *labels))

    def advance_async(self, iterator: E.Node, item: E.Variable) -> E.Node:
        following = E.Await(E.call(next_awaitable, iterator))
        return E.try_(E.block(E.Assign(item, following), True), E.catch(StopAsyncIteration, False))
