"""Translates assignment, unpacking and `del`. Python evaluates a value before its target; a tree does the opposite."""

from __future__ import annotations

import ast
from typing import TypeGuard

from ... import expr as E
from .base import NOTHING, Steps, is_inert, sequence
from .expressions import ExpressionTranslator


def _is_plain_display(node: ast.expr) -> TypeGuard[ast.Tuple | ast.List]:
    return isinstance(node, (ast.Tuple, ast.List)) and not any(isinstance(item, ast.Starred) for item in node.elts)


class AssignmentTranslator(ExpressionTranslator):
    def assign(self, target: ast.expr, value: E.Node) -> E.Node:
        if isinstance(target, ast.Name):
            return self.store(target.id, value)
        if isinstance(target, (ast.Tuple, ast.List)):
            return self.unpack(target, value)
        steps = Steps()
        if isinstance(target, ast.Attribute):
            owner, name = self.visit(target.value), self.names.scope.mangle(target.attr)
            value = value if is_inert(owner) else steps.hold(value)
            return steps.finish(self.at_member(target, target, self.set_member(owner, name, value)))
        assert isinstance(target, ast.Subscript)
        owner, key = self.visit(target.value), self.visit(target.slice)
        value = value if is_inert(owner) and is_inert(key) else steps.hold(value)
        return steps.finish(self.at(target, self.set_index(owner, key, value)))

    def receiver(self, target: ast.expr, steps: Steps, taken: list[E.Variable]) -> E.Variable:
        """A variable that an instruction can write to for a target: its own if possible, or else a temporary."""
        if isinstance(target, ast.Name):
            home = self.home(self.names.scope.mangle(target.id))
            if isinstance(home, E.Variable) and home.type is object and home not in taken:
                return home
        return steps.temporary()

    def deliver(self, target: ast.expr, receiver: E.Variable, steps: Steps) -> list[E.Node]:
        """What is left to do once `receiver` has the value."""
        if receiver in steps.temporaries:
            return [self.assign(target, receiver)]
        assert isinstance(target, ast.Name)
        self.note_set(self.names.scope.mangle(target.id), receiver)
        return []

    def unpack(self, targets: ast.Tuple | ast.List, value: E.Node) -> E.Node:
        steps, receivers = Steps(), list[E.Variable]()
        star = next((index for index, item in enumerate(targets.elts) if isinstance(item, ast.Starred)), None)
        items = [item.value if isinstance(item, ast.Starred) else item for item in targets.elts]
        for item in items:
            # After a target that takes work, a variable that was set early could be seen.
            receivers.append(steps.temporary() if steps.temporaries else self.receiver(item, steps, receivers))
        steps.add(self.at(targets, E.unpack(value, receivers, star)))
        for item, receiver in zip(items, receivers, strict=True):
            steps.nodes += self.deliver(item, receiver, steps)
        return steps.finish()

    def visit_Assign(self, node: ast.Assign) -> E.Node:
        target, source = node.targets[0], node.value
        if len(node.targets) > 1:
            steps = Steps()
            value = self.visit(source)
            value = value if isinstance(value, E.Constant) else steps.copy(value)
            return steps.finish(*[self.assign(each, value) for each in node.targets])
        if _is_plain_display(target) and _is_plain_display(source) and len(target.elts) == len(source.elts):
            return self.assign_in_parallel(target.elts, self.items(source.elts))
        return self.assign(target, self.visit(source))

    def assign_in_parallel(self, targets: list[ast.expr], values: list[E.Node]) -> E.Node:
        """`a, b = b, a`, with no tuple."""
        steps = Steps()
        pairs = list(zip(targets, values, strict=True))
        # Among distinct variables the order of the stores cannot be seen, so the last value needs no temporary.
        homes = {self.home(self.names.scope.mangle(each.id)) for each in targets if isinstance(each, ast.Name)}
        last = pairs.pop() if pairs and sum(isinstance(home, E.Variable) for home in homes) == len(pairs) else None
        held = [(target, value if isinstance(value, E.Constant) else steps.copy(value)) for target, value in pairs]
        return steps.finish(*[self.assign(*pair) for pair in ([last, *held] if last else held)])

    def visit_AugAssign(self, node: ast.AugAssign) -> E.Node:
        target, steps = node.target, Steps()
        if isinstance(target, ast.Name):
            return self.store(target.id, self.in_place(node.op, self.visit_Name(target), self.visit(node.value)))
        owner = steps.hold(self.visit(target.value))
        if isinstance(target, ast.Attribute):
            name = self.names.scope.mangle(target.attr)
            old = self.at_member(target, target, self.get_member(owner, name))
            new = self.at(node, self.in_place(node.op, old, self.visit(node.value)))
            return steps.finish(self.at_member(target, target, self.set_member(owner, name, new)))
        key = steps.hold(self.visit(target.slice))
        old = self.at(target, self.get_index(owner, key))
        new = self.at(node, self.in_place(node.op, old, self.visit(node.value)))
        return steps.finish(self.at(target, self.set_index(owner, key, new)))

    def delete(self, target: ast.expr) -> E.Node:
        if isinstance(target, ast.Name):
            return self.at(target, self.unbind(target.id))
        if isinstance(target, ast.Attribute):
            name = self.names.scope.mangle(target.attr)
            return self.at_member(target, target, self.delete_member(self.visit(target.value), name))
        if isinstance(target, ast.Subscript):
            return self.at(target, self.delete_index(self.visit(target.value), self.visit(target.slice)))
        assert isinstance(target, (ast.Tuple, ast.List))
        return sequence([self.delete(item) for item in target.elts] or [NOTHING])

    def visit_Delete(self, node: ast.Delete) -> E.Node:
        return sequence([self.delete(target) for target in node.targets])
