"""Runs guest code within limits, and tells a host which of its own was reached."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from .._fastsite import Cancelled, LimitExceeded
from ..compiler import Cancellation, limits
from .errors import ScriptCancelled, ScriptTimeout
from .stacks import script_error


def within_limits(timeout: float | None, cancel: Cancellation, function: Callable[..., Any], *args: object) -> Any:
    """A limit that was set further out is not this run's to end, and goes on as `LimitExceeded`."""
    started = time.monotonic()
    try:
        with limits(seconds=timeout, cancel=cancel):
            return function(*args)
    except Cancelled as error:
        if not cancel.cancelled:
            raise
        raise script_error(ScriptCancelled, error) from error
    except LimitExceeded as error:
        if timeout is None or time.monotonic() - started < timeout:
            raise
        raise script_error(ScriptTimeout, error, f"the script ran for more than {timeout:g} s") from error
