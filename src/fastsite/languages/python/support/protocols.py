"""The protocols of `with`, `async with` and `async for`, with CPython's words for an object that breaks them."""

from __future__ import annotations

import sys
from types import FunctionType, GeneratorType, MethodType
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


def special_method(owner: object, name: str) -> Any:
    """A method that is looked for in the class alone, bound; or MISSING."""
    found = _inherited(type(owner), name)
    if type(found) is FunctionType:
        return MethodType(found, owner)
    bind = _inherited(type(found), "__get__")
    return found if bind is MISSING else bind(found, owner, type(owner))


def context_methods(manager: object, is_async: bool) -> tuple[Any, Any]:
    enter_name, exit_name = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
    enter, leave = special_method(manager, enter_name), special_method(manager, exit_name)
    if enter is not MISSING and leave is not MISSING:
        return enter, leave
    protocol = "asynchronous context manager" if is_async else "context manager"
    message = f"'{recent_name(type(manager))}' object does not support the {protocol} protocol"
    if sys.version_info < (3, 14):
        raise TypeError(message if enter is MISSING else f"{message} (missed {exit_name} method)")
    message += f" (missed {exit_name if leave is MISSING else enter_name} method)"
    others = ("__enter__", "__exit__") if is_async else ("__aenter__", "__aexit__")
    if all(hasattr(type(_inherited(type(manager), name)), "__get__") for name in others):
        other, statement = ("context manager", "with") if is_async else ("asynchronous context manager", "async with")
        message += f" but it supports the {other} protocol. Did you mean to use '{statement}'?"
    raise TypeError(message)


def _is_awaitable(value: object) -> bool:
    if _inherited(type(value), "__await__") is not MISSING:
        return True
    return isinstance(value, GeneratorType) and bool(value.gi_code.co_flags & _ITERABLE_COROUTINE)


def awaitable_from(value: object, method: str) -> object:
    if not _is_awaitable(value):
        name = short_name(type(value))
        raise TypeError(f"'async with' received an object from {method} that does not implement __await__: {name}")
    return value


def async_iterator(iterable: object) -> object:
    method = special_method(iterable, "__aiter__")
    if method is MISSING:
        raise TypeError(f"'async for' requires an object with __aiter__ method, got {short_name(type(iterable))}")
    iterator = method()
    if _inherited(type(iterator), "__anext__") is MISSING:
        name = short_name(type(iterator))
        raise TypeError(f"'async for' received an object from __aiter__ that does not implement __anext__: {name}")
    return iterator


def next_awaitable(iterator: Any) -> object:
    value = anext(iterator)
    if not _is_awaitable(value):
        name = short_name(type(value))
        verb = f"'{name}' object can't be awaited"
        cause = TypeError(verb if sys.version_info >= (3, 14) else f"object {name} can't be used in 'await' expression")
        raise TypeError(f"'async for' received an invalid object from __anext__: {name}") from cause
    return value
