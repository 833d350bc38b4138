"""Lowers dynamic nodes: to the operation that is their binder's shortcut, or else to a call of a new site."""

from __future__ import annotations

from typing import Any

from .._fastsite import boolean
from ..expr import Dynamic
from .emitter import DISCARD, Destination, Steps, Task
from .lower_base import branches, lowers
from .lower_calls import CallLowering
from .rewrite import call_of_site
from .shortcuts import shortcut_of

_STORES = {"setattr", "setitem", "delattr", "delitem"}


class DynamicLowering(CallLowering):
    @lowers(Dynamic, discard=True)
    def lower_dynamic(self, node: Dynamic, destination: Destination) -> Task:
        operation, name = shortcut_of(node) or (None, None)
        if operation in _STORES:
            return self.store_dynamically(node, operation, name, destination)
        if destination is DISCARD:
            return self.discarded(node)
        if operation is None:
            return self.lower_call(call_of_site(node), destination)
        if operation == "truth":
            return self.boxed_truth(node, destination)
        if operation == "call":
            first: Any = node.arguments[0]
            return self.call(first, name, node.arguments[1:], destination, node.binder)
        return self.operate_dynamically(node, operation, name, destination)

    def operands_with_name(self, node: Dynamic, name: str | None) -> Steps:
        operands = yield self.operands(node.arguments)  # type: ignore[arg-type]
        if name is not None:
            operands.insert(1, self.constant(name))
        self.emit(("binder", node.binder))
        return operands

    def operate_dynamically(self, node: Dynamic, operation: str, name: str | None, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        return self.result(mark, destination, object, operation, *(yield self.operands_with_name(node, name)))

    def store_dynamically(self, node: Dynamic, operation: str, name: str | None, destination: Destination) -> Steps:
        result = self.temporary() if destination is None else destination
        mark = self.objects, self.scalars
        *parts, last = yield self.operands_with_name(node, name)
        gives_value = destination is not DISCARD and operation.startswith("set")
        self.emit((operation, *parts, last & ~1 if gives_value else last))
        if destination is not DISCARD:
            self.move(result, last if gives_value else self.constant(None), object)
        self.objects, self.scalars = mark
        return result

    def boxed_truth(self, node: Dynamic, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        return self.convert(mark, (yield self.truth_value(node, None)), boolean, object, destination)

    @branches(Dynamic)
    def branch_on_dynamic(self, node: Dynamic, label: int, when: bool) -> Task:
        operation, _ = shortcut_of(node) or (None, None)
        if operation != "truth":
            return self.branch_on_value(node, label, when)
        operand: Any = node.arguments[0]
        if operand.type is boolean:
            return self.branch(operand, label, when)
        return self.branch_dynamically(node, label, when)

    def branch_dynamically(self, node: Dynamic, label: int, when: bool) -> Steps:
        mark = self.objects, self.scalars
        (operand,) = yield self.operands_with_name(node, None)
        self.jump_on(operand, object, label, when)
        self.objects, self.scalars = mark
