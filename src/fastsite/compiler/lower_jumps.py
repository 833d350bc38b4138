"""Lowers jumps and protected regions: what must happen on the way out of each."""

from __future__ import annotations

from typing import Any

from .._fastsite import int64
from ..expr import Catch, Goto, LabelTarget, Node, Return, Throw, Try, void
from ..expr.nodes import EMPTY
from .emitter import DISCARD, LETTER_OF, Destination, Steps, Task
from .lower_base import lowers
from .lower_dynamic import DynamicLowering


class Target:
    """Somewhere to jump to, and the state that the jump must leave there."""

    def __init__(self, lowering: JumpLowering, cls: type = void) -> None:
        self.type = cls
        self.register = None if cls is void else lowering.temporary(cls)
        self.label = lowering.new_label()
        self.height, self.region, self.guard_count = lowering.objects, lowering.region, len(lowering.guards)
        self.is_placed = False


class Handling:
    """A stretch of code in which an exception may be the one being handled."""

    def __init__(self, saved: int) -> None:
        self.saved = saved


class Finally:
    """A stretch of code that a finally block follows. That block is emitted once, and then told where to go on."""

    def __init__(self, lowering: JumpLowering) -> None:
        self.carried = lowering.temporary()  # the exception, or an object on its way to a label
        self.saved = lowering.temporary()
        self.choice = lowering.temporary(int64)
        self.label, self.height = lowering.new_label(), lowering.objects
        # For each target, None being the caller: its number as a choice, and the register of its value.
        self.exits: dict[Target | None, tuple[int, int | None]] = {}


_FALL_THROUGH, _RERAISE, _FIRST_EXIT = range(3)


