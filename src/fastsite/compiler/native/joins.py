"""Where ways meet: finds a form for each register that all of them can give, and brings each to it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial, reduce
from typing import NamedTuple

from .exits import Edge, Exits
from .text import Phi
from .values import NO_BOX, NUMBER_KINDS, UNKNOWN, UNSET, Hold, Key, State, Value


class Outline(NamedTuple):
    """A value without its names."""

    cls: type | None
    has_number: bool
    has_word: bool
    is_pointer: bool
    may_be_unset: bool
    hold: Hold
    stored: frozenset[Key]


Phis = tuple[Phi | None, Phi | None]  # for the word and the number


def outline_of(value: Value | None) -> Outline | None:
    if value is None:
        return None
    has_word = value.word is not None or bool(value.stored)
    hold = Hold.OWNED if value.stored else value.hold
    if not value.is_counted:
        hold = Hold.STATIC
    has_number = value.number is not None
    return Outline(value.cls, has_number, has_word, value.is_pointer, value.may_be_unset, hold, value.stored)


def widen(key: Key, first: Outline | None, second: Outline | None) -> Outline | None:
    """An outline that both can be brought to. None stands for an empty register."""
    if first == second:
        return first
    if first is None or second is None:
        present = first or second
        assert present is not None
        return present if key[1] < 0 else present._replace(has_word=True, is_pointer=False, may_be_unset=True)
    stored = first.stored & second.stored
    if key[1] < 0:
        return first._replace(has_number=first.has_number or second.has_number or not stored, stored=stored)
    cls = first.cls if first.cls is second.cls else None
    has_number = cls is not None and first.has_number and second.has_number
    # Making a word of a number may make a box.
    makes_word = not has_number and any(each.has_number and not each.is_pointer for each in (first, second))
    return Outline(
        cls,
        has_number,
        first.has_word or second.has_word or not has_number,
        first.is_pointer and second.is_pointer,
        first.may_be_unset or second.may_be_unset,
        Hold.OWNED if makes_word else max(first.hold, second.hold),
        stored,
    )


class Joins(Exits):
    def enter(self, edge: Edge) -> None:
        self.block, self.state = edge

    def here(self) -> Edge:
        return Edge(self.block, self.state)

    def separate(self, value: Value, keys: frozenset[Key]) -> None:
        """Gives some of a value's registers a value of their own. A number is boxed first, to keep its identity."""
        if value.keys == keys:
            return
        if value.constant is UNKNOWN or value.stored:
            self.box(value)
        was_held = bool(value.stored) or value.hold == Hold.OWNED
        twin = value.copy()
        twin.keys, twin.stored = keys, value.stored & keys
        value.keys, value.stored = value.keys - keys, value.stored - keys
        self.state.registers.update(dict.fromkeys(keys, twin))
        if value.stored or twin.stored:
            value.hold = twin.hold = Hold.STATIC
        elif was_held:
            twin.hold = Hold.STATIC
        if was_held:
            self.own(value)
            self.own(twin)

    def conform(self, key: Key, outline: Outline) -> tuple[str, str]:
        """Brings a register's value to an outline, and gives its word and its number."""
        value = self.state.registers.get(key)
        zero = "0" if outline.cls is int else "0.0"
        if value is None:
            return UNSET, zero
        for each in sorted(value.keys):
            if each in outline.stored:
                self.keep_in_frame(each)
        for each in sorted(value.stored - outline.stored):
            self.take_from_frame(each)
        if key[1] < 0:
            return UNSET, self.scalar(value) if outline.has_number else zero
        if not outline.stored:
            if not outline.has_number:
                self.full_word(value)
            if outline.hold == Hold.OWNED:
                self.own(value)
            assert value.hold <= outline.hold or not value.is_counted
        return value.word or NO_BOX, value.number or zero

    def value_for(self, keys: Iterable[Key], outline: Outline) -> Value:
        hold = Hold.STATIC if outline.stored else outline.hold
        value = Value(None, outline.cls, hold=hold, is_pointer=outline.is_pointer, may_be_unset=outline.may_be_unset)
        for key in keys:
            self.state.bind(key, value, key in outline.stored)
        return value

    def merge(self, edges: list[Edge]) -> None:
        """Goes on from where all the edges meet."""
        if len(edges) == 1:
            self.enter(edges[0])
            return
        groups = self._share_alike(edges)
        states = [edge.state for edge in edges]
        outlines: dict[frozenset[Key], Outline] = {}
        for keys in groups:
            key = min(keys)
            outline = reduce(partial(widen, key), [outline_of(each.registers.get(key)) for each in states])
            assert outline is not None
            outlines[keys] = outline
        target, operands, blocks = self.new_block(), [], []
        for edge in edges:
            self.enter(edge)
            operands.append([self.conform(min(keys), outline) for keys, outline in outlines.items()])
            blocks.append(self.block)
            self.jump(target)
        self.block, self.state = target, State()

        def common(kind: str, sources: list[str]) -> str:
            return sources[0] if len(set(sources)) == 1 else self.phi(kind, *zip(sources, blocks, strict=True)).name

        for position, (keys, outline) in enumerate(outlines.items()):
            value, key = self.value_for(keys, outline), min(keys)
            words, numbers = [each[position][0] for each in operands], [each[position][1] for each in operands]
            if outline.has_number:
                value.number = common(NUMBER_KINDS[outline.cls], numbers)
            if key[1] < 0:
                continue
            if outline.has_word and (not outline.stored or (len(set(words)) == 1 and words[0] != NO_BOX)):
                value.word = common("ptr", words)
            constants = [each.registers[key].constant if key in each.registers else UNKNOWN for each in states]
            if all(each is constants[0] for each in constants) and (outline.is_pointer or not outline.has_word):
                value.constant = constants[0]
            sources = [each.registers[key] for each in states if key in each.registers]
            guesses = [guess for each in sources for guess in each.guesses or [each.constant]]
            if all(guess is not UNKNOWN for guess in guesses):
                value.guesses = tuple({id(guess): guess for guess in guesses}.values())
        first, *others = states
        self.state.saved = first.saved.intersection(*[each.saved for each in others])
        self.state.facts = {
            name: fact for name, fact in first.facts.items() if all(each.facts.get(name) == fact for each in others)
        }

    def _share_alike(self, edges: list[Edge]) -> list[frozenset[Key]]:
        """Leaves registers with one value only if they have one on every edge, and gives those groups."""
        members: dict[tuple[Value | Key, ...], list[Key]] = {}
        for key in sorted({key for edge in edges for key in edge.state.registers}):
            members.setdefault(tuple([edge.state.registers.get(key, key) for edge in edges]), []).append(key)
        groups = [frozenset(keys) for keys in members.values()]
        for position, edge in enumerate(edges):
            self.enter(edge)
            for keys in groups:
                if value := self.state.registers.get(min(keys)):
                    self.separate(value, keys)
            edges[position] = self.here()
        return groups
