"""Which of the overloads that match is the most specific. docs/dispatch.md states these rules."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .._fastsite import Matcher
from .matching import NO, all_of, any_of, remaining_tests
from .patterns import Alternative, Pattern, is_subset, is_within
from .protocols import is_narrower_class
from .redefinition import is_rerun_of
from .shapes import Fit
from .variables import depends_on_contents, variables_agree

ALL_ARGUMENTS = -1


class Test(NamedTuple):
    key: Hashable  # The same each time that the test is derived.
    position: int
    matcher: Matcher


class Candidate:
    """An overload that the guards leave possible, with the tests that it must still pass, in order."""

    def __init__(self, fit: Fit, values: Sequence[Any]) -> None:
        self.fit, self.overload = fit, fit.overload
        self.tests: list[Test] = []
        self.narrowed: list[list[Alternative]] = []
        self.refuted_at: list[int] = []
        for position, (pattern, value) in enumerate(zip(fit.patterns, values, strict=True)):
            self._narrow(position, pattern, value)
        if fit.tied and not self.refuted_at:
            agree = functools.partial(variables_agree, fit.tied, fit.patterns)
            if self.tests or any(map(depends_on_contents, fit.patterns)):
                self.tests.append(Test(fit.overload, ALL_ARGUMENTS, Matcher("verdict", agree)))
            elif agree(values) == NO:
                self.refuted_at.append(ALL_ARGUMENTS)

    def _narrow(self, position: int, pattern: Pattern, value: Any) -> None:
        possible = {a: tests for a in pattern.alternatives if (tests := remaining_tests(a, value)) is not None}
        certain = [each for each, tests in possible.items() if not tests]
        if not possible:
            self.refuted_at.append(position)
        elif not certain:
            key = position, tuple(_test_key(each) for each in possible)
            self.tests.append(Test(key, position, any_of([all_of(tests) for tests in possible.values()])))
        if self.fit.ranked[position] is not pattern:
            self.narrowed.append(list(self.fit.ranked[position].alternatives))
            return
        # A union is as close as its closest member that is sure to match.
        self.narrowed.append([a for a in possible if not any(b is not a and _is_closer(b, a, value) for b in certain)])


def _test_key(alternative: Alternative) -> Hashable:
    """Overloads share a test if it is the same predicate on the same class."""
    if alternative.layout or alternative.literal or alternative.subclass_of is not None:
        return alternative
    return id(alternative.cls), *map(id, alternative.predicates)


def _is_as_close(a: Alternative, b: Alternative, value: Any) -> bool:
    if is_within(a, b):
        return True
    first, second, ancestry = a.cls, b.cls, type(value).__mro__
    if a.subclass_of is not None and b.subclass_of is not None:
        first, second, ancestry = a.subclass_of, b.subclass_of, value.__mro__
    if is_narrower_class(first, second) or is_narrower_class(second, first):
        return False
    return first in ancestry and second in ancestry and ancestry.index(first) < ancestry.index(second)


def _is_closer(a: Alternative, b: Alternative, value: Any) -> bool:
    return _is_as_close(a, b, value) and not _is_as_close(b, a, value)


class Ranking:
    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values
        self.compared: dict[tuple[Candidate, Candidate], bool] = {}

    def is_as_specific(self, a: Candidate, b: Candidate) -> bool:
        if (a, b) not in self.compared:
            self.compared[a, b] = all(self.is_as_specific_at(a, b, position) for position in range(len(self.values)))
        return self.compared[a, b]

    def is_as_specific_at(self, a: Candidate, b: Candidate, position: int) -> bool:
        ours, theirs, value = a.fit.ranked[position], b.fit.ranked[position], self.values[position]
        if is_subset(ours, theirs):
            return True
        return not is_subset(theirs, ours) and all(
            any(_is_as_close(x, y, value) for y in b.narrowed[position]) for x in a.narrowed[position]
        )

    def beats(self, a: Candidate, b: Candidate) -> bool:
        if a is b or not self.is_as_specific(a, b):
            return False
        return not self.is_as_specific(b, a) or _tie_break(a) < _tie_break(b)

    def unbeaten(self, candidates: list[Candidate]) -> list[Candidate]:
        champion = functools.reduce(lambda best, each: each if self.beats(each, best) else best, candidates)
        rest = [each for each in candidates if not self.beats(champion, each)]
        if len(rest) == 1:
            return rest
        return [each for each in rest if not any(self.beats(other, each) for other in candidates)]

    def best(self, candidates: list[Candidate]) -> list[Candidate]:
        """One winner, or those that tie."""
        # Bases can be ordered by the MRO in a circle, and then all are beaten.
        tied = highest_priority((len(candidates) > 1 and self.unbeaten(candidates)) or candidates)
        if len(tied) == 1:
            return tied
        return [each for each in tied if not any(is_rerun_of(other.overload, each.overload) for other in tied)]

    def could_upset(self, challenger: Candidate, winner: Candidate) -> bool:
        if self.beats(challenger, winner):
            return True
        return not self.beats(winner, challenger) and challenger.overload.priority >= winner.overload.priority


def highest_priority(candidates: list[Candidate]) -> list[Candidate]:
    highest = max((each.overload.priority for each in candidates), default=0)
    return [each for each in candidates if each.overload.priority == highest]


def _tie_break(candidate: Candidate) -> tuple[Any, ...]:
    """Between overloads that are equally specific in every argument."""
    fit = candidate.fit
    return -len(fit.tied), -fit.overload.priority, fit.depth, fit.overload.looseness(fit.parameters)
