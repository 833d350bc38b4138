"""The static types of nodes: value types, any class, `void` and `never`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._fastsite import (
    Array,
    ValueType,
    Vector,
    boolean,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)


class void:
    """The type of a statement. Where an object is needed, it gives None."""


class never:
    """The type of a jump or a throw, which gives no value and so fits anywhere."""


# The kind of each scalar type: "i" signed, "u" unsigned, "f" float or "b" boolean.
KIND_OF: dict[type, str] = {
    scalar: scalar.kind
    for scalar in (int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, boolean)
}
_BOX_OF_KIND = {"i": int, "u": int, "f": float, "b": bool}


def name_of(cls: type) -> str:
    return cls.__qualname__


def check_storable(cls: object, what: str) -> None:
    if not isinstance(cls, type) or cls is void or cls is never:
        raise TypeError(f"the type of {what} must be a class or a value type, not {cls!r}")


def class_of_values(cls: type) -> type:
    """The class that the values of a type have as objects."""
    return _BOX_OF_KIND[KIND_OF[cls]] if cls in KIND_OF else type(None) if cls is void else cls


def is_assignable(source: type, target: type) -> bool:
    """Whether every value of `source` is one of `target`, after boxing if need be."""
    if source is target or target is object or source is never or target is void:
        return True
    # An abstract class may change its mind, and a protocol may refuse the question, so only real bases count.
    return target in class_of_values(source).__mro__


def check_assignable(source: type, target: type, what: str) -> None:
    if not is_assignable(source, target):
        raise TypeError(f"{what} must be {name_of(target)}, not {name_of(source)}: use expr.convert")


def common_type(types: Iterable[type]) -> type:
    """The type of a value that comes from one of several branches."""
    common: type = never
    for cls in types:
        if not is_assignable(cls, common) or cls is void:
            common = cls if is_assignable(common, cls) else object
    return common


def zero_of(cls: type) -> Any:
    """The value that a variable of a value type starts with."""
    return cls() if cls in KIND_OF else Array[cls].zeros(1)[0]  # type: ignore[valid-type]


def element_type(cls: type) -> type | None:
    """T, for `Array[T]` and `Vector[T]`."""
    if type(cls) is not type(Array) or cls in (Array, Vector):
        return None
    item = cls.type_args[0]
    return item if isinstance(item, type) else object


def member_type(cls: type, name: str) -> type:
    """The type of a field of a struct. Any other member is an object."""
    fields = cls.fields if isinstance(cls, ValueType) else ()
    return next((field.type for field in fields if field.name == name), object)
