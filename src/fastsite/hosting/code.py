"""Compiled scripts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from .._fastsite import Forwarder, Function
from ..compiler import compile
from ..expr import call, lambda_, parameter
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


class DirectCode(Forwarder, Code):
    """Code whose function takes the scope as its one argument. `code(scope)` goes straight to that function.

    So the function must itself turn its failures into `ScriptError`, with `Engine.describe_error`.
    """

    def __new__(cls, engine: Engine, source: Source, function: Any) -> Self:
        if engine.runtime.timeout is not None or type(function) is not Function:
            scope = parameter("scope")
            function = compile(lambda_([scope], call(engine.run, function, scope)), globals={"__guest_helpers__": True})
        return super().__new__(cls, function)

    def __init__(self, engine: Engine, source: Source, function: Any) -> None:
        Code.__init__(self, engine, source, function)

    def execute(
        self,
        scope: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
        cancel: Cancellation | None = None,
    ) -> Any:
        return self.engine.run(self.function, {} if scope is None else scope, timeout=timeout, cancel=cancel)
