"""Editor services, derived from an engine's keywords, its patterns for comments and strings, and its errors."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import Diagnostic, ScriptError
from .scope import IgnoringCase, Scope, variables_of
from .source import Source

if TYPE_CHECKING:
    from .engine import Engine, Variables

_MISSING: Any = object()
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
# A member that takes longer than this to get, in seconds, has no completions.
_PATIENCE = 0.5


class Token(NamedTuple):
    kind: str
    """One of "keyword", "name", "number", "string", "comment", "operator" and "error"."""
    text: str
    start: int
    end: int


class Completion(NamedTuple):
    text: str
    start: int
    """Where the word that it replaces begins."""
    kind: str
    """One of "keyword", "variable", "function" and "member"."""


class Signature(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    active: int | None
    """The index of the parameter that is being written."""
    doc: str

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


def tokens(engine: Engine, text: str) -> list[Token]:
    pattern = (
        rf"(?P<comment>{engine.comment_pattern})|(?P<string>{engine.string_pattern})"
        r"|(?P<number>0[xXoObB]\w+|(?:\d[\d_]*(?:\.\d[\d_]*)?|(?<![\w)\]])\.\d[\d_]*)(?:[eE][-+]?\d+)?[jJ]?)"
        r"|(?P<name>\w+)|(?P<error>[\"'].*|[^\s!-~])|(?P<operator>[<>=!]=|\S)"
    )
    fold = str.casefold if engine.ignore_case else str
    keywords = set(map(fold, engine.keywords))
    return [
        Token("keyword" if fold(match[0]) in keywords else str(match.lastgroup), match[0], *match.span())
        for match in re.finditer(pattern, text)
        if match[0]
    ]


def open_brackets(found: list[Token]) -> list[int]:
    """The indexes of the brackets that are not closed."""
    opened: list[int] = []
    for index, token in enumerate(found):
        if token.text in _OPENING:
            opened.append(index)
        elif token.text in _CLOSING and opened:
            opened.pop()
    return opened


def ends_too_soon(engine: Engine, text: str, fault: Diagnostic) -> bool:
    """Whether the first fault is that the text stops: after its last token, in a string, or at an open bracket."""
    source = Source(text, "")
    found = [token for token in engine.tokens(source.text) if token.kind != "comment"]
    if not found:
        return False
    place = fault.line, fault.column
    if place >= source.position(found[-1].end):
        return True
    if any(place == source.position(found[index].start) for index in open_brackets(found)):
        return True
    # A string may go on over lines if a later quote would close it.
    unclosed = next((token for token in found if token.kind == "error" and token.text[0] in "\"'"), None)
    if unclosed is None or place < source.position(unclosed.start):
        return False
    return re.fullmatch(engine.string_pattern, f"{source.text[unclosed.start :]}\n{unclosed.text[0]}") is not None


def _visible(engine: Engine, scope: Variables) -> Any:
    variables: Any = ChainMap(Scope(variables_of(scope)), engine.known_names())  # type: ignore[arg-type]
    return IgnoringCase(variables) if engine.ignore_case else variables


def _value_before(engine: Engine, found: list[Token], scope: Variables) -> tuple[str, Any]:
    """The dotted name that these tokens end in, and its value. Members are read, but nothing is called."""
    first = len(found) - 1
    while first >= 2 and found[first].kind == "name" and found[first - 1].text == ".":
        first -= 2
    if first < 0 or found[first].kind not in ("name", "string"):
        return "", _MISSING
    names = [token.text for token in found[first::2]]
    try:
        value = "" if found[first].kind == "string" else engine.run(_visible(engine, scope).__getitem__, names[0])
        for name in names[1:]:
            value = engine.run(engine.operations.get_member, value, name, timeout=_PATIENCE)
    except ScriptError:
        value = _MISSING
    return ".".join(names), value


def completions(engine: Engine, text: str, scope: Variables) -> list[Completion]:
    found = engine.tokens(text)
    word = ""
    if found and found[-1].end == len(text):
        if found[-1].kind in ("name", "keyword"):
            word = found.pop().text
        elif found[-1].kind != "operator":
            return []
    kinds: dict[str, str]
    if found and found[-1].text == ".":
        owner = _value_before(engine, found[:-1], scope)[1]
        kinds = dict.fromkeys(_members(engine, owner), "member")
    else:
        kinds = {token.text: "variable" for token in found if token.kind == "name"}
        for table in engine.known_names(), variables_of(scope):
            # Reading from any other mapping could run the host's code.
            plain = table if type(table) is dict else {}
            kinds |= {name: "function" if callable(plain.get(name)) else "variable" for name in Scope(table)}
        kinds |= dict.fromkeys(engine.keywords, "keyword")
    fold = str.casefold if engine.ignore_case else str
    names = [name for name in kinds if isinstance(name, str) and fold(name).startswith(fold(word))]
    return [Completion(name, len(text) - len(word), kinds[name]) for name in sorted(names) if word or name[:1] != "_"]


def _members(engine: Engine, owner: object) -> Iterable[str]:
    try:
        return () if owner is _MISSING else engine.operations.members(owner)
    except ScriptError:
        return ()


def signature(engine: Engine, text: str, scope: Variables) -> Signature | None:
    import inspect

    found = [token for token in engine.tokens(text) if token.kind != "comment"]
    for opening in reversed(open_brackets(found)):
        if found[opening].text == "(" and opening and found[opening - 1].kind == "name":
            break
    else:
        return None
    name, function = _value_before(engine, found[:opening], scope)
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    position, keyword = _argument_at_end(found[opening + 1 :])
    fitting = [
        index
        for index, each in enumerate(parameters)
        if (
            (each.name == keyword and each.kind is not each.POSITIONAL_ONLY) or each.kind is each.VAR_KEYWORD
            if keyword
            else (index == position and each.kind < each.KEYWORD_ONLY)
            or (index < position and each.kind is each.VAR_POSITIONAL)
        )
    ]
    doc = (inspect.getdoc(function) or "").partition("\n")[0]
    return Signature(name, tuple(map(str, parameters)), fitting[0] if fitting else None, doc)


def _argument_at_end(arguments: list[Token]) -> tuple[int, str | None]:
    """The position of the last argument, and its keyword if it has one."""
    depth = position = start = 0
    for index, token in enumerate(arguments):
        depth += (token.text in _OPENING) - (token.text in _CLOSING)
        if token.text == "," and depth == 0:
            position, start = position + 1, index + 1
    head = [token.text for token in arguments[start : start + 2]]
    return position, head[0] if head[1:] == ["="] else None
