"""`IsolatedRuntime`, and the engines, scopes and code that it gives out."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import partial
from typing import Any

from ...compiler import Cancellation, limits
from .. import registry
from ..engine import Engine, Script, Variables
from ..errors import IsolationError
from ..runtime import RuntimeBase
from ..scope import Scope, variables_of
from ..source import Source
from . import worker
from .process import Process, Restorable


class IsolatedRuntime(RuntimeBase):
    """The API of `ScriptRuntime`, in a child process that is started again if it crashes or has to be killed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._lock = threading.RLock()
        self._running: Process | None = None
        self._is_closed = False
        self._registered: list[str] = []
        self._engines: dict[str, IsolatedEngine] = {}
        self._globals = _Variables(self, lambda process: process.prepare(getattr, self._child, "globals"))
        self.globals = Scope(self._globals)

    @property
    def pid(self) -> int:
        """The id of the child process, which is started if need be."""
        return self._process().child.pid

    def _process(self) -> Process:
        with self._lock:
            if self._is_closed:
                raise IsolationError("the runtime is closed")
            if self._running is None or self._running.is_reported:
                process = self._running = Process(self)
                options = {"tier": self.tier, "private_members": self.private_members}
                self._child = process.prepare(worker.open_runtime, process.use_stream, **options)
                for name in self._registered:
                    process.prepare(worker.register, self._child, name)
                self._globals._remote(process)
            return self._running

    def _ask(self, method: str, *args: object) -> Any:
        return self._process().prepare(worker.invoke, self._child, method, *args)

    def close(self) -> None:
        self._is_closed = True
        if self._running is not None:
            self._running.stop()

    def register(self, engine: type[Engine]) -> None:
        name = f"{registry.checked(engine, 'a language').__module__}:{engine.__qualname__}"
        if name.startswith("__main__:") or "<locals>" in name:
            raise ValueError(f"the child process cannot import {name}: define it at the top level of another module")
        self._process().prepare(worker.register, self._child, name)
        self._registered.append(name)
        self._engines.pop(engine.name.lower(), None)

    def languages(self) -> list[str]:
        return self._ask("languages")  # type: ignore[no-any-return]

    def engine(self, name: str) -> Any:
        if name not in self._engines:
            name = self._process().prepare(getattr, self._ask("engine", name), "name").lower()
        return self._engines.setdefault(name, IsolatedEngine(self, name))

    def _new_variables(self) -> Mapping[str, Any]:
        return _Variables(self, lambda process: process.prepare(Scope))

    def _sendable(self, scope: Variables) -> object:
        """What stands for a scope in the child. A mapping of the host's stays here, and is asked for each variable."""
        variables = variables_of(scope)
        if isinstance(variables, _Variables) and variables._runtime is self:
            return variables
        return self._process().prepare(worker.HostMapping, Scope(variables))


class _Variables(Restorable, MutableMapping[str, Any]):
    """A scope in the child. A new child gets what the host itself has put there."""

    def __init__(self, runtime: IsolatedRuntime, make_empty: Callable[[Process], Any]) -> None:
        self._runtime, self._make_empty = runtime, make_empty
        self._from_host: dict[str, Any] = {}

    def _make(self, process: Process) -> Any:
        scope = self._make_empty(process)
        for name, value in list(self._from_host.items()):
            with suppress(IsolationError):  # it was an object of the old child
                process.prepare(operator.setitem, scope, name, value)
        return scope

    def __getitem__(self, name: str) -> Any:
        return self._runtime._process().prepare(operator.getitem, self, name)

    def __setitem__(self, name: str, value: object) -> None:
        self._runtime._process().prepare(operator.setitem, self, name, value)
        self._from_host[name] = value

    def __delitem__(self, name: str) -> None:
        self._runtime._process().prepare(operator.delitem, self, name)
        self._from_host.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        yield from self._runtime._process().prepare(list, self)

    def __len__(self) -> int:
        return self._runtime._process().prepare(len, self)  # type: ignore[no-any-return]


class _Operations:
    def __init__(self, engine: IsolatedEngine) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Callable[..., Any]:
        from ..operations import Operations

        getattr(Operations, name)
        return partial(self._engine.runtime._process().call, worker.invoke, self._engine, f"operations.{name}")


class IsolatedEngine(Restorable):
    def __init__(self, runtime: IsolatedRuntime, name: str) -> None:
        self.runtime, self.name, self.operations = runtime, name, _Operations(self)
        self._settings: list[tuple[str, Any, Any]] = []

    def _make(self, process: Process) -> Any:
        engine = process.prepare(worker.invoke, self.runtime._child, "engine", self.name)
        for method, args, kwargs in self._settings:
            with suppress(IsolationError):
                process.prepare(worker.invoke, engine, method, *args, **kwargs)
        return engine

    def __repr__(self) -> str:
        return f"<isolated {self.name} engine>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        is_method, value = self.runtime._process().prepare(worker.look_up, self, name)
        return partial(self._invoke, name) if is_method else value

    def _invoke(self, method: str, /, *args: object, **kwargs: object) -> Any:
        result = self.runtime._process().prepare(worker.invoke, self, method, *args, **kwargs)
        # A language's own method that returns nothing, such as `allow`, can only be there to set something.
        if result is None and not hasattr(Engine, method):
            self._settings.append((method, args, kwargs))
        return result

    def completions(self, text: str, position: int | None = None, scope: Variables = None) -> Any:
        return self._invoke("completions", text, position, self.runtime._sendable(scope))

    def signature(self, text: str, position: int | None = None, scope: Variables = None) -> Any:
        return self._invoke("signature", text, position, self.runtime._sendable(scope))

    def compile(self, script: Script) -> IsolatedCode:
        code = IsolatedCode(self, self.source(script))
        code._remote(self.runtime._process())
        return code

    source: Any = Engine.source
    execute: Any = Engine.execute
    execute_file: Any = Engine.execute_file

    def run(
        self, function: object, *args: object, timeout: float | None = None, cancel: Cancellation | None = None
    ) -> Any:
        return self._run(worker.invoke, self, "run", function, *args, timeout=timeout, cancel=cancel)

    def _run(self, function: object, *args: object, timeout: float | None, cancel: Cancellation | None) -> Any:
        limits(seconds=timeout, cancel=cancel or self.runtime.cancellation)  # for its checks
        return self.runtime._process().run((function, args, {}), timeout, cancel)


class IsolatedCode(Restorable):
    def __init__(self, engine: IsolatedEngine, source: Source) -> None:
        self.engine, self.source = engine, source

    def _make(self, process: Process) -> Any:
        return process.prepare(worker.invoke, self.engine, "compile", self.source)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.engine.runtime._process().prepare(getattr, self, name)

    def __explain__(self) -> str:
        return self.engine.runtime._process().prepare(worker.invoke, self, "__explain__")  # type: ignore[no-any-return]

    def execute(
        self, scope: Variables = None, *, timeout: float | None = None, cancel: Cancellation | None = None
    ) -> Any:
        run = partial(self.engine._run, timeout=timeout, cancel=cancel)
        if scope is None:
            return run(worker.invoke, self, "execute")
        if type(scope) is dict:
            return run(worker.execute_on_copy, self, scope, partial(_update, scope))
        return run(worker.invoke, self, "execute", self.engine.runtime._sendable(scope))

    __call__ = execute


def _update(variables: dict[str, Any], changed: dict[str, Any], deleted: set[str]) -> None:
    variables.update(changed)
    for name in deleted:
        variables.pop(name, None)
