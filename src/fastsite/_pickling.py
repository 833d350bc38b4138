"""What all of our pickles share: a version, and the choice between a name and a copy.

The names of `check_format` and `restore` are in every stored pickle.
"""

from __future__ import annotations

import sys

from ._fastsite import CLOUDPICKLE_MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Raise a version when the functions, classes or fields that its pickles name change, and store a new sample.
VERSIONS = {
    "array": 1,
    "binder": 1,
    "cached resolver": 1,
    "compiled function": 1,
    "dispatch table": 1,
    "dispatched function": 1,
    "dispatcher": 1,
    "expando": 1,
    "extensions": 1,
    "generic function": 1,
    "globals": 1,
    "message": 1,
    "registry": 1,
    "scope": 1,
    "site": 1,
    "struct": 1,
    "tree": 1,
    "type": 1,
}
# What a dispatched function is given when it is made.
_OWN_ATTRIBUTES = {"register", "dispatch", "registry", "cache_clear", "_clear_cache"}


class _Format:
    """Comes before all else of its object, so that a pickle of another version is refused before it is misread."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __reduce__(self) -> tuple[Any, ...]:
        return check_format, (self.kind, VERSIONS[self.kind])


_FORMATS = {kind: _Format(kind) for kind in VERSIONS}


def check_format(kind: str, version: int) -> None:
    known = VERSIONS.get(kind, 0)
    if version != known:
        advice = "load it with a newer fastsite" if version > known else "load it with the fastsite that stored it"
        raise ValueError(f"this {kind} was pickled in format {version}, and this fastsite reads {known}: {advice}")


def restore(_format: object, make: Callable[..., Any], *args: object) -> Any:
    return make(*args)


def stored(kind: str, make: Callable[..., Any], args: tuple[Any, ...], *state: object) -> tuple[Any, ...]:
    """What `__reduce__` returns for `make(*args)` and its state, under the version of this kind."""
    return restore, (_FORMATS[kind], make, *args), *state


def blank(cls: Any) -> Any:
    return cls.__new__(cls)


def is_copied(module: object = "__main__") -> bool:
    """Whether the pickler that is running sends what this module defines by value, since a worker cannot import it."""
    frame: Any = sys._getframe()
    while frame.f_back is not None and str(frame.f_globals.get("__name__")).startswith("fastsite."):
        frame = frame.f_back
    by_value = frame.f_globals.get(CLOUDPICKLE_MARK)
    return by_value is not None and any(f"{module}.".startswith(f"{each}.") for each in ["__main__", *by_value()])


def goes_by_name(function: Any) -> bool:
    found: object = sys.modules.get(str(function.__module__))
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is function and not is_copied(function.__module__)


def reduce_site_function(function: Any, holder: object) -> tuple[Any, ...] | str:
    """`holder` pickles what the function is made from, and makes it again as its attribute `function`."""
    if goes_by_name(function):
        return str(function.__qualname__)
    attributes = {name: value for name, value in vars(function).items() if name not in _OWN_ATTRIBUTES}
    for name in "__module__", "__name__", "__qualname__", "__doc__":
        attributes[name] = getattr(function._face, name)
    return stored("dispatched function", getattr, (holder, "function"), attributes, None, None, set_attributes)


def set_attributes(function: object, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(function, name, value)
