"""From a Python exception to a `ScriptError`, and from that to text."""

from __future__ import annotations

import os
from itertools import islice
from types import CodeType, TracebackType
from typing import TypeVar

from ..compiler.stubs import is_stub
from .errors import CompileError, Diagnostic, ScriptError, StackFrame
from .source import character_column

_Error = TypeVar("_Error", bound=ScriptError)
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MOST_QUOTED = 200


def is_ours(code: CodeType) -> bool:
    """Whether this is fastsite's own Python or Cython code."""
    return code.co_filename.startswith(_PACKAGE) or code.co_name.startswith("fastsite._fastsite.")


def visible_entries(error: BaseException) -> list[TracebackType]:
    """The entries of a traceback from the first guest frame on, without those of fastsite itself."""
    entries: list[TracebackType] = []
    entry = error.__traceback__
    while entry is not None:
        code = entry.tb_frame.f_code
        if is_stub(code) or (entries and not is_ours(code)):
            entries.append(entry)
        entry = entry.tb_next
    return entries


def guest_traceback(error: BaseException) -> TracebackType | None:
    """An exception's traceback as a script's author should see it."""
    chain = None
    for entry in reversed(visible_entries(error)):
        chain = TracebackType(chain, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return chain


def _frame_of(entry: TracebackType) -> StackFrame:
    import linecache

    code, line = entry.tb_frame.f_code, entry.tb_lineno or 0
    text = linecache.getline(code.co_filename, line).removesuffix("\n")
    offset = next(islice(code.co_positions(), max(entry.tb_lasti, 0) // 2, None), (None,) * 4)[2]
    column = None if offset is None else character_column(text, offset)
    return StackFrame(code.co_name, code.co_filename, line, column, text, is_stub(code))


def script_error(cls: type[_Error], cause: BaseException, message: str | None = None) -> _Error:
    if message is None:
        try:
            message = str(cause)
        except Exception:
            message = "<the exception's str() failed>"
    error = cls(message, type(cause).__name__, tuple(map(_frame_of, visible_entries(cause))))
    error.__cause__ = cause
    return error


def format_error(error: ScriptError) -> str:
    if isinstance(error, CompileError):
        return "\n".join(map(_format_diagnostic, error.diagnostics))
    import traceback

    frames = [(frame.file, frame.line, frame.function, frame.text[:_MOST_QUOTED]) for frame in error.stack]
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames)] if frames else []
    return "".join([*lines, error.kind, ": " * bool(error.message), error.message])


def _format_diagnostic(diagnostic: Diagnostic) -> str:
    if not diagnostic.text.strip():
        return str(diagnostic)
    skipped = max(diagnostic.column - _MOST_QUOTED // 2, 0)
    text, start = diagnostic.text[skipped : skipped + _MOST_QUOTED], diagnostic.column - 1 - skipped
    end = diagnostic.end_column - 1 - skipped if diagnostic.end_line == diagnostic.line else len(text)
    text = "".join([each if each.isprintable() else " " if each.isspace() else "\ufffd" for each in text])
    return f"{diagnostic}\n    {text}\n    {' ' * _width(text[:start])}{'^' * max(_width(text[start:end]), 1)}"


def _width(text: str) -> int:
    from unicodedata import combining, east_asian_width

    return sum([0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in text])
