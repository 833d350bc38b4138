"""What the translators of one quoted function, and of those inside it, share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import expr as E
from .._fastsite import int64, uint64
from .arithmetic import UNBOUNDED, Arithmetic, Number

# A variable, by the syntax node of its function and its name. That is the same in every pass.
Key = tuple[object, str]
_MOST_GROWTHS = 2


class Kind(NamedTuple):
    """What a variable can hold: values of a static type, any object, or the ints in a range."""

    cls: type
    low: int = 0
    high: int = 0
    growths: int = 0

    @property
    def storage(self) -> type:
        if self.cls is not int:
            return self.cls
        return next((cls for cls in (int64, uint64) if cls.min <= self.low and self.high <= cls.max), object)

    def join(self, other: Kind) -> Kind:
        """A range that keeps growing, as a counter's does, is widened in a few steps to that of every int."""
        if self.cls is not other.cls:
            return self if self.cls is object else ANY_OBJECT
        if self.low <= other.low and other.high <= self.high:
            return self
        hull = Kind(int, min(self.low, other.low), max(self.high, other.high), self.growths + 1)
        if self.growths < _MOST_GROWTHS:
            return hull
        widest: Any = hull.storage
        return (
            hull._replace(low=widest.min, high=widest.max)
            if self.growths == _MOST_GROWTHS and widest is not object
            else ANY_INT
        )


ANY_OBJECT, ANY_INT = Kind(object), Kind(int, -UNBOUNDED, UNBOUNDED, _MOST_GROWTHS + 1)


class Quotation:
    """A function is translated again until a pass learns nothing new about its variables."""

    def __init__(self, names: Mapping[str, Any], unsure: frozenset[str], wrapping: bool) -> None:
        self.names = names
        """What the names from outside the function mean now."""
        self.unsure = unsure
        """The names of built-ins that may yet be given another meaning."""
        self.arithmetic = Arithmetic(wrapping)
        self.annotations: Mapping[str, Any] = {}
        """Those of the outermost function that have been evaluated, by parameter."""
        self.type_arguments: Mapping[Any, type] = {}
        """The value types that type variables stand for."""
        self.is_static = False
        """Whether any static type has been met. Until then, every operation is on objects."""
        self.numbers: dict[E.Node, Number] = {}
        self.inferred: dict[Key, Kind] = {}
        """For the variables that have no annotation."""
        self.read_early: set[Key] = set()
        """The variables of value types that might be read before they are set."""
        self.has_learned = False
