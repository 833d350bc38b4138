"""A rule's text as a syntax tree."""

from __future__ import annotations

import ast

from fastsite.hosting import Source

MOST_CHARACTERS = 100_000


def parse(source: Source) -> ast.expr:
    """Unlike Python's `eval`, this lets a rule be indented and run over several lines without brackets."""
    text = source.text
    if len(text) > MOST_CHARACTERS:
        raise source.error(f"the rule is longer than the limit of {MOST_CHARACTERS:,} characters", MOST_CHARACTERS)
    if "\0" in text:
        raise source.error("the rule has a null character: if it is a file, save it as UTF-8", text.index("\0"))
    if not any(line.strip() and not line.lstrip().startswith("#") for line in text.split("\n")):
        raise source.error("the rule is empty", len(text))
    try:
        return ast.parse(text, source.name, "eval").body
    except SyntaxError as error:
        fault = error
    try:
        tree = ast.parse(f"(\n{text}\n)", source.name, "eval").body
    except SyntaxError as error:
        is_layout = isinstance(fault, IndentationError) or "\n" in text.strip()
        if is_layout and error.lineno and error.lineno > 1 and error.msg != "unmatched ')'":
            fault = error
            fault.lineno, fault.end_lineno = error.lineno - 1, (error.end_lineno or error.lineno) - 1
    else:
        # Otherwise the added brackets are part of it, as they would be of "a) or (b".
        if tree.lineno > 1 and (tree.end_lineno or 0) <= text.count("\n") + 2:
            return ast.increment_lineno(tree, -1)
    if not fault.offset or (fault.lineno or 0) > text.count("\n") + 1:
        raise source.error("the rule ends too soon", len(text))
    raise fault
