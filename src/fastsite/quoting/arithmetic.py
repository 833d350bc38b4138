"""Static arithmetic that keeps Python's answers.

A *declared* number comes from a variable that is annotated with a value type. An operator on declared numbers and
literals works in their type, and raises if the result does not fit. Any other number whose type is known, such as an
item of an array, is still a Python int or float: it is computed unboxed where that cannot overflow, and otherwise as an
object, unless it is on its way to a value type.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import expr as E
from .._fastsite import boolean, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64
from ..expr.operators import COMPARISONS, WRAPPING
from ..expr.types import KIND_OF
from ..languages.python.operations import boxed

_INTEGER_TYPES: tuple[Any, ...] = uint8, int8, uint16, int16, uint32, int32, int64, uint64
_EXACT_IN_FLOAT, _LARGEST_FLOAT32 = 2**53, 3e38
_FLOAT_OPERATORS = {"add", "sub", "mul", "truediv", "floordiv", "mod", "pow"}
_BITWISE = {"and_", "or_", "xor"}
# A step of these that overflows can be undone only by a later one of the same size.
_GROWING = {"add", "sub", "mul"}
# In a range, this stands for infinity.
UNBOUNDED = 2**200


class Number(NamedTuple):
    """What is known of a node whose value is an int or a float."""

    value: E.Node
    """Computes it as Python would. It is an object for a literal, and where it might not fit a value type."""
    low: int = 0
    high: int = 0
    is_float: bool = False
    is_declared: bool = False
    is_literal: bool = False
    in_64_bits: E.Node | None = None
    """If `value` is an object: the same steps on unboxed integers, which raise where one overflows."""

    @property
    def is_unboxed(self) -> bool:
        return self.is_literal or self.value.type in KIND_OF

    @property
    def unboxed(self) -> E.Node | None:
        """An int in 64 bits, if it can be computed so."""
        return self.to(int64) if self.is_unboxed and self.fits(int64) else self.in_64_bits

    def fits(self, cls: Any) -> bool:
        return bool(cls.min <= self.low and self.high <= cls.max)

    def to(self, cls: Any, wrapping: bool = False) -> E.Node:
        """Converts it, by the quickest way that has the same result."""
        source = self.value
        if isinstance(source, E.Constant) and self.is_literal:
            try:
                return E.Constant(cls.wrap(source.value) if wrapping else source.value, cls)
            except OverflowError:
                return E.Convert(source, cls)
        if self.in_64_bits is not None and KIND_OF[cls] != "f" and not wrapping:
            source = self.in_64_bits if (self.in_64_bits.type is uint64) == (cls is uint64) else source
        if wrapping and source.type not in KIND_OF:
            source, wrapping = E.call(cls.wrap, source), False
        return source if source.type is cls else E.Convert(source, cls, wrapping)


def of_its_type(node: E.Node, is_declared: bool = False) -> Number:
    """The number in a node of an integer or float type."""
    cls: Any = node.type
    if KIND_OF[cls] == "f":
        return Number(node, is_float=True, is_declared=is_declared)
    return Number(node, cls.min, cls.max, is_declared=is_declared)


def any_int(node: E.Node) -> Number:
    """The number in an object that is known to be an int."""
    return Number(node, -UNBOUNDED, UNBOUNDED)


def literal(node: E.Constant) -> Number | None:
    if type(node.value) is int:
        return Number(node, node.value, node.value, is_literal=True) if abs(node.value) < UNBOUNDED else None
    return Number(node, is_float=True, is_literal=True) if type(node.value) is float else None


def integer_type_for(*numbers: Number) -> Any:
    """The narrowest type that holds them all, or None. Literals widen it only if they must."""
    if not all(each.is_unboxed for each in numbers):
        return None
    own = [each.value.type for each in numbers if not each.is_literal]
    for cls in (*own[:1], *own[1:2], *_INTEGER_TYPES):
        if all(each.fits(cls) if each.is_literal else of_its_type(each.value).fits(cls) for each in numbers):
            return cls
    return next((cls for cls in (int64, uint64) if all(each.fits(cls) for each in numbers)), None)


def _range_of(op: str, a: Number, b: Number) -> tuple[int, int]:
    """Bounds on the result of an operator on ints."""
    size, other = max(-a.low, a.high), max(-b.low, b.high)
    natural = a.low >= 0 and b.low >= 0
    if op == "add":
        return a.low + b.low, a.high + b.high
    if op == "sub":
        return a.low - b.high, a.high - b.low
    if op == "mul":
        products = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        return min(products), max(products)
    if op == "rshift" or (op == "floordiv" and b.low >= 0):
        return min(a.low, 0), max(a.high, 0)
    if op == "floordiv":
        return -size, size
    if op == "mod":
        return min(b.low + 1, 0), max(b.high - 1, 0)
    if op == "and_" and (a.low >= 0 or b.low >= 0):
        return 0, min([each.high for each in (a, b) if each.low >= 0])
    if op in _BITWISE:
        bits = max(~a.low, a.high, ~b.low, b.high).bit_length()
        return 0 if natural else -(1 << bits), (1 << bits) - 1
    largest = UNBOUNDED if other > 64 else size << other if op == "lshift" else max(size, 1) ** other
    return 0 if natural else -largest, largest


class Arithmetic:
    def __init__(self, wrapping: bool) -> None:
        self.wrapping = wrapping

    def binary(self, op: str, a: Number, b: Number) -> E.Node | Number | None:
        """None leaves the operator to the objects."""
        if op == "matmul" or (a.is_literal and b.is_literal):
            return None
        if a.is_float or b.is_float:
            return self.on_floats(op, a, b)
        cls = integer_type_for(a, b)
        if op in COMPARISONS:
            return cls and E.Binary(op, a.to(cls), b.to(cls))
        on_objects = E.Binary(op, boxed(a.value), b.value)
        if op == "truediv":
            is_exact = all(max(-each.low, each.high) <= _EXACT_IN_FLOAT for each in (a, b)) and not b.low <= 0 <= b.high
            quotient = E.Binary(op, a.to(float64), b.to(float64)) if is_exact else E.Convert(on_objects, float64)
            return of_its_type(quotient)
        if op == "pow" and b.low < 0 and not a.is_declared:
            return None
        if a.is_unboxed and b.is_unboxed:
            if self.wrapping and (wrapped := self.wrapped(op, a, b, cls)):
                return wrapped
            if op in ("lshift", "rshift", "pow") and a.is_declared:
                return self.repeated(op, a, b)
            if cls and op not in ("lshift", "pow") and all(each.is_declared or each.is_literal for each in (a, b)):
                return of_its_type(E.Binary(op, a.to(cls), b.to(cls)), is_declared=True)
        return self.exactly(op, a, b, on_objects)

    def exactly(self, op: str, a: Number, b: Number, on_objects: E.Node) -> Number:
        low, high = _range_of(op, a, b)
        # No step brings an infinite bound back, unless its result is small whatever that operand is.
        if op not in ("mod", "and_") and max(-a.low, a.high, -b.low, b.high) >= UNBOUNDED:
            low, high = -UNBOUNDED, UNBOUNDED
        result = Number(on_objects, max(min(low, UNBOUNDED), -UNBOUNDED), min(max(high, -UNBOUNDED), UNBOUNDED))
        for cls in int64, uint64:
            if all(each.is_unboxed and each.fits(cls) for each in (a, b)):
                unboxed = E.Binary(op, a.to(cls), b.to(cls))
                if result.fits(cls):
                    return result._replace(value=unboxed)
                is_safe = op in _GROWING and not (cls is uint64 and op == "sub")
                return result._replace(in_64_bits=unboxed if is_safe else None)
        left, right = a.unboxed, b.unboxed
        if op in _GROWING and left is not None and right is not None and left.type is right.type:
            return result._replace(in_64_bits=E.Binary(op, left, right) if (op, left.type) != ("sub", uint64) else None)
        return result._replace(value=E.Convert(on_objects, int64)) if result.fits(int64) else result

    def repeated(self, op: str, a: Number, b: Number) -> Number:
        """A shift or a power of a declared number has that number's type, whatever the count's is."""
        cls = a.value.type
        wide = cls if b.fits(cls) else integer_type_for(a._replace(value=a.to(int64)), b) if cls is not uint64 else None
        result = E.Binary(op, a.to(wide), b.to(wide)) if wide else E.Binary(op, boxed(a.value), b.value)
        return of_its_type(result if result.type is cls else E.Convert(result, cls), is_declared=True)

    def wrapped(self, op: str, a: Number, b: Number, common: Any) -> Number | None:
        """Wraps in the type of the declared operands, or else in 64 bits."""
        name = f"wrapping_{op}"
        if name not in WRAPPING and op not in _BITWISE:
            return None
        is_declared = a.is_declared or (b.is_declared and op != "lshift")
        if op == "lshift":
            cls = a.value.type if is_declared else int64 if a.fits(int64) else uint64
            wide = uint64 if cls is uint64 else int64
            shifted = E.Binary(name, a.to(wide, wrapping=True), b.to(wide))
            return of_its_type(of_its_type(shifted).to(cls, wrapping=True), is_declared)
        cls = uint64 if common in (None, uint64) else common if is_declared else int64
        result = E.Binary(op if op in _BITWISE else name, a.to(cls, wrapping=True), b.to(cls, wrapping=True))
        return of_its_type(result, is_declared)

    def on_floats(self, op: str, a: Number, b: Number) -> E.Node | Number | None:
        ints = [each for each in (a, b) if not each.is_float]
        if op in COMPARISONS:
            is_exact = all(max(-each.low, each.high) <= _EXACT_IN_FLOAT for each in ints)
            return E.Binary(op, a.to(float64), b.to(float64)) if is_exact else None
        # A negative number to a fractional power is complex.
        if op not in _FLOAT_OPERATORS or (op == "pow" and b.is_float and not a.is_declared):
            return None
        if any(each.is_literal and not each.fits(int64) for each in ints):
            return None
        is_declared = all(each.is_declared or each.is_literal or not each.is_float for each in (a, b))
        is_declared &= a.is_declared or b.is_declared
        types = {each.value.type for each in (a, b) if each.is_float and not _is_small_literal(each)}
        cls = float32 if is_declared and types == {float32} else float64
        return of_its_type(E.Binary(op, a.to(cls), b.to(cls)), is_declared)

    def unary(self, op: str, a: Number) -> Number | None:
        """`op` is neg, pos, invert or abs."""
        if a.is_literal or (a.is_float and op == "invert"):
            return None
        if op == "pos":
            return a
        if a.is_float:
            return of_its_type(E.Unary(op, a.value), a.is_declared)
        if self.wrapping and a.is_unboxed and op != "abs":
            operand = a.value if a.is_declared or not a.fits(int64) else a.to(int64)
            return of_its_type(E.Unary("wrapping_neg" if op == "neg" else op, operand), a.is_declared)
        # The negative or the complement of an unsigned number is Python's, which no unsigned type holds.
        if a.is_declared and (KIND_OF[a.value.type] == "i" or op == "abs"):
            return of_its_type(E.Unary(op, a.value), is_declared=True)
        ranges = {"neg": (-a.high, -a.low), "invert": (~a.high, ~a.low), "abs": (0, max(-a.low, a.high))}
        result = Number(E.Unary(op, boxed(a.value)), *ranges[op])
        if not (a.is_unboxed and a.fits(int64)):
            return result
        unboxed = E.Unary(op, a.to(int64))
        return result._replace(value=unboxed) if result.fits(int64) else result._replace(in_64_bits=unboxed)

    def either(self, a: Number, b: Number, choose: Callable[[E.Node, E.Node], E.Node]) -> Number | None:
        """One of two numbers, which `choose` is given in one type."""
        if a.is_float != b.is_float or (a.is_literal and b.is_literal):
            return None
        cls = float64 if a.is_float else integer_type_for(a, b)
        return cls and Number(choose(a.to(cls), b.to(cls)), min(a.low, b.low), max(a.high, b.high), a.is_float)

    def convert(self, node: E.Node, number: Number | None, cls: Any) -> E.Node:
        """For a variable or an item of the type `cls`. It accepts what `cls(value)` would."""
        if node.type is cls or cls is object:
            return node
        kind = KIND_OF.get(cls)
        if cls is boolean and isinstance(node, E.Constant) and type(node.value) is bool:
            return E.Constant(node.value, cls)
        wrapping = self.wrapping and kind in ("i", "u")
        if number is not None and (kind == "f" or (kind in ("i", "u") and not number.is_float)):
            return number.to(cls, wrapping)
        return E.Convert(E.call(cls.wrap, node) if wrapping else boxed(node), cls)


def _is_small_literal(number: Number) -> bool:
    return isinstance(number.value, E.Constant) and number.is_literal and abs(number.value.value) < _LARGEST_FLOAT32
