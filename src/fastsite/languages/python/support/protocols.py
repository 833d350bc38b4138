"""The protocols of `with`, `async with` and `async for`, with CPython's words for an object that breaks them."""

from __future__ import annotations

import sys
from types import CoroutineType, GeneratorType
from typing import Any

from . import MISSING, recent_name, short_name

__guest_helpers__ = True
_ITERABLE_COROUTINE = 0x100
_mro_of, _namespace_of = vars(type)["__mro__"].__get__, vars(type)["__dict__"].__get__


def _inherited(cls: type, name: str) -> Any:
    for base in _mro_of(cls):
        found = _namespace_of(base).get(name, MISSING)
        if found is not MISSING:
            return found
    return MISSING


def not_a_manager(manager: object, is_async: bool) -> TypeError:
    enter_name, exit_name = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
    enter, leave = _inherited(type(manager), enter_name), _inherited(type(manager), exit_name)
    protocol = "asynchronous context manager" if is_async else "context manager"
    message = f"'{recent_name(type(manager))}' object does not support the {protocol} protocol"
    if sys.version_info < (3, 14):
        return TypeError(message if enter is MISSING else f"{message} (missed {exit_name} method)")
    message += f" (missed {exit_name if leave is MISSING else enter_name} method)"
    others = ("__enter__", "__exit__") if is_async else ("__aenter__", "__aexit__")
    if all(hasattr(type(_inherited(type(manager), name)), "__get__") for name in others):
        other, statement = ("context manager", "with") if is_async else ("asynchronous context manager", "async with")
        message += f" but it supports the {other} protocol. Did you mean to use '{statement}'?"
    return TypeError(message)


def _is_awaitable(value: object) -> bool:
    if _inherited(type(value), "__await__") is not MISSING:
        return True
    return isinstance(value, GeneratorType) and bool(value.gi_code.co_flags & _ITERABLE_COROUTINE)


def awaitable_from(value: object, method: str) -> object:
    if not _is_awaitable(value):
        name = short_name(type(value))
        raise TypeError(f"'async with' received an object from {method} that does not implement __await__: {name}")
    return value


def async_iterator(iterable: Any) -> object:
    if _inherited(type(iterable), "__aiter__") is MISSING:
        raise TypeError(f"'async for' requires an object with __aiter__ method, got {short_name(type(iterable))}")
    iterator = type(iterable).__aiter__(iterable)
    if _inherited(type(iterator), "__anext__") is MISSING:
        name = short_name(type(iterator))
        raise TypeError(f"'async for' received an object from __aiter__ that does not implement __anext__: {name}")
    return iterator


class _Begun:
    """An awaitable whose `__await__` has been called already."""

    def __init__(self, iterator: object) -> None:
        self.iterator = iterator

    def __await__(self) -> object:
        return self.iterator


def next_awaitable(iterator: Any) -> object:
    value = anext(iterator)
    if isinstance(value, CoroutineType):
        return value
    try:
        if not _is_awaitable(value):
            raise TypeError(f"'{short_name(type(value))}' object can't be awaited")
        return value if isinstance(value, GeneratorType) else _Begun(type(value).__await__(value))
    except Exception as cause:
        name = short_name(type(value))
        raise TypeError(f"'async for' received an invalid object from __anext__: {name}") from cause
