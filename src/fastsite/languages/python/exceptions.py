"""Translates `raise`, `assert`, `try` and `with`."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable

from ... import boolean
from ... import expr as E
from .base import ABSENT, NONE, NOTHING, Steps, sequence
from .control import ControlTranslator
from .operations import boxed
from .support.exceptions import GroupHandling, Unchanged, being_handled
from .support.protocols import awaitable_from, not_a_manager

_YES, _NO = E.constant(True, boolean), E.constant(False, boolean)
_ANY = E.constant(BaseException)


class ExceptionTranslator(ControlTranslator):
    is_in_catch = False  # whether the innermost catch of the tree has the exception that is being handled

    def visit_Raise(self, node: ast.Raise) -> E.Node:
        if node.exc is None:
            return E.rethrow() if self.is_in_catch else _handling(E.call(being_handled), E.rethrow())
        return E.Throw(boxed(self.visit(node.exc)), None if node.cause is None else self.visit(node.cause))

    def visit_Assert(self, node: ast.Assert) -> E.Node:
        if not __debug__:
            return NOTHING
        test = self.test(node.test)
        error = E.constant(AssertionError) if node.msg is None else E.call(AssertionError, self.visit(node.msg))
        return E.if_(test, NOTHING, self.at(node.test, E.Throw(error)))

    def suite_where(self, is_in_catch: bool, body: list[ast.stmt]) -> E.Node:
        outer, self.is_in_catch = self.is_in_catch, is_in_catch
        tree = self.suite(body)
        self.is_in_catch = outer
        return tree

    def visit_Try(self, node: ast.Try | ast.TryStar) -> E.Node:
        tree = self.suite(node.body)
        if node.handlers:
            catches = [self.catch(each) for each in node.handlers] if isinstance(node, ast.Try) else [self.split(node)]
            if node.orelse:
                catches = [catch.replace(body=E.block(catch.body, _NO)) for catch in catches]
                tree = E.if_(E.try_(E.block(tree, _YES), *catches), self.suite(node.orelse))
            else:
                tree = E.try_(tree, *catches)
        return E.try_(tree, finally_=self.suite_where(False, node.finalbody)) if node.finalbody else tree

    visit_TryStar = visit_Try

    def catch(self, handler: ast.ExceptHandler) -> E.Catch:
        classes = _ANY if handler.type is None else self.at(handler.type, self.visit(handler.type))
        error = None if handler.name is None else E.Variable(".error")
        return E.Catch(classes, error, None, self.handler_body(handler, error))

    def handler_body(self, handler: ast.ExceptHandler, error: E.Node | None) -> E.Node:
        if handler.name is None or error is None:
            return self.suite_where(True, handler.body)
        bind, body = self.store(handler.name, error), self.suite_where(True, handler.body)
        unbind = E.block(self.store(handler.name, NONE), self.unbind(handler.name))
        return self.at(handler, E.block(bind, E.try_(body, finally_=unbind)))

    def split(self, node: ast.TryStar) -> E.Catch:
        """One catch for all the `except*` clauses."""
        error, steps = E.Variable(".error"), Steps()
        group, part = steps.copy(E.call(GroupHandling, error)), steps.temporary()
        for handler in node.handlers:
            take = self.at(handler, E.Assign(part, E.call_method(group, "take", self.optional(handler.type))))
            raised = E.Variable(".raised")
            note = E.catch(_ANY, E.call_method(group, "note_raised", raised), variable=raised)
            steps.add(E.if_(E.is_not(take, None), E.try_(_handling(part, self.handler_body(handler, part)), note)))
        left_over = E.is_not(E.Assign(part, E.call_method(group, "outcome")), None)
        return E.Catch(_ANY, error, None, steps.finish(E.if_(left_over, _handling(part, E.rethrow()))))

    def visit_With(self, node: ast.With | ast.AsyncWith) -> E.Node:
        mark = len(self.known)
        is_async = isinstance(node, ast.AsyncWith)
        wrappers = [self.context(node, item, is_async) for item in node.items]
        tree = sequence(self.statements(node.body))
        while wrappers:
            tree = wrappers.pop()(tree)
        self.forget(mark)
        return tree

    visit_AsyncWith = visit_With

    def context(self, node: ast.stmt, item: ast.withitem, is_async: bool) -> Callable[[E.Node], E.Node]:
        """Translates one item of a `with`, and gives the function that puts it around a body."""
        steps, where = Steps(), item.context_expr if sys.version_info >= (3, 13) else node
        value, enter, leave = steps.temporary(), steps.temporary(), steps.temporary()
        has_failed = steps.temporary(boolean)

        def finished(call: E.Node, method: str) -> E.Node:
            return E.Await(E.call(awaitable_from, call, method)) if is_async else call

        names = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
        steps.add(E.Assign(value, self.visit(item.context_expr)))
        found = [
            E.Assign(each, E.special_method(value, name, ABSENT))
            for each, name in zip((enter, leave), names, strict=True)
        ]
        is_lacking = E.or_else(*[E.is_(each, ABSENT) for each in found])
        steps.add(E.if_(is_lacking, E.Throw(E.call(not_a_manager, value, is_async))))
        steps.add(E.Assign(value, finished(E.call(enter), "__aenter__")))
        bind = NOTHING if item.optional_vars is None else self.assign(item.optional_vars, value)

        def wrap(body: E.Node) -> E.Node:
            # This is a fault block because no catch matches once a limit is reached, and the manager must hear of it.
            end = E.LabelTarget("end of with")
            swallows = finished(E.call(leave, E.star(E.call(sys.exc_info))), "__aexit__")
            fault = E.block(E.Assign(has_failed, _YES), E.if_(swallows, E.break_(end)))
            success = E.if_(has_failed, NOTHING, finished(E.call(leave, None, None, None), "__aexit__"))
            guarded = E.try_(E.block(bind, E.Assign(value, NONE), body), fault=fault, finally_=success)
            return self.at(where, steps.finish(E.loop(E.block(guarded, E.break_(end)), end)))

        return wrap


def _handling(error: E.Node, body: E.Node) -> E.Node:
    """Runs `body` as the handler of an exception, leaving no trace of the throw that this takes."""
    steps = Steps()
    error = steps.hold(error)
    before = steps.copy(E.call(Unchanged, error))
    return steps.finish(E.try_(E.throw(error), E.catch(_ANY, E.block(E.call_method(before, "restore"), body))))
