"""Whether two trees, or two targets, do the same."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType
from typing import Any

from .. import expr as E
from .._fastsite import Function, Primitive, class_lookup, raising
from ..messages import Message

_ATOMS = (str, int, bytes)
_IDENTITY = class_lookup(object, "__eq__")


def is_same_constant(a: Any, b: Any) -> bool:
    """Whether one can stand in for the other. It runs none of their code."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is MethodType:
        return a.__func__ is b.__func__ and a.__self__ is b.__self__
    if type(a) is tuple:
        return len(a) == len(b) and all(map(is_same_constant, a, b))
    return (type(a) in _ATOMS or type(a) is BuiltinMethodType or issubclass(type(a), Message)) and bool(a == b)


def is_same_tree(first: E.Node, second: E.Node, is_same: Callable[[Any, Any], bool] = is_same_constant) -> bool:
    """Whether the trees differ only in which objects stand for their variables and labels."""
    partner_in_second: dict[E.Part, E.Part] = {}
    partner_in_first: dict[E.Part, E.Part] = {}
    pairs: list[tuple[Any, Any]] = [(first, second)]
    while pairs:
        a, b = pairs.pop()
        if type(a) is not type(b):
            return False
        if type(a) is E.Constant:
            if a.type is not b.type or not is_same(a.value, b.value):
                return False
        elif isinstance(a, E.Part):
            if isinstance(a, (E.Variable, E.LabelTarget)):
                if partner_in_second.setdefault(a, b) is not b or partner_in_first.setdefault(b, a) is not a:
                    return False
                if a is b:
                    continue
            pairs += zip(a.fields, b.fields, strict=True)
        elif isinstance(a, tuple):
            if len(a) != len(b):
                return False
            pairs += zip(a, b, strict=True)
        elif a is not b and not is_same(a, b):
            return False
    return True


class Likeness:
    """Compares two targets that a binder made separately, by what they are made of."""

    def __init__(self) -> None:
        self.begun: dict[tuple[int, int], object] = {}  # A closure may hold itself.

    def __call__(self, a: Any, b: Any) -> bool:
        if a is b or (id(a), id(b)) in self.begun:
            return True
        if type(a) is not type(b):
            return False
        self.begun[id(a), id(b)] = a, b
        if isinstance(a, Function):
            return is_same_tree(a.tree, b.tree, self) and self(a.__closure__, b.__closure__)
        if type(a) is FunctionType and a.__code__ is not b.__code__:
            return False
        if type(a) is float:
            return repr(a) == repr(b)
        if (parts := _parts_of(a)) is not None:
            ours, theirs = list(parts), list(_parts_of(b) or ())
            return len(ours) == len(theirs) and all(map(self, ours, theirs))
        try:
            return bool(a == b)
        except Exception:
            return False


def _parts_of(value: Any) -> Iterable[Any] | None:
    cls = type(value)
    if cls is FunctionType:
        return value.__closure__, value.__defaults__, value.__kwdefaults__
    if cls is MethodType:
        return value.__func__, value.__self__
    if cls is Primitive:
        return value.meaning  # type: ignore[no-any-return]
    if cls in (tuple, list):
        return value  # type: ignore[no-any-return]
    if cls is dict:
        return value.items()  # type: ignore[no-any-return]
    # Only the collector can see inside most callables written in C, such as an `attrgetter`.
    is_opaque_target = callable(value) and not isinstance(value, type) and class_lookup(cls, "__eq__") is _IDENTITY
    return gc.get_referents(value) if is_opaque_target or cls in (CellType, partial, raising) else None
