"""Operators on ints, floats and strings."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import partial

from ..profile import LongInt
from ..translator import Translator, Way, ways_of
from ..values import NUMBER_KINDS, Hold, Value, owned
from .arithmetic import absolute, compare_numbers, float_operation, integer_operation, negative
from .control import guard_trust
from .light import ways_to_operate

Pair = tuple[type, type]
_ON_NUMBERS: list[Pair] = [(int, int), (float, float), (float, int), (int, float)]
_PAIRS = dict.fromkeys(["lshift", "rshift", "and", "or", "xor"], _ON_NUMBERS[:1])
_PAIRS |= dict.fromkeys(["sub", "mul", "truediv", "floordiv", "mod", "pow"], _ON_NUMBERS)
_PAIRS["add"] = [*_ON_NUMBERS, (str, str)]
OUTCOMES = {"lt": 1, "le": 3, "eq": 2, "ne": 13, "gt": 4, "ge": 6}


def ways_by_pairs(
    t: Translator, left: int, right: int, possible: Collection[Pair], way_for: Callable[[Pair], Way | None]
) -> Iterator[Way | None]:
    """The ways to run an operator, given the pairs of classes that it can have in line."""
    known = [value and value.cls for value in (t.peek(left), t.peek(right))]

    def fits(pair: Pair) -> bool:
        return all(
            cls in (None, int if other is LongInt else other) or other is object
            for cls, other in zip(known, pair, strict=True)
        )

    if (known[0], known[1]) in possible and not any(LongInt in pair for pair in t.pairs_met()):
        yield way_for(next(filter(fits, possible)))
    elif t.trusts_profile:
        met = [pair for pair in t.pairs_met() if fits(pair)]
        yield from [way_for(pair) for pair in met if pair in possible]
        if others := [pair for pair in met if pair not in possible]:
            yield from _ways_to_compare(t, left, right, others) or ways_to_operate(t, list(others))
    else:
        yield from [*map(way_for, list(filter(fits, possible))[:2]), None]


def _ways_to_compare(t: Translator, left: int, right: int, pairs: list[Pair]) -> list[Way | None]:
    """For `==` and `!=` on what may be equal only to itself."""
    name = t.instruction.operation.name

    def write() -> None:
        first, second = t.box(t.read(left)), t.box(t.read(right))
        guard_trust(t)
        t.guard(t.ask("are_equal_only_if_same", f"ptr {first}", f"ptr {second}"))
        t.finish(t.boolean(t.compare(name, "ptr", first, second)))

    if name not in ("eq", "ne"):
        return []
    if t.activation.index in t.activation.profile.own_equality:
        return [write, None]
    plain = int, float, str, bool, object, type(None)
    is_enough = all(
        set(pair) <= set(plain) and (pair == (bool, bool) or {object, type(None)} & set(pair)) for pair in pairs
    )
    return [write] if is_enough else []


def as_float(t: Translator, value: Value, cls: type, exactly: bool = False) -> str:
    number = t.expect(value, cls)
    if cls is float:
        return number
    if exactly:
        t.guard(t.compare("ule", "i64", t.op(f"add i64 {number}, {2**53}"), 2**54))
    return t.op(f"sitofp i64 {number} to double")


def operate(t: Translator, name: str, pair: Pair, first: Value, second: Value) -> Value:
    """The result of an operator, for one of its pairs."""
    if name in OUTCOMES:
        return t.boolean(_compare(t, OUTCOMES[name], pair, first, second))
    if pair == (str, str):
        return _join(t, first, second)
    if pair == (int, int) and name != "truediv":
        return Value(None, int, integer_operation(t, name, t.expect(first, int), t.expect(second, int)))
    exactly = pair == (int, int)
    left, right = as_float(t, first, pair[0], exactly), as_float(t, second, pair[1], exactly)
    return Value(None, float, float_operation(t, name, left, right))


def _join(t: Translator, first: Value, second: Value) -> Value:
    arguments = f"ptr {t.expect(first, str)}", f"ptr {t.expect(second, str)}"
    if first.hold != Hold.OWNED or first.stored or not t.is_given_up(first):
        return owned(t.obtain("concatenate", *arguments), str)
    t.own_borrowed(Hold.EXPOSED)  # so that its count shows whether anything else has it
    text = t.obtain("extend_string", *arguments)
    t.detach(min(first.keys))
    first.hold = Hold.STATIC
    return owned(text, str)


def _compare(t: Translator, outcomes: int, pair: Pair, first: Value, second: Value) -> str:
    if pair == (int, int):
        return compare_numbers(t, "s", outcomes, t.expect(first, int), t.expect(second, int))
    if pair != (str, str):
        return compare_numbers(t, "f", outcomes, as_float(t, first, pair[0], True), as_float(t, second, pair[1], True))
    left, right = t.expect(first, str), t.expect(second, str)
    helper = "strings_differ" if outcomes in (OUTCOMES["eq"], OUTCOMES["ne"]) else "order_strings"
    differ = t.compare("ne", "ptr", left, right)
    order = t.either(differ, "i64", lambda: t.call("i64", helper, f"ptr {left}", f"ptr {right}"), lambda: "0")
    return compare_numbers(t, "s", outcomes, order, "0")


def pairs_of(name: str) -> list[Pair]:
    return _PAIRS.get("add" if name in OUTCOMES else name.removeprefix("i"), [])


def appends_in_place(name: str, pair: Pair, result: int, left: int) -> bool:
    """Whether to leave an operator to its helper, so that `s += t` in a loop takes linear time."""
    return pair == (str, str) and name in ("add", "iadd") and result | 1 == left + 1


@ways_of(*_PAIRS, *[f"i{name}" for name in _PAIRS], *OUTCOMES)
def binary(t: Translator, result: int, left: int, right: int) -> Iterator[Way | None]:
    name = t.instruction.operation.name.removeprefix("i")

    def write(pair: Pair) -> None:
        t.finish(operate(t, name, pair, t.read(left), t.read(right)))

    def way_for(pair: Pair) -> Way | None:
        return None if appends_in_place(name, pair, result, left) else partial(write, pair)

    return ways_by_pairs(t, left, right, pairs_of(name), way_for)


@ways_of("neg", "abs", "invert", "pos")
def unary(t: Translator, result: int, operand: int) -> Iterator[Way | None]:
    name = t.instruction.operation.name

    def write(cls: type) -> None:
        value = t.read(operand)
        number = t.expect(value, cls)
        if name == "pos":
            t.finish(value)
        elif name == "invert":
            t.finish_number(int, t.op(f"xor i64 {number}, -1"))
        else:
            t.finish_number(cls, (negative if name == "neg" else absolute)(t, cls, number))

    value = t.peek(operand)
    classes = [int] if name == "invert" else [cls for cls in NUMBER_KINDS if cls]
    yield from [partial(write, cls) for cls in classes if value and value.cls in (None, cls)]
    if value and value.cls not in classes and not (t.trusts_profile and set(t.classes_met(0)) <= set(classes)):
        yield None
