"""Sends what Python scripts do with `sys.stdin`, `sys.stdout` and `sys.stderr` to the streams of their runtime."""

from __future__ import annotations

import sys
from _contextvars import ContextVar
from _thread import RLock
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from fastsite.hosting import ScriptRuntime

_redirected: ContextVar[dict[str, Any]] = ContextVar("redirected")
_lock = RLock()
_routers: dict[str, _Router] = {}


class _Router:
    """Stands in for a stream of the process while a run needs it to. Other threads still reach the original."""

    def __init__(self, name: str) -> None:
        self._name, self._original, self._users = name, getattr(sys, name), 0

    def _stream(self) -> Any:
        stream = _redirected.get({}).get(self._name, self)
        return self._original if stream is self else stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream(), name)

    def __iter__(self) -> Iterator[str]:
        yield from iter(self.readline, "")

    def __next__(self) -> str:
        return next(self._stream())  # type: ignore[no-any-return]


class routed:
    """In a `with` block, this thread's standard streams are the runtime's."""

    def __init__(self, runtime: ScriptRuntime) -> None:
        self._streams = dict(runtime.redirected)

    def __enter__(self) -> None:
        self._token = _redirected.set(self._streams)
        for name in self._streams:
            with _lock:
                if name not in _routers:
                    _routers[name] = _Router(name)
                    setattr(sys, name, _routers[name])
                _routers[name]._users += 1

    def __exit__(self, *error: object) -> None:
        _redirected.reset(self._token)
        for name in self._streams:
            with _lock:
                _routers[name]._users -= 1
                if not _routers[name]._users:
                    # Whatever a script put there is dropped too.
                    setattr(sys, name, _routers.pop(name)._original)


def routing(runtime: ScriptRuntime, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not runtime.redirected:
            return function(*args, **kwargs)
        with routed(runtime):
            return function(*args, **kwargs)

    return wrapper
