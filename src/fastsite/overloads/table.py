"""The overloads of one function, and those that it inherits as a method."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable
from typing import Any

from .._fastsite import CallSite, Guard
from .._pickling import stored
from .binder import OverloadBinder
from .function import Overloaded, face_for
from .methods import Membership, become_member, joined_tables
from .protocols import inherits
from .redefinition import settle_forward_references, without_replaced
from .scopes import Scope
from .shapes import Shape
from .signatures import Overload
from .subclassing import MOST_RULES

_MOST_SHAPES = 64


class Table:
    def __init__(self, name: str, qualname: str, module: str) -> None:
        self.name, self.qualname, self.module = name, qualname, module
        self.overloads: list[Overload] = []
        self.wrapper: type | None = None  # classmethod or staticmethod, where dispatch is the outer decorator.
        self.class_name: str | None = None
        self.membership: Membership | None = None
        self.parents: list[Table] = []
        self.children: weakref.WeakSet[Table] = weakref.WeakSet()
        self.revision = object()
        self._lock = threading.RLock()
        self._shapes: dict[object, Shape] = {}
        self._next_sites: weakref.WeakValueDictionary[frozenset[Overload], CallSite] = weakref.WeakValueDictionary()
        self._kinds: set[str] = set()
        self.binder = OverloadBinder(self)
        self.function = self.binder.site = Overloaded(
            self.binder, face_for(self, self._kinds), self, maxsize=MOST_RULES
        )

    @property
    def owner(self) -> type | None:
        return None if self.membership is None else self.membership.owner

    def register(self, function: Any = None, /, *more: object, priority: int = 0) -> Any:
        """Add an overload. It returns the function given, or the dispatcher if that has the same name."""
        function, _ = checked_definition(function, more, priority)
        if function is None:
            return lambda function: self.register(function, priority=priority)
        scope = Scope(function)
        if self.owner is not None or scope.class_name != self.class_name:
            scope.class_name = None  # It is in the body of some other class, which is not its own.
        self.add(Overload(function, priority, scope, self.owner))
        if getattr(function, "__name__", None) != self.name:
            return function
        return self.as_member()

    def as_member(self) -> Any:
        if self.wrapper is None:
            return self.function
        member = self.wrapper(self.function)
        member.register = self.register
        return member

    def add(self, overload: Overload) -> None:
        with self._lock:
            self.overloads.append(overload)
        if getattr(overload.function, "__isabstractmethod__", False):
            self.function.__isabstractmethod__ = True  # type: ignore[attr-defined]
        self._show_kinds([overload])
        self._changed()

    def _show_kinds(self, overloads: list[Overload]) -> None:
        kinds = self._kinds | {overload.kind for overload in overloads}
        if kinds != self._kinds:
            self._kinds = kinds
            self.function._change_face(face_for(self, kinds))

    def settle_in(self, owner: type, name: str) -> None:
        if (owner.__name__, owner.__module__) != (self.class_name, self.module) or owner is self.owner:
            return
        self.membership = become_member(owner, name, self.function)
        for overload in self.overloads:
            overload.rehome(owner)
        self._inherit(_leading_tables(self.membership.members_behind(owner)))

    def receiver_guard(self, args: tuple[Any, ...]) -> Guard | None:
        """For a method, what `joined_for` depends on."""
        return self.membership.guard(args[0]) if args and self.membership and self.membership.receiver else None

    def joined_for(self, receiver: Any) -> Table | None:
        """If the receiver's class has other tables behind this one than the owner has, a table of them all."""
        assert self.membership
        cls = self.membership.class_of(receiver)
        if not inherits(cls, self.membership.owner):
            return None
        tables = [self, *_leading_tables(self.membership.members_behind(cls))]
        if tables[1:] == self.parents:
            return None
        known = joined_tables(cls)
        if self not in known or known[self].parents != tables:
            joined = Table(self.name, self.qualname, self.module)
            joined._inherit(tables)
            known[self] = joined
        return known[self]

    def _inherit(self, parents: list[Table]) -> None:
        self.parents = parents
        for parent in parents:
            with parent._lock:
                parent.children.add(self)
            self._show_kinds(parent.overloads)
        self._changed()

    def _changed(self) -> None:
        with self._lock:
            self.revision, self._shapes = object(), {}
            sites, children = list(self._next_sites.values()), list(self.children)
        for site in (self.function, *sites):
            site.cache_clear()
        for child in children:
            child._changed()

    def resolve_annotations(self) -> None:
        for table in (self, *self.parents):
            try:
                progress = [overload.resolve_late(table.owner) for overload in list(table.overloads)]
            except TypeError:
                table._changed()  # For those that were resolved before the one that is refused.
                raise
            if any(progress):
                table._changed()

    def current(self) -> list[tuple[Overload, int]]:
        """Each overload that has not been replaced, with how many classes up it was defined."""
        found = []
        for depth, table in enumerate((self, *self.parents)):
            with table._lock:
                settle_forward_references(table.overloads)
                table.overloads = without_replaced(table.overloads)
                found += [(overload, depth) for overload in table.overloads]
        return found

    def shape(self, nargs: int, keywords: tuple[str, ...]) -> Shape:
        # If the table changes meanwhile, the result goes into a dictionary that is no longer used.
        shapes = self._shapes
        shape = shapes.get((nargs, keywords))
        if shape is None:
            if len(shapes) >= _MOST_SHAPES:
                shapes.clear()
            shape = shapes[nargs, keywords] = Shape(self.current(), nargs, keywords)
        return shape

    def site_without(self, skipped: frozenset[Overload]) -> CallSite:
        with self._lock:
            site = self._next_sites.get(skipped)
            if site is None:
                site = self._next_sites[skipped] = OverloadBinder(self, skipped).new_site()
            return site

    def __reduce__(self) -> tuple[Any, ...]:
        self.resolve_annotations()
        self.current()
        state = list(self.overloads), self.parents, self.wrapper, self.membership
        return stored("dispatch table", Table, (self.name, self.qualname, self.module), state)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.overloads, parents, self.wrapper, self.membership = state
        self._show_kinds(self.overloads)
        self._inherit(parents)


def table_of(member: object) -> Table | None:
    """Sees through classmethod, staticmethod and any decorator that uses `functools.wraps`."""
    if isinstance(member, classmethod | staticmethod):
        member = member.__func__
    register = getattr(member, "__dict__", {}).get("register") if callable(member) else None
    table = getattr(register, "__self__", None)
    return table if isinstance(table, Table) else None


def _leading_tables(members: list[object]) -> list[Table]:
    """Up to the first member that is defined without dispatch."""
    return [table for table in itertools.takewhile(bool, map(table_of, members)) if table]


def checked_definition(
    function: Any, more: tuple[object, ...], priority: int
) -> tuple[Callable[..., Any], type | None]:
    """The function, and the classmethod or staticmethod that it came in."""
    if more or isinstance(function, type | tuple | list) or hasattr(function, "__origin__"):
        raise TypeError(
            "the types come from annotations: write a plain @dispatch or @f.register above def f(x: int). "
            "For @dispatch(int), import it from fastsite.multipledispatch"
        )
    if not isinstance(priority, int):
        raise TypeError(f"priority must be an int, not {priority!r}")
    if isinstance(function, classmethod | staticmethod):
        return function.__func__, type(function)
    if function is not None and not callable(function):
        raise TypeError(f"an overload must be a function, not {function!r}")
    return function, None
