"""Infers a generic function's type arguments from the classes of its arguments."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from typing import Any, TypeVar

from .._fastsite import ValueType, boolean, float64, int64
from ..generics.constraints import BOXED_CLASSES, broken_constraint, name_of
from .annotations import is_open

_WIDEST = {int: int64, float: float64, bool: boolean}


def _fixed_by(annotation: Any, cls: Any) -> Iterator[tuple[TypeVar, Any]]:
    """The type variables that an array's class fixes exactly."""
    if isinstance(annotation, TypeVar):
        yield annotation, cls
    elif is_open(annotation) and isinstance(cls, type) and issubclass(cls, annotation.__origin__):
        yield from _fixed_by(annotation.__args__[0], cls.type_args[0])  # type: ignore[attr-defined]


def _for_values(variable: TypeVar, classes: list[type]) -> Any:
    """The class that includes all the others. A plain number stands for a value type where it must."""
    common = next((cls for cls in classes if all(issubclass(each, cls) for each in classes)), None)
    if common is None or not broken_constraint(variable, common):
        return common
    scalars = [each for each in variable.__constraints__ if isinstance(each, ValueType)]
    matching = [each for each in scalars if BOXED_CLASSES.get(each.kind) is common]
    if matching:
        return max(matching, key=lambda each: (each.itemsize, each.kind == "i"))
    return _WIDEST[common] if common in _WIDEST and not broken_constraint(variable, _WIDEST[common]) else common


def infer(
    name: str, variables: tuple[TypeVar, ...], given: Iterable[tuple[str, Any, type]], erased: Container[TypeVar]
) -> tuple[Any, ...]:
    """`given` has the name, the annotation and the argument's class for each parameter that tells of a variable.

    A variable in `erased` that none tells of is `object`, if it may be.
    """
    fixed: dict[TypeVar, Any] = {}
    values: dict[TypeVar, list[type]] = {}
    for parameter, annotation, cls in given:
        if isinstance(annotation, TypeVar):
            values.setdefault(annotation, []).append(cls)
            continue
        if not issubclass(cls, annotation.__origin__):
            wanted = annotation.__origin__.__name__
            raise TypeError(f"the argument {parameter!r} of {name}() must be a fastsite.{wanted}, not {name_of(cls)!r}")
        for variable, found in _fixed_by(annotation, cls):
            if fixed.setdefault(variable, found) != found:
                both = f"{name_of(fixed[variable])} and {name_of(found)}"
                raise TypeError(f"the arguments of {name}() make {variable.__name__} both {both}")
    arguments: list[Any] = []
    for variable in variables:
        found = fixed.get(variable) or _for_values(variable, values.get(variable, []))
        if found is None and variable not in values and getattr(variable, "has_default", bool)():
            found = dict(zip(variables, arguments, strict=False)).get(variable.__default__, variable.__default__)  # type: ignore[attr-defined]
        if found is None and variable not in values and variable in erased and not broken_constraint(variable, object):
            found = object
        if found is None:
            among = " and ".join(dict.fromkeys(map(name_of, values.get(variable, ())))) or "these arguments"
            raise TypeError(f"cannot infer {variable.__name__} from {among}: give it, as in {name}[...](...)")
        arguments.append(found)
    return tuple(arguments)
