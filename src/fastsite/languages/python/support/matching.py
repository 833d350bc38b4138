"""Takes mappings and instances apart, for `match`."""

from __future__ import annotations

import sys
from typing import Any

from . import MISSING, short_name

__guest_helpers__ = True
SEQUENCE, MAPPING, _MATCHES_SELF = 1 << 5, 1 << 6, 1 << 22
flags_of = vars(type)["__flags__"].__get__


def values_for(mapping: Any, keys: tuple[object, ...]) -> list[object] | None:
    get, seen, values = mapping.get, set(), []
    for key in keys:
        if key in seen:
            raise ValueError(f"mapping pattern checks duplicate key ({key!r})")
        seen.add(key)
        value = get(key, MISSING)
        if value is MISSING:
            return None
        values.append(value)
    return values


def rest_of(mapping: Any, keys: tuple[object, ...]) -> dict[object, object]:
    rest = {**mapping}
    for key in keys:
        del rest[key]
    return rest


def not_a_class() -> TypeError:
    if sys.version_info >= (3, 15):
        return TypeError("class pattern must refer to a class")
    return TypeError(f"called match pattern must be a {'class' if sys.version_info >= (3, 12) else 'type'}")


def attributes_of(subject: object, cls: type, count: int, keywords: tuple[str, ...]) -> list[object] | None:
    """The values for `count` positional patterns and then for the keywords, or None if one is missing."""
    names = getattr(cls, "__match_args__", MISSING)
    values: list[object] = []
    if names is MISSING:
        names, values = (), [subject] if flags_of(cls) & _MATCHES_SELF else []
    elif type(names) is not tuple:
        raise TypeError(f"{short_name(cls)}.__match_args__ must be a tuple (got {short_name(type(names))})")
    allowed = len(names) + len(values)
    if allowed < count:
        plural = "" if allowed == 1 else "s"
        raise TypeError(f"{short_name(cls)}() accepts {allowed} positional sub-pattern{plural} ({count} given)")
    seen = set()
    for name in names[:count] + keywords:
        if type(name) is not str:
            raise TypeError(f"__match_args__ elements must be strings (got {short_name(type(name))})")
        if name in seen:
            raise TypeError(f"{short_name(cls)}() got multiple sub-patterns for attribute {name!r}")
        seen.add(name)
        value = getattr(subject, name, MISSING)
        if value is MISSING:
            return None
        values.append(value)
    return values
