"""Python as a hosted language."""

from __future__ import annotations

import builtins
import keyword
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import fastsite as fs
from fastsite import expr as E
from fastsite.hosting import (
    CompileError,
    Diagnostic,
    Engine,
    ScriptError,
    ScriptExit,
    ScriptRuntime,
    Source,
    guest_traceback,
)

from . import translate
from .streams import routed, routing


class PythonEngine(Engine):
    name = "python"
    extensions = (".py", ".pyw")
    keywords = frozenset(keyword.kwlist)
    string_pattern = (
        r"(?i:[bfrtu]{0,2})"
        r"""(?:'''(?:[^\\]|\\[\s\S])*?(?:'''|\\?\Z)|\"\"\"(?:[^\\]|\\[\s\S])*?(?:\"\"\"|\\?\Z)"""
        r"""|'(?:[^'\\\n]|\\[\s\S])*'|"(?:[^"\\\n]|\\[\s\S])*")"""
    )

    def __init__(self, runtime: ScriptRuntime) -> None:
        super().__init__(runtime)
        self._host_main: ModuleType | None = None

    def translate(self, source: Source) -> E.Node:
        return translate(source.text, source.name, "script", lazy=not source.is_explained)

    def builtins(self) -> Mapping[str, Any]:
        # A script's function may be called when no run is in progress to route the streams.
        return vars(builtins) | {name: routing(self.runtime, getattr(builtins, name)) for name in ("print", "input")}

    def create_language(self, private_members: bool) -> fs.Language:
        return fs.python

    def decode(self, data: bytes) -> str:
        if b"coding" not in data:
            return data.decode()
        from importlib.util import decode_source

        return decode_source(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))

    def namespaces(self, variables: Any, source: Source) -> tuple[Any, Any]:
        """As `exec` does, this leaves the built-ins in the globals, where `eval` and C code look for them."""
        own = variables if type(variables) is dict else super().namespaces(variables, source)[0]
        if dict.get(own, "__builtins__") is not builtins or self.shared is not vars(builtins):
            dict.__setitem__(own, "__builtins__", self.shared)
        return own, self.shared

    def run(self, function: Callable[..., Any], *args: object, **limits: Any) -> Any:
        with routed(self.runtime):
            return super().run(function, *args, **limits)

    def main_scope(self, source: Source, args: Sequence[str]) -> Mapping[str, Any]:
        """Makes the process look as it does under `python FILE`."""
        main = ModuleType("__main__")
        vars(main)["__builtins__"] = builtins
        if sys.version_info < (3, 14):
            main.__annotations__ = {}
        if source.is_file:
            from _frozen_importlib_external import SourceFileLoader

            path = os.path.abspath(source.name)
            vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
            sys.argv = [source.name, *args]
            source.name = path
        else:
            sys.argv = [{"<string>": "-c", "<stdin>": "-"}.get(source.name, ""), *args]
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(source.name)) if source.is_file else ""
        # The module that is replaced is still running.
        self._host_main, sys.modules["__main__"] = sys.modules.get("__main__"), main
        self.shared = vars(builtins)
        return vars(main)

    def format_error(self, error: ScriptError) -> str:
        cause = _as_python_shows(error)
        if cause is None:
            return super().format_error(error)
        import traceback

        return "".join(traceback.format_exception(cause)).removesuffix("\n")

    def report(self, error: ScriptError) -> int:
        cause = _as_python_shows(error)
        if cause is None or isinstance(error, ScriptExit) or self.runtime.redirected:
            return super().report(error)
        # Before 3.13, the default hook can quote only from files.
        if sys.excepthook is sys.__excepthook__ and sys.version_info < (3, 13) and not os.path.isfile(error.file or ""):
            return super().report(error)
        sys.excepthook(type(cause), cause, cause.__traceback__)
        return 1

    def diagnostics(self, text: str) -> list[Diagnostic]:
        import warnings

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = super().diagnostics(text)
        source = Source(text, "<input>")
        for each in caught:
            if each.filename == source.name:
                line = source.line(each.lineno)
                place = each.lineno, 1, each.lineno, len(line) + 1
                found.append(Diagnostic(str(each.message), source.name, *place, line, "warning"))
        return sorted(set(found), key=lambda each: (each.line, each.column, each.message))

    def is_complete(self, text: str) -> bool:
        """As in Python's own console, a blank line ends a compound statement."""
        import ast
        import codeop
        import warnings

        text = Source(text, "").text
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                if codeop.compile_command(text, symbol="exec") is None:
                    return False
                last = ast.parse(text).body[-1:]
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                return True
        is_compound = any(hasattr(each, "body") or hasattr(each, "cases") for each in last)
        return not is_compound or not text.rpartition("\n")[2].strip()


def _as_python_shows(error: ScriptError) -> BaseException | None:
    """The exception behind an error, with the frames of the host and of fastsite taken out of its traceback."""
    cause = error.__cause__
    if isinstance(error, CompileError) and not isinstance(cause, SyntaxError):
        return None
    if cause is not None:
        cause.__traceback__ = guest_traceback(cause)
    return cause
