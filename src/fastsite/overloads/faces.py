"""The Python function that a `SiteFunction` shows to tools."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def forwarding_face(table: Any) -> Callable[..., Any]:
    """A function that calls `table.function`. cloudpickle copies it by value, and with it the table."""

    def face(*args: Any, **kwargs: Any) -> Any:
        return table.function(*args, **kwargs)

    return face
