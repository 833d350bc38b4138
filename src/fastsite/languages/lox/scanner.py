"""Text to tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

KEYWORDS = frozenset(
    {"and", "class", "else", "false", "for", "fun", "if", "nil"}
    | {"or", "print", "return", "super", "this", "true", "var", "while"}
)
STRING = r'"[^"]*"'
_TOKEN = re.compile(
    rf"""
      (?P<comment>  //.* | \A\#!.* )
    | (?P<number>   [0-9]+ (?:\.[0-9]+)? )
    | (?P<name>     [A-Za-z_][A-Za-z_0-9]* )
    | (?P<string>   {STRING} )
    | (?P<operator> [!=<>]=? | [-+*/(){{}},.;] )
    | (?P<error>    "[^"]* | [^ \t\r\n] )
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    """The name of a group in the pattern, or "keyword", or "end"."""
    text: str
    start: int
    end: int


def scan(text: str) -> Iterator[Token]:
    """Everything but the white space. What is not Lox becomes an "error" token, so this never fails."""
    for match in _TOKEN.finditer(text):
        yield Token("keyword" if match[0] in KEYWORDS else str(match.lastgroup), match[0], *match.span())


def complaint_about(error: Token) -> str:
    return "Unterminated string." if error.text.startswith('"') else "Unexpected character."
