"""Writes kernels so that LLVM can keep them in registers.

Each way into a kernel reads where its arrays are, once. Its loop edges burn fuel, and look for signals and limits only
when that runs out.
"""

from __future__ import annotations

from collections.abc import Hashable

from ..._fastsite import scalar_traits
from .forms.control import is_limited
from .joins import outline_of
from .kernels import FUEL, Access, Kernel, counted_loop, is_safe_increment, loop_at, written_by
from .layout import L
from .loops import Header, Outlines
from .running_ahead import RunAhead
from .study import Study
from .text import KERNEL_VARIABLE
from .translator import Translator
from .values import NUMBER_KINDS, UNSET, State, Value


class KernelTranslator(Translator):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._variables: dict[Hashable, str] = {}

    def _variable(self, kind: str, *name: Hashable) -> str:
        """A place on the stack, which LLVM turns into registers. A loop has several ways in, and this saves phis."""
        if name not in self._variables:
            self._variables[name] = f"{KERNEL_VARIABLE}{len(self._variables)}"
            self.first.lines.insert(0, f"{self._variables[name]} = alloca {kind}")
        return self._variables[name]

    @property
    def _kernel(self) -> Kernel | None:
        return self.activation.profile.kernels.get(self.activation.index) if self.study.speculates else None

    def _fact(self, kernel: Kernel) -> tuple[Hashable, ...]:
        return "kernel", self.activation.path, kernel.header

    def is_ready(self) -> bool:
        """Whether this is in a kernel, and no helper has been called since the way in."""
        return self._kernel is not None and not self.is_unproven(*self._fact(self._kernel))

    def _view(self, access: Access) -> tuple[str, str]:
        name = self.activation.path, access.array, access.cls
        return self._variable("ptr", "data", name), self._variable("i64", "length", name)

    def view_of(self, access: Access) -> tuple[str, str] | None:
        if not self.is_ready():
            return None
        data, length = self._view(access)
        return self.load("ptr", data), self.load("i64", length)

    def _outlines(self, state: State, may_store: bool) -> Outlines:
        """What the loop is seen to write is not taken to stay in the frame, which saves writing the function again."""
        outlines = super()._outlines(state, may_store)
        profile, header = self.activation.profile, self.activation.index
        if may_store and self._kernel is not None:
            for key in map(self.key, written_by(profile.listing, loop_at(profile.listing, header))):
                if key[1] in profile.scalars_at(header):
                    outlines[key] = outline_of(Value(None, profile.class_of_scalar(key[1]), "0"))  # type: ignore[assignment]
        return outlines

    def _arrive(self, header: Header) -> None:
        if self._kernel is not None and not self.is_ready():
            self._refuel()
            for access in self._kernel.accesses:
                array, (data, length) = self.peek(access.array), self._view(access)
                word = UNSET if array is None or array.cls in NUMBER_KINDS else self.word(array)
                kind = scalar_traits(access.cls)[0]
                items = self.call("ptr", "items_in_reach", f"ptr {word}", f"i32 {kind}", f"i32 {access.is_writing:d}")
                self.store("ptr", self.load("ptr", items, L.array_data - L.array_items), data)
                self.store("i64", self.load("i64", items, L.array_length - L.array_items), length)
        super()._arrive(header)

    def translate(self) -> None:
        index, profile, kernel = self.activation.index, self.activation.profile, self._kernel
        if kernel is not None and index in profile.headers:
            self.note(*self._fact(kernel))
            if loop := counted_loop(profile.listing, index):
                RunAhead(self, loop).write()
        if self.instruction.operation.name == "loop" and self.is_ready():
            self._burn_fuel()
            self.end_loop(self.instruction.operands[0])
            self.is_open = False
        elif kernel is not None and self._counts_up():
            counter = self.number(self.instruction.operands[0])
            self.finish_number(int, self.op(f"add nsw i64 {counter}, 1"))
            self.go_to(index + 1)
        else:
            super().translate()

    def _counts_up(self) -> bool:
        """By one, and from below some limit, so that it cannot overflow."""
        adds_one = self.instruction.operation.name == "add_int" and self.constant(self.instruction.operands[2]) == 1
        return adds_one and is_safe_increment(self.activation.profile.listing, self.activation.index)

    def spend(self, amount: str) -> str:
        fuel = self._variable("i64", "fuel")
        left = self.op(f"sub i64 {self.load('i64', fuel)}, {amount}")
        self.store("i64", left, fuel)
        return left

    def _burn_fuel(self) -> None:
        with self.when(self.compare("slt", "i64", self.spend("1"), 0), likely=False):
            self.leave_unless(self.ask("take_quiet_step", "ptr %machine"), is_failure=False)
            self._refuel()

    def _refuel(self) -> None:
        self.store("i64", self.select(is_limited(self), "i64", 0, FUEL), self._variable("i64", "fuel"))
