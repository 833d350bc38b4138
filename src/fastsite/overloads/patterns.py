"""What an annotation asks of a value, and when one asks for more than another."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from .protocols import is_narrower_class

Layout = Literal["each", "items", "fixed"]
Predicate = Callable[[Any], object]

_ELEMENT_OF: dict[type, type] = {str: str, bytes: int, bytearray: int, range: int}


@dataclass(frozen=True, repr=False)
class when:
    """`Annotated[X, when(predicate)]` matches an `X` for which `predicate(value)` is true."""

    predicate: Predicate

    def __post_init__(self) -> None:
        if not callable(self.predicate):
            raise TypeError(f"when() needs a predicate that it can call, not {self.predicate!r}")

    def __repr__(self) -> str:
        return f"when({getattr(self.predicate, '__name__', None) or self.predicate!r})".replace("'", "")


@dataclass(eq=False, slots=True)
class Alternative:
    """An instance of `cls` that meets each further condition given."""

    cls: type
    literal: tuple[Any, ...] = ()  # One value, or none.
    subclass_of: type | None = None
    layout: Layout | None = None
    parts: tuple[Pattern, ...] = ()
    predicates: tuple[Predicate, ...] = ()
    variables: tuple[TypeVar, ...] = ()
    # Names of NewTypes and other metadata. They check nothing, but keep one overload from replacing another.
    labels: tuple[str, ...] = ()

    @property
    def inspects_parts(self) -> bool:
        return self.layout == "fixed" or any(not part.is_anything for part in self.parts)

    @property
    def is_plain_class(self) -> bool:
        return not (self.literal or self.subclass_of is not None or self.predicates or self.inspects_parts)


@dataclass(eq=False, slots=True)
class Pattern:
    """A union. Through a recursive alias, it can be among its own parts."""

    alternatives: tuple[Alternative, ...]
    annotation: str

    @property
    def is_anything(self) -> bool:
        return any(each.cls is object and not each.predicates for each in self.alternatives)


ANYTHING = Pattern((Alternative(object),), "object")


def literal_key(value: Any) -> tuple[int, Hashable]:
    """Tells 1 from True, and runs no code of an enum."""
    return id(type(value)), id(value) if isinstance(value, enum.Enum) else value


def is_subset(narrow: Pattern, wide: Pattern, assumed: frozenset[tuple[Pattern, Pattern]] = frozenset()) -> bool:
    if narrow is wide or (narrow, wide) in assumed:
        return True
    assumed |= {(narrow, wide)}
    literals = {literal_key(*b.literal) for b in wide.alternatives if b.literal and not b.predicates}
    others = [b for b in wide.alternatives if not b.literal or b.predicates]
    return all(
        (a.literal and literal_key(*a.literal) in literals) or any(is_within(a, b, assumed) for b in others)
        for a in narrow.alternatives
    )


def is_within(a: Alternative, b: Alternative, assumed: frozenset[tuple[Pattern, Pattern]] = frozenset()) -> bool:
    if not is_narrower_class(a.cls, b.cls) or any(predicate not in a.predicates for predicate in b.predicates):
        return False
    if b.literal:
        return bool(a.literal) and literal_key(*a.literal) == literal_key(*b.literal)
    if b.subclass_of is not None:
        return is_narrower_class(object if a.subclass_of is None else a.subclass_of, b.subclass_of)
    if not b.inspects_parts:
        return True
    pairs = _paired_parts(a, b)
    return pairs is not None and all(is_subset(narrow, wide, assumed) for narrow, wide in pairs)


def _paired_parts(a: Alternative, b: Alternative) -> Iterator[tuple[Pattern, Pattern]] | None:
    if b.layout != "each":
        return zip(a.parts, b.parts, strict=True) if (a.layout, len(a.parts)) == (b.layout, len(b.parts)) else None
    if a.layout is None:
        element = _ELEMENT_OF.get(a.cls)
        return None if element is None else iter([(Pattern((Alternative(element),), ""), b.parts[0])])
    # Iterating over a mapping gives its keys.
    return ((part, b.parts[0]) for part in (a.parts[:1] if a.layout == "items" else a.parts))
