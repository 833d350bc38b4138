"""The Python function that a `SiteFunction` shows to tools."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def forwarding_face(table: Any, kind: str = "function") -> Callable[..., Any]:
    """A function of that kind that calls `table.function`."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return table.function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from table.function(*args, **kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await table.function(*args, **kwargs)

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        inner = table.function(*args, **kwargs)
        step = inner.asend(None)
        while True:
            try:
                item = await step
            except StopAsyncIteration:
                return
            try:
                step = inner.asend((yield item))
            except GeneratorExit:
                await inner.aclose()
                raise
            except BaseException as error:
                step = inner.athrow(error)

    return next(face for face in (function, generator, coroutine, async_generator) if face.__name__ == kind)
