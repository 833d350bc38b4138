"""Reads an instruction's operands, finds out their classes with guards, and writes its results."""

from __future__ import annotations

from itertools import product
from typing import Any

from ..ir import Instruction
from .layout import L, offset_of
from .loops import Loops
from .profile import LongInt
from .text import FALSE, TRUE, address_of, float_literal, integer_literal, is_literal
from .values import NUMBER_KINDS, UNKNOWN, UNSET, Key, Value, constant_value


class Operands(Loops):
    def __init__(self) -> None:
        super().__init__()
        self.conditions: dict[str, str] = {address_of(True): TRUE, address_of(False): FALSE}  # by a bool's word

    @property
    def instruction(self) -> Instruction:
        return self.activation.instruction

    def key(self, operand: int) -> Key:
        return self.activation.depth, offset_of(operand >> 1)

    def constant(self, operand: int) -> Any:
        """The object in a constant operand, or UNKNOWN."""
        code = self.activation.profile.code
        return code.values[~(operand >> 1)] if operand < 0 and chr(code.kinds[~(operand >> 1)]).islower() else UNKNOWN

    def peek(self, operand: int) -> Value | None:
        """An object operand that may not be set."""
        return constant_value(self.constant(operand)) if operand < 0 else self.state.registers.get(self.key(operand))

    def read(self, operand: int) -> Value:
        value = self.peek(operand)
        if value is None:
            self.fail()
        if value.may_be_unset:
            self.guard(self.compare("ne", "ptr", self.word(value), UNSET))
            value.may_be_unset, value.is_pointer = False, value.cls is not None and value.cls not in NUMBER_KINDS
        return value

    def number(self, operand: int) -> str:
        """A typed operand."""
        constant, profile = self.constant(operand), self.activation.profile
        if constant is not UNKNOWN:
            is_float = profile.code.kinds[~(operand >> 1)] == ord("f")
            return float_literal(constant) if is_float else integer_literal(int(constant))
        value = self.state.registers.get(self.key(operand))
        if value is None:
            return float_literal(0) if profile.class_of_scalar(self.key(operand)[1]) is float else "0"
        return self.scalar(value)

    def consumed(self, instruction: Instruction | None = None) -> list[Key]:
        lettered = (instruction or self.instruction).lettered()
        return [self.key(operand) for letter, operand in lettered if letter == "o" and operand & 1]

    def written(self, instruction: Instruction | None = None) -> list[Key]:
        return [
            self.key(operand) for letter, operand in (instruction or self.instruction).lettered() if letter in "OIF"
        ]

    def is_given_up(self, value: Value) -> bool:
        """Whether the instruction reads this value once, from a temporary that alone has it."""
        operands = [operand for letter, operand in self.instruction.lettered() if letter == "o"]
        return len(value.keys) == 1 and [each & 1 for each in operands if self.key(each) in value.keys] == [1]

    def classes_met(self, position: int, index: int | None = None) -> list[type]:
        """The classes noted in the first or the second operand. `object` stands for all that have no inline forms."""
        return self.activation.profile.met[self.activation.index if index is None else index][position]

    def pairs_met(self) -> list[tuple[type, type]]:
        pairs = [pair for pair in self.instruction.seen if pair != (object, object)]
        if len(pairs) < len(self.instruction.seen) or LongInt in self.classes_met(0):
            pairs += [pair for pair in product(self.classes_met(0), self.classes_met(1)) if pair not in pairs]
        return pairs

    def next_consumer(self, result: int) -> Instruction | None:
        """The next instruction, if it consumes this one's result."""
        following = self.activation.profile.listing[self.activation.index + 1]
        return following if ("o", result | 1) in following.lettered() else None

    def next_discards_result(self) -> bool:
        following = self.activation.profile.listing[self.activation.index + 1]
        return following.operation.name == "clear" and self.instruction.operands[0] >> 1 in following.emptied()

    def finish(self, *results: Value | None) -> None:
        """Releases the temporaries that the instruction consumes, and writes its results."""
        self.update(self.consumed(), zip(self.written(), results, strict=False))

    def finish_number(self, cls: type, number: str) -> None:
        """For an int or a float, as an object or in a typed register."""
        self.finish(Value(None, cls, number))

    def finish_flag(self, condition: str) -> None:
        """For a typed boolean."""
        self.finish_number(int, self.select(condition, "i64", 1, 0))

    def boolean(self, condition: str) -> Value:
        if is_literal(condition):
            return constant_value(condition == TRUE)
        word = self.select(condition, "ptr", address_of(True), address_of(False))
        self.conditions[word] = condition
        return Value(word, bool, is_pointer=True)

    def condition(self, value: Value) -> str:
        """For a bool."""
        word = self.word(value)
        return self.conditions.get(word) or self.compare("eq", "ptr", word, address_of(True))

    def expect_pointer(self, value: Value) -> str:
        if not value.is_pointer:
            if value.cls in NUMBER_KINDS:
                self.fail()
            self.guard(self.has_tag(self.word(value), 0))
            value.is_pointer, value.may_be_unset = True, False
        return self.word(value)

    def class_of(self, pointer: str) -> str:
        return self.load("ptr", pointer, L.object_class)

    def has_class(self, pointer: str, cls: type) -> str:
        return self.compare("eq", "ptr", self.class_of(pointer), address_of(cls))

    def expect(self, value: Value, cls: type) -> str:
        """Guards an exact built-in class. Gives the number of an int or a float, or else the object."""
        if value.cls not in (None, cls):
            self.fail()
        if cls in NUMBER_KINDS:
            if value.number is None:
                value.number = self._unbox(value, cls)
        elif value.cls is None and cls is type(None):
            self.guard(self.compare("eq", "ptr", self.word(value), address_of(None)))
            value.is_pointer = True
        elif value.cls is None:
            self.guard(self.has_class(self.expect_pointer(value), cls))
            if cls is str and L.str_state:  # on 3.11, one from a deprecated C function has no length until it is ready
                self.guard(self.compare("slt", "i8", self.load("i8", self.word(value), L.str_state), 0))
        value.cls = cls
        return value.number or self.expect_pointer(value)

    def _unbox(self, value: Value, cls: type) -> str:
        word = self.word(value)

        def from_box() -> str:
            if not value.is_pointer:
                self.guard(self.has_tag(word, 0))
            if value.cls is None:
                self.guard(self.has_class(word, cls))
            return self._read_int(word) if cls is int else self.load("double", word, L.float_value)

        def from_word() -> str:
            bits = self.bits(word)
            if cls is int:
                return self.op(f"ashr i64 {bits}, 2")
            turned = self.call("i64", "llvm.fshr.i64", f"i64 {bits}", f"i64 {bits}", "i64 4")
            return self.op(f"bitcast i64 {self.op(f'sub i64 {turned}, {L.float_bias}')} to double")

        if value.is_pointer:
            return from_box()
        is_bare = self.has_tag(word, L.tag_int if cls is int else L.tag_float)
        return self.either(is_bare, NUMBER_KINDS[cls], from_word, from_box)

    def _read_int(self, box: str) -> str:
        head = self.load("i64", box, L.int_head)
        if L.int_sign_bits:
            is_short = self.compare("ult", "i64", head, 2 << L.int_sign_bits)
            sign = self.op(f"sub i64 1, {self.op(f'and i64 {head}, 3')}")
        else:
            is_short, sign = self.compare("ult", "i64", self.op(f"add i64 {head}, 1"), 3), head

        def short() -> str:
            kind = f"i{L.digit_bits}"
            digit = self.op(f"zext {kind} {self.load(kind, box, L.int_digits)} to i64")
            return self.op(f"mul i64 {sign}, {digit}")

        def long() -> str:
            number = self.call("i64", "read_long_int", f"ptr {box}")
            self.guard(self.compare("ne", "i64", number, -(2**63)))
            return number

        return self.either(is_short, "i64", short, long, likely=True)
