"""The steps of a class statement around its body. CPython's `__build_class__` takes only its own functions."""

from __future__ import annotations

from types import CellType
from typing import Any

from . import MISSING, short_name

__guest_helpers__ = True


class ClassUnderWay:
    def __init__(self, name: str, /, *given: Any, **keywords: Any) -> None:
        bases = _resolved(given)
        metaclass = keywords.pop("metaclass", type(bases[0]) if bases else type)
        is_class = issubclass(type(metaclass), type)
        if is_class:
            metaclass = _most_derived(metaclass, bases)
        prepare = getattr(metaclass, "__prepare__", MISSING)
        namespace = {} if prepare is MISSING else prepare(name, bases, **keywords)
        if not hasattr(type(namespace), "__getitem__"):
            owner = short_name(metaclass) if is_class else "<metaclass>"
            raise TypeError(f"{owner}.__prepare__() must return a mapping, not {short_name(type(namespace))}")
        self.name, self.given, self.bases = name, given, bases
        self.metaclass, self.namespace, self.keywords = metaclass, namespace, keywords
        self.arguments = name, bases, namespace

    def note_body(self, cell: CellType | None) -> None:
        self.cell = cell
        if self.bases is not self.given:
            self.namespace["__orig_bases__"] = self.given

    def checked(self, cls: object) -> object:
        if self.cell is None or not issubclass(type(cls), type):
            return cls
        if self.cell == CellType():
            raise RuntimeError(
                f"__class__ not set defining {self.name!r} as {cls!r}. Was __classcell__ propagated to type.__new__?"
            )
        if self.cell.cell_contents is not cls:
            raise TypeError(f"__class__ set to {self.cell.cell_contents!r} defining {self.name!r} as {cls!r}")
        return cls


def _resolved(given: tuple[Any, ...]) -> tuple[Any, ...]:
    """Like `types.resolve_bases`, whose frame would show in tracebacks, and which believes a false `__class__`."""
    bases: list[Any] = []
    is_changed = False
    for base in given:
        entries_of = MISSING if issubclass(type(base), type) else getattr(base, "__mro_entries__", MISSING)
        entries = (base,) if entries_of is MISSING else entries_of(given)
        if not isinstance(entries, tuple):
            raise TypeError("__mro_entries__ must return a tuple")
        bases += entries
        is_changed |= entries_of is not MISSING
    return tuple(bases) if is_changed else given


def _most_derived(winner: type, bases: tuple[Any, ...]) -> type:
    for metaclass in map(type, bases):
        if type.__subclasscheck__(winner, metaclass):
            winner = metaclass
        elif not type.__subclasscheck__(metaclass, winner):
            raise TypeError(
                "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the"
                " metaclasses of all its bases"
            )
    return winner
