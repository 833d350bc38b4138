"""How a compilation takes turns with other compilations, with guests, and with forks."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Callable
from contextlib import AbstractContextManager

lock = RLock()
"""Held for a whole compilation, with its imports, and for any other use of LLVM."""

locks_held_across_forks: list[AbstractContextManager[object]] = [lock]
"""One that another thread held at a fork would stay held in the child."""

pacer: Callable[[], None] | None = None
"""Set by a compilation in the background, which it holds up while that has taken more than its share of time."""

is_wanted = False
"""Whether a thread of the program waits for the lock, so that its holder must not dawdle."""

seconds_without_gil = 0.0
"""The time that compilations in the background have spent in long calls of LLVM."""


def turn() -> AbstractContextManager[object]:
    """The lock, for a thread of the program."""
    global is_wanted
    is_wanted = True
    return lock


def keep_pace() -> None:
    """The code generator calls this between instructions."""
    if pacer is not None:
        pacer()


def _before_fork() -> None:
    for each in locks_held_across_forks:
        each.__enter__()


def _after_fork() -> None:
    for each in reversed(locks_held_across_forks):
        each.__exit__(None, None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
