"""Takes a call as far towards an overload as the tests run so far allow."""

from collections.abc import Hashable, Sequence
from typing import Any

from .matching import NO, UNKNOWN, YES
from .ranking import Candidate, Ranking, Test, highest_priority
from .shapes import Shape
from .signatures import Overload

Verdicts = dict[Hashable, int]


class Resolution:
    """The first of these that is not empty says where the call stands; if all are, nothing matches.

    `unresolved`: candidates with an annotation that is not resolved. `tests`: what to run next. `blind`: candidates
    that would matter, but that cannot be tested without consuming an iterator. `best`: the winner, or those that tie.
    """

    def __init__(self, shape: Shape, values: Sequence[Any], verdicts: Verdicts, skipped: frozenset[Overload]) -> None:
        self.shape, self.values, self.verdicts, self.skipped = shape, values, verdicts, skipped
        self.ranking = Ranking(values)
        candidates = [Candidate(fit, values) for fit in shape.plausible(values) if fit.overload not in skipped]
        possible = [each for each in candidates if not each.refuted_at and not self.tests_with(each, NO)]
        self.unresolved = [each for each in possible if each.fit.unresolved]
        self.matching = [each for each in possible if len(self.tests_with(each, YES)) == len(each.tests)]
        self.best = self.ranking.best(self.matching)
        self.tests: list[Test] = []
        self.blind: list[Candidate] = []
        if len(self.matching) < len(possible):
            self._choose_tests([each for each in possible if each not in self.matching])

    def tests_with(self, candidate: Candidate, verdict: int | None) -> list[Test]:
        return [test for test in candidate.tests if self.verdicts.get(test.key) == verdict]

    def _choose_tests(self, undecided: list[Candidate]) -> None:
        if len(self.best) == 1 and not any(self.ranking.could_upset(each, self.best[0]) for each in undecided):
            return
        testable = [each for each in undecided if self.tests_with(each, None)]
        if testable:
            # The most specific go first: if one of them matches, the rest may never need to be looked at.
            first = highest_priority(self.ranking.unbeaten(testable) or testable)
            self.tests = list({test.key: test for each in first for test in self.tests_with(each, None)[:1]}.values())
        else:
            self.blind = [each for each in undecided if self.tests_with(each, UNKNOWN)]
