"""`fastsite run` and `fastsite explain`."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import Any

from ..compiler.tiering.settings import configure
from ..hosting import Code, Engine, ScriptError, ScriptExit, ScriptRuntime, Source, UnknownLanguage


class UsageError(Exception):
    """The command line asks for something that cannot be done."""


def open_runtime(tier: str | None, timeout: float | None = None) -> ScriptRuntime:
    try:
        if tier is not None:
            configure(tier=tier)
    except ImportError as error:
        raise UsageError(error) from None
    return ScriptRuntime(timeout=timeout)


def find_engine(runtime: ScriptRuntime, name: str) -> Engine:
    try:
        return runtime.engine(name)  # type: ignore[no-any-return]
    except UnknownLanguage as error:
        raise UsageError(f"{error}, with --lang" if name.startswith(".") else error) from None
    except Exception as error:
        raise UsageError(f"the language {name!r} cannot be loaded: {error!r}") from None


def _read(engine: Engine, file: str, is_text: bool) -> Source:
    if is_text:
        return Source(file, "<string>")
    try:
        if file == "-":
            return Source.from_stream(sys.stdin.buffer, "<stdin>", engine.decode)
        return Source.from_file(file, engine.decode)
    except OSError as error:
        raise UsageError(f"cannot read {file!r}: {error.strerror}") from None


def run(
    file: str,
    args: list[str],
    *,
    language: str | None = None,
    tier: str | None = None,
    timeout: float | None = None,
    is_text: bool = False,
    profile: bool = False,
    explain: bool = False,
    execute: bool = True,
) -> int:
    extension = "" if is_text else os.path.splitext(file)[1]
    engine = find_engine(open_runtime(tier, timeout), language or extension or "python")
    try:
        source = _read(engine, file, is_text)
        source.is_explained = explain
        try:
            scope = engine.main_scope(source, args)
        except ValueError as error:
            raise UsageError(error) from None
        code = engine.compile(source)
    except ScriptError as error:
        return engine.report(error)
    if profile:
        from .profiling import Profiler

        with Profiler(code):
            return _execute(code, scope)
    try:
        return _execute(code, scope) if execute else 0
    finally:
        if explain:
            from .sites import explanation

            print(explanation(code))


def _execute_with_alarm(code: Code, scope: Mapping[str, Any]) -> Any:
    from .alarm import alarm

    with alarm(code.engine.runtime.timeout or 0):
        return code.execute(scope)


def _execute(code: Code, scope: Mapping[str, Any]) -> int:
    engine = code.engine
    try:
        value = code.execute(scope) if engine.runtime.timeout is None else _execute_with_alarm(code, scope)
        if engine.prints_result:
            print(engine.run(engine.format_value, value))
    except ScriptExit as error:
        raise SystemExit(error.code) from None
    except ScriptError as error:
        return engine.report(error)
    except KeyboardInterrupt as interruption:
        engine.report(engine.describe_error(interruption))
        # Python ends by the signal if this reaches it, which is how a shell knows to stop too.
        sys.excepthook = lambda *error: None
        raise
    return 0
