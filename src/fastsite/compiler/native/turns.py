"""How a compilation takes turns with other compilations, with guests, and with forks."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from time import thread_time

from ..._fastsite import claim_right_of_way

lock = RLock()
"""Held for a whole compilation, with its imports, and for any other use of LLVM."""

locks_held_across_forks: list[AbstractContextManager[object]] = [lock]
"""One that another thread held at a fork would stay held in the child."""

seconds_in_llvm = 0.0


@contextmanager
def long_call() -> Iterator[None]:
    """Surrounds a call of LLVM that is long enough for guests to make use of the GIL."""
    global seconds_in_llvm
    start, claim = thread_time(), claim_right_of_way(0)
    try:
        yield
    finally:
        claim_right_of_way(claim)
        seconds_in_llvm += thread_time() - start


def _before_fork() -> None:
    for each in locks_held_across_forks:
        each.__enter__()


def _after_fork() -> None:
    for each in reversed(locks_held_across_forks):
        each.__exit__(None, None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
