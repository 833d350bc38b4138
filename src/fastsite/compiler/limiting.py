"""`limits`: a budget of time or steps for the compiled code that one thread runs, and a way to cancel it."""

from __future__ import annotations

from _thread import RLock, _local
from collections.abc import Callable
from typing import NamedTuple, Self

from .._fastsite import open_limits, read_meters

_thread = _local()


class Cancellation:
    """A switch that stops the code that runs under `limits(cancel=...)`, in any number of threads. It stays on."""

    def __init__(self) -> None:
        self.cancelled = False
        self._callbacks: list[Callable[[], object]] = []
        self._lock = RLock()  # a signal handler may cancel while its own thread holds this

    def cancel(self) -> None:
        with self._lock:
            if not self.cancelled:
                self.cancelled = True
                for callback in self._callbacks:
                    callback()

    def subscribe(self, callback: Callable[[], object]) -> None:
        """Have `cancel` call this, which must be quick and not raise. If that has happened, it is called now."""
        with self._lock:
            self._callbacks.append(callback)
            if self.cancelled:
                callback()

    def unsubscribe(self, callback: Callable[[], object]) -> None:
        """Once this returns, the callback is not running in another thread, and will not be called."""
        with self._lock:
            if callback in self._callbacks:
                self._callbacks.remove(callback)


class _Block(NamedTuple):
    owner: limits
    last_step: int | None
    deadline: float | None


class _Blocks:
    """The `limits` blocks that one thread is in."""

    def __init__(self) -> None:
        self.active: list[_Block] = []
        self.core = open_limits()

    def __del__(self) -> None:
        # The thread is ending, and a block that it never left must not lead `cancel` to its memory.
        self.core.close()

    def apply(self) -> None:
        self.core.set(
            min([block.last_step for block in self.active if block.last_step is not None], default=None),
            min([block.deadline for block in self.active if block.deadline is not None], default=None),
        )
        for block in self.active:
            if block.owner.cancel is not None and block.owner.cancel.cancelled:
                self.core.cancel()


def _blocks() -> _Blocks:
    if not hasattr(_thread, "blocks"):
        _thread.blocks = _Blocks()
    return _thread.blocks  # type: ignore[no-any-return]


class limits:
    """In a `with` block, compiled code that runs past a limit, or is cancelled, raises `LimitExceeded`.

    A step is one loop edge, or one call or resumption of a compiled function. An inner block cannot extend an outer.
    """

    def __init__(
        self, *, seconds: float | None = None, steps: int | None = None, cancel: Cancellation | None = None
    ) -> None:
        if seconds is None and steps is None and cancel is None:
            raise TypeError("limits() needs seconds=, steps= or cancel=")
        for name, value, classes in ("seconds", seconds, (int, float)), ("steps", steps, (int,)):
            if value is not None and not isinstance(value, classes):
                raise TypeError(f"{name} must be {classes[-1].__name__}, not {type(value).__name__}")
            if value is not None and not value >= 0:
                raise ValueError(f"{name} must be zero or more, not {value}")
        if cancel is not None and not isinstance(cancel, Cancellation):
            raise TypeError(f"cancel must be a fastsite.Cancellation, not {type(cancel).__name__}")
        self.seconds, self.steps, self.cancel = seconds, steps, cancel

    def __enter__(self) -> Self:
        steps, now = read_meters()
        last_step = None if self.steps is None else steps + self.steps
        deadline = None if self.seconds is None else now + self.seconds
        blocks = _blocks()
        blocks.active.append(_Block(self, last_step, deadline))
        if self.cancel is not None:
            self.cancel.subscribe(blocks.core.cancel)
        blocks.apply()
        return self

    def __exit__(self, *error: object) -> None:
        blocks = _blocks()
        # Tasks that share a thread may leave their blocks in any order.
        own = [index for index, block in enumerate(blocks.active) if block.owner is self]
        if own:
            del blocks.active[own[-1]]
            if self.cancel is not None:
                self.cancel.unsubscribe(blocks.core.cancel)
        blocks.apply()
