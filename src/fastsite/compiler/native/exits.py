"""Guards, and the ways out to the interpreter.

An exit is data: a row of steps, which the core's `leave` follows to make the frames that the interpreter expects. The
machine code only says which row, and has the operands of its steps in a spill area on the C stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from .layout import WORD, L
from .profile import Activation, Profile
from .references import References
from .text import FALSE, TRUE, Block, bits_of, is_literal
from .values import NO_BOX, NUMBER_KINDS, UNKNOWN, Hold, State, Value

SPILL = "%spill"
# An exit stores this many operands itself. Any more are stored on the way, once for all the exits that follow.
MOST_STORES_IN_AN_EXIT = 4

Step = tuple[int, int, int | str, str]  # the action, the depth of a frame, the operand and its type


class Edge(NamedTuple):
    """A block that still lacks its jump, and the state at its end."""

    block: Block
    state: State


class Exit(NamedTuple):
    block: Block
    position: int  # in the table
    profile: Profile
    at: int
    relies_on: frozenset[str]  # the names that were stored on the way


class Unreachable(Exception):
    """A guard is sure to fail, so the rest of its instruction is not written."""


class Exits(References):
    activation: Activation

    def __init__(self) -> None:
        super().__init__()
        self.table: list[int] = []
        self.exits: dict[tuple[bool, int, tuple[Step, ...]], Exit] = {}
        self.all_exits: list[Exit] = []
        self.jumps_to_exits = 0
        self.spill_places: dict[str, int] = {}
        self.spill_count = MOST_STORES_IN_AN_EXIT
        # Where failed guards go instead, while there is another way to run the instruction.
        self.misses: list[Edge] | None = None

    def guard(self, condition: str) -> None:
        """Goes on if a condition holds. Nothing that the instruction does may have happened yet."""
        if condition == FALSE:
            self.fail()
        elif condition != TRUE and self.misses is None:
            self.leave_unless(condition)
        elif condition != TRUE and self.misses is not None:
            self.misses.append(Edge(self.fork(condition), self.state.copy()))

    def fail(self) -> NoReturn:
        if self.misses is None:
            self.leave()
        else:
            self.misses.append(Edge(self.block, self.state))
        raise Unreachable

    def leave_unless(self, condition: str, is_failure: bool = True) -> None:
        way_out, after = self._exit(self.activation.index, is_failure), self.new_block()
        self.branch(condition, after, way_out, likely=True)
        self.block = after

    def raise_unless(self, condition: str) -> None:
        """Has the pending error raised by the instruction."""
        way_out, after = self._exit(self.activation.index, False, last=((L.step_raise, 0, 0, ""),)), self.new_block()
        self.branch(condition, after, way_out, likely=True)
        self.block = after

    def leave(self, index: int | None = None, is_failure: bool = True, counted_at: int | None = None) -> None:
        """Ends the block. A failure counts against this version of the machine code, and against an instruction."""
        index = self.activation.index if index is None else index
        self.jump(self._exit(index, is_failure, counted_at))

    def obtain(self, helper: str, *arguments: str) -> str:
        """Calls a helper that gives a pointer, and guards that it does."""
        pointer = self.call("ptr", helper, *arguments)
        self.guard(self.compare("ne", "ptr", pointer, "null"))
        return pointer

    def avoid_collection(self) -> None:
        """Leaves the next allocation to the interpreter, if it would run the collector."""
        if L.collects_on_allocation and self.is_unproven("may allocate"):
            self.leave_unless(self.ask("may_allocate"), is_failure=False)
            self.note("may allocate")

    def allocate(self, helper: str, *arguments: str) -> str:
        """`obtain`, for a helper that makes a container."""
        self.avoid_collection()
        self.state.facts.pop(("may allocate",), None)
        return self.obtain(helper, *arguments)

    def is_unproven(self, *fact: object) -> bool:
        return fact not in self.state.facts

    def note(self, *fact: object) -> None:
        self.state.facts[fact] = True

    @contextmanager
    def when(self, condition: str, likely: bool | None = None) -> Iterator[None]:
        saved = self.state.saved
        with super().when(condition, likely):
            yield
        self.state.saved = saved

    def either(
        self, condition: str, kind: str, yes: Callable[[], str], no: Callable[[], str], likely: bool | None = None
    ) -> str:
        def apart(arm: Callable[[], str]) -> str:
            saved = self.state.saved
            result = arm()
            self.state.saved = saved
            return result

        return super().either(condition, kind, lambda: apart(yes), lambda: apart(no), likely)

    def _exit(self, index: int, is_failure: bool, counted_at: int | None = None, last: tuple[Step, ...] = ()) -> Block:
        steps, at = self._steps(index) + last, index if counted_at is None else counted_at
        self.jumps_to_exits += 1
        known = self.exits.get((is_failure, at, steps))
        if known is not None and known.relies_on <= self.state.saved:
            return known.block
        kinds = {str(operand): kind for _, _, operand, kind in steps if kind}
        names = sorted(kinds.keys() - self.state.saved, key=lambda name: (len(name), name))
        for name in names[:-MOST_STORES_IN_AN_EXIT]:
            if name not in self.spill_places:
                self.spill_places[name], self.spill_count = self.spill_count, self.spill_count + 1
            self.store(kinds[name], name, SPILL, WORD * self.spill_places[name])
            self.state.saved |= {name}
        here, self.block = self.block, self.new_block()
        places = {name: place for place, name in enumerate(names[-MOST_STORES_IN_AN_EXIT:])}
        for name, place in places.items():
            self.store(kinds[name], name, SPILL, WORD * place)
        position = len(self.table)
        self.table += 0, is_failure, len(steps)
        for action, depth, operand, kind in steps:
            if kind:
                action, operand = (
                    action | L.step_spilled,
                    (places if operand in places else self.spill_places)[str(operand)],
                )
            self.table += action, depth, int(operand)
        way_out, self.block = self.block, here
        found = self.exits[is_failure, at, steps] = Exit(
            way_out, position, self.activation.profile, at, frozenset(kinds.keys() - places)
        )
        self.all_exits.append(found)
        return way_out

    def _steps(self, index: int) -> tuple[Step, ...]:
        steps: list[Step] = []
        for activation in self.activation.chain():
            if activation.depth:
                steps.append((L.step_enter, activation.depth, activation.profile.body, ""))
            at = index if activation is self.activation else activation.index
            steps.append((L.step_at, activation.depth, activation.profile.address(at), ""))
        for value in self.state.values():
            if value.stored != value.keys:
                steps += self._steps_for(value)
        return tuple(steps)

    def _steps_for(self, value: Value) -> Iterator[Step]:
        targets = sorted(value.keys - value.stored)
        if targets[0][1] < 0:
            yield _fetch(L.step_take, value.number or "0", NUMBER_KINDS[value.cls])
        elif value.stored:
            yield L.step_copy, 0, min(value.stored)[1], ""
        elif value.constant is not UNKNOWN and not value.is_pointer:
            yield L.step_share, 0, id(value.constant), ""
        else:
            yield _fetch(L.step_take if value.hold == Hold.OWNED else L.step_share, value.word or NO_BOX, "ptr")
            if value.number is not None and not value.is_pointer:
                yield _fetch(L.step_int if value.cls is int else L.step_float, value.number, NUMBER_KINDS[value.cls])
        for count, (depth, offset) in enumerate(targets, 1):
            yield L.step_put if count == len(targets) else L.step_put_copy, depth, offset, ""

    def table_place(self, position: int | str) -> str:
        self.declarations["table"] = "@table = external global i64"
        return self.op(f"getelementptr i64, ptr @table, i64 {position}")

    def write_way_out(self) -> None:
        """The one call that all exits end in."""
        if not self.all_exits:
            return
        last = self.new_block()
        for each in self.all_exits:
            self.block = each.block
            self.jump(last)
        self.block = last
        position = self.phi("i64", *[(str(each.position), each.block) for each in self.all_exits])
        row = self.table_place(position.name)
        self.emit(f"ret ptr {self.call('ptr', 'leave', 'ptr %machine', 'ptr %frame', f'ptr {row}', f'ptr {SPILL}')}")


def _fetch(action: int, operand: str, kind: str) -> Step:
    return (action, 0, bits_of(operand), "") if is_literal(operand) else (action, 0, operand, kind)
