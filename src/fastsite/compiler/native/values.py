"""What is known of the registers at one point of the machine code."""

from __future__ import annotations

from enum import IntEnum
from types import ModuleType
from typing import Any

from .layout import L, flags_of, is_immortal
from .text import address_of, float_literal, pointer_literal

# A register: the depth of its frame among the inlined calls, and its offset in that frame. Typed ones are below zero.
Key = tuple[int, int]

UNKNOWN: Any = object()
UNSET = pointer_literal(L.unset)
NO_BOX = pointer_literal(L.tag_int)
NUMBER_KINDS: dict[type | None, str] = {int: "i64", float: "double"}
# CPython keeps one box for each of these, so they have no identity to lose.
SHARED_INTS = range(-5, 257)


class Hold(IntEnum):
    """What keeps an object alive, if the frame does not."""

    STATIC = 0  # something that outlasts the call
    BORROWED = 1  # the place that it was read from, until anything is freed that may hold others
    EXPOSED = 2  # the same, but that place may have been overwritten: until anything at all is freed
    OWNED = 3  # one reference of the machine code's own, however many registers it is in


class Value:
    """The content of one or more registers.

    The frame's copy of a register is empty unless it is among `stored`. An int or a float that has a `number` needs no
    `word`; if it has one, that is its box, or UNSET, or anything else for no box yet. A typed register has only a
    number.
    """

    __slots__ = ("cls", "constant", "guesses", "hold", "is_pointer", "keys", "may_be_unset", "number", "stored", "word")

    def __init__(
        self,
        word: str | None = None,
        cls: type | None = None,
        number: str | None = None,
        *,
        hold: Hold = Hold.STATIC,
        is_pointer: bool = False,
        may_be_unset: bool = False,
        constant: Any = UNKNOWN,
    ) -> None:
        self.word, self.number, self.hold = word, number, hold
        self.cls = cls  # the exact class if it is set; only a class that instances cannot leave
        self.is_pointer, self.may_be_unset, self.constant = is_pointer, may_be_unset, constant
        self.guesses: tuple[Any, ...] = ()  # what it probably is; the first is sure if the word is its address
        self.keys: frozenset[Key] = frozenset()
        self.stored: frozenset[Key] = frozenset()

    def copy(self) -> Value:
        twin = Value.__new__(Value)
        twin.word, twin.number, twin.hold, twin.cls = self.word, self.number, self.hold, self.cls
        twin.is_pointer, twin.may_be_unset, twin.constant = self.is_pointer, self.may_be_unset, self.constant
        twin.keys, twin.stored, twin.guesses = self.keys, self.stored, self.guesses
        return twin

    @property
    def is_counted(self) -> bool:
        """Whether it may have a reference count to keep up."""
        if self.constant is not UNKNOWN:
            return not is_immortal(self.constant)
        return not (self.cls is bool and is_immortal(True))


def fixed_class(obj: object) -> type | None:
    """The class of an object, if assigning to `__class__` cannot change it."""
    cls = type(obj)
    return (
        cls if flags_of(cls) & L.immutable_type_flag and type(cls) is type and not issubclass(cls, ModuleType) else None
    )


def constant_value(obj: Any) -> Value:
    """For an object that lives as long as the machine code."""
    cls = fixed_class(obj)
    if cls is int and obj in SHARED_INTS:
        return Value(None, int, str(obj), constant=obj)
    number = float_literal(obj) if cls is float else str(obj) if cls is int and abs(obj) < 2**63 else None
    return Value(address_of(obj), cls, number, is_pointer=True, constant=obj)


def borrowed(pointer: str, cls: type | None = None) -> Value:
    return Value(pointer, cls, hold=Hold.BORROWED, is_pointer=True)


def owned(pointer: str, cls: type | None = None) -> Value:
    return Value(pointer, cls, hold=Hold.OWNED, is_pointer=True)


class State:
    __slots__ = ("facts", "registers", "saved")

    def __init__(self) -> None:
        self.registers: dict[Key, Value] = {}
        # What guards have found out about mutable things. It ends wherever other code can run.
        self.facts: dict[tuple[Any, ...], Any] = {}
        # The names that are in their places of the spill area already.
        self.saved: frozenset[str] = frozenset()

    def values(self) -> list[Value]:
        return list(dict.fromkeys(self.registers.values()))

    def copy(self) -> State:
        twins = {value: value.copy() for value in self.values()}
        state = State()
        state.registers = {key: twins[value] for key, value in self.registers.items()}
        state.facts, state.saved = dict(self.facts), self.saved
        return state

    def bind(self, key: Key, value: Value, stored: bool = False) -> None:
        """Fills an empty register."""
        self.registers[key] = value
        value.keys |= {key}
        if stored:
            value.stored |= {key}
