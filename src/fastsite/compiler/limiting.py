"""`limits`: a budget of time or steps for the compiled code that one thread runs."""

from __future__ import annotations

from _thread import _local
from typing import Self

from .._fastsite import read_meters, set_limits

_thread = _local()


class limits:
    """In a `with` block, compiled code that runs past a limit raises `LimitExceeded`.

    A step is one loop edge, or one call or resumption of a compiled function. An inner block cannot extend an outer.
    """

    def __init__(self, *, seconds: float | None = None, steps: int | None = None) -> None:
        if seconds is None and steps is None:
            raise TypeError("limits() needs seconds=, steps= or both")
        for name, value, classes in ("seconds", seconds, (int, float)), ("steps", steps, (int,)):
            if value is not None and not isinstance(value, classes):
                raise TypeError(f"{name} must be {classes[-1].__name__}, not {type(value).__name__}")
            if value is not None and not value >= 0:
                raise ValueError(f"{name} must be zero or more, not {value}")
        self.seconds, self.steps = seconds, steps

    def __enter__(self) -> Self:
        steps, now = read_meters()
        last_step = None if self.steps is None else steps + self.steps
        deadline = None if self.seconds is None else now + self.seconds
        _apply([*getattr(_thread, "active", ()), (self, last_step, deadline)])
        return self

    def __exit__(self, *error: object) -> None:
        # Tasks that share a thread may leave their blocks in any order.
        active = list(getattr(_thread, "active", ()))
        own = [index for index, entry in enumerate(active) if entry[0] is self]
        if own:
            del active[own[-1]]
        _apply(active)


def _apply(active: list[tuple[limits, int | None, float | None]]) -> None:
    _thread.active = active
    set_limits(
        min([last_step for _, last_step, _ in active if last_step is not None], default=None),
        min([deadline for _, _, deadline in active if deadline is not None], default=None),
    )
