"""The general rule for a function that meets more combinations of classes than are worth a rule each.

Each argument's class is looked up alone, and gives the overloads that it leaves possible as a set of bits. Where
those that all the arguments leave have a winner whatever the classes are, it runs; other calls go to an ordinary site.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._fastsite import Binder, Call, CallSite, Guard, Rule, Sieve
from .patterns import Alternative, is_subset
from .protocols import is_protocol
from .shapes import Fit, Shape
from .subclassing import MOST_RULES, judges_instances

if TYPE_CHECKING:
    from .binder import OverloadBinder
    from .table import Table

Target = Callable[..., Any]


class _Bits(int):
    __slots__ = ()

    def __call__(self) -> None:
        """A rule's target must be callable, though this one is only looked up."""


def _needs_the_value(cls: type) -> bool:
    return is_protocol(cls) or judges_instances(cls)


def _is_settled_by_class(alternative: Alternative) -> bool:
    return alternative.is_plain_class and not _needs_the_value(alternative.cls)


class _Classifier(Binder):
    shared_maxsize = 0

    def __init__(
        self, fits: list[Fit], position: int, forget_winners: Callable[[], None], receiver_of: Table | None
    ) -> None:
        self.forget_winners, self.receiver_of = forget_winners, receiver_of
        self.classes: dict[int, type] = {}
        self.bits: dict[int, int] = {}
        for number, fit in enumerate(fits):
            for alternative in fit.patterns[position].alternatives:
                cls = object if _needs_the_value(alternative.cls) else alternative.cls
                self.classes[id(cls)] = cls
                self.bits[id(cls)] = self.bits.get(id(cls), 0) | 1 << number
        self.ancestries = {key: cls.__mro__ for key, cls in self.classes.items()}

    def bind(self, call: Call) -> Rule:
        cls, bits = type(call.args[0]), 0
        for key, base in self.classes.items():
            if issubclass(cls, base):
                bits |= self.bits[key]
                if base.__mro__ is not self.ancestries[key]:  # New bases, and so perhaps a new order of overloads.
                    self.ancestries[key] = base.__mro__
                    self.forget_winners()
        guard = Guard.exact_type(0, cls, members=())
        if self.receiver_of is not None and (receiver := self.receiver_of.receiver_guard(call.args)) is not None:
            return Rule(guard & receiver, _Bits(0 if self.receiver_of.joined_for(call.args[0]) else bits))
        return Rule(guard, _Bits(bits))


def general_rule(shape: Shape, binder: OverloadBinder, rest: CallSite, is_method: bool) -> Rule:
    fits = [fit for fit in shape.fits if fit.overload not in binder.skipped]

    def grow(bits: int, _values: Sequence[Any]) -> Target:
        winner = _static_winner([fits[number] for number in _numbers_in(bits)])
        target = rest if winner is None else binder.target_of(winner.overload)
        if len(sieve.arms) < MOST_RULES:
            sieve.arms[bits] = target
        return target

    def classifier(position: int) -> CallSite | None:
        receiver_of = binder.table if is_method and position == 0 else None
        if not (receiver_of or shape.positions[position].matters):
            return None
        return CallSite(_Classifier(fits, position, lambda: sieve.arms.clear(), receiver_of), maxsize=MOST_RULES)

    sieve = Sieve(map(classifier, range(len(shape.positions))), len(fits), grow)
    return Rule(Guard.same_abcs(), sieve)


def _numbers_in(bits: int) -> list[int]:
    numbers = []
    while bits:
        numbers.append(bits.bit_length() - 1)
        bits ^= 1 << numbers[-1]
    return numbers


def _static_winner(fits: list[Fit]) -> Fit | None:
    """The one that is sure to match, and whose annotations are a strict subset of each other's."""

    def covers(a: Fit, b: Fit) -> bool:
        return all(map(is_subset, a.ranked, b.ranked))

    winner = next(iter(fits), None)
    if winner is None or any(fit.unresolved for fit in fits):
        return None
    for fit in fits:
        winner = fit if covers(fit, winner) else winner
    if winner.tied or not all(_is_settled_by_class(each) for p in winner.patterns for each in p.alternatives):
        return None
    return winner if all(fit is winner or (covers(winner, fit) and not covers(fit, winner)) for fit in fits) else None
