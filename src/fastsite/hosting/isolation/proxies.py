"""Stand-ins for the objects of the other process."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .channel import Channel


class Proxy:
    """Whatever is done to this is done to the object in the other process."""

    __slots__ = ("__weakref__", "_channel", "_key", "_receipts")
    _channel: Channel
    _key: int
    _receipts: list[int]

    def __init__(self, channel: Channel, key: int) -> None:
        for name, value in ("_channel", channel), ("_key", key), ("_receipts", [0]):
            object.__setattr__(self, name, value)

    def __del__(self) -> None:
        self._channel.post("release", self._key, self._receipts[0])

    def __repr__(self) -> str:
        return "<object of a process that has ended>" if self._channel.is_closed else self._channel.call(repr, self)

    def __reduce__(self) -> Any:
        raise TypeError("an object of another process cannot be copied or pickled")

    def __exit__(self, cls: object, error: object, traceback: object) -> Any:
        return self._channel.call(special, self, "__exit__", error and type(error), error, None)


class CallableProxy(Proxy):
    __slots__ = ()

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._channel.call(self, *args, **kwargs)


def special(target: object, name: str, *args: object) -> Any:
    """One side of an operator. Sending the whole operator could pass it back and forth for ever."""
    method = getattr(type(target), name, None)
    return NotImplemented if method is None else method(target, *args)


def enter(target: Any) -> Any:
    if not hasattr(type(target), "__enter__"):
        raise TypeError(f"{type(target).__name__!r} object does not support the context manager protocol")
    return target.__enter__()


def _forward(name: str, function: Callable[..., Any], *first: str) -> None:
    setattr(Proxy, f"__{name}__", lambda self, *args: self._channel.call(function, self, *first, *args))


for _function in (
    *(
        getattr,
        setattr,
        delattr,
        dir,
        str,
        format,
        bytes,
        bool,
        int,
        float,
        hash,
        len,
        iter,
        next,
        reversed,
        abs,
        round,
    ),
    *(operator.getitem, operator.setitem, operator.delitem, operator.contains, operator.index),
    *(operator.neg, operator.pos, operator.invert, enter),
):
    _forward(_function.__name__, _function)
for _name in "lt", "le", "eq", "ne", "gt", "ge":
    _forward(_name, special, f"__{_name}__")
for _name in "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor":
    for _side in _name, f"r{_name}", f"i{_name}":
        _forward(_side, special, f"__{_side}__")
