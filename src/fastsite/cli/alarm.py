"""Ends a sleep, a read or imported Python code that outlasts `--timeout`."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .._fastsite import LimitExceeded

__guest_helpers__ = True

# So that compiled code stops by itself first, and its `finally` blocks can run.
GRACE = 0.1
LONGEST = 10**8


def _ring(*_: object) -> None:
    raise LimitExceeded("the limit on time was reached")


@contextmanager
def alarm(seconds: float) -> Iterator[None]:
    if (
        seconds > LONGEST
        or not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    former = signal.signal(signal.SIGALRM, _ring)
    signal.setitimer(signal.ITIMER_REAL, seconds + GRACE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, former)
