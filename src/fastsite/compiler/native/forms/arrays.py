"""The items of typed arrays."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...._fastsite import Array, boolean, float32, scalar_traits
from ...code import locals_at
from ..kernels import Access
from ..layout import L
from ..text import is_literal, pointer_literal
from ..translator import Translator, Way, form_of, ways_of
from ..values import Value
from .control import LENGTHS
from .items import checked_index


def _is_set(t: Translator, kind: str, base: str, offset: int) -> str:
    return t.compare("ne", kind, t.load(kind, base, offset), 0)


def expect_array(t: Translator, array: Value) -> str:
    """Guards that this is a plain Array or Vector."""
    pointer = t.expect_pointer(array)
    if t.is_unproven("array", pointer):
        cls = t.class_of(pointer)
        t.guard(t.compare("eq", "ptr", t.class_of(cls), pointer_literal(L.sequence_class)))
        t.guard(_is_set(t, "i32", cls, L.class_is_instantiation))
        if not L.counts_in_line:  # another thread may resize it
            t.guard(t.negate(_is_set(t, "i8", pointer, L.array_is_growable)))
        t.note("array", pointer)
    return pointer


def _stored_as(cls: Any) -> str:
    return f"i{8 * cls.itemsize}" if cls.kind != "f" else "float" if cls is float32 else "double"


def _read_view(t: Translator, access: Access) -> tuple[str, str]:
    """Where an array's items are, and how many."""
    pointer = expect_array(t, t.read(access.array))
    t.guard(t.compare("eq", "i32", t.load("i32", pointer, L.array_kind), scalar_traits(access.cls)[0]))
    return _items_of(t, pointer, access.is_writing)


def _items_of(t: Translator, pointer: str, writing: bool) -> tuple[str, str]:
    if writing:
        t.guard(t.negate(_is_set(t, "i8", pointer, L.array_is_readonly)))
    return t.load("ptr", pointer, L.array_data), t.load("i64", pointer, L.array_length)


def _within(t: Translator, index: str, length: str) -> str:
    """A computed index is taken not to be negative until that fails, so that the load need not wait for a select."""
    if is_literal(index) or t.doubt() or not t.study.speculates:
        return checked_index(t, index, length)
    t.guard(t.compare("ult", "i64", index, length))
    return index


def _element(t: Translator, array: int, index: int, cls: type, writing: bool) -> str:
    """The place of an item."""
    access, position = Access(array, cls, writing), t.number(index)
    view = t.view_of(access)
    data, length = view or _read_view(t, access)
    if view is None or t.is_unproven("within", position, access):
        position = _within(t, position, length)
    return t.op(f"getelementptr inbounds {_stored_as(cls)}, ptr {data}, i64 {position}")


def item_place(t: Translator, pointer: str, index: int, stored_as: str, writing: bool) -> str:
    data, length = _items_of(t, pointer, writing)
    return t.op(f"getelementptr {stored_as}, ptr {data}, i64 {_within(t, t.number(index), length)}")


def load_scalar(t: Translator, place: str, cls: type) -> None:
    """Ends the instruction with what is there."""
    stored_as = _stored_as(cls)
    item = t.load(stored_as, place)
    if stored_as == "float":
        item = t.op(f"fpext float {item} to double")
    elif cls is boolean:
        item = t.select(t.compare("ne", stored_as, item, 0), "i64", 1, 0)
    elif stored_as not in ("i64", "double"):
        item = t.op(f"{'sext' if scalar_traits(cls)[2] else 'zext'} {stored_as} {item} to i64")
    t.finish_number(int if stored_as[0] == "i" else float, item)


def store_scalar(t: Translator, place: str, cls: type, item: str) -> None:
    stored_as = _stored_as(cls)
    if stored_as not in ("i64", "double"):
        item = t.op(f"fptrunc double {item} to float" if stored_as == "float" else f"trunc i64 {item} to {stored_as}")
    t.store(stored_as, item, place)


@form_of("load_int", "load_float")
def load_element(t: Translator, result: int, array: int, index: int, cls: type) -> None:
    load_scalar(t, _element(t, array, index, cls, writing=False), cls)


@form_of("store_int", "store_float")
def store_element(t: Translator, cls: type, array: int, index: int, operand: int) -> None:
    store_scalar(t, _element(t, array, index, cls, writing=True), cls, t.number(operand))
    t.finish()


def ways_to_length(t: Translator, operand: int, classes: list[type]) -> Iterator[Way | None]:
    """`object` among the classes stands for an array."""

    def write(cls: type) -> None:
        value = t.read(operand)
        pointer = expect_array(t, value) if cls is object else t.expect(value, cls)
        t.finish_number(int, t.load("i64", pointer, LENGTHS.get(cls, L.array_length)))

    value = t.peek(operand)
    for cls in [value.cls] if value and value.cls else classes:
        yield partial(write, cls if cls in LENGTHS else object)


@ways_of("len")
def length(t: Translator, result: int, operand: int) -> Iterator[Way | None]:
    def from_view(access: Access) -> None:
        _, length = t.view_of(access) or _read_view(t, access)
        t.guard(t.compare("ne", "i64", length, 0))  # which is also the view of anything that is not an array
        t.finish_number(int, length)

    if kernel := t.activation.profile.kernels.get(t.activation.index):
        yield partial(from_view, next(access for access in kernel.accesses if access.array == operand))
        return
    yield from ways_to_length(t, operand, t.classes_met(0) or [object])
    if not t.trusts_profile and not (t.study.speculates and _is_declared_array(t, operand)):
        yield None


def _is_array_class(cls: object) -> bool:
    return isinstance(cls, type(Array[object]))


def _is_declared_array(t: Translator, operand: int) -> bool:
    return any(
        each.register == operand and _is_array_class(each.type) for each in locals_at(("", None, t.instruction.locals))
    )


@ways_of("cast")
def cast(t: Translator, result: int, operand: int, wanted: int) -> Iterator[Way | None]:
    def write() -> None:
        value = t.read(operand)
        t.guard(t.compare("eq", "ptr", t.class_of(t.expect_pointer(value)), t.expect_pointer(t.read(wanted))))
        t.finish(value)

    yield write
    # A subclass is rare for an array, and common for any other class.
    if not (t.study.speculates and _is_array_class(t.constant(wanted))):
        yield None
