"""`fastsite repl`: what the console does with its input, wherever that comes from."""

from __future__ import annotations

import io
import sys
import traceback
from collections.abc import Callable
from importlib.util import find_spec
from itertools import count
from typing import Any

from .. import __version__
from ..hosting import Code, Engine, ScriptError, ScriptExit, ScriptRuntime, Source
from . import USAGE_STATUS
from .running import UsageError, find_engine, open_runtime

COMMANDS = {
    ":lang": "NAME   switch language, and keep the variables; alone, list the languages",
    ":explain": "    show the trees, IR and sites of the last input",
    ":help": "       show this",
    ":quit": "       leave, as Ctrl-D does",
}


class Console:
    engine: Engine
    scope: Any = None

    def __init__(self, runtime: ScriptRuntime, language: str) -> None:
        self.runtime = runtime
        self.status = 0
        """That of the last input that failed."""
        self._numbers = count(1)
        self._last: Code | None = None
        self._prepared: set[Engine] = set()
        self.switch(language)

    def switch(self, language: str) -> None:
        self.engine = find_engine(self.runtime, language)
        if self.engine not in self._prepared:
            self._prepared.add(self.engine)
            own = self.engine.main_scope(Source("", "<console>"), [])
            if self.scope is None:
                self.scope = own
            self.scope.update({name: value for name, value in own.items() if name not in self.scope})

    def prompt(self, is_first_line: bool = True) -> str:
        return f"{self.engine.name}> " if is_first_line else f"{'.' * len(self.engine.name)}. "

    def is_complete(self, text: str) -> bool:
        try:
            return is_command(text) or not text.strip() or self.engine.is_complete(text)
        except Exception:
            return True  # so that `submit` meets the engine's fault, and shows it

    def submit(self, text: str) -> None:
        try:
            if is_command(text):
                self._command(*text.split(maxsplit=1))
            elif any(token.kind != "comment" for token in self.engine.tokens(text)):
                self._evaluate(text)
        except UsageError as error:
            print(error, file=sys.stderr)
            self.status = USAGE_STATUS
        except ScriptExit as error:
            raise SystemExit(error.code) from None
        except ScriptError as error:
            self.status = self.engine.report(error)
        except KeyboardInterrupt as interruption:
            if not sys.stdin.isatty():
                raise
            self.engine.report(self.engine.describe_error(interruption))
        except (EOFError, BrokenPipeError):
            raise
        except Exception:
            sys.stdout.flush()
            print(f"The {self.engine.name} engine has failed:\n{traceback.format_exc()}", end="", file=sys.stderr)
            self.status = 1
        sys.stdout.flush()

    def _evaluate(self, text: str) -> None:
        self._last = self.engine.compile(Source(text, f"<input-{next(self._numbers)}>", interactive=True))
        value = self._last.execute(self.scope)
        if value is not None:
            self.scope["_"] = value
            print(self.engine.run(self.engine.format_value, value))

    def _command(self, name: str, argument: str = "") -> None:
        if name == ":lang" and argument:
            self.switch(argument.strip())
        elif name == ":lang":
            print(" ".join(self.runtime.languages()))
        elif name == ":explain":
            from .sites import explanation

            print("nothing has been run" if self._last is None else explanation(self._last))
        elif name == ":help":
            print("\n".join([f"{name} {summary}" for name, summary in COMMANDS.items()]))
        elif name == ":quit":
            raise EOFError
        else:
            raise UsageError(f"there is no command {name}: choose from {', '.join(COMMANDS)}")

    def read_lines(self, read: Callable[[str], str]) -> None:
        """Submit each complete input, until `read(prompt)` raises EOFError."""
        lines: list[str] = []
        try:
            while True:
                line = read(self.prompt(not lines))
                # A command ends a block, as a blank line would.
                if lines and line.partition(" ")[0] in COMMANDS:
                    self.submit("\n".join(lines))
                    lines = []
                lines.append(line)
                if self.is_complete(text := "\n".join(lines)):
                    lines = []
                    self.submit(text)
        except EOFError:
            self.submit("\n".join(lines))


def is_command(text: str) -> bool:
    return text.startswith(":")


def _read_pipe(prompt: str) -> str:
    try:
        line = sys.stdin.readline()
    except UnicodeDecodeError as error:
        raise UsageError(f"the input is not UTF-8: {error}") from None
    if not line:
        raise EOFError
    return line.removesuffix("\n")


def repl(language: str, tier: str | None) -> int:
    console = Console(open_runtime(tier), language)
    if not sys.stdin.isatty():
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict", newline=None)
        console.read_lines(_read_pipe)
        return console.status
    print(f"fastsite {__version__}. Type :help for the commands.")
    if not (find_spec("prompt_toolkit") and find_spec("pygments")):
        print("For highlighting and completion: pip install 'fastsite[console]'")
    elif sys.stdout.isatty():
        from .terminal import interact

        interact(console)
        return 0
    if find_spec("readline"):
        __import__("readline")  # gives input() line editing
    while True:
        try:
            console.read_lines(input)
            return 0
        except KeyboardInterrupt:
            print()
