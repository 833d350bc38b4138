"""`ScriptRuntime`: a set of engines, with the globals, streams and limits that they share."""

from __future__ import annotations

import os
import sys
from _thread import RLock
from collections.abc import Iterator, Mapping, MutableMapping
from itertools import chain
from typing import Any, Self, TextIO

from ..compiler import Cancellation, Tier, limits
from ..compiler.tiering.settings import Policy
from . import registry
from .engine import Engine
from .errors import UnknownLanguage
from .scope import Attributes, Scope


class _Stream:
    """A standard stream of a runtime. Unless it is set, it is whatever the process has at the time."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, runtime: Any, owner: object = None) -> TextIO:
        if runtime is None:
            return self  # type: ignore[return-value]
        stream = runtime.redirected.get(self.name)
        return getattr(sys, self.name) if stream is None else stream  # type: ignore[no-any-return]

    def __set__(self, runtime: Any, stream: TextIO | None) -> None:
        method = "readline" if self.name == "stdin" else "write"
        if stream is None:
            runtime.redirected.pop(self.name, None)
        elif hasattr(stream, method):
            runtime.redirected[self.name] = stream
        else:
            raise TypeError(f"{self.name} must be a text stream, with a {method}() method, not {stream!r}")


class RuntimeBase:
    """What a runtime in this process and an isolated one have in common."""

    stdin, stdout, stderr = _Stream(), _Stream(), _Stream()

    def __init__(
        self,
        *,
        stdin: TextIO | None = None,
        stdout: TextIO | None = None,
        stderr: TextIO | None = None,
        timeout: float | None = None,
        tier: str | Tier = "auto",
        private_members: bool = False,
    ) -> None:
        if timeout is not None:
            limits(seconds=timeout)  # for its checks
        if isinstance(tier, str):
            Policy(tier)  # likewise
        self.redirected: dict[str, TextIO] = {}
        self.stdin, self.stdout, self.stderr = stdin, stdout, stderr
        self.timeout, self.tier, self.private_members = timeout, tier, private_members
        self.cancellation = Cancellation()

    def engine(self, name: str) -> Any:
        raise NotImplementedError

    def _new_variables(self) -> Mapping[str, Any]:
        return {}

    def engine_for(self, path: str | os.PathLike[str]) -> Any:
        """The engine for a file, by its extension."""
        extension = os.path.splitext(path)[1]
        if not extension:
            raise UnknownLanguage(f"{os.fspath(path)!r} has no extension to tell its language by")
        return self.engine(extension)

    def create_scope(self, storage: object = None, /, **values: object) -> Scope:
        """A new scope. A mapping or any other object as `storage` holds the variables itself, and is not copied."""
        if storage is not None and not isinstance(storage, Mapping):
            storage = Attributes(storage, self.private_members)
        scope = Scope(self._new_variables() if storage is None else storage)
        scope.update(values)
        return scope

    def execute_file(self, path: str | os.PathLike[str], scope: Mapping[str, Any] | None = None, **limits: Any) -> Any:
        """Run a file in the language of its extension. `timeout=` and `cancel=` are those of `Engine.execute`."""
        return self.engine_for(path).execute_file(path, scope, **limits)

    def cancel(self) -> None:
        """Stop the runs that are in progress, in every thread. Later runs are not affected."""
        current, self.cancellation = self.cancellation, Cancellation()
        current.cancel()

    def close(self) -> None:
        self.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class ScriptRuntime(RuntimeBase):
    """Runs scripts in this process. It is not a sandbox.

    `timeout` is the limit in seconds on each run. `private_members` lets every language see underscore members.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._registered: dict[str, type[Engine]] = {}
        self._engines: dict[type[Engine], Engine] = {}
        self._shared = _SharedGlobals()
        self.globals = Scope(self._shared)
        """Variables that every script can read, where its scope has none of that name."""

    def register(self, engine: type[Engine]) -> None:
        """Add a language that is not installed, or replace one that is, in this runtime."""
        self._registered[registry.checked(engine, "a language").name.lower()] = engine

    def languages(self) -> list[str]:
        return sorted({*self._registered, *registry.installed_names()})

    def engine(self, name: str) -> Any:
        """The engine for a language's name, such as "python", or for a file extension, such as ".py"."""
        if not isinstance(name, str):
            raise TypeError(f"a language's name is a str, not {type(name).__name__}")
        key = name.lower()
        if key.startswith("."):
            every = chain(list(self._registered.values()), registry.candidates(key))
            cls = next((each for each in every if key in map(str.lower, each.extensions)), None)
        else:
            cls = self._registered.get(key) or registry.installed(key)
        if cls is None:
            what = "has the extension" if key.startswith(".") else "is called"
            raise UnknownLanguage(f"no language {what} {name!r}: choose from {', '.join(self.languages())}")
        with self._shared.lock:
            if cls not in self._engines:
                engine = cls(self)
                self._shared.add(engine)
                self._engines[cls] = engine
            return self._engines[cls]


class _SharedGlobals(MutableMapping[str, Any]):
    """Writes through to each engine, so that a script finds these and its built-ins in one plain dict."""

    def __init__(self) -> None:
        self.lock = RLock()
        self._values: dict[str, Any] = {}
        self._tables: list[tuple[dict[str, Any], dict[str, Any]]] = []

    def add(self, engine: Engine) -> None:
        builtins = dict(engine.builtins())
        engine.shared.update(builtins | self._values)
        self._tables.append((engine.shared, builtins))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __setitem__(self, name: str, value: object) -> None:
        with self.lock:
            self._values[name] = value
            for shared, _ in self._tables:
                shared[name] = value

    def __delitem__(self, name: str) -> None:
        with self.lock:
            del self._values[name]
            for shared, builtins in self._tables:
                if name in builtins:
                    shared[name] = builtins[name]
                else:
                    shared.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
