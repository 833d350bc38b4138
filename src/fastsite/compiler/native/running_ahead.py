"""Begins a counted loop with a copy of itself that has few guards or none, and that LLVM can vectorize.

The copy runs up to one load of fuel. An index that is linear in the counter is within an array at every iteration if it
is at both ends, so it is checked before the copy, and so is overflow in working it out. If any such check fails, the
loop proper takes the iteration.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .exits import Edge
from .forms.control import is_limited
from .kernels import FUEL, CountedLoop, access_of
from .outlining import outline
from .text import TRUE, Phi, is_literal
from .values import NUMBER_KINDS, Value

if TYPE_CHECKING:
    from .kernel_translator import KernelTranslator

_LINEAR = {name: stem for stem in ("add", "sub", "mul") for name in (f"{stem}_int", f"wrapping_{stem}")}
# Below these, the counter cannot overflow.
MOST_START, MOST_STEP = 2**62, 2**32


class RunAhead:
    def __init__(self, t: KernelTranslator, loop: CountedLoop) -> None:
        self.t, self.loop, self.header = t, loop, t.activation.index
        self.depth = t.activation.depth
        self.checks = t.block
        """The block before the copy. It is finished last."""
        self.is_safe = TRUE
        self.is_strided = False
        self.ends: dict[str, tuple[str, str]] = {}
        """For each linear operand: its values at the ends of the run, which are one operand if it does not change."""

    def write(self) -> None:
        """Comes before the test at the loop's header."""
        t, loop = self.t, self.loop
        if not t.is_expected(loop.body.start) or any(t.doubt(index) for index in loop.body):
            return
        for (depth, offset), value in t.state.registers.items():
            if offset < 0 and depth == self.depth:
                self.ends[t.scalar(value)] = t.scalar(value), t.scalar(value)
        start, step = t.number(loop.counter), t.number(loop.step)
        furthest = t.op(f"add i64 {start}, {t.op(f'mul i64 {step}, {FUEL}')}")
        end = t.call("i64", "llvm.smin.i64", f"i64 {t.number(loop.stop)}", f"i64 {furthest}")
        last = t.op(f"sub i64 {end}, 1")
        self._require(t.compare("ult", "i64", start, MOST_START), t.compare("slt", "i64", start, end))
        self._require(t.compare("ult", "i64", t.op(f"sub i64 {step}, 1"), MOST_STEP), t.negate(is_limited(t)))
        skipped, top = Edge(t.new_block(), t.state.copy()), t.new_block()
        firsts = {each: t.number(each) for each in sorted(loop.written) if t.key(each) in t.state.registers}
        t.block = top
        phis = {operand: self._carry(operand, first) for operand, first in firsts.items()}
        self.ends[phis[loop.counter].name] = start, last

        ways_on, ways_out, facts = [skipped], self._count_ways_out(), dict(t.state.facts)
        if self._write_body():
            t.state.facts = facts
            following = t.op(f"add nuw nsw i64 {phis[loop.counter].name}, {step}")
            t.update([], [(t.key(loop.counter), Value(None, int, following))])
            t.drop_dead_scalars(self.header)
            for operand, phi in phis.items():
                phi.sources.append((t.number(operand), t.block))
            after = t.new_block()
            t.branch(t.compare("slt", "i64", following, end), top, after)
            t.block = after
            t.spend(t.op(f"sub i64 {end}, {start}"))
            ways_on.append(t.here())
            is_straight = step == "1" and not self.is_strided and self._count_ways_out() == ways_out
            if is_straight and not self._carries_a_float():
                numbers = {each.number: NUMBER_KINDS[each.cls] for each in t.state.values() if each.number}
                outline(t, self.checks, top, after, numbers)
        t.block = self.checks
        t.branch(self.is_safe, top, skipped.block)
        t.activation.index = self.header
        t.merge(ways_on)

    def _count_ways_out(self) -> int:
        return self.t.jumps_to_exits + sum(map(len, self.t.pending.values()))

    def _carry(self, operand: int, first: str) -> Phi:
        t = self.t
        cls = t.activation.profile.class_of_scalar(t.key(operand)[1])
        phi = t.phi(NUMBER_KINDS[cls], (first, self.checks))
        t.update([], [(t.key(operand), Value(None, cls, phi.name))])
        return phi

    def _carries_a_float(self) -> bool:
        """Such as a sum, whose order LLVM may not change."""
        profile = self.t.activation.profile
        state = profile.states[self.loop.body.start]
        live = [self.t.key(each)[1] for each in self.loop.written if state and each >> 1 in state.live]
        return float in map(profile.class_of_scalar, live)

    def _require(self, *conditions: str) -> None:
        for condition in conditions:
            self.is_safe = self.t.op(f"and i1 {self.is_safe}, {condition}")

    @contextmanager
    def _beforehand(self) -> Iterator[None]:
        block, self.t.block = self.t.block, self.checks
        yield
        self.t.block = block

    def _write_body(self) -> bool:
        """Whether it comes to its end, as a kernel still. Any other way goes on in the loop proper."""
        t, body = self.t, self.loop.body
        places = [(self.depth, index) for index in range(body.start, body.stop + 1)]
        of_others = {place: t.pending.pop(place) for place in places if place in t.pending}
        t.go_to(body.start)
        for place in places:
            t.activation.index, edges = place[1], t.pending.pop(place, [])
            for t.block, t.state in edges:
                t.drop_dead_scalars(place[1])
            if edges:
                t.merge(edges)
            if edges and place != places[-1]:
                # What some iterations skip may be guarded by the program, as `if i + 1 < n` guards `xs[i + 1]`.
                is_skippable = any(each in t.pending for each in places)
                if is_skippable or not t.is_ready() or not self._take_out_checks():
                    t.translate()
        t.pending.update(of_others)
        if edges and not t.is_ready():
            t.go_to(body.stop)
        return bool(edges) and t.is_ready()

    def _ends_of(self, operand: int) -> tuple[str, str] | None:
        number = self.t.number(operand)
        return (number, number) if is_literal(number) else self.ends.get(number)

    def _take_out_checks(self) -> bool:
        """Whether that has written the whole instruction."""
        t, instruction = self.t, self.t.instruction
        if (found := access_of(instruction)) and (ends := self._ends_of(found[1])):
            with self._beforehand():
                _, length = t.view_of(found[0]) or ("", "0")
                self._require(*[t.compare("ult", "i64", each, length) for each in dict.fromkeys(ends)])
            t.note("within", t.number(found[1]), found[0])
        stem = _LINEAR.get(instruction.operation.name)
        return stem is not None and self._is_for_an_index() and self._write_linear(stem, *instruction.operands[1:])

    def _is_for_an_index(self) -> bool:
        """Other arithmetic may be meant to wrap."""
        listing, index = self.t.activation.profile.listing, self.t.activation.index
        derived = {listing[index].operands[0]}
        for each in listing[index + 1 : self.loop.body.stop]:
            if (found := access_of(each)) and found[1] in derived:
                return True
            is_linear = each.operation.name in _LINEAR or each.operation.name == "move_int"
            if is_linear and not derived.isdisjoint(each.operands[1:]):
                derived.add(each.operands[0])
            else:
                derived -= {operand for letter, operand in each.lettered() if letter == "I"}
        return False

    def _write_linear(self, stem: str, left: int, right: int) -> bool:
        t, lefts, rights = self.t, self._ends_of(left), self._ends_of(right)
        if lefts is None or rights is None or (stem == "mul" and lefts[0] != lefts[1] and rights[0] != rights[1]):
            return False
        ends = []
        with self._beforehand():
            for first, second in dict.fromkeys(zip(lefts, rights, strict=True)):
                pair = t.call("{i64, i1}", f"llvm.s{stem}.with.overflow.i64", f"i64 {first}", f"i64 {second}")
                self._require(t.negate(t.op(f"extractvalue {{i64, i1}} {pair}, 1")))
                ends.append(t.op(f"extractvalue {{i64, i1}} {pair}, 0"))
        result = ends[0] if len(ends) == 1 else t.op(f"{stem} nsw i64 {t.number(left)}, {t.number(right)}")
        self.is_strided |= stem == "mul" and len(ends) > 1
        self.ends[result] = ends[0], ends[-1]
        t.finish_number(int, result)
        t.go_to(t.activation.index + 1)
        return True
