"""`dispatch`: gathers the definitions of one name in one namespace into a table."""

from __future__ import annotations

import functools
import gc
import typing
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from .function import Overloaded
from .redefinition import replaces_any
from .scopes import Scope
from .signatures import Overload
from .table import Table, checked_definition, table_of

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_WRAPPERS = 4
_HOOK = "__fastsite_methods__"


class _ClassHook(dict[str, Table]):
    """Tells the tables of a class body their class. A decorator around one would keep `__set_name__` from it.

    It stays in the class, for decorators such as `dataclass(slots=True)` that make the class again.
    """

    def __set_name__(self, owner: type, hook_name: str) -> None:
        if typing.Protocol in owner.__bases__:  # It would count as a member.
            delattr(owner, hook_name)
        for name, table in self.items():
            table.settle_in(owner, name)


@typing.overload
def dispatch(function: Callable[..., Any], /) -> Overloaded: ...
@typing.overload
def dispatch(*, priority: int = 0) -> Callable[[Callable[..., Any]], Overloaded]: ...
def dispatch(function: Any = None, /, *more: object, priority: int = 0) -> Any:
    """Make `function` an overload of the function of its name, chosen by its annotations. `priority` breaks ties."""
    if function is None and not more:
        checked_definition(None, more, priority)
        return lambda function: _define(function, (), priority)
    return _define(function, more, priority)


def _define(function: Any, more: tuple[object, ...], priority: int) -> Any:
    function, wrapper = checked_definition(function, more, priority)
    if not hasattr(function, "__qualname__"):
        raise TypeError(f"dispatch needs a function with a name, not {function!r}; add that with register")
    scope = Scope(function)
    added = Overload(function, priority, scope)
    table = _table_beside(function, scope)
    if table is not None and _is_wrapped(function, scope, table) and not replaces_any(added, table.overloads):
        raise TypeError(
            f"another overload of {table.qualname} would discard the decorator above the last one. Put it below "
            f"@dispatch to wrap one overload, or above the final overload alone to wrap them all"
        )
    if table is None:
        table = Table(function.__name__, function.__qualname__, function.__module__)
        table.wrapper, table.class_name = wrapper, scope.class_name
        if scope.class_name:
            if _HOOK not in scope.namespace:
                scope.namespace[_HOOK] = _ClassHook()
            scope.namespace[_HOOK][scope.stored_name(table.name)] = table
    elif table.wrapper is not wrapper:
        kinds = " and ".join(kind.__name__ if kind else "plain" for kind in (table.wrapper, wrapper))
        raise TypeError(f"the overloads of {table.qualname} must all be of one kind, but there are {kinds} ones")
    table.add(added)
    return table.as_member()


def _table_beside(function: Any, scope: Scope) -> Table | None:
    """Sees through wrappers. A table that was imported under this name belongs to someone else."""
    members = [scope.namespace.get(scope.stored_name(function.__name__))]
    for _ in range(_MOST_WRAPPERS):
        for table in filter(None, map(table_of, members)):
            if (table.module, table.qualname) == (function.__module__, function.__qualname__):
                return table
        members = [inner for member in members for inner in _callables_in(member)]
    return None


def _callables_in(wrapper: Any) -> list[Any]:
    if isinstance(wrapper, FunctionType):
        parts = gc.get_referents(*wrapper.__closure__ or ())
    elif isinstance(wrapper, property | functools.partial | classmethod | staticmethod):
        parts = gc.get_referents(wrapper)
    else:
        parts = (
            []
            if isinstance(wrapper, type) or not callable(wrapper)
            else list(getattr(wrapper, "__dict__", {}).values())
        )
    return [part for part in parts if callable(part)]


def _is_wrapped(function: Any, scope: Scope, table: Table) -> bool:
    member = scope.namespace[scope.stored_name(function.__name__)]
    return (member.__func__ if isinstance(member, classmethod | staticmethod) else member) is not table.function


# Type checkers are told that this is typing.overload.
overload = dispatch


def overloaded(function: Function) -> Function:
    """Close a run of `@overload` definitions, as type checkers require. Only its docstring is used."""
    stub, _ = checked_definition(function, (), 0)
    table = _table_beside(stub, Scope(stub))
    if table is None:
        raise TypeError(
            f"{stub.__qualname__} has no overloads above it; take `overload` from fastsite, not from typing"
        )
    table.function.__doc__ = stub.__doc__
    return table.as_member()  # type: ignore[no-any-return]
