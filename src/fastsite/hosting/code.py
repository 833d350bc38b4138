"""Compiled scripts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .scope import variables_of

if TYPE_CHECKING:
    from ..compiler import Cancellation
    from .engine import Engine
    from .source import Source


class Code:
    """A source that was compiled once, to run in any number of scopes and threads."""

    def __init__(self, engine: Engine, source: Source, function: Any) -> None:
        self.engine, self.source, self.function = engine, source, function

    def __repr__(self) -> str:
        return f"<{self.engine.name} code {self.source.name!r}>"

    def __explain__(self) -> str:
        return str(self.function.__explain__())

    def execute(
        self,
        scope: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
        cancel: Cancellation | None = None,
    ) -> Any:
        """Run with `scope` as the globals, or in a new scope, and return the script's value."""
        function = self.function.with_globals(*self.engine.namespaces(variables_of(scope), self.source))
        return self.engine.run(function, timeout=timeout, cancel=cancel)

    __call__ = execute
