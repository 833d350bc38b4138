"""Collects the IR of one function, and hands out its registers and labels.

A register is written as twice its number, plus one if it is a temporary, which the instruction that reads it consumes.
Object registers are given out as a stack, so that a jump or an exception releases all those above some height at once.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

from ..expr import Part, Span, node
from ..expr.types import KIND_OF

# Where a node's value goes, if not to a given register. None lets the node choose.
DISCARD: Any = "discard"
RETURN: Any = "return"
Destination = int | None

# A generator that lowers a node, by yielding the tasks for its children; or else the register that it would return.
Steps = Generator[Any, Any, Any]
Task = Steps | int | None

# The letter of the registers that hold each scalar type. Every other type is held in an object register.
LETTER_OF = {cls: "F" if kind == "f" else "I" for cls, kind in KIND_OF.items()}
MOVE_OF_LETTER = {"O": "move", "I": "move_int", "F": "move_float"}


@node
class Local(Part):
    """Where a variable lives. Each links to the one declared before it, so it also stands for all that are in scope."""

    previous: Local | None
    name: str
    type: type
    storage: str  # "register", "cell" (in a register) or "closure"
    register: int  # or the index in the closure
    _is_leaf = True


class Emitter:
    def __init__(self) -> None:
        self.program: list[tuple[Any, ...]] = []
        self.emit = self.program.append
        # The registers below zero: typed ones and constants.
        self.kinds: list[str] = []
        self.values: list[object] = []
        self.constants: dict[object, int] = {}
        self.scalar_pool: dict[tuple[int, str], int] = {}
        # The heights of the two stacks of registers.
        self.objects = self.scalars = 0
        self.most_objects = 0
        self.label_count = 0
        self.region: int | None = None
        self.span: Span | None = None
        self.locals: Local | None = None

    def new_fixed(self, kind: str, value: object = None) -> int:
        self.kinds.append(kind)
        self.values.append(value)
        return -2 * len(self.kinds)

    def constant(self, value: Any, cls: type = object) -> int:
        letter = "O" if cls is object else LETTER_OF.get(cls, "O")
        key = id(value) if letter == "O" else (letter, value if letter == "I" else value.hex())
        register = self.constants.get(key)
        if register is None:
            register = self.constants[key] = self.new_fixed(letter.lower(), value)
        return register

    def integer_in(self, register: int) -> Any:
        """The value of an integer constant, and None for any other register."""
        return self.values[~(register >> 1)] if register < 0 and self.kinds[~(register >> 1)] == "i" else None

    def zero(self, cls: type) -> int:
        """A constant of the right kind of register."""
        return self.constant(cls() if cls in LETTER_OF else None, cls)

    def temporary(self, cls: type = object) -> int:
        if cls not in LETTER_OF:
            height = self.objects = self.objects + 1
            if height > self.most_objects:
                self.most_objects = height
            return 2 * height - 1
        self.scalars += 1
        key = self.scalars, LETTER_OF[cls]
        register = self.scalar_pool.get(key)
        if register is None:
            register = self.scalar_pool[key] = self.new_fixed(key[1]) + 1
        return register

    def result(self, mark: tuple[int, int], destination: Destination, cls: type, name: str, *operands: object) -> int:
        """Emits an instruction that writes a result, and frees the temporaries taken since `mark`."""
        self.objects, self.scalars = mark
        if destination is None:
            destination = self.temporary(cls)
        self.emit((name, destination, *operands))
        return destination

    def move(self, destination: Destination, source: int, cls: type) -> int:
        if destination is None:
            return source
        if destination | 1 != source | 1:
            self.emit((MOVE_OF_LETTER[LETTER_OF.get(cls, "O")], destination, source))
        return destination

    def clear_from(self, height: int) -> None:
        if self.objects > height:
            self.emit(("clear", 2 * height, self.objects - height))

    def new_label(self) -> int:
        self.label_count += 1
        return self.label_count

    def set_region(self, handler: int | None) -> None:
        if handler != self.region:
            self.region = handler
            self.emit(("region", handler))

    def set_place(self, span: Span | None, locals: Local | None) -> None:
        self.span, self.locals = span, locals
        if self.program and self.program[-1][0] == "place":
            self.program.pop()
        self.emit(("place", span, locals))
