"""The console in a terminal, on prompt_toolkit."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import DynamicLexer, Lexer, PygmentsLexer
from prompt_toolkit.styles import Style
from pygments.lexers import find_lexer_class_by_name
from pygments.util import ClassNotFound

from ..hosting import Engine
from .console import COMMANDS, Console, is_command

_INDENT = "    "
# The terminal's own palette suits its background, whatever that is.
_STYLE = {
    "prompt": "bold",
    "pygments.keyword": "ansiblue bold",
    "pygments.operator.word": "ansiblue bold",
    "pygments.name.builtin": "ansicyan",
    "pygments.literal.number": "ansimagenta",
    "pygments.literal.string": "ansigreen",
    "pygments.comment": "ansibrightblack",
    "pygments.error": "ansired",
    "active-parameter": "bold underline",
}
_PYGMENTS_KIND = {"number": "literal.number", "string": "literal.string"}


class _EngineLexer(Lexer):
    """For a language that Pygments does not know."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        styles = [""] * len(document.text)
        for kind, _, start, end in self._engine.tokens(document.text):
            styles[start:end] = [f"class:pygments.{_PYGMENTS_KIND.get(kind, kind)}"] * (end - start)

        def line(number: int) -> StyleAndTextTuples:
            start, text = document.translate_row_col_to_index(number, 0), document.lines[number]
            return list(zip(styles[start : start + len(text)], text, strict=True))

        return line


@lru_cache
def _lexer_for(engine: Engine) -> Lexer:
    try:
        return PygmentsLexer(find_lexer_class_by_name(engine.name))
    except ClassNotFound:
        return _EngineLexer(engine)


class _Completer(Completer):
    def __init__(self, console: Console) -> None:
        self._console = console

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text, console = document.text_before_cursor, self._console
        if is_command(text):
            command, _, word = text.rpartition(" ")
            words = console.runtime.languages() if command == ":lang" else () if command else COMMANDS
            yield from [Completion(each, -len(word)) for each in words if each.startswith(word)]
            return
        for each in console.engine.completions(text, scope=console.scope):
            yield Completion(each.text, each.start - len(text), display_meta=each.kind)


def _hint(console: Console) -> StyleAndTextTuples:
    document = get_app().current_buffer.document
    signature = console.engine.signature(document.text, document.cursor_position, console.scope)
    if signature is None:
        return [("", f"{console.engine.name} | Tab completes | Alt-Enter runs | :help")]
    parts: StyleAndTextTuples = [("", f"{signature.name}(")]
    for index, parameter in enumerate(signature.parameters):
        parts += [("", ", " * bool(index)), ("class:active-parameter" * (index == signature.active), parameter)]
    return [*parts, ("", f")  {signature.doc}")]


def _keys(console: Console) -> KeyBindings:
    keys = KeyBindings()
    is_editing = has_focus("DEFAULT_BUFFER")
    is_indenting = Condition(lambda: not get_app().current_buffer.document.current_line_before_cursor.strip())

    @keys.add("enter", filter=is_editing)
    def run_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        document = buffer.document
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif document.on_last_line and console.is_complete(document.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=True)
            if document.current_line_before_cursor.rstrip().endswith((":", "{", "(", "[")):
                buffer.insert_text(_INDENT)

    @keys.add("tab", filter=is_editing & is_indenting)
    def indent(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text(_INDENT)

    @keys.add("backspace", filter=is_editing & is_indenting)
    def dedent(event: KeyPressEvent) -> None:
        column = event.current_buffer.document.cursor_position_col
        event.current_buffer.delete_before_cursor((column - 1) % len(_INDENT) + 1 if column else 1)

    return keys


def _history() -> History:
    path = os.environ.get("FASTSITE_HISTORY", os.path.expanduser("~/.fastsite_history"))
    try:
        # What is typed at a console may be secret.
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


def interact(console: Console) -> None:
    session: PromptSession[Any] = PromptSession(
        lambda: [("class:prompt", console.prompt())],
        multiline=True,
        prompt_continuation=lambda width, line, is_wrapped: console.prompt(is_first_line=False),
        lexer=DynamicLexer(lambda: _lexer_for(console.engine)),
        style=Style.from_dict(_STYLE),
        include_default_pygments_style=False,
        completer=_Completer(console),
        complete_while_typing=False,
        bottom_toolbar=lambda: _hint(console),
        history=_history(),
        key_bindings=_keys(console),
    )
    with suppress(EOFError):
        while True:
            with suppress(KeyboardInterrupt):
                console.submit(session.prompt())
