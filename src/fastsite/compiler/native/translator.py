"""Walks a function's IR in order, and writes each instruction by its inline form or as a call of its helper."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from types import CellType
from typing import Any, TypeVar

from ..ir import successors
from .exits import SPILL, Edge, Unreachable
from .kernels import Access
from .layout import L
from .operands import Operands
from .profile import Activation
from .study import Study, calling_out
from .text import FALSE, TRUE
from .turns import keep_pace
from .values import UNSET, Key, Value, constant_value

ENTRY_NAME = "run"
# The operations after which a suspended frame goes on, and how far after.
_RESUMES = {"start": 1, "yield": 1, "delegate": 1, "catch": 1}
# The helpers of these are not for machine code: they have too little of the meaning, or end the frame.
_LEFT_TO_THE_LOOP = "return", "loop", "start", "yield"
_RESULT_CLASSES = {"make_tuple": tuple, "to_tuple": tuple, "make_list": list, "make_cell": CellType}

Way = Callable[[], None]
Form = Callable[..., Iterable[Way | None]]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Case = TypeVar("_Case")
FORMS: dict[str, Form] = {}


def ways_of(*names: str) -> Callable[[_Function], _Function]:
    """Marks a function `(translator, *operands)` that writes nothing, but gives the ways to run an instruction in line.

    They are tried in order, each until one of its guards fails. None stands for the operation's helper.
    """

    def register(function: _Function) -> _Function:
        FORMS.update(dict.fromkeys(names, function))
        return function

    return register


def form_of(*names: str) -> Callable[[_Function], _Function]:
    """Marks a function `(translator, *operands)` that writes the one way to run an instruction in line."""

    def register(function: _Function) -> _Function:
        ways_of(*names)(lambda translator, *operands: [lambda: function(translator, *operands)])
        return function

    return register


class CallsOut(Exception):
    """An inlined function needs its frame after all, and so do those that it is inlined in."""


class Translator(Operands):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study, self.assumed = study, study.assumed
        self.activation = Activation(study.root)
        self.pending: dict[tuple[int, int], list[Edge]] = {}  # by depth and index
        self.is_open = False  # whether control reaches the end of the present block
        self.kept: list[object] = []  # what the machine code needs alive
        self.deepest = self.size = self.argument_count = 0
        self.first = self.block
        self.thread = self.load("ptr", "%machine", L.machine_thread)
        self.breaker = self.load("ptr", "%machine", L.machine_breaker)
        self.frames_left = self.load("ptr", "%machine", L.machine_frames_left)
        self.function = self.load("ptr", "%frame", L.frame_function)
        self.activation.namespace = self.load("ptr", self.function, L.function_globals)
        self.refusal = self.new_block()

    def write(self) -> str:
        """The text of the whole function, which is of no use unless `is_settled`."""
        self.pending[0, 0] = [self.open_entry(0)]
        self.walk()
        if not self.is_settled:
            return ""
        self.write_way_out()
        self.block = self.refusal
        self.emit(f"ret ptr {self.call('ptr', 'refuse_entry', 'ptr %machine', 'ptr %frame')}")
        self.block = self.first
        self.first.lines.insert(0, f"{SPILL} = alloca [{self.spill_count} x i64]")
        self.first.lines.insert(0, f"%arguments = alloca [{self.argument_count} x ptr]")
        if self.deepest:
            # Inlined calls are not counted against the recursion limit, so there must be room for them all.
            has_room, roomy = (
                self.compare("sge", "i32", self.load("i32", self.frames_left), self.deepest),
                self.new_block(),
            )
            self.branch(has_room, roomy, self.refusal, likely=True)
            self.block = roomy
        start, elsewhere = self.entries.pop(0), self.new_block()
        self.branch(self.compare("eq", "i32", "%index", 0), start, elsewhere)
        self.block = elsewhere
        cases = " ".join([f"i32 {index}, label %{block.label}" for index, block in self.entries.items()])
        self.emit(f"switch i32 %index, label %{self.refusal.label} [{cases}]")
        return self.render(f"ptr @{ENTRY_NAME}(ptr %machine, ptr %frame, i32 %index)")

    # What to assume

    @property
    def trusts_profile(self) -> bool:
        """A function may have been interpreted only in part, after machine code has left it."""
        profile = self.activation.profile
        return (
            self.study.speculates
            and not profile.is_blind
            and (profile.has_run or profile.visited[self.activation.index])
        )

    def doubt(self, index: int | None = None) -> bool:
        """Whether an earlier version has failed at an instruction, with nothing new learned there."""
        key = id(self.activation.profile.code), self.activation.index if index is None else index
        return key in self.study.doubts

    @property
    def may_guess(self) -> bool:
        """Whether to assume what the profile does not show, but what is usually so."""
        return self.trusts_profile and not self.doubt()

    def lasting(self, obj: object) -> Value:
        self.kept.append(obj)
        return constant_value(obj)

    def is_expected(self, index: int) -> bool:
        profile = self.activation.profile
        return not (self.study.speculates and profile.has_run) or profile.visited[index] or self.doubt(index)

    def view_of(self, access: Access) -> tuple[str, str] | None:
        """In a kernel: where an array's items are, and how many of them can be used in that way."""
        return None

    # Control

    def walk(self) -> None:
        activation = self.activation
        profile, is_outermost = activation.profile, activation.depth == 0
        resumes = {
            index + _RESUMES[name]
            for index, each in enumerate(profile.listing if is_outermost else ())
            if (name := each.operation.name) in _RESUMES and (name != "catch" or self.is_expected(index + 1))
        }
        for index in range(len(profile.listing)):
            activation.index = index
            if profile.states[index] is None:
                continue
            edges = self.pending.pop((activation.depth, index), [])
            if index in resumes and index not in profile.headers:
                edges.append(self.open_entry(index))
            for self.block, self.state in edges:
                self.drop_dead_scalars(index)
            if index in profile.headers and (edges or (is_outermost and self.is_expected(index))):
                self.begin_loop(edges, self.study.speculates and not self.doubt(~index) and index not in resumes)
                self.translate_with_retries()
                continue
            for group in self._by_callee(edges):
                self.merge(group)
                self.translate_with_retries()

    def _by_callee(self, edges: list[Edge]) -> list[list[Edge]]:
        """The ways that have just found different methods each call their own, knowing the receiver's class still."""
        if len(edges) < 2 or self.instruction.operation.name != "call_method":
            return [edges] if edges else []
        groups: dict[tuple[int, ...], list[Edge]] = {}
        for edge in edges:
            callee = edge.state.registers.get(self.key(self.instruction.operands[1]))
            groups.setdefault(tuple(map(id, callee.guesses if callee else ())), []).append(edge)
        return list(groups.values()) if all(len(key) == 1 for key in groups) else [edges]

    def translate_with_retries(self) -> None:
        """Takes back all that was written for an instruction if a callee turns out not to suit inlining."""
        if self.activation.depth or not (self.instruction.memos or self.instruction.operation.operands.endswith("*")):
            return self.translate()
        activation, block, state, size = self.activation, self.block, self.state, self.size
        loops = dict(self.loops)
        lines, blocks, exits = len(block.lines), len(self.blocks), len(self.all_exits)
        pending = {place: len(edges) for place, edges in self.pending.items()}
        while True:
            self.block, self.state = block, state.copy()
            try:
                return self.translate()
            except CallsOut:
                self.study.not_inlined.update([each.path for each in self.activation.chain()])
                if self.study.is_thrifty and not self.study.has_reached_limit:
                    calling_out.update([each.profile.code for each in self.activation.chain()[1:]])
            del block.lines[lines:], self.blocks[blocks:], self.all_exits[exits:]
            self.pending = {place: self.pending[place][:count] for place, count in pending.items()}
            self.activation, self.size, self.exits, self.loops = activation, size, {}, dict(loops)

    def translate(self) -> None:
        instruction = self.instruction
        form = FORMS.get(instruction.operation.name)
        self.size += 1
        keep_pace()
        ways: list[Way | None] = [None] if form is None else list(form(self, *instruction.operands))
        if (
            instruction.operation.helper is not None
            and instruction.operation.name not in _LEFT_TO_THE_LOOP
            and (self.doubt() or not self.study.speculates)
        ):
            ways.append(None)
        self.try_in_turn(ways)

    def try_in_turn(self, ways: list[Way | None]) -> None:
        if not ways:
            self.leave()
        ways = ways[: ways.index(None) + 1] if None in ways else ways
        for count, way in enumerate(ways, 1):
            misses: list[Edge] = []
            self.misses, self.is_open = None if count == len(ways) else misses, True
            try:
                (way or self.call_helper)()
            except Unreachable:
                self.is_open = False
            self.misses = None
            if self.is_open:
                self.go_to(self.activation.index + 1)
            if not misses:
                break
            self.merge(misses)

    def switch(self, number: str, cases: dict[int, _Case], write: Callable[[_Case], None]) -> None:
        """Ends a way with one jump on an `i32`, to where `write` ends the instruction. Any other number fails."""
        blocks, other = {case: self.new_block() for case in dict.fromkeys(cases.values())}, self.new_block()
        table = " ".join([f"i32 {key}, label %{blocks[case].label}" for key, case in cases.items()])
        self.emit(f"switch i32 {number}, label %{other.label} [{table}]")
        state, misses = self.state, self.misses
        for case, self.block in blocks.items():
            self.state, self.misses, self.is_open = state.copy(), misses, True
            with suppress(Unreachable):
                write(case)
                if self.is_open:
                    self.go_to(self.activation.index + 1)
        self.block, self.state, self.misses = other, state, misses
        self.fail()

    def go_to(self, index: int, activation: Activation | None = None) -> None:
        self.pending.setdefault(((activation or self.activation).depth, index), []).append(self.here())
        self.is_open = False

    def finish_both(self, *results: Value) -> None:
        """Ends this instruction and the next, which alone would have seen this one's result."""
        following = self.activation.profile.listing[self.activation.index + 1]
        self.update(self.consumed() + self.consumed(following), zip(self.written(following), results, strict=True))
        self.go_to(self.activation.index + 2)

    def go_if(self, condition: str, target: int) -> None:
        """Ends a conditional jump. A way that has never been taken leads out."""
        following = self.activation.index + 1
        if condition in (TRUE, FALSE):
            self.take(target if condition == TRUE else following)
            return
        expected = self.is_expected(target)
        other = self.fork(condition, None if expected == self.is_expected(following) else expected)
        state = self.state.copy()
        self.take(target)
        self.block, self.state = other, state
        self.take(following)

    def take(self, index: int) -> None:
        if self.is_expected(index):
            self.go_to(index)
        else:
            self.leave(index)
            self.is_open = False

    # Calling out

    def require_frame(self) -> None:
        if self.activation.depth:
            raise CallsOut

    def prepare_to_call_out(self) -> None:
        self.require_frame()
        self.synchronize()

    def has_stack_room(self) -> str:
        bottom = self.load("i64", self.thread, L.thread_stack_bottom)
        room = self.op(f"sub i64 {self.bits(SPILL)}, {bottom}")
        return self.compare("uge", "i64", room, self.load("i64", self.thread, L.thread_stack_reserve))

    def hand_over(self, pc: str) -> None:
        """Ends the block: the interpreter goes on at `pc` in frames that are in step, or unwinds them if it is null."""
        self.store("ptr", pc, "%machine", L.machine_resume)
        self.emit(f"ret ptr {UNSET}")
        self.is_open = False

    def call_helper(self) -> None:
        self.prepare_to_call_out()
        pc = self.activation.profile.pc(self.activation.index)
        following = self.call("ptr", "call_out", "ptr %machine", "ptr %frame", f"ptr {pc}")
        self.go_on_after(following)

    def go_on_after(self, following: str) -> None:
        """Ends an instruction that the core has run in the frame, given the one that comes next."""
        profile, index, before = self.activation.profile, self.activation.index, self.state
        for target in successors(profile.listing, index):
            other = self.fork(self.compare("eq", "ptr", following, profile.pc(target)), likely=True)
            self.state = before.copy()
            self._note_effects(target == index + 1)
            if "L" in self.instruction.operation.operands:
                self.take(target)
            else:
                self.go_to(target)
            self.block = other
        self.hand_over(following)

    def _note_effects(self, has_results: bool) -> None:
        """Of a helper, which has released and written registers in the frame."""
        for key in self.consumed():
            if (value := self._disown(key)) and not value.is_pointer and not (has_results and key in self.written()):
                self.store("ptr", UNSET, "%frame", key[1])
        operation = self.instruction.operation
        for letter, operand in self.instruction.lettered() if has_results else ():
            if letter in "OIF":
                self._disown(self.key(operand))
                value = Value(cls={"I": int, "F": float}.get(letter, _RESULT_CLASSES.get(operation.name)))
                value.is_pointer = letter == "O" and value.cls is not None
                value.may_be_unset = operation.name == "load_method"
                self.state.bind(self.key(operand), value, stored=True)

    def _disown(self, key: Key) -> Value | None:
        value = self.state.registers.pop(key, None)
        if value is not None:
            value.keys, value.stored = value.keys - {key}, value.stored - {key}
        return value
