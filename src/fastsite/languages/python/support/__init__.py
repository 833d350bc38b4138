"""What translated code calls as it runs. The frames of these modules are left out of a guest's tracebacks."""

from __future__ import annotations

import sys
from collections.abc import Mapping, MutableMapping
from typing import Any

__guest_helpers__ = True


class _Missing:
    def __repr__(self) -> str:
        return "MISSING"

    def __reduce__(self) -> str:
        return "MISSING"


MISSING: Any = _Missing()
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


def look_up(namespace: Mapping[str, object], name: str) -> object:
    if type(namespace) is dict:
        return namespace.get(name, MISSING)
    try:
        return namespace[name]
    except KeyError:
        return MISSING


def delete_name(namespace: MutableMapping[str, object], name: str) -> None:
    try:
        del namespace[name]
        return
    except Exception:
        pass
    raise NameError(f"name {name!r} is not defined", name=name)


def merge_into(target: dict[object, object], mapping: Any) -> None:
    target.update({**mapping})


def short_name(cls: type) -> str:
    """What most of CPython's messages call a class: with its module only if it is written in C."""
    is_from_python = cls.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE
    return cls.__name__ if is_from_python or cls.__module__ == "builtins" else f"{cls.__module__}.{cls.__name__}"


def recent_name(cls: type) -> str:
    """What the messages that were reworded in 3.14 call a class."""
    if sys.version_info < (3, 14):
        return short_name(cls)
    return cls.__qualname__ if cls.__module__ in ("builtins", "__main__") else f"{cls.__module__}.{cls.__qualname__}"
