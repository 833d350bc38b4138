"""A script's text, and the positions in it."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from itertools import accumulate, count
from typing import BinaryIO

from ..expr import Span
from .errors import CompileError, Diagnostic

MOST_CHARACTERS = 2**26
# Tracebacks can quote this many of the latest sources that have no file.
_MOST_REMEMBERED = 1000
_remembered: deque[tuple[str, object]] = deque()
_numbers = count(1)


class Source:
    """Text with a name. Every line ends in "\\n" alone, and an offset is an index into `text`."""

    def __init__(self, text: str, name: str | None = None, *, interactive: bool = False) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a script is a str, a Source or a Path, not {type(text).__name__}")
        self.name = f"<script-{next(_numbers)}>" if name is None else os.fspath(name)
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.interactive = interactive
        self.is_file = False
        self.is_explained = False
        """Whether its tree will be shown, and so should be complete and close to the text."""
        self._starts: list[int] = []
        if len(text) > MOST_CHARACTERS:
            raise _refusal(self.name, f"the source is longer than the limit of {MOST_CHARACTERS:,} characters")

    @classmethod
    def from_stream(cls, stream: BinaryIO, name: str, decode: Callable[[bytes], str] = bytes.decode) -> Source:
        data = stream.read(MOST_CHARACTERS + 1)
        if len(data) > MOST_CHARACTERS:
            raise _refusal(name, f"the file is larger than the limit of {MOST_CHARACTERS:,} bytes")
        try:
            return cls(decode(data), name)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            message = f"the byte {error.object[error.start]:#04x} is not valid {error.encoding}: save the file as UTF-8"
            raise _refusal(name, message, line) from None
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise _refusal(name, f"{error}: save the file as UTF-8") from None

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], decode: Callable[[bytes], str] = bytes.decode) -> Source:
        name = os.fspath(path)
        with open(name, "rb") as file:
            source = cls.from_stream(file, name, decode)
        source.is_file = True
        return source

    def __repr__(self) -> str:
        return f"<Source {self.name!r}>"

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from one."""
        line = bisect_right(self._line_starts(), offset)
        return line, offset - self._starts[line - 1] + 1

    def offset(self, line: int, byte_column: int) -> int:
        """The offset of a position in the form that `ast` gives."""
        return self._line_starts()[line - 1] + character_column(self.line(line), byte_column) - 1

    def line(self, number: int) -> str:
        """The text of a line, without its end. It is empty if there is no such line."""
        starts = self._line_starts()
        if not 1 <= number <= len(starts):
            return ""
        return self.text[starts[number - 1] : starts[number] - 1 if number < len(starts) else None]

    def span(self, start: int, end: int | None = None) -> Span:
        """What `expr.at` needs for `text[start:end]`."""
        return Span(self.name, *self._byte_position(start), *self._byte_position(start + 1 if end is None else end))

    def diagnostic(self, message: str, start: int, end: int | None = None, severity: str = "error") -> Diagnostic:
        line, column = self.position(start)
        last = self.position(start + 1 if end is None else end)
        return Diagnostic(message, self.name, line, column, *last, self.line(line), severity)

    def error(self, message: str, start: int, end: int | None = None) -> CompileError:
        """The exception to raise for a fault at `text[start:end]`."""
        return CompileError(self.diagnostic(message, start, end))

    def syntax_diagnostic(self, error: SyntaxError) -> Diagnostic:
        line, column = max(error.lineno or 1, 1), max(error.offset or 1, 1)
        end = max((error.end_lineno or line, error.end_offset or 0), (line, column + 1))
        return Diagnostic(error.msg, self.name, line, column, *end, self.line(line))

    def remember(self) -> None:
        """Let tracebacks quote this source, though it has no file."""
        import linecache

        entry = linecache.cache[self.name] = (0, None, [f"{line}\n" for line in self.text.split("\n")], self.name)
        _remembered.append((self.name, entry))
        if len(_remembered) > _MOST_REMEMBERED:
            name, oldest = _remembered.popleft()
            if linecache.cache.get(name) is oldest:
                linecache.cache.pop(name, None)

    def _line_starts(self) -> list[int]:
        if not self._starts:
            self._starts = [0, *accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]])]
        return self._starts

    def _byte_position(self, offset: int) -> tuple[int, int]:
        line, column = self.position(offset)
        if self.text.isascii():
            return line, column - 1
        return line, len(self.text[offset - column + 1 : offset].encode(errors="surrogatepass"))


def _refusal(name: str, message: str, line: int = 1) -> CompileError:
    return CompileError(Diagnostic(message, name, line, 1, line, 1))


def character_column(line: str, byte_offset: int) -> int:
    """The column, from one, of an offset in the UTF-8 of a line: the form that `ast` and `expr.Span` have."""
    before = line.encode(errors="surrogatepass")[:byte_offset]
    return len(before.decode(errors="replace")) + byte_offset - len(before) + 1
