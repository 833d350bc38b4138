"""The child process: an ordinary runtime, which does what its host asks."""

from __future__ import annotations

import io
import os
import sys
import threading
from collections.abc import Callable, Iterator, MutableMapping
from functools import partial
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any

from ..code import Code
from ..errors import ScriptError
from ..limiting import within_limits
from ..runtime import ScriptRuntime
from ..stacks import script_error
from .channel import Channel, Request

_MOST_BUFFERED = 8192


class _HostStream(io.TextIOBase):
    """One of the standard streams of the host's runtime. Output is sent a line at a time."""

    encoding = "utf-8"

    def __init__(self, use: Callable[..., Any]) -> None:
        self._use, self._thread = use, threading.local()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._thread.pending = getattr(self._thread, "pending", "") + text
        if "\n" in text or len(self._thread.pending) > _MOST_BUFFERED:
            self.flush()
        return len(text)

    def flush(self) -> None:
        if pending := vars(self._thread).pop("pending", ""):
            self._use("write", pending)

    def read(self, size: int | None = -1, /) -> str:
        return self._use("read", size)  # type: ignore[no-any-return]

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._use("readline", size)  # type: ignore[no-any-return]


class _Worker(Channel):
    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self.requests: SimpleQueue[Request] = SimpleQueue()
        self.main_thread_is_busy = threading.Lock()
        super().__init__(incoming, outgoing, is_host=False)

    def begin_chain(self, request: Request) -> None:
        if self.main_thread_is_busy.acquire(blocking=False):
            self.requests.put(request)
        else:
            super().begin_chain(request)

    def perform(self, request: Request, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        try:
            return within_limits(request.timeout, request.cancel, partial(function, *args, **kwargs))
        except KeyboardInterrupt as error:  # the script's own, since Ctrl-C reaches only the host
            raise script_error(ScriptError, error) from None
        finally:
            for stream in _streams:
                stream.flush()
            if self.is_closed:  # this is a fork, whose script is done
                os._exit(0)

    def leave_to_parent(self) -> None:
        """A fork has none of the threads that carry messages."""
        self.is_closed = True
        _streams[:] = sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__

    def close(self) -> None:
        os._exit(0)


_streams: list[Any] = []


def _die_with_host(lifeline: int) -> None:
    """Linux sends SIGIO when the host's end of this pipe closes, which ends even a process that is stuck in C."""
    if sys.platform == "linux":
        import fcntl

        os.set_inheritable(lifeline, False)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def main() -> None:
    _die_with_host(int(sys.argv[1]))
    del sys.argv[1:]
    # The pipes come as stdin and stdout, and move out of the way of whatever C code reads or prints.
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    worker = _Worker(incoming, outgoing)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=worker.leave_to_parent)
    while True:
        worker.serve(worker.requests.get(), worker.main_thread_is_busy.release)


# The host calls the rest by name.


def open_runtime(use_stream: Callable[..., Any], **options: Any) -> ScriptRuntime:
    _streams[:] = [_HostStream(partial(use_stream, name)) for name in ("stdin", "stdout", "stderr")]
    sys.stdin, sys.stdout, sys.stderr = _streams
    return ScriptRuntime(**options)


def invoke(target: object, path: str, /, *args: object, **kwargs: object) -> Any:
    for name in path.split("."):
        target = getattr(target, name)
    return target(*args, **kwargs)  # type: ignore[operator]


def register(runtime: ScriptRuntime, name: str) -> None:
    runtime.register(resolve_name(name))


def look_up(target: object, name: str) -> tuple[bool, Any]:
    """Whether an attribute is a method, and otherwise its value."""
    value = getattr(target, name)
    return (True, None) if getattr(value, "__self__", None) is target else (False, value)


def execute_on_copy(code: Code, variables: dict[str, Any], send_back: Callable[..., None]) -> Any:
    before = dict(variables)
    try:
        return code.execute(variables)
    finally:
        changed = {name: value for name, value in variables.items() if name not in before or before[name] is not value}
        changed.pop("__builtins__", None)
        if changed or before.keys() - variables.keys():
            send_back(changed, before.keys() - variables.keys())


class HostMapping(MutableMapping[str, Any]):
    """A proxy for a mapping, as a mapping."""

    def __init__(self, proxy: Any) -> None:
        self._proxy = proxy

    def __getitem__(self, name: str) -> Any:
        return self._proxy[name]

    def __setitem__(self, name: str, value: object) -> None:
        self._proxy[name] = value

    def __delitem__(self, name: str) -> None:
        del self._proxy[name]

    def __iter__(self) -> Iterator[str]:
        yield from self._proxy

    def __len__(self) -> int:
        return len(self._proxy)
