"""Takes a call as far towards an overload as the tests run so far allow."""

from collections.abc import Hashable, Sequence, Set
from typing import Any

from .matching import NO, UNKNOWN, YES
from .ranking import Candidate, Ranking, Test, highest_priority
from .shapes import Shape
from .signatures import Overload

Verdicts = dict[Hashable, int]

# Beyond this many, comparing each pair would cost more than the tests that it saves.
_MOST_COMPARED = 32


class Resolution:
    """The first of these that is not empty says where the call stands; if all are, nothing matches.

    `unresolved`: candidates with an annotation that is not resolved. `tests`: what to run next. `blind`: candidates
    that would matter, but that cannot be tested without consuming an iterator. `best`: the winner, or those that tie.
    """

    def __init__(
        self,
        shape: Shape,
        values: Sequence[Any],
        verdicts: Verdicts,
        skipped: frozenset[Overload],
        refuted: Set[Overload] = frozenset(),
    ) -> None:
        """`refuted` saves time: those overloads are known to have failed a test."""
        self.shape, self.values, self.verdicts, self.skipped = shape, values, verdicts, skipped
        self.ranking = Ranking(values)
        fits = [fit for fit in shape.plausible(values) if fit.overload not in skipped and fit.overload not in refuted]
        candidates = [Candidate(fit, values) for fit in fits]
        possible = [each for each in candidates if not each.refuted_at and not self.tests_with(each, NO)]
        self.unresolved = [each for each in possible if each.fit.unresolved]
        self.matching = [each for each in possible if len(self.tests_with(each, YES)) == len(each.tests)]
        self.best = self.ranking.best(self.matching)
        self.tests: list[Test] = []
        self.hanging_on: dict[Hashable, list[Overload]] = {}  # By the key of one of `tests`.
        self.blind: list[Candidate] = []
        if len(self.matching) < len(possible):
            matching = set(self.matching)
            self._choose_tests([each for each in possible if each not in matching])

    def tests_with(self, candidate: Candidate, verdict: int | None) -> list[Test]:
        return [test for test in candidate.tests if self.verdicts.get(test.key) == verdict]

    def _choose_tests(self, undecided: list[Candidate]) -> None:
        if len(self.best) == 1 and not any(self.ranking.could_upset(each, self.best[0]) for each in undecided):
            return
        testable = [each for each in undecided if self.tests_with(each, None)]
        if testable:
            if len(self.best) == 1:
                testable = [each for each in testable if self.ranking.could_upset(each, self.best[0])] or testable
            # The most specific go first: if one of them matches, the rest may never need to be looked at.
            unbeaten = self.ranking.unbeaten(testable) if len(testable) <= _MOST_COMPARED else testable
            for each in highest_priority(unbeaten or testable):
                test = self.tests_with(each, None)[0]
                if test.key not in self.hanging_on:
                    self.tests.append(test)
                self.hanging_on.setdefault(test.key, []).append(each.overload)
        else:
            self.blind = [each for each in undecided if self.tests_with(each, UNKNOWN)]
