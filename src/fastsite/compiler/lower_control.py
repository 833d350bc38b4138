"""Lowers blocks, branches, loops and labels: the nodes that pass their destination on to a child."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._fastsite import int64
from ..expr import Advance, At, Block, Conditional, Constant, Label, Loop, Node, Span, Switch, never
from ..expr.nodes import EMPTY
from .emitter import DISCARD, LETTER_OF, RETURN, Destination, Steps, Task
from .lower_base import branches, lowers
from .lower_jumps import JumpLowering, Target
from .temporaries import consume_at_last_use

_LEAST_CASES_FOR_A_TABLE = 4


def structure(cls: type, returns: bool = True) -> Callable[[Callable[..., Steps]], Callable[..., Task]]:
    """Marks the method for a node that a jump may enter. It always gets a destination, and its labels are declared."""

    def register(method: Callable[..., Steps]) -> Callable[..., Task]:
        def lower(self: ControlLowering, node: Node, destination: Destination) -> Task:
            if destination is None:
                destination = self.temporary(node.type)
            if self.scope.labels and node in self.scope.labels and not isinstance(node, Block):
                return self.with_labels(node, method(self, node, destination))
            return method(self, node, destination)

        return lowers(cls, discard=True, returns=returns)(lower)

    return register


class ControlLowering(JumpLowering):
    def declare_labels(self, node: Node) -> None:
        labels = self.scope.labels.get(node, ()) if self.scope.labels else ()
        targets = {label: Target(self, label.type) for label in labels}
        for target in targets.values():
            target.height = self.objects
        self.targets.update(targets)

    def with_labels(self, node: Node, task: Task) -> Steps:
        mark = self.objects, self.scalars
        self.declare_labels(node)
        result = yield task
        self.objects, self.scalars = mark
        return result

    @structure(Block)
    def lower_block(self, node: Block, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        if node.variables:
            is_first_use = self.objects == self.most_objects and not self.loops and not self.scope.labels
            start, checks = len(self.program), self.hidden_checks
            outer = self.declare(node.variables, may_be_stale=not is_first_use)
        if self.scope.labels:
            self.declare_labels(node)
        for statement in node.body[:-1]:
            yield self.effect(statement)
        yield self.put(node.body[-1] if node.body else EMPTY, node.type, destination)
        if node.variables:
            registers = self.hidden_registers(node.variables) if checks == self.hidden_checks else None
            self.undeclare(node.variables, outer)
            if registers and not is_first_use:
                # None of them is read before it is set, so a stale number does no harm.
                self.program[start] = ("label", self.new_label())
            if destination is not RETURN and not (
                registers and consume_at_last_use(self.program, start + 1, registers)
            ):
                self.clear_from(mark[0])
        self.objects, self.scalars = mark
        return destination

    @lowers(At, discard=True, returns=True)
    def lower_at(self, node: At, destination: Destination) -> Steps:
        outer = self.enter_span(node.span)
        result = yield self.put(node.body, node.type, destination)
        self.set_place(outer, self.locals)
        return result

    @branches(At)
    def branch_on_at(self, node: At, label: int, when: bool) -> Steps:
        outer = self.enter_span(node.span)
        yield self.branch(node.body, label, when)
        self.set_place(outer, self.locals)

    def enter_span(self, span: Span) -> Span | None:
        outer = self.span
        self.set_place(span, self.locals)
        if self.trace is not None and (outer is self.function.span or outer is None or outer[:2] != span[:2]):
            self.trace_event("line")
        return outer

    @structure(Conditional)
    def lower_conditional(self, node: Conditional, destination: Destination) -> Steps:
        first, second, when = node.then, node.otherwise, False
        test = node.test.body if isinstance(node.test, At) else node.test
        if isinstance(test, Advance) and destination is DISCARD and (end := self.label_reached_by(second)):
            yield self.branch(node.test, end, False)
            known = len(self.known)
            if self.homes[test.variable].storage == "register" and test.variable.type not in LETTER_OF:
                self.note_set(test.variable)
            yield self.effect(first)
            self.forget(known)
            return destination
        if second.type is never:
            # A branch that jumps away goes first, so that the other needs no jump over it.
            first, second, when = second, first, True
        skip = self.new_label()
        yield self.branch(node.test, skip, when)
        known = len(self.known)
        yield self.put(first, node.type, destination)
        self.forget(known)
        end = None if second is EMPTY and destination is DISCARD else self.jump_past(first, destination, None)
        self.emit(("label", skip))
        yield self.put(second, node.type, destination)
        self.forget(known)
        if end is not None:
            self.emit(("label", end))
        return destination

    def jump_past(self, branch: Node, destination: Destination, end: int | None) -> int | None:
        """Ends a branch with a jump to `end`, which is made if need be, unless control cannot get here."""
        if destination is RETURN or branch.type is never:
            return end
        end = end or self.new_label()
        self.emit(("jump", end))
        return end

    @structure(Switch)
    def lower_switch(self, node: Switch, destination: Destination) -> Steps:
        default, labels = self.new_label(), [self.new_label() for _ in node.cases]
        yield self.choose_case(node, labels, default)
        known, end = len(self.known), None
        for label, body in [*zip(labels, [case.body for case in node.cases], strict=True), (default, node.default)]:
            self.emit(("label", label))
            yield self.put(body, node.type, destination)
            self.forget(known)
            end = self.jump_past(body, destination, end)
        if end is not None:
            self.emit(("label", end))
        return destination

    def choose_case(self, node: Switch, labels: list[int], default: int) -> Steps:
        mark = self.objects, self.scalars
        tests = [(test, number) for number, case in enumerate(node.cases) for test in case.tests]
        keys = [test.value for test, _ in tests if isinstance(test, Constant) and type(test.value) in (int, str)]
        if _LEAST_CASES_FOR_A_TABLE <= len(tests) == len(keys) == len(set(keys)):
            table = {key: number + 1 for key, (_, number) in zip(keys, tests, strict=True)}
            choice = self.result(mark, None, int64, "find_case", (yield self.value(node.subject)), self.constant(table))
            self.emit(("jump_table", choice, len(labels)))
            self.program += [("jump", label) for label in (default, *labels)]
        else:
            yield self.compare_cases(node.subject, [(test, labels[number]) for test, number in tests])
            self.emit(("jump", default))
        self.objects, self.scalars = mark

    def compare_cases(self, subject: Node, tests: list[tuple[Node, int]]) -> Steps:
        height = self.objects
        cls = subject.type if subject.type in LETTER_OF else object
        held = (yield self.value(subject, cls, self.temporary(cls))) - 1
        mark, known = (self.objects, self.scalars), len(self.known)
        for test, label in tests:
            mismatch = self.new_label()
            if cls is not object and test.type is cls:
                self.jump_on_comparison("eq", cls, held, (yield self.value(test, cls)), mismatch, False)
            else:
                boxed = self.convert(mark, held, cls, object, None)
                equal = self.result(mark, None, object, "eq", boxed, (yield self.value(test)))
                self.jump_on(equal, object, mismatch, False)
            self.objects, self.scalars = mark
            self.clear_from(height)
            self.program += ("jump", label), ("label", mismatch)
        self.clear_from(height)
        self.forget(known)

    @structure(Loop, returns=False)
    def lower_loop(self, node: Loop, destination: Destination) -> Steps:
        mark, known = (self.objects, self.scalars), len(self.known)
        end, start = Target(self, node.type), Target(self)
        named: dict[Any, Target] = {node.break_label: end, node.continue_label: start}
        shadowed = {label: self.targets[label] for label in named if label in self.targets}
        self.targets.update(named)
        self.loops.append((end, start))
        if self.trace is not None and self.span is not None:
            self.emit(("jump", first := self.new_label()))
            self.place(start)
            self.trace_event("line")
            self.emit(("label", first))
        else:
            self.place(start)
        yield self.effect(node.body)
        self.emit(("loop", start.label))
        self.loops.pop()
        self.targets.update(shadowed)
        self.forget(known)
        self.arrive(end, destination)
        self.objects, self.scalars = mark
        return destination

    @structure(Label, returns=False)
    def lower_label(self, node: Label, destination: Destination) -> Steps:
        target = self.targets[node.target]
        yield self.put(node.default, target.type, DISCARD if target.register is None else target.register)
        self.arrive(target, destination)
        return destination

    def arrive(self, target: Target, destination: Destination) -> None:
        self.place(target)
        if target.register is None:
            return
        if destination is not DISCARD:
            self.move(destination, target.register, target.type)
        elif target.type not in LETTER_OF:
            self.emit(("clear", target.register, 1))
