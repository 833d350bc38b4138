"""The global variables that a tree brings with it, as one made from a Python function does."""

from __future__ import annotations

import builtins
import sys
from typing import Any


class Namespace:
    """A dict of global variables, and the built-ins behind it. That of a module is pickled as the module's name."""

    __slots__ = ("builtins", "variables")

    def __init__(self, variables: dict[str, Any], builtins: Any = None) -> None:
        if not isinstance(variables, dict):
            raise TypeError(f"globals must be a dict, not {type(variables).__qualname__!r}")
        builtins = variables.get("__builtins__", _PYTHON_BUILTINS) if builtins is None else builtins
        self.variables, self.builtins = variables, vars(builtins) if isinstance(builtins, type(sys)) else builtins

    def __getitem__(self, name: str) -> Any:
        for mapping in self.variables, self.builtins:
            try:
                return mapping[name]
            except KeyError:
                pass
        raise _undefined(name)

    def __setitem__(self, name: str, value: object) -> None:
        self.variables[name] = value

    def __delitem__(self, name: str) -> None:
        if name not in self.variables:
            raise _undefined(name)
        del self.variables[name]

    def __repr__(self) -> str:
        return f"<namespace {self.variables.get('__name__', '?')}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from .pickling import reduce_namespace

        return reduce_namespace(self)


_PYTHON_BUILTINS = vars(builtins)


def _undefined(name: str) -> NameError:
    return NameError(f"name {name!r} is not defined", name=name)
