"""Calls of the built-in functions that are run in line."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, TypeVar

from ...._fastsite import super_method
from ..layout import L
from ..text import FALSE, TRUE
from ..translator import Translator, Way
from ..values import NUMBER_KINDS, Value, borrowed, constant_value, owned
from .arithmetic import absolute, compare_numbers, is_finite, truncate
from .arrays import ways_to_length
from .control import LENGTHS
from .items import append_to_list
from .iteration import RANGE_ITERATOR
from .light import expect_identity, way_to_call_lightly
from .numbers import as_float

_Function = TypeVar("_Function", bound=Callable[..., Any])
# By the id of a function and a number of arguments: what gives the ways to call it, from the translator and those.
_WAYS: dict[tuple[int, int], Callable[..., Iterator[Way | None]]] = {}
_FROM_LIBM = "sin", "cos", "tan", "atan", "exp", "log"


def _runs(function: object, *counts: int) -> Callable[[_Function], _Function]:
    def register(ways: _Function) -> _Function:
        _WAYS.update({(id(function), count): ways for count in counts})
        return ways

    return register


def ways_to_call_builtin(
    t: Translator, operand: int, function: object, arguments: tuple[int, ...]
) -> Iterator[Way | None]:
    def checked(way: Way) -> None:
        expect_identity(t, t.read(operand), function)
        way()

    ways = _WAYS.get((id(function), len(arguments)))
    inline = list(ways(t, *arguments)) if ways and L.counts_in_line else [None]
    yield from [partial(checked, way) for way in inline if way]
    if None in inline or t.doubt():
        yield None if function is None else way_to_call_lightly(t, operand, function, arguments)


def _classes_of(t: Translator, operand: int, position: int) -> list[type]:
    value = t.peek(operand)
    return [value.cls] if value and value.cls else t.classes_met(position) or [object]


def _for_numbers(t: Translator, operand: int, write: Callable[[type], None]) -> Iterator[Way | None]:
    for cls in _classes_of(t, operand, 0):
        yield partial(write, cls) if cls in NUMBER_KINDS else None


@_runs(len, 1)
def _length(t: Translator, operand: int) -> Iterator[Way | None]:
    def write_for_any() -> None:
        length = t.call("i64", "inherited_length", f"ptr {t.expect_pointer(t.read(operand))}")
        t.guard(t.compare("sge", "i64", length, 0))
        t.finish_number(int, length)

    yield from ways_to_length(t, operand, [cls for cls in t.classes_met(0) or [list] if cls in LENGTHS])
    if t.doubt() or not set(t.classes_met(0)) <= LENGTHS.keys():
        yield write_for_any


@_runs(abs, 1)
def _absolute(t: Translator, operand: int) -> Iterator[Way | None]:
    return _for_numbers(t, operand, lambda cls: t.finish_number(cls, absolute(t, cls, t.expect(t.read(operand), cls))))


@_runs(float, 1)
def _to_float(t: Translator, operand: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        value = t.read(operand)
        number = as_float(t, value, cls)
        t.finish(value if cls is float else Value(None, float, number))

    return _for_numbers(t, operand, write)


def _rounded(rounding: str | None, t: Translator, operand: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        value = t.read(operand)
        number = t.expect(value, cls)
        if cls is float and rounding:
            number = t.call("double", f"llvm.{rounding}.f64", f"double {number}")
        t.finish(value if cls is int else Value(None, int, truncate(t, number)))

    return _for_numbers(t, operand, write)


def _from_libm(function: str, t: Translator, operand: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        result = t.call("double", function, f"double {as_float(t, t.read(operand), cls, exactly=True)}")
        t.guard(is_finite(t, result))
        t.finish_number(float, result)

    return _for_numbers(t, operand, write)


def _extreme(outcome: int, t: Translator, left: int, right: int) -> Iterator[Way | None]:
    def write(cls: type, other_cls: type) -> None:
        pairs = [(t.read(right), other_cls), (t.read(left), cls)]
        if cls is other_cls:
            numbers = [t.expect(*pair) for pair in pairs]
        else:
            numbers = [as_float(t, *pair, exactly=True) for pair in pairs]
        other = t.fork(compare_numbers(t, "s" if cls is other_cls is int else "f", outcome, *numbers))
        state = t.state.copy()
        t.finish(t.read(right))
        t.go_to(t.activation.index + 1)
        t.block, t.state, t.is_open = other, state, True
        t.finish(t.read(left))

    for pair in product(_classes_of(t, left, 0), _classes_of(t, right, 1)):
        yield partial(write, *pair) if set(pair) <= NUMBER_KINDS.keys() else None


_runs(int, 1)(partial(_rounded, None))
_runs(math.floor, 1)(partial(_rounded, "floor"))
_runs(math.ceil, 1)(partial(_rounded, "ceil"))
_runs(math.sqrt, 1)(partial(_from_libm, "llvm.sqrt.f64"))
_runs(min, 2)(partial(_extreme, 1))
_runs(max, 2)(partial(_extreme, 4))
for _name in _FROM_LIBM:
    _runs(getattr(math, _name), 1)(partial(_from_libm, f"float_{_name}"))


@_runs(ord, 1)
def _ordinal(t: Translator, operand: int) -> Iterator[Way | None]:
    def write() -> None:
        number = t.call("i64", "ordinal_of", f"ptr {t.expect(t.read(operand), str)}")
        t.guard(t.compare("sge", "i64", number, 0))
        t.finish_number(int, number)

    yield write if t.classes_met(0) == [str] else None


@_runs(chr, 1)
def _character(t: Translator, operand: int) -> Iterator[Way | None]:
    yield lambda: t.finish(owned(t.obtain("character_for", f"i64 {t.expect(t.read(operand), int)}"), str))


@_runs(isinstance, 2)
def _is_instance(t: Translator, operand: int, classes: int) -> Iterator[Way | None]:
    def write() -> None:
        value, cls = t.read(operand), t.read(classes)
        if value.cls and value.cls in NUMBER_KINDS and type(cls.constant) is type:
            t.finish(t.boolean(TRUE if issubclass(value.cls, cls.constant) else FALSE))
            return
        word, wanted = t.box(value), t.expect_pointer(cls)

        def search() -> str:
            answer = t.call("i32", "is_plainly_instance", f"ptr {word}", f"ptr {wanted}")
            t.guard(t.compare("sge", "i32", answer, 0))
            return t.compare("ne", "i32", answer, 0)

        t.finish(t.boolean(t.either(t.compare("eq", "ptr", t.class_of(word), wanted), "i1", lambda: TRUE, search)))

    yield write


@_runs(list.append, 2)
def _append(t: Translator, items: int, item: int) -> Iterator[Way | None]:
    def write() -> None:
        append_to_list(t, t.read(items), t.read(item))
        t.finish(constant_value(None))

    yield write


@_runs(object.__init__, 1)
def _initialize_object(t: Translator, instance: int) -> Iterator[Way | None]:
    def write() -> None:
        t.read(instance)
        t.finish(constant_value(None))

    yield write


@_runs(super_method, 4)
def _super_method(t: Translator, function: int, *operands: int) -> Iterator[Way | None]:
    def write() -> None:
        expect_identity(t, t.read(function), super)
        pointers = [f"ptr {t.expect_pointer(t.read(each))}" for each in operands]
        t.finish(borrowed(t.obtain("inherited_method", *pointers)))

    yield write if t.may_guess else None


@_runs(range, 1, 2, 3)
def _range(t: Translator, *bounds: int) -> Iterator[Way | None]:
    """A range that the next instruction iterates over is never made."""

    def write() -> None:
        numbers = [t.expect(t.read(each), int) for each in bounds]
        start, stop, step = ["0", *numbers, "1"] if len(bounds) == 1 else [*numbers, "1"][:3]
        iterator = t.obtain("iterator_of_range", f"i64 {start}", f"i64 {stop}", f"i64 {step}")
        t.finish_both(owned(iterator, RANGE_ITERATOR))

    user = t.next_consumer(t.instruction.operands[0])
    yield write if user is not None and user.operation.name == "iter" and L.reads_layouts else None
