"""Calls of CPython's own functions for its own classes, made without bringing the frame into step.

Such a function does not look at its caller. It may still run other code, such as an item's `__eq__`, and it may raise.
"""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import product
from types import BuiltinFunctionType, MethodDescriptorType, ModuleType
from typing import Any

from ...._fastsite import definition_of, super_method
from ..layout import WORD, L
from ..profile import LongInt
from ..text import address_of, pointer_literal
from ..translator import Translator, Way, ways_of
from ..values import NUMBER_KINDS, Value, owned
from .control import guard_trust, needs_attention

MOST_ARGUMENTS = 6
MOST_COMBINATIONS = 3
_CLASSES = list, dict, set, frozenset, str, tuple, int, float, bytes, bytearray, deque, array
# These run what an argument supplies, unless that is of a built-in class too.
_METHODS_THAT_ITERATE = {"extend", "extendleft", "update", "join", "union", "intersection", "difference", "format"}
_FUNCTIONS = {id(each) for each in (min, max, sum, abs, round, divmod, hash, len, ord, any, all, pow, format, sorted)}
_FUNCTIONS |= {id(each) for each in (str, bytes, int, float, bool, list, tuple, set, frozenset, dict, range, slice)}
_ON_ANYTHING = {id(each) for each in (id, callable, super_method, enumerate, zip, reversed)}


def call_lightly(t: Translator, kind: str, function: str, *arguments: str) -> str:
    """The function gives NULL or a negative number with an error. All that it is given must be in a register."""
    t.forget_heap()
    result = t.op(f"call {kind} {function}({', '.join(arguments)})")
    t.raise_unless(t.compare("ne", "ptr", result, "null") if kind == "ptr" else t.compare("sge", kind, result, 0))
    return result


def ways_to_operate(t: Translator, combinations: list[tuple[type, ...]] | None = None) -> Iterator[Way | None]:
    """For an operation whose helper takes objects, by the classes of its first two. `object` leaves one unguarded."""
    instruction = t.instruction
    operands = [operand for letter, operand in instruction.lettered() if letter == "o"]
    assert instruction.operation.helper is not None
    shape, address = instruction.operation.helper

    def write(classes: tuple[type, ...]) -> None:
        values = [t.read(operand) for operand in operands]
        for value, cls in zip(values, classes, strict=False):
            if cls is LongInt:
                t.guard(t.has_class(t.box(value), int))
            elif cls is not object:
                t.expect(value, cls)
            elif instruction.binder is not None and value.cls not in NUMBER_KINDS:
                t.guard(t.ask("is_plain", f"ptr {t.box(value)}"))
        guard_trust(t)
        arguments = [f"ptr {t.box(value)}" for value in values]
        result = call_lightly(t, "ptr" if shape == "object" else "i32", pointer_literal(address), *arguments)
        if shape == "object":
            t.finish(owned(result))
        else:
            t.finish_number(int, t.op(f"zext i32 {result} to i64"))

    if combinations is None:
        combinations = list(product(*[t.classes_met(position) for position in range(min(len(operands), 2))]))
    is_keyed = instruction.operation.name in ("getitem", "setitem", "delitem", "contains", "is_exactly", "extend")
    if any(LongInt in classes for classes in combinations):
        # Numbers of either length may come in any order.
        combinations = list({tuple([LongInt if cls is int else cls for cls in each]): None for each in combinations})
    is_light = all(object not in classes[: 1 if is_keyed else 2] for classes in combinations)
    if is_light and len(combinations) <= MOST_COMBINATIONS and t.trusts_profile and L.counts_in_line:
        yield from [partial(write, classes) for classes in combinations]
    else:
        yield None


@ways_of("delitem", "to_tuple", "find_case")
def _operate(t: Translator, *operands: int) -> Iterator[Way | None]:
    return ways_to_operate(t)


@ways_of("contains")
def _contains(t: Translator, result: int, container: int, item: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        sequence, number = t.expect(t.read(container), cls), t.expect(t.read(item), int)
        answer = t.call("i64", "holds_int", f"ptr {sequence}", f"i64 {number}")
        t.guard(t.compare("sge", "i64", answer, 0))
        t.finish_number(int, answer)

    if t.classes_met(1) == [int] and L.counts_in_line:
        yield from [partial(write, cls) for cls in t.classes_met(0) if cls in (list, tuple)]
    yield from ways_to_operate(t)


def _is_light(t: Translator, function: Any) -> bool:
    takes_plain_arguments = object not in t.classes_met(0) + t.classes_met(1)
    if function is None:
        return takes_plain_arguments and t.trusts_profile
    if type(function) is MethodDescriptorType:
        owner, is_plain = function.__objclass__, object not in t.classes_met(1)
    elif type(function) is BuiltinFunctionType and type(function.__self__) in _CLASSES:
        owner, is_plain = type(function.__self__), takes_plain_arguments
    elif (
        type(function) is BuiltinFunctionType
        and type(function.__self__) is ModuleType
        and function.__module__ == "math"
    ):
        return takes_plain_arguments
    else:
        return id(function) in _ON_ANYTHING or (id(function) in _FUNCTIONS and takes_plain_arguments)
    return (
        owner in _CLASSES
        and function.__name__ != "sort"
        and (is_plain or function.__name__ not in _METHODS_THAT_ITERATE)
    )


def way_to_call_lightly(t: Translator, operand: int, function: Any, listed: tuple[int, ...]) -> Way | None:
    """With no function, the way is for any bound method of a list, a dict or a set."""

    def write() -> None:
        callee, values = t.read(operand), [t.read(each) for each in listed]
        if function is None:
            t.guard(t.ask("is_method_of_container", f"ptr {t.expect(callee, BuiltinFunctionType)}"))
        elif type(function) is BuiltinFunctionType and type(function.__self__) in _CLASSES:
            # A bound method of a list, say. Any other object's method of the same definition is as good.
            definition = t.load("ptr", t.expect(callee, BuiltinFunctionType), L.builtin_definition)
            t.guard(t.compare("eq", "ptr", definition, pointer_literal(definition_of(function))))
        else:
            expect_identity(t, callee, function)
        with t.when(needs_attention(t), likely=False):
            t.leave_unless(t.ask("may_call_quietly", "ptr %machine"), is_failure=False)
        for position, value in enumerate(values):
            t.store("ptr", t.box(value), "%arguments", WORD * position)
        t.argument_count = max(t.argument_count, len(values))
        target = t.helper_address("call_builtin")
        t.finish(owned(call_lightly(t, "ptr", target, f"ptr {t.word(callee)}", "ptr %arguments", f"i64 {len(values)}")))

    return write if L.counts_in_line and len(listed) <= MOST_ARGUMENTS and _is_light(t, function) else None


def expect_identity(t: Translator, value: Value, obj: object) -> None:
    """For an object that is harmless to keep."""
    if value.constant is not obj:
        t.kept.append(obj)
        t.guard(t.compare("eq", "ptr", t.expect_pointer(value), address_of(obj)))
