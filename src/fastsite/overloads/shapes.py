"""The overloads that fit one call shape, indexed so that a bind reads only those that could match."""

import enum
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from inspect import Parameter
from typing import Any, NamedTuple

from .._fastsite import Guard
from .patterns import Alternative, Pattern, literal_key
from .protocols import inherits, protocol_members
from .signatures import Overload
from .subclassing import is_nominal, judges_instances

_SWITCHED = (int, str, bytes)


class Fit(NamedTuple):
    overload: Overload
    depth: int  # How many classes up it was defined.
    parameters: list[Parameter]
    patterns: list[Pattern]
    ranked: list[Pattern]  # What it is compared by.
    tied: frozenset[Any]
    unresolved: dict[str, str]


class Position:
    """What the overloads ask of one argument."""

    def __init__(self, fits: list[Fit], position: int) -> None:
        self.matters = any(fit.tied or not fit.patterns[position].is_anything for fit in fits)
        self.index: dict[Hashable, list[int]] = defaultdict(list)
        self.literals: dict[int, set[Any]] = defaultdict(set)  # By the address of their class.
        self.takes_classes = False
        self.asks_abcs = False
        names: set[str] = set()
        for number, fit in enumerate(fits):
            for alternative in fit.patterns[position].alternatives:
                self.index[_index_key(alternative)].append(number)
                if alternative.literal:
                    self.literals[id(alternative.cls)].add(literal_key(*alternative.literal)[1])
                self.takes_classes |= alternative.subclass_of is not None
                self.asks_abcs |= bool(alternative.parts)  # To rank two containers, their parts are compared.
                for cls in (alternative.cls, alternative.subclass_of):
                    if cls is not None and _is_virtual(cls):
                        self.asks_abcs = True
                        names.update(protocol_members(cls))
        self.members = tuple(sorted(names | {"__getattr__", "__getattribute__"})) if names else ()
        self.switched = {cls: frozenset(self.literals[id(cls)]) for cls in _SWITCHED if id(cls) in self.literals}

    def lookup(self, value: Any) -> Iterable[int]:
        cls = type(value)
        keys: list[Hashable] = [None, *map(id, cls.__mro__)]
        if id(cls) in self.literals:
            keys.append(literal_key(value))
        if self.takes_classes and inherits(cls, type):
            keys += [(id(base),) for base in value.__mro__]
        return sorted({number for key in keys for number in self.index.get(key, ())})

    def switch_literals(self, value: Any) -> frozenset[Any] | None:
        """A class with endless values is sorted by a switch in the target. One with few gets a rule for each."""
        return self.switched.get(type(value)) if type(type(value)) is type else None

    def guard(self, argument: int | str, value: Any) -> Guard:
        cls = type(value)
        guard = Guard.exact_type(argument, cls, members=self.members)
        if self.takes_classes and inherits(cls, type):
            return guard & Guard.exact_class(argument, value, members=self.members)
        if id(cls) in self.literals and (cls is bool or isinstance(value, enum.Enum)):
            return guard & Guard.identical(argument, value)
        return guard


def _is_virtual(cls: type) -> bool:
    return type(cls) is not type and (not is_nominal(cls) or judges_instances(cls))


def _index_key(alternative: Alternative) -> Hashable:
    """None for an alternative that the argument's ancestry does not lead to."""
    if alternative.literal:
        return literal_key(*alternative.literal)
    if alternative.subclass_of is not None:
        return None if _is_virtual(alternative.subclass_of) else (id(alternative.subclass_of),)
    return None if _is_virtual(alternative.cls) else id(alternative.cls)


class Shape:
    def __init__(self, overloads: Iterable[tuple[Overload, int]], nargs: int, keywords: tuple[str, ...]) -> None:
        self.arguments: list[int | str] = [*range(nargs), *keywords]
        self.fits: list[Fit] = []
        self.misfits: list[tuple[Overload, str]] = []
        for overload, depth in overloads:
            unresolved = overload.unresolved  # Read first: another thread may be resolving it.
            assigned = overload.assign(nargs, keywords)
            if isinstance(assigned, str):
                self.misfits.append((overload, assigned))
            else:
                patterns = [overload.patterns[parameter.name] for parameter in assigned]
                needed = {p.name: unresolved[p.name] for p in assigned if p.name in unresolved}
                self.fits.append(
                    Fit(
                        overload,
                        depth,
                        assigned,
                        patterns,
                        list(map(overload.ranked_pattern, assigned)),
                        overload.tied,
                        needed,
                    )
                )
        self.positions = [Position(self.fits, position) for position in range(len(self.arguments))]
        self.dimensions = sum(position.matters for position in self.positions)
        self.sharpest = max(range(len(self.positions)), key=lambda i: len(self.positions[i].index), default=None)

    def plausible(self, values: Sequence[Any]) -> list[Fit]:
        if self.sharpest is None:
            return self.fits
        return [self.fits[number] for number in self.positions[self.sharpest].lookup(values[self.sharpest])]

    def guard(self, values: Sequence[Any], every_argument: bool, receiver: Guard | None) -> Guard:
        """`receiver` is a method's guard on its first argument."""
        guard = Guard() if receiver is None else receiver
        for argument, position, value in zip(self.arguments, self.positions, values, strict=True):
            if position.matters or (every_argument and (argument != 0 or receiver is None)):
                guard &= position.guard(argument, value)
        return guard & Guard.same_abcs() if any(position.asks_abcs for position in self.positions) else guard
