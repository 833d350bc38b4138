"""One function as the code generator reads it: its IR, and what the interpreter has seen it do."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Hashable
from typing import Any

from ..._fastsite import Code, Function, instruction_visits, native_addresses
from ..code import locals_at
from ..ir import Instruction, frame_states, instructions
from .kernels import find_kernels
from .layout import WORD, L, offset_of
from .text import pointer_literal


class LongInt:
    """Stands for the class of an int that is too long to unbox."""


_NOTED = {"own equality": object, "long int": LongInt, "array.array": array, "collections.deque": deque}


def _classes(noted: list[Any]) -> list[type]:
    return list(dict.fromkeys([_NOTED.get(each, each) for each in noted]))


class Profile:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.body, self._start, self.rules_epoch = native_addresses(code)
        self.listing = instructions(code)
        self.states = frame_states(code)
        visits = instruction_visits(code)
        self.visited = [visit[0] for visit in visits]
        self.met = [(_classes(first), _classes(second)) for _, first, second in visits]
        self.own_equality = {
            index for index, (_, first, second) in enumerate(visits) if "own equality" in first + second
        }
        names = [each.operation.name for each in self.listing]
        self.headers = {each.operands[0] for each in self.listing if each.operation.name == "loop"}
        self.has_run = self.visited[0]
        self.is_blind = not any(self.visited[index] for index, name in enumerate(names) if index == 0 or name == "loop")
        self.is_resumable = "start" in names
        self.uses_globals = "load_global" in names or "store_global" in names
        self.has_caught = any(name == "catch" and self.visited[index + 1] for index, name in enumerate(names))
        self.has_scalars = b"I" in code.kinds or b"F" in code.kinds
        self.kernels = find_kernels(self.listing) if self.has_scalars and self.headers else {}
        self._lessons: dict[int, Hashable] = {}
        self._scalars: dict[int, frozenset[int]] = {}

    def address(self, index: int) -> int:
        return self._start + index * L.instruction_size  # type: ignore[no-any-return]

    def pc(self, index: int) -> str:
        return pointer_literal(self.address(index))

    def scalars_at(self, index: int) -> frozenset[int]:
        """The offsets of the typed registers that may still be read, by the code or by a debugger."""
        if index not in self._scalars:
            state, place = self.states[index], ("place", None, self.listing[index].locals)
            named = [local.register >> 1 for local in locals_at(place) if local.storage == "register"]
            registers = [*named, *(state.live if state else ())]
            self._scalars[index] = frozenset([offset_of(register) for register in registers if register < 0])
        return self._scalars[index]

    def class_of_scalar(self, offset: int) -> type:
        return float if self.code.kinds[~(offset // WORD)] == ord("F") else int

    def lessons(self, index: int) -> Hashable:
        """What an instruction has learned, in a form that keeps no object alive."""
        if index not in self._lessons:
            self._lessons[index] = self._lessons_at(index)
        return self._lessons[index]

    def _lessons_at(self, index: int) -> Hashable:
        instruction = self.listing[index]
        memos = frozenset(
            [(memo.kind, memo.key, memo.form_key, memo.offset, memo.key_count) for memo in instruction.memos]
        )
        epoch = instruction.operation.name == "site" and self.rules_epoch
        return (
            self.visited[index],
            epoch,
            tuple(instruction.seen),
            *map(tuple, self.met[index]),
            index in self.own_equality,
            memos,
        )


class Activation:
    """The function being compiled, or one call that is inlined in it."""

    def __init__(self, profile: Profile, caller: Activation | None = None) -> None:
        self.profile, self.caller = profile, caller
        self.depth: int = 0 if caller is None else caller.depth + 1
        self.path: tuple[int, ...] = () if caller is None else caller.path_to(profile.code)
        self.index = 0
        self.result = 0, 0  # the caller's register for it
        self.namespace = ""  # the operand for the dict of its globals
        self.sample: Function | None = profile.code.sample() if profile.code.sample else None

    def path_to(self, callee: Code) -> tuple[int, ...]:
        return *self.path, self.index, id(callee)

    def shares_globals_with(self, other: Activation) -> bool:
        return bool(self.sample and other.sample and self.sample.__globals__ is other.sample.__globals__)

    @property
    def instruction(self) -> Instruction:
        return self.profile.listing[self.index]

    def chain(self) -> list[Activation]:
        """From the outermost to this one."""
        return [self] if self.caller is None else [*self.caller.chain(), self]
