"""`dispatch`: gathers the definitions of one name in one namespace into a table."""

from __future__ import annotations

import typing
from collections.abc import Callable
from typing import Any, TypeVar

from .function import Overloaded
from .scopes import Scope
from .signatures import Overload
from .table import Table, checked_definition, table_of

Function = TypeVar("Function", bound=Callable[..., Any])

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
    table = table_of(scope.namespace.get(scope.stored_name(function.__name__)))
    # One that was imported under this name belongs to someone else.
    return table if table and (table.module, table.qualname) == (function.__module__, function.__qualname__) else None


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
