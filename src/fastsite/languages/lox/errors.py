"""What can go wrong in a Lox program, in the book's words."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from fastsite.hosting import CompileError, Diagnostic, ScriptError, Source, StackFrame

if TYPE_CHECKING:
    from .scanner import Token

MOST_FAULTS = 100
MOST_TRACE_LINES = 40


class LoxError(Exception):
    """A run-time error. Python code that calls Lox can catch it."""


def wrong_count(expected: int, given: int) -> LoxError:
    return LoxError(f"Expected {expected} arguments but got {given}.")


def undefined_property(name: str) -> LoxError:
    return LoxError(f"Undefined property '{name}'.")


class LoxCompileError(CompileError):
    report = ""
    """The diagnostics as the book prints them."""


class Faults:
    """The compile errors of one source. Compiling goes on after each, to find the rest."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.found: list[tuple[Diagnostic, str]] = []

    def add(self, token: Token, message: str) -> None:
        if len(self.found) < MOST_FAULTS:
            where = {"error": "", "end": " at end"}.get(token.kind, f" at '{token.text}'")
            diagnostic = self.source.diagnostic(message, token.start, token.end)
            self.found.append((diagnostic, f"[line {diagnostic.end_line}] Error{where}: {message}"))

    def check(self) -> None:
        if self.found:
            error = LoxCompileError(*[diagnostic for diagnostic, _ in self.found])
            error.report = "\n".join([line for _, line in self.found])
            raise error


def format_runtime_error(error: ScriptError) -> str:
    """The message, and then the calls in progress from the innermost out, whatever their language."""
    is_foreign = error.kind != LoxError.__name__
    lines = [f"{error.kind}: {error.message}".removesuffix(": ") if is_foreign else error.message]
    for line, group in groupby([_trace_line(frame, error.stack[0].file) for frame in reversed(error.stack)]):
        count = len(list(group))
        lines += [line] * count if count <= 3 else [line, f"... {count - 1} more of the same"]
    if len(lines) > MOST_TRACE_LINES:
        half = MOST_TRACE_LINES // 2
        lines[half:-half] = ["..."]
    return "\n".join(lines)


def _trace_line(frame: StackFrame, main_file: str) -> str:
    function = "script" if frame.function == "<script>" else f"{frame.function}()"
    return f"[line {frame.line}] in {function}" + ("" if frame.file == main_file else f" of {frame.file}")
