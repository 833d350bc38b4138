"""The `f_locals` of a compiled function's Python frame."""

from __future__ import annotations

import sys
from collections.abc import Iterator, MutableMapping
from reprlib import recursive_repr
from typing import Any

from .._fastsite import FrameView, set_view_class


class FrameLocals(FrameView, MutableMapping[Any, Any]):
    """The variables that are in scope and set. Other names can be stored here, but a variable cannot be changed."""

    __slots__ = ()

    def copy(self) -> dict[Any, Any]:
        return self._fill(dict(self.added or ()))

    def variables(self) -> dict[Any, Any]:
        """What `locals()` gives. Before 3.13 that is one dict for the whole call, brought up to date each time."""
        return self.copy() if sys.version_info >= (3, 13) else self._fill(self._stored())

    def _fill(self, values: dict[Any, Any]) -> dict[Any, Any]:
        if state := self.state():
            place, function, registers = state
            for name, value in function.code.variables(place, function, registers).items():
                if value is UNSET:
                    values.pop(name, None)
                else:
                    values[name] = value
        return values

    def _stored(self) -> dict[Any, Any]:
        if self.added is None:
            self.added = {}
        return self.added

    def __getitem__(self, name: Any) -> Any:
        return self.copy()[name]

    def __setitem__(self, name: Any, value: Any) -> None:
        self._stored()[name] = value

    def __delitem__(self, name: Any) -> None:
        # Before 3.13, CPython deletes the parameters whenever it gives this out, since it finds no values for them.
        if not self.added or name in self._fill({}):
            raise KeyError(name)
        del self.added[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def __or__(self, other: Any) -> Any:
        return self.copy() | other

    def __ror__(self, other: Any) -> Any:
        return other | self.copy()

    @recursive_repr("{...}")
    def __repr__(self) -> str:
        return repr(self.copy())

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()


UNSET: Any = object()
set_view_class(FrameLocals)
