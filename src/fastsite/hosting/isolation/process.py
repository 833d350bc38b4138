"""The host's end of the channel: it starts the child, watches each call, and kills a child that will not stop."""

from __future__ import annotations

import math
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from typing import Any

from ...compiler import Cancellation
from ..errors import IsolationError, ScriptCancelled, ScriptError, ScriptTimeout
from .channel import Channel

# How long a script has to stop by itself, in seconds, before its process is killed.
GRACE = 1.0
_LEAST_TO_PREPARE = 30.0
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[2:]; import {__package__}.worker as w; w.main()"
_LOST = "; what scripts had defined there is lost"


class Process(Channel):
    def __init__(self, runtime: Any) -> None:
        lifeline, held = os.pipe()
        # In a session of its own, Ctrl-C reaches only the host.
        self.child = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, str(lifeline), *map(os.fspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            pass_fds=[lifeline] if os.name == "posix" else [],
        )
        os.close(lifeline)
        self.making = threading.RLock()
        self.is_reported = False
        """Whether the host has been told that the child is gone."""
        self._runtime = weakref.ref(runtime)
        self._kill = weakref.finalize(runtime, _kill, self.child, held, os.getpid())
        assert self.child.stdin and self.child.stdout
        super().__init__(self.child.stdout, self.child.stdin, is_host=True)

    def stop(self) -> None:
        self.is_reported = True
        self._kill()
        self.close()

    def use_stream(self, name: str, method: str, argument: object) -> Any:
        return getattr(getattr(self._runtime(), name), method)(argument)

    def resolve(self, value: Any) -> object:
        return value._remote(self) if issubclass(type(value), Restorable) else value

    def call(self, function: object, /, *args: object, **kwargs: object) -> Any:
        return self.run((function, args, kwargs))

    def prepare(self, function: object, /, *args: object, **kwargs: object) -> Any:
        """Call something that is not a script, but may have modules to load."""
        timeout = getattr(self._runtime(), "timeout", None)
        return self.run((function, args, kwargs), None if timeout is None else max(timeout, _LEAST_TO_PREPARE))

    def run(self, call: object, timeout: float | None = None, cancel: Cancellation | None = None) -> Any:
        """Make a call within these limits and the runtime's."""
        runtime = self._runtime()
        if runtime is None or self.is_reported:
            raise IsolationError("this object lived in a process that has ended")
        timeout = runtime.timeout if timeout is None else timeout
        watch = _Watch(self, timeout, [runtime.cancellation, *([] if cancel is None else [cancel])])
        try:
            return self.request(call, timeout, watch)
        except KeyboardInterrupt:
            self.stop()  # the script would run on with no one to answer it
            raise

    def ending(self) -> Exception:
        if self.is_reported:
            return IsolationError(f"the isolated process was stopped during this call{_LOST}")
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(GRACE)
        status = self.child.returncode
        self.stop()
        if status is None:
            return IsolationError(f"the isolated process stopped answering{_LOST}")
        if status >= 0:
            return IsolationError(f"the isolated process exited with status {status}{_LOST}")
        return IsolationError(
            f"the isolated process was ended by signal {-status} ({signal.strsignal(-status)}){_LOST}"
        )


class Restorable:
    """The host's record of something in the child, from which a new child can make it again."""

    _made: tuple[Process | None, Any] = None, None

    def _make(self, process: Process) -> Any:
        raise NotImplementedError

    def _remote(self, process: Process) -> Any:
        if self._made[0] is not process:
            with process.making:
                if self._made[0] is not process:
                    self._made = process, self._make(process)
        return self._made[1]


class _Watch:
    def __init__(self, process: Process, timeout: float | None, cancellations: list[Cancellation]) -> None:
        self.process, self.timeout, self.cancellations = process, timeout, cancellations
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout
        self.verdict: ScriptError | None = None

    def __call__(self, number: int) -> None:
        now = time.monotonic()
        if self.process.child.poll() is not None:
            self.process.close()  # a process that the script started may hold the pipe open
        elif self.verdict is not None:
            if now >= self.deadline:
                self.process.stop()
                raise self.verdict
        elif any(each.cancelled for each in self.cancellations):
            self.process.post("cancel", number)
            self._condemn(ScriptCancelled, "Cancelled", "the run was cancelled", now)
        elif now >= self.deadline:
            self._condemn(ScriptTimeout, "LimitExceeded", f"the script ran for more than {self.timeout:g} s", now)

    def _condemn(self, cls: type[ScriptError], kind: str, reason: str, now: float) -> None:
        self.verdict = cls(f"{reason}, and its process had to be killed{_LOST}", kind)
        self.deadline = now + GRACE


def _kill(child: subprocess.Popen[bytes], lifeline: int, parent: int) -> None:
    os.close(lifeline)
    if os.getpid() == parent:  # a fork of the host does not own the child
        child.kill()
        child.wait()
