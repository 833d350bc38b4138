"""Loop headers, and the ways into machine code at them.

A header is written before the edges that come back to it, so it assumes an outline for each register. An edge that does
not fit widens the outlines, and the whole function is then written again.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .exits import SPILL, Edge
from .joins import Joins, Outline, Phis, outline_of, widen
from .layout import WORD, L, offset_of
from .text import Block
from .values import NUMBER_KINDS, UNSET, Hold, Key, State, Value

Outlines = dict[Key, Outline]


class Header(NamedTuple):
    block: Block
    outlines: Outlines
    phis: dict[Key, Phis]


class Loops(Joins):
    refusal: Block  # where an entry goes that does not fit
    assumed: dict[Hashable, Outlines]  # kept from one writing to the next

    def __init__(self) -> None:
        super().__init__()
        self.headers: dict[Hashable, Header] = {}
        self.entries: dict[int, Block] = {}
        self.refusals: list[tuple[int, int]] = []  # for each checked entry: its index, and its counter in the table
        self.is_settled = True

    def state_of_frame(self, index: int) -> State:
        """All that is sure of a frame that the interpreter has brought to an instruction."""
        profile, state = self.activation.profile, State()
        known = profile.states[index]
        for register in sorted(known.owned if known else ()):
            state.bind((0, offset_of(register)), Value(may_be_unset=index > 0), stored=True)
        for offset in sorted(profile.scalars_at(index)):
            state.bind((0, offset), Value(cls=profile.class_of_scalar(offset)), stored=True)
        return state

    def open_entry(self, index: int, outlines: Outlines | None = None) -> Edge:
        """A way in from the interpreter, for frames that fit the outlines."""
        self.block = self.entries[index] = self.new_block()
        self.state = self.state_of_frame(index)
        if outlines is None:
            # The interpreter may leave an unboxed number in a temporary.
            for offset in map(offset_of, range(self.activation.profile.code.object_count if index else 0)):
                if (0, offset) not in self.state.registers:
                    self.store("ptr", UNSET, "%frame", offset)
            return self.here()
        checks: list[int] = []
        numbers: list[Value] = []
        for register in range(self.activation.profile.code.object_count):
            key = 0, offset_of(register)
            value, outline = self.state.registers.get(key), outlines.get(key)
            if value is None:
                checks += L.check_stale, key[1], 0, 0
            elif outline is None:
                checks += L.check_empty, key[1], 0, 0
                del self.state.registers[key]
            else:
                value.cls, value.may_be_unset, value.is_pointer = outline.cls, outline.may_be_unset, outline.is_pointer
                check = L.check_object if outline.is_pointer else L.check_word
                check |= L.check_number * outline.has_number | L.check_optional * outline.may_be_unset
                checks += check, key[1], 0 if outline.cls is None else id(outline.cls), len(numbers)
                numbers += [value] * outline.has_number
        for key, outline in outlines.items():
            if key[1] >= 0 and key not in self.state.registers and not outline.may_be_unset:
                checks += L.check_word, key[1], 0, 0
        self.spill_count = max(self.spill_count, len(numbers))
        self.refusals.append((index, len(self.table)))
        row = self.table_place(len(self.table))
        self.table += 0, len(checks) // 4, *checks
        fits = self.call("i32", "fits_entry", "ptr %frame", f"ptr {row}", f"ptr {SPILL}")
        accepted = self.new_block()
        self.branch(self.compare("ne", "i32", fits, 0), accepted, self.refusal)
        self.block = accepted
        for place, value in enumerate(numbers):
            value.number = self.load(NUMBER_KINDS[value.cls], SPILL, WORD * place)
        return self.here()

    def begin_loop(self, edges: list[Edge], checks_entry: bool) -> None:
        """Starts a header. The outermost function's also gets an entry, which may ask for what the others give."""
        activation = self.activation
        name, is_outermost = (activation.path, activation.index), activation.depth == 0
        edges = [self._untangled(edge) for edge in edges]
        known = [self._outlines(edge.state, is_outermost) for edge in edges]
        if is_outermost and not (checks_entry and edges):
            known.append(self._outlines(self.state_of_frame(activation.index), True))
        outlines = self.assumed[name] = _widest([*known, self.assumed.get(name, known[0])])
        if is_outermost and activation.index not in self.entries:
            edges.append(self.open_entry(activation.index, outlines))
        header = self.headers[name] = Header(self.new_block(), outlines, {})
        self.block, state = header.block, State()
        self.state = state
        for key, outline in outlines.items():
            word = self.phi("ptr") if key[1] >= 0 and outline.has_word and not outline.stored else None
            number = self.phi(NUMBER_KINDS[outline.cls]) if outline.has_number else None
            value = self.value_for([key], outline)
            value.word, value.number = word.name if word else None, number.name if number else None
            header.phis[key] = word, number
        for edge in edges:
            self.enter(edge)
            self._arrive(header)
        self.block, self.state = header.block, state

    def end_loop(self, index: int) -> None:
        name = self.activation.path, index
        if name not in self.headers:
            self.leave(index)
            return
        self.drop_dead_scalars(index)
        self.enter(self._untangled(self.here()))
        widest = _widest([self.assumed[name], self._outlines(self.state, False)])
        if widest == self.headers[name].outlines:
            self._arrive(self.headers[name])
        else:
            self.assumed[name], self.is_settled = widest, False

    def drop_dead_scalars(self, index: int) -> None:
        activation = self.activation
        if activation.profile.has_scalars:
            wanted = activation.profile.scalars_at(index)
            for key in [key for key in self.state.registers if key[0] == activation.depth and key[1] < 0]:
                if key[1] not in wanted:
                    self.detach(key)

    def _untangled(self, edge: Edge) -> Edge:
        self.enter(edge)
        for key in list(self.state.registers):
            self.separate(self.state.registers[key], frozenset([key]))
        return self.here()

    def _outlines(self, state: State, may_store: bool) -> Outlines:
        """With `may_store` all is taken to be in the frame, where what the loop leaves alone costs no exit a store."""
        outlines = {}
        for key, value in state.registers.items():
            outline = outline_of(value)
            assert outline is not None
            if key[1] < 0:
                outline = outline._replace(has_number=True, has_word=False, hold=Hold.STATIC)
            elif self.activation.depth == 0:
                outline = outline._replace(has_word=True, hold=Hold.OWNED)  # as it comes by way of the entry
            outlines[key] = outline._replace(stored=frozenset([key])) if may_store else outline
        return outlines

    def _arrive(self, header: Header) -> None:
        operands = [self.conform(key, outline) for key, outline in header.outlines.items()]
        for phis, pair in zip(header.phis.values(), operands, strict=True):
            for phi, operand in zip(phis, pair, strict=True):
                if phi is not None:
                    phi.sources.append((operand, self.block))
        self.jump(header.block)


def _widest(alternatives: list[Outlines]) -> Outlines:
    widest = {}
    for key in sorted({key for outlines in alternatives for key in outlines}):
        outline = alternatives[0].get(key)
        for outlines in alternatives[1:]:
            outline = widen(key, outline, outlines.get(key))
        assert outline is not None
        widest[key] = outline
    return widest
