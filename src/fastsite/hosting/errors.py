"""What a host is told when a script goes wrong."""

from __future__ import annotations

from typing import Any, NamedTuple


class Diagnostic(NamedTuple):
    """A fault in a source. Lines and columns count characters from one, and the end is just past the fault."""

    message: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str = ""
    """The whole of the first line."""
    severity: str = "error"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}"


class StackFrame(NamedTuple):
    """A call that was in progress when an error was raised."""

    function: str
    file: str
    line: int
    column: int | None
    text: str
    is_guest: bool
    """False for the host's own Python code, which a guest called."""


class ScriptError(Exception):
    """A script failed. `__cause__` is the exception that it raised, and `stack` has the outermost call first."""

    def __init__(self, message: str, kind: str = "", stack: tuple[StackFrame, ...] = ()) -> None:
        super().__init__(message)
        self.message, self.kind, self.stack = message, kind or type(self).__name__, stack
        place = next((frame for frame in reversed(stack) if frame.is_guest), None)
        self.file: str | None = place.file if place else None
        self.line: int | None = place.line if place else None
        self.column: int | None = place.column if place else None

    def __str__(self) -> str:
        place = "".join([f"{part}:" for part in (self.file, self.line, self.column) if part is not None])
        return f"{place} {self.kind}: {self.message}".strip().removesuffix(":")


class CompileError(ScriptError):
    """A source was refused before any of it ran. The message and the position are those of the first diagnostic."""

    def __init__(self, first: Diagnostic, *more: Diagnostic) -> None:
        super().__init__(first.message, "SyntaxError")
        self.args = self.diagnostics = (first, *more)
        self.file, self.line, self.column = first.file, first.line, first.column


class ScriptTimeout(ScriptError):
    """A run took longer than its time limit."""


class ScriptCancelled(ScriptError):
    """The host cancelled a run."""


class ScriptExit(ScriptError):
    """A script raised `SystemExit`, which does not end its host."""

    code: Any = None


class IsolationError(ScriptError):
    """The process of an isolated runtime has ended, or an object that lived in it is gone."""


class UnknownLanguage(LookupError):
    """No engine has this name or file extension."""
