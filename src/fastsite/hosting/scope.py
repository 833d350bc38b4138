"""Scopes: where a script's global variables live."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from .._pickling import stored

PYTHONS_OWN = "__builtins__"
"""Python keeps this in its globals. Neither the host nor another language sees it."""


class Scope(MutableMapping[str, Any]):
    """A mapping of names to values, which are its attributes too. `ScriptRuntime.create_scope` makes one."""

    __slots__ = ("__weakref__", "_variables")
    _variables: Any

    def __init__(self, variables: Mapping[str, Any] | None = None) -> None:
        object.__setattr__(self, "_variables", {} if variables is None else variables)

    def __getitem__(self, name: str) -> Any:
        if name == PYTHONS_OWN:
            raise KeyError(name)
        return self._variables[name]

    def __setitem__(self, name: str, value: object) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a variable's name is a str, not {type(name).__name__}")
        self._variables[name] = value

    def __delitem__(self, name: str) -> None:
        del self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter([name for name in list(self._variables) if name != PYTHONS_OWN])

    def __len__(self) -> int:
        return sum([1 for _ in self])

    def __getattr__(self, name: str) -> Any:
        if name == "_variables":  # not yet made, as in `copy`
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the scope has no variable {name!r}", name=name, obj=self) from None

    def __setattr__(self, name: str, value: object) -> None:
        self[name] = value

    def __delattr__(self, name: str) -> None:
        self.__getattr__(name)
        del self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __reduce__(self) -> tuple[Any, ...]:
        return stored("scope", Scope, (self._variables,))

    def __repr__(self) -> str:
        return f"<Scope of {', '.join(map(str, self)) or 'nothing'}>"


def variables_of(scope: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """The mapping that holds a scope's variables. For no scope, a new one."""
    if isinstance(scope, Scope):
        return scope._variables  # type: ignore[no-any-return]
    if scope is not None and not isinstance(scope, Mapping):
        raise TypeError(f"a scope is a mapping, not {type(scope).__name__}: create_scope() makes one of any object")
    return {} if scope is None else scope


class Attributes(MutableMapping[str, Any]):
    """A host's object, as the mapping of its attributes."""

    def __init__(self, host: object, private_members: bool) -> None:
        self._host, self._private_members = host, private_members
        self._records: dict[str, object] = {}

    def _shows(self, name: str) -> bool:
        return not name.startswith("__" if self._private_members else "_")

    def __getitem__(self, name: str) -> Any:
        if name in _MODULE_RECORDS:
            return self._records[name]
        try:
            if self._shows(name):
                return getattr(self._host, name)
        except AttributeError:
            if hasattr(type(self._host), name) and isinstance(getattr(type(self._host), name), property):
                raise  # a fault in the property, which is not a missing variable
        raise KeyError(name)

    def __setitem__(self, name: str, value: object) -> None:
        if name in _MODULE_RECORDS:
            self._records[name] = value
        elif self._shows(name):
            setattr(self._host, name, value)
        else:
            raise AttributeError(f"{name!r} is private to the host")

    def __delitem__(self, name: str) -> None:
        self[name]
        delattr(self._host, name)

    def __iter__(self) -> Iterator[str]:
        return filter(self._shows, dir(self._host))

    def __len__(self) -> int:
        return len(list(iter(self)))


# What Python writes down about any module that it runs, which is no business of the object's.
_MODULE_RECORDS = {"__doc__", "__annotations__", "__annotate__", "__conditional_annotations__"}


class Forwarding(MutableMapping[str, Any], dict[str, Any]):  # type: ignore[misc, metaclass]
    """Any mapping, as the dict that a compiled function needs for its globals."""

    def __init__(self, variables: Any) -> None:
        self._variables = variables

    def _spelling(self, name: str) -> str:
        return name

    def __getitem__(self, name: str) -> Any:
        spelling = self._spelling(name)
        if spelling == PYTHONS_OWN:
            raise KeyError(name)
        return self._variables[spelling]

    def __setitem__(self, name: str, value: object) -> None:
        self._variables[self._spelling(name)] = value

    def __delitem__(self, name: str) -> None:
        del self._variables[self._spelling(name)]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._variables if name != PYTHONS_OWN)

    def __len__(self) -> int:
        return sum([1 for _ in self])

    def __repr__(self) -> str:
        return repr(self.copy())

    def copy(self) -> dict[str, Any]:
        return {name: self[name] for name in self}


class IgnoringCase(Forwarding):
    """A name means the variable of that spelling, or else the first that differs from it only in case."""

    def _spelling(self, name: str) -> str:
        if name in self._variables:
            return name
        folded = name.casefold()
        return next((each for each in self._variables if isinstance(each, str) and each.casefold() == folded), name)
