"""The fields of structs, and of the items of their arrays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...._fastsite import Array, Field, ValueType, Vector
from ..layout import L
from ..text import address_of
from ..translator import Translator, Way, ways_of
from .arrays import expect_array, item_place, load_scalar, store_scalar


def _item(t: Translator, array: int, index: int, cls: Any, writing: bool) -> str:
    pointer = expect_array(t, t.read(array))
    classes = [Array[cls], Vector[cls]]
    t.kept += classes
    first, second = (t.has_class(pointer, each) for each in classes)
    t.guard(t.op(f"or i1 {first}, {second}"))
    return item_place(t, pointer, index, f"[{cls.itemsize} x i8]", writing)


def _within(t: Translator, place: str, offset: int) -> str:
    return t.op(f"getelementptr i8, ptr {place}, i64 {offset}")


def _is_leaf(t: Translator, field: object) -> bool:
    """Whether this is a scalar field, of the kind that the instruction gives."""
    is_float = t.instruction.operation.name.endswith("float")
    return type(field) is Field and field.owner is not None and field.type.kind in ("f" if is_float else "iub")


@ways_of("field_int", "field_float")
def field(t: Translator, result: int, owner: int, name: int) -> Iterator[Way | None]:
    leaf = t.constant(name)

    def write() -> None:
        pointer = t.expect_pointer(t.read(owner))
        t.guard(t.has_class(pointer, leaf.owner))
        load_scalar(t, _within(t, pointer, L.struct_bytes + leaf.offset), leaf.type)

    yield write if _is_leaf(t, leaf) else None


@ways_of("item_field_int", "item_field_float")
def item_field(t: Translator, result: int, array: int, index: int, name: int) -> Iterator[Way | None]:
    leaf = t.constant(name)

    def write() -> None:
        load_scalar(t, _within(t, _item(t, array, index, leaf.owner, writing=False), leaf.offset), leaf.type)

    yield write if _is_leaf(t, leaf) else None


def _checked(t: Translator, operand: int, cls: Any) -> str:
    """A number that a field of this type takes as it is."""
    value = t.read(operand)
    if cls.kind == "b":
        return t.select(t.compare("eq", "ptr", t.expect(value, bool), address_of(True)), "i64", 1, 0)
    number = t.expect(value, float if cls.kind == "f" else int)
    if cls.kind != "f":
        t.guard(t.compare("sge", "i64", number, cls.min))
        t.guard(t.compare("sle", "i64", number, min(cls.max, 2**63 - 1)))
    elif cls.itemsize == 4:
        rounded = t.op(f"fpext float {t.op(f'fptrunc double {number} to float')} to double")
        t.guard(t.op(f"fcmp ueq double {rounded}, {number}"))
    return number


@ways_of("store_struct")
def store_struct(t: Translator, array: int, index: int, *listed: int) -> Iterator[Way | None]:
    cls = t.constant(listed[0]) if listed else None
    fields = cls.fields if isinstance(cls, ValueType) else ()

    def write() -> None:
        numbers = [_checked(t, operand, each.type) for operand, each in zip(listed[1:], fields, strict=True)]
        place = _item(t, array, index, cls, writing=True)
        for number, each in zip(numbers, fields, strict=True):
            store_scalar(t, _within(t, place, each.offset), each.type, number)
        t.finish()

    is_flat = 0 < len(fields) == len(listed) - 1 and all(each.type.kind != "V" for each in fields)
    yield write if is_flat else None
