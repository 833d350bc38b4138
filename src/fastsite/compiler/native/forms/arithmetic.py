"""Arithmetic on machine numbers, for typed registers and for objects alike. What it cannot do fails a guard."""

from __future__ import annotations

from ..text import FALSE, TRUE, float_literal, is_literal
from ..translator import Translator

# By the bits of the core's Outcome: less, equal, greater and unordered.
_INTEGER_TESTS = [FALSE, "{}lt", "eq", "{}le", "{}gt", "ne", "{}ge", TRUE]
_FLOAT_TESTS = "false olt oeq ole ogt one oge ord uno ult ueq ule ugt une uge true".split()  # noqa: SIM905


def compare_numbers(t: Translator, family: str, outcomes: int, left: str, right: str) -> str:
    """Whether the outcome is one of these, for signed ("s") or unsigned ("u") integers or floats ("f")."""
    if family == "f":
        return t.compare(_FLOAT_TESTS[outcomes & 15], "double", left, right)
    if family == "s" and is_literal(left) and is_literal(right):
        return TRUE if outcomes >> (int(left) >= int(right)) + (int(left) > int(right)) & 1 else FALSE
    test = _INTEGER_TESTS[outcomes & 7].format(family)
    return test if test in (TRUE, FALSE) else t.compare(test, "i64", left, right)


def checked(t: Translator, operation: str, left: str, right: str) -> str:
    """`operation` is one such as "sadd" or "umul"."""
    pair = t.call("{i64, i1}", f"llvm.{operation}.with.overflow.i64", f"i64 {left}", f"i64 {right}")
    t.guard(t.negate(t.op(f"extractvalue {{i64, i1}} {pair}, 1")))
    return t.op(f"extractvalue {{i64, i1}} {pair}, 0")


def integer_operation(t: Translator, name: str, left: str, right: str) -> str:
    if name in ("add", "sub", "mul"):
        return checked(t, f"s{name}", left, right)
    if name in ("and", "or", "xor"):
        return t.op(f"{name} i64 {left}, {right}")
    if name in ("floordiv", "mod"):
        return _divide(t, name, left, right)
    if name == "pow":
        if right in ("2", "3"):
            square = checked(t, "smul", left, left)
            return square if right == "2" else checked(t, "smul", square, left)
        power = t.call("i64", "integer_power", f"i64 {left}", f"i64 {right}")
        t.guard(t.compare("ne", "i64", power, -(2**63)))
        return power
    t.guard(compare_numbers(t, "u", 1, right, "64"))
    if name == "rshift":
        return t.op(f"ashr i64 {left}, {right}")
    shifted = t.op(f"shl i64 {left}, {right}")
    t.guard(t.compare("eq", "i64", t.op(f"ashr i64 {shifted}, {right}"), left))
    return shifted


def _divide(t: Translator, name: str, left: str, right: str) -> str:
    if is_literal(right) and int(right) > 0 and int(right).bit_count() == 1:
        mask = int(right) - 1
        return t.op(f"and i64 {left}, {mask}" if name == "mod" else f"ashr i64 {left}, {mask.bit_length()}")
    # Neither 0 nor -1, on which the processor may trap.
    t.guard(t.compare("ugt", "i64", t.op(f"add i64 {right}, 1"), 1))
    remainder = t.op(f"srem i64 {left}, {right}")
    signs_differ = t.compare("slt", "i64", t.op(f"xor i64 {remainder}, {right}"), 0)
    rounds_down = t.op(f"and i1 {signs_differ}, {t.compare('ne', 'i64', remainder, 0)}")
    if name == "mod":
        return t.op(f"add i64 {remainder}, {t.select(rounds_down, 'i64', right, 0)}")
    return t.op(f"sub i64 {t.op(f'sdiv i64 {left}, {right}')}, {t.select(rounds_down, 'i64', 1, 0)}")


def absolute(t: Translator, cls: type, number: str) -> str:
    if cls is float:
        return t.call("double", "llvm.fabs.f64", f"double {number}")
    return t.select(t.compare("slt", "i64", number, 0), "i64", negative(t, int, number), number)


def negative(t: Translator, cls: type, number: str) -> str:
    return t.op(f"fneg double {number}") if cls is float else checked(t, "ssub", "0", number)


def is_finite(t: Translator, number: str) -> str:
    return t.compare("olt", "double", absolute(t, float, number), float_literal(float("inf")))


def float_operation(t: Translator, name: str, left: str, right: str) -> str:
    if name in ("add", "sub", "mul"):
        return t.op(f"f{name} double {left}, {right}")
    if name == "truediv":
        t.guard(t.compare("une", "double", right, "0.0"))
        return t.op(f"fdiv double {left}, {right}")
    # Each helper is Python's wherever it is finite. Under C's names LLVM would rewrite them, and round differently.
    result = t.call("double", f"float_{name}", f"double {left}", f"double {right}")
    t.guard(is_finite(t, result))
    return result


def truncate(t: Translator, number: str) -> str:
    t.guard(t.compare("olt", "double", absolute(t, float, number), float_literal(2.0**63)))
    return t.op(f"fptosi double {number} to i64")
