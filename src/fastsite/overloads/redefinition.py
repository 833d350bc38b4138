"""Tells a definition that is being run again, as in a notebook, from another overload that only looks like it."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Hashable
from inspect import Parameter
from types import CodeType, FunctionType, MethodType
from typing import Any

from .annotations import describe
from .patterns import Pattern, literal_key
from .signatures import Overload

_KEY_DEPTH = 4


def settle_forward_references(overloads: list[Overload]) -> None:
    """When they are first needed. One may have found the class that an earlier run left under that name."""
    repeats = Counter(id(overload.code) for overload in overloads)
    class_lines = functools.cache(_first_class_lines)
    for overload in overloads:
        (names, found), overload.provisional = overload.provisional or ({}, {}), None
        for name, old in list(found.items()):
            new = names.get(name)
            if new is old or not isinstance(new, type) or _name(new) != _name(old) or old.__qualname__ != name:
                continue
            # In a loop, or below its class statement, the name meant what it held then.
            line = getattr(overload.code, "co_firstlineno", 0)
            if repeats[id(overload.code)] == 1 and class_lines(overload.run).get(name, line) >= line:
                overload.replace_class(old, new)


def _first_class_lines(run: object) -> dict[str, int]:
    blocks = [each for each in getattr(run, "co_consts", ()) if isinstance(each, CodeType)]
    return {block.co_name: block.co_firstlineno for block in reversed(blocks)}


def without_replaced(overloads: list[Overload]) -> list[Overload]:
    """A later overload replaces one with the same parameters, annotations and priority."""
    kept: dict[Hashable, list[Overload]] = {}
    for overload in overloads:
        twins = kept.setdefault(_key(overload, id), [])
        # Within one run of a file, two predicates of one name are two predicates.
        twins[:] = [each for each in twins if each.run is overload.run and _predicates(each) != _predicates(overload)]
        twins.append(overload)
    survivors = {overload for twins in kept.values() for overload in twins}
    return [overload for overload in overloads if overload in survivors]


def replaces_any(overload: Overload, overloads: list[Overload]) -> bool:
    return any(is_rerun_of(overload, each) for each in overloads)


def is_rerun_of(later: Overload, earlier: Overload) -> bool:
    """Whether it has the same text, though the classes that it names may have been defined again too."""
    return (
        later.serial > earlier.serial
        and later.run is not earlier.run
        and _name(later.function) == _name(earlier.function)
        and _key(later, _name) == _key(earlier, _name)
    )


def _name(obj: object) -> Hashable:
    return getattr(obj, "__module__", None), getattr(obj, "__qualname__", None)


def _predicates(overload: Overload) -> list[object]:
    return [_pattern_key(pattern, id, id) for pattern in overload.patterns.values()]


def _key(overload: Overload, class_key: Callable[[object], Hashable]) -> Hashable:
    return overload.priority, *(
        (
            p.kind,
            p.name if p.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY) else None,
            describe(p.annotation)
            if p.name in overload.unresolved
            else _pattern_key(overload.patterns[p.name], class_key, _predicate_key),
        )
        for p in overload.parameters
    )


def _pattern_key(
    pattern: Pattern,
    class_key: Callable[[object], Hashable],
    predicate_key: Callable[[object], Hashable],
    depth: int = _KEY_DEPTH,
) -> Hashable:
    if depth == 0:
        return pattern.annotation
    return frozenset(
        (
            class_key(each.cls),
            each.literal and getattr(each.literal[0], "_name_", each.literal),
            class_key(each.subclass_of),
            each.layout,
            tuple(_pattern_key(part, class_key, predicate_key, depth - 1) for part in each.parts),
            tuple(map(predicate_key, each.predicates)),
            tuple(variable.__name__ for variable in each.variables),
            each.labels,
        )
        for each in pattern.alternatives
    )


def _predicate_key(predicate: Any) -> Hashable:
    if isinstance(predicate, MethodType):
        return id(predicate.__self__), _predicate_key(predicate.__func__)
    if type(predicate) is not FunctionType:
        return id(predicate)
    try:
        cells = [cell.cell_contents for cell in predicate.__closure__ or ()]
    except ValueError:  # A variable that is not set yet.
        return id(predicate)
    state = [*cells, *(predicate.__defaults__ or ()), *(predicate.__kwdefaults__ or {}).values()]
    code = predicate.__code__
    # A function at the top of a module is known by its name, so that an edited one still replaces the old.
    is_named = code.co_qualname.isidentifier()
    body = None if is_named else code.replace(co_firstlineno=1, co_linetable=b"")
    values = tuple(literal_key(value) if type(value) in (int, float, str, bytes) else id(value) for value in state)
    return predicate.__module__, code.co_qualname, body, values
