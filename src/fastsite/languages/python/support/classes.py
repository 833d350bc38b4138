"""The steps of a class statement around its body. CPython's `__build_class__` takes only its own functions."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from functools import partial
from types import CellType
from typing import Any

from . import MISSING, look_up, short_name

__guest_helpers__ = True
# The name, the qualified name, the first line, the docstring and the static attributes.
Header = tuple[str, str, int, str | None, tuple[str, ...]]


class ClassUnderWay:
    def __init__(self, header: Header, body: Any, type_parameters: object, /, *given: Any, **keywords: Any) -> None:
        name, qualname, line, doc, self.static_attributes = header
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
        self.body = partial(body, namespace)

        namespace["__module__"] = _module_name(namespace, body)
        namespace["__qualname__"] = qualname
        if sys.version_info >= (3, 13):
            namespace["__firstlineno__"] = line
        if type_parameters is not None:
            namespace["__type_params__"] = type_parameters
        if doc is not None:
            namespace["__doc__"] = doc

    def maker(self, cells: tuple[CellType | None, CellType | None]) -> Callable[[], object]:
        """Finishes the namespace, once the body has run. Gives the call of the metaclass."""
        namespace, (self.cell, cell_of_namespace) = self.namespace, cells
        if sys.version_info >= (3, 13):
            namespace["__static_attributes__"] = self.static_attributes
        if cell_of_namespace is not None:
            namespace["__classdictcell__"] = cell_of_namespace
        if self.cell is not None:
            namespace["__classcell__"] = self.cell
        if self.bases is not self.given:
            namespace["__orig_bases__"] = self.given
        return partial(operator.call, self.metaclass, self.name, self.bases, namespace, **self.keywords)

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


# An error in the keywords of a class statement names the function that was called.
begin_class = partial(ClassUnderWay)
vars(begin_class).update(__module__="builtins", __qualname__="__build_class__")


def _module_name(namespace: Any, body: Any) -> object:
    for names in namespace, body.__globals__, body.__builtins__:
        if (name := look_up(names, "__name__")) is not MISSING:
            return name
    raise NameError("name '__name__' is not defined", name="__name__")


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
