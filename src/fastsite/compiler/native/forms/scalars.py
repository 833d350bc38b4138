"""Operations on typed registers, and conversions to and from them."""

from __future__ import annotations

from collections.abc import Iterator

from ...._fastsite import boolean, float32, scalar_traits, uint64
from ..translator import Translator, Way, form_of, ways_of
from .arithmetic import (
    absolute,
    checked,
    compare_numbers,
    float_operation,
    integer_operation,
    is_finite,
    negative,
    truncate,
)
from .control import truth_of

_ON_INTEGERS = "add", "sub", "mul", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"


def _stem(t: Translator) -> str:
    return t.instruction.operation.name.partition("_")[0]


@form_of("move_int", "move_float")
def move(t: Translator, result: int, source: int) -> None:
    t.finish_number(int if t.instruction.operation.name == "move_int" else float, t.number(source))


@form_of(*[f"{name}_int" for name in _ON_INTEGERS])
def on_integers(t: Translator, result: int, left: int, right: int) -> None:
    t.finish_number(int, integer_operation(t, _stem(t), t.number(left), t.number(right)))


@form_of("wrapping_add", "wrapping_sub", "wrapping_mul")
def wrapping(t: Translator, result: int, left: int, right: int) -> None:
    name = t.instruction.operation.name.removeprefix("wrapping_")
    t.finish_number(int, t.op(f"{name} i64 {t.number(left)}, {t.number(right)}"))


@form_of("add_uint", "sub_uint", "mul_uint")
def on_unsigned(t: Translator, result: int, left: int, right: int) -> None:
    t.finish_number(int, checked(t, f"u{_stem(t)}", t.number(left), t.number(right)))


@form_of("floordiv_uint", "mod_uint")
def divide_unsigned(t: Translator, result: int, left: int, right: int) -> None:
    t.guard(t.compare("ne", "i64", t.number(right), 0))
    t.finish_number(int, t.op(f"{'urem' if _stem(t) == 'mod' else 'udiv'} i64 {t.number(left)}, {t.number(right)}"))


@form_of("wrapping_lshift_int", "wrapping_lshift_uint", "lshift_uint", "rshift_uint")
def shift(t: Translator, result: int, left: int, right: int) -> None:
    number, count = t.number(left), t.number(right)
    t.guard(t.compare("ult", "i64", count, 64))
    shifted = t.op(f"{'lshr' if _stem(t) == 'rshift' else 'shl'} i64 {number}, {count}")
    if _stem(t) == "lshift":
        t.guard(t.compare("eq", "i64", t.op(f"lshr i64 {shifted}, {count}"), number))
    t.finish_number(int, shifted)


@form_of(*[f"{name}_float" for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")])
def on_floats(t: Translator, result: int, left: int, right: int) -> None:
    t.finish_number(float, float_operation(t, _stem(t), t.number(left), t.number(right)))


@form_of("abs_int", "abs_float", "neg_float")
def on_one(t: Translator, result: int, operand: int) -> None:
    cls = int if t.instruction.operation.name == "abs_int" else float
    t.finish_number(cls, (absolute if _stem(t) == "abs" else negative)(t, cls, t.number(operand)))


@form_of("int_to_float", "uint_to_float")
def to_float(t: Translator, result: int, operand: int) -> None:
    t.finish_number(float, t.op(f"{'sitofp' if _stem(t) == 'int' else 'uitofp'} i64 {t.number(operand)} to double"))


def _narrowed(t: Translator, number: str, cls: type) -> str:
    """Guards that a signed number is in the range of an integer type."""
    _, _, least, most = scalar_traits(cls)
    if least > -(2**63):
        t.guard(t.compare("ule", "i64", t.op(f"sub i64 {number}, {least}"), min(most - least, 2**63 - 1)))
    return number


def _single(t: Translator, number: str) -> str:
    rounded = t.op(f"fpext float {t.op(f'fptrunc double {number} to float')} to double")
    t.guard(t.op(f"or i1 {is_finite(t, rounded)}, {t.negate(is_finite(t, number))}"))
    return rounded


@form_of("narrow_int", "narrow_uint")
def narrow(t: Translator, result: int, operand: int, cls: type) -> None:
    if t.instruction.operation.name == "narrow_uint":
        t.guard(t.compare("sge", "i64", t.number(operand), 0))
    t.finish_number(int, _narrowed(t, t.number(operand), cls))


@form_of("wrap_int")
def wrap(t: Translator, result: int, operand: int, cls: type) -> None:
    _, size, least, _ = scalar_traits(cls)
    high = t.op(f"shl i64 {t.number(operand)}, {64 - 8 * size}")
    t.finish_number(int, t.op(f"{'ashr' if least else 'lshr'} i64 {high}, {64 - 8 * size}"))


@form_of("narrow_float32")
def narrow_float(t: Translator, result: int, operand: int) -> None:
    t.finish_number(float, _single(t, t.number(operand)))


@form_of("float_to_int")
def to_integer(t: Translator, result: int, operand: int, cls: type) -> None:
    t.finish_number(int, _narrowed(t, truncate(t, t.number(operand)), cls))


@form_of("box_int")
def box_integer(t: Translator, result: int, operand: int, cls: type) -> None:
    number = t.number(operand)
    if cls is uint64:
        t.guard(t.compare("sge", "i64", number, 0))
    if cls is boolean:
        t.finish(t.boolean(compare_numbers(t, "s", 5, number, "0")))
    else:
        t.finish_number(int, number)


@form_of("box_float")
def box_float(t: Translator, result: int, operand: int, cls: type) -> None:
    t.finish_number(float, t.number(operand))


@ways_of("unbox_int", "unbox_float")
def unbox(t: Translator, result: int, operand: int, cls: type) -> Iterator[Way | None]:
    def write() -> None:
        value = t.read(operand)
        if cls is boolean:
            t.finish_flag(truth_of(t, value, bool))
        elif t.instruction.operation.name == "unbox_int":
            t.finish_number(int, _narrowed(t, t.expect(value, int), cls))
        else:
            is_int = value.cls is int
            number = t.op(f"sitofp i64 {t.expect(value, int)} to double") if is_int else t.expect(value, float)
            t.finish_number(float, _single(t, number) if cls is float32 else number)

    yield write
    if not t.trusts_profile:
        yield None
