"""Lox for hosts, the command and editors."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

from fastsite import expr as E
from fastsite import hosting

from .binder import Lox
from .errors import LoxCompileError, format_runtime_error
from .objects import stringify
from .parser import Parser
from .scanner import KEYWORDS, STRING, scan
from .trees import Trees

# For a main program. A host that embeds Lox keeps its own recursion limit.
MOST_CALLS = 50_000


class LoxEngine(hosting.Engine):
    name = "lox"
    extensions = (".lox",)
    keywords = KEYWORDS
    string_pattern = STRING
    compile_error_status, runtime_error_status = 65, 70

    def create_language(self, private_members: bool) -> Lox:
        return Lox(private_members=private_members)

    def translate(self, source: hosting.Source) -> E.Node:
        return Parser(Trees(source, self.language, self.print_value)).program()

    def builtins(self) -> Mapping[str, Any]:
        # Compiled, so that a wrong number of arguments is Lox's error and not Python's.
        clock = E.lambda_([], E.call(time.time), name="clock", doc="The time in seconds.")
        return {"clock": self.compile_tree(clock)}

    def main_scope(self, source: hosting.Source, args: Sequence[str]) -> Mapping[str, Any]:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MOST_CALLS))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # A string is printed as its file has it, in any locale.
        return super().main_scope(source, args)

    def print_value(self, value: object) -> None:
        self.runtime.stdout.write(f"{stringify(value)}\n")

    def format_value(self, value: object) -> str:
        return stringify(value)

    def format_error(self, error: hosting.ScriptError) -> str:
        if isinstance(error, hosting.CompileError):
            return error.report if isinstance(error, LoxCompileError) else super().format_error(error)
        return format_runtime_error(error)

    def tokens(self, text: str) -> list[hosting.Token]:
        return [hosting.Token(*token) for token in scan(text)]
