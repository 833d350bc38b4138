"""Matching a member's name whatever its case."""

from __future__ import annotations

from collections.abc import Iterable


class AmbiguousMemberError(AttributeError):
    """A name that ignores case matches several members, and none exactly."""

    __module__ = "fastsite"


def matches_of(name: str, names: Iterable[object]) -> list[str]:
    """The exact match alone if there is one, and otherwise all that differ in case."""
    folded = name.casefold()
    found = {each for each in names if isinstance(each, str) and each.casefold() == folded}
    return [name] if name in found else sorted(found)


def ambiguity(name: str, matches: Iterable[str]) -> AmbiguousMemberError:
    return AmbiguousMemberError(f"{name!r} is ambiguous: it matches {' and '.join(map(repr, matches))}", name=name)


def is_dunder(name: str) -> bool:
    return len(name) > 4 and name.startswith("__") and name.endswith("__")
