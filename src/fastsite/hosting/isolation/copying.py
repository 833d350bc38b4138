"""Decides what crosses between the processes as a copy. All else stays where it is, behind a proxy."""

from __future__ import annotations

import sys
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType

_DATA = {
    *(type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes, bytearray),
    *(list, tuple, dict, set, frozenset, range, slice),
}
_DATA_MODULES = {"array", "collections", "datetime", "decimal", "fractions", "pathlib", "uuid", "zoneinfo"}
_RECORD_MODULES = {"fastsite.hosting.editing", "fastsite.hosting.errors", "fastsite.hosting.source"}
# The functions and classes of these mean the same on both sides.
_NAMED_MODULES = {*_DATA_MODULES, "builtins", "copyreg", "_operator", "fastsite"}


def _is_named(thing: object) -> bool:
    module = getattr(thing, "__module__", None)
    return (
        isinstance(module, str)
        and module.partition(".")[0] in _NAMED_MODULES
        and getattr(sys.modules.get(module), getattr(thing, "__qualname__", ""), None) is thing
    )


def is_copied(value: object) -> bool:
    cls = type(value)
    if cls in _DATA:
        return True
    if cls is MethodDescriptorType:
        return _is_named(value.__objclass__)  # type: ignore[attr-defined]
    if cls in (MethodType, BuiltinFunctionType) and issubclass(type(owner := value.__self__), type):  # type: ignore[attr-defined]
        return _is_named(owner)
    if issubclass(cls, (type, FunctionType, BuiltinFunctionType)):
        return _is_named(value)
    return _is_named(cls) and (
        issubclass(cls, BaseException)
        or cls.__module__.partition(".")[0] in _DATA_MODULES
        or cls.__module__ in _RECORD_MODULES
    )


def copyable_error(error: BaseException) -> BaseException:
    """The exception itself if the other side has its class, and otherwise one of the nearest base that it has."""
    if is_copied(error):
        return error
    for base in filter(_is_named, type(error).__mro__):
        try:
            return base(f"{type(error).__name__}: {error}")  # type: ignore[no-any-return]
        except Exception:
            continue  # it takes other arguments, or str() failed
    return RuntimeError(type(error).__name__)