class JumpLowering(DynamicLowering):
    targets: dict[LabelTarget, Target]
    loops: list[tuple[Target, Target]]  # where a break goes, and a continue
    guards: list[Handling | Finally]
    caught: list[int]  # the registers of the exceptions of the enclosing catches

    def leave_function(self, register: int) -> None:
        if self.guards or self.region is not None or self.trace is not None:
            self.jump(None, register)
        else:
            self.emit(("return", register))

    def jump(self, target: Target | None, value: int | None) -> None:
        """Goes to a target, or with None to the caller, by way of the finally blocks in between."""
        crossed: list[Handling] = []
        stop = None
        for index in reversed(range(0 if target is None else target.guard_count, len(self.guards))):
            guard = self.guards[index]
            if isinstance(guard, Finally):
                stop = guard
                break
            crossed.append(guard)
        cls = object if target is None else target.type
        register = None if target is None else target.register
        if stop is not None:
            if target not in stop.exits:
                register = self.new_fixed(LETTER_OF[cls]) if cls in LETTER_OF else None if cls is void else stop.carried
                stop.exits[target] = _FIRST_EXIT + len(stop.exits), register
            register = stop.exits[target][1]
        if value is not None:
            self.move(register, value, cls)
        self.program += [("leave_handler", handling.saved) for handling in crossed]
        if stop is not None:
            self.clear_from(stop.height)
            self.move(stop.choice, self.constant(stop.exits[target][0], int64), int64)
            self.emit(("jump", stop.label))
            return
        # An interruption at a loop's edge, or an error in a trace hook, happens outside the regions that were left.
        region = self.region
        self.set_region(None if target is None else target.region)
        if target is None:
            self.trace_event("return", value)
            self.emit(("return", value))
        else:
            self.clear_from(target.height)
            self.emit(("loop" if target.is_placed else "jump", target.label))
        self.set_region(region)

    def place(self, target: Target) -> None:
        target.is_placed = True
        self.emit(("label", target.label))

    def target_of(self, node: Goto) -> Target:
        return self.loops[-1][node.kind == "continue"] if node.target is None else self.targets[node.target]

    def label_reached_by(self, node: Node) -> int | None:
        """The label further on that a node jumps to, if it does nothing else and nothing must happen on the way."""
        if not isinstance(node, Goto) or node.value is not EMPTY:
            return None
        target = self.target_of(node)
        is_level = (target.height, target.guard_count) == (self.objects, len(self.guards))
        return target.label if is_level and target.type is void and not target.is_placed else None

    @lowers(Goto, discard=True)
    def lower_goto(self, node: Goto, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        target = self.target_of(node)
        self.jump(target, (yield self.put(node.value, target.type, DISCARD if target.type is void else None)))
        self.objects, self.scalars = mark

    @lowers(Return, discard=True, returns=True)
    def lower_return(self, node: Return, destination: Destination) -> Steps:
        yield self.returned(node.value)

    @lowers(Throw, discard=True)
    def lower_throw(self, node: Throw, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        if node.exception is None:
            self.emit(("reraise", self.caught[-1]))
        elif node.cause is None:
            self.emit(("raise", (yield self.value(node.exception))))
        else:
            self.emit(("raise_from", *(yield self.operands((node.exception, node.cause)))))
        self.objects, self.scalars = mark

    @lowers(Try, discard=True)
    def lower_try(self, node: Try, destination: Destination) -> Steps:
        mark, known = (self.objects, self.scalars), len(self.known)
        result: Any = DISCARD if destination is DISCARD else self.temporary(node.type)
        # Each of these tasks runs the one before it inside its own region.
        task: Task = self.postponed(node.body, node.type, result)
        if node.handlers:
            task = self.with_handler(task, self.catch_clauses, node.handlers, node.type, result)
        if node.fault is not None:
            task = self.with_handler(task, self.fault_block, node.fault)
        if node.finally_ is not None:
            task = self.with_finally(task, node.finally_)
        yield task
        self.forget(known)
        return None if destination is DISCARD else self.convert(mark, result, node.type, node.type, destination)

    def postponed(self, node: Node, cls: type, destination: Destination) -> Steps:
        yield self.put(node, cls, destination)

    def protect(self, task: Task, handler: int) -> Steps:
        outer, known = self.region, len(self.known)
        self.set_region(handler)
        yield task
        self.set_region(outer)
        self.forget(known)

    def while_handling(self, task: Task, saved: int, end: int) -> Steps:
        """Runs a task, and puts back the exception that was being handled however that ends. Goes on at `end`."""
        cleanup = self.new_label()
        self.guards.append(Handling(saved))
        yield self.protect(task, cleanup)
        self.guards.pop()
        self.program += ("leave_handler", saved), ("jump", end), ("label", cleanup)
        error = self.temporary()
        self.program += ("catch", error), ("leave_handler", saved), ("reraise", error)
        self.objects -= 1

    def with_handler(self, task: Task, handle: Any, *details: object) -> Steps:
        """`handle(error, *details)` ends by jumping or throwing, or else the error is dealt with."""
        handler, handled, end, height = self.new_label(), self.new_label(), self.new_label(), self.objects
        yield self.protect(task, handler)
        error, saved = self.temporary() - 1, self.temporary()
        self.program += ("jump", end), ("label", handler), ("catch", error), ("enter_handler", saved, error)
        yield self.while_handling(handle(error, *details), saved, handled)
        self.emit(("label", handled))
        self.clear_from(height)
        self.emit(("label", end))
        self.objects = height

    def catch_clauses(self, error: int, handlers: tuple[Catch, ...], cls: type, result: Destination) -> Steps:
        end, mark = self.new_label(), (self.objects, self.scalars)
        for handler in handlers:
            mismatch, refused, known = self.new_label(), self.new_label(), len(self.known)
            matches = self.result(mark, None, int64, "catches", error, (yield self.value(handler.classes)))
            self.jump_on(matches, int64, mismatch, False)
            self.objects, self.scalars = mark
            variables = () if handler.variable is None else (handler.variable,)
            outer = self.declare(variables)
            inner = self.objects, self.scalars
            for variable in variables:
                self.store(variable, self.convert(inner, error, object, variable.type, None))
                self.objects, self.scalars = inner
            self.caught.append(error)
            if handler.when is not None:
                yield self.branch(handler.when, refused, False)
            yield self.put(handler.body, cls, result)
            self.caught.pop()
            self.undeclare(variables, outer)
            self.clear_from(mark[0])
            self.program += ("jump", end), ("label", refused)
            if handler.when is not None:
                self.clear_from(mark[0])
            self.emit(("label", mismatch))
            self.objects, self.scalars = mark
            self.forget(known)
        self.program += ("reraise", error), ("label", end)

    def fault_block(self, error: int, block: Node) -> Steps:
        yield self.effect(block)
        self.emit(("reraise", error))

    def with_finally(self, task: Task, block: Node) -> Steps:
        mark, handler, dispatch = (self.objects, self.scalars), self.new_label(), self.new_label()
        guard = Finally(self)
        self.clear_from(mark[0])
        self.guards.append(guard)
        yield self.protect(task, handler)
        self.guards.pop()
        self.move(guard.choice, self.constant(_FALL_THROUGH, int64), int64)
        self.program += ("jump", guard.label), ("label", handler), ("catch", guard.carried)
        self.emit(("enter_handler", guard.saved, guard.carried - 1))
        self.move(guard.choice, self.constant(_RERAISE, int64), int64)
        self.emit(("label", guard.label))
        yield self.while_handling(self.postponed(block, void, DISCARD), guard.saved, dispatch)
        labels = [self.new_label() for _ in range(_FIRST_EXIT + len(guard.exits))]
        self.program += ("label", dispatch), ("jump_table", guard.choice, len(labels) - 1)
        self.program += [("jump", label) for label in labels]
        self.program += ("label", labels[_RERAISE]), ("reraise", guard.carried)
        for target, (choice, value) in guard.exits.items():
            self.emit(("label", labels[choice]))
            self.jump(target, value)
        self.emit(("label", labels[_FALL_THROUGH]))
        self.objects, self.scalars = mark
