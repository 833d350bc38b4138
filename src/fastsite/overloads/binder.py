"""Overload resolution as a binder: guards settle the classes, and the target forks on whatever is left."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._fastsite import Binder, Branch, Call, CallSite, Guard, Rule, Switch, raising
from .ranking import ALL_ARGUMENTS
from .reports import account, failure
from .resolution import Resolution, Verdicts
from .shapes import Shape
from .sieve import general_rule
from .signatures import Overload
from .subclassing import MOST_RULES

if TYPE_CHECKING:
    from .table import Table

Target = Callable[..., Any]

_MOST_ARMS = 16_384
_MOST_COMBINATIONS = 8192


class OverloadBinder(Binder):
    """Chooses among the table's overloads, less those that have already run and called the next."""

    shared_maxsize = 0
    site: CallSite

    def __init__(self, table: Table, skipped: frozenset[Overload] = frozenset(), generalises: bool = True) -> None:
        self.table, self.skipped, self.generalises = table, skipped, generalises
        self.crowded: weakref.WeakSet[Shape] = weakref.WeakSet()

    def new_site(self) -> CallSite:
        self.site = CallSite(self, maxsize=MOST_RULES)
        return self.site

    def bind(self, call: Call) -> Rule:
        values = (*call.args, *call.kwargs.values())
        tree = _DecisionTree(self, len(call.args), tuple(call.kwargs), values)
        if self.generalises and tree.shape.has_combinations and self._is_crowded(tree.shape):
            rest = OverloadBinder(self.table, self.skipped, generalises=False).new_site()
            return general_rule(tree.shape, self.skipped, self.target_of, rest)
        target = tree.target(values, 0, {})
        if target is self.site:
            return Rule(Guard.once(), target)
        # An error names the class of every argument.
        return Rule(tree.shape.guard(values, every_argument=isinstance(target, raising | Switch | Branch)), target)

    def _is_crowded(self, shape: Shape) -> bool:
        if shape not in self.crowded and CallSite.stats.__get__(self.site).rules >= _MOST_COMBINATIONS:  # type: ignore[attr-defined]
            self.crowded.add(shape)
            self.cache_clear()  # Searching so many rules first would cost more than the general one does.
        return shape in self.crowded

    def target_of(self, overload: Overload) -> Target:
        if overload.next_name:
            return overload.with_next(self.table.site_without(self.skipped | {overload}))
        return overload.function

    def explain(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        self.table.resolve_annotations()
        values, verdicts = (*args, *kwargs.values()), Verdicts()
        shape = self.table.shape(len(args), tuple(kwargs))
        while (resolution := Resolution(shape, values, verdicts, self.skipped)).tests and not resolution.unresolved:
            for test in resolution.tests:
                verdicts[test.key] = test.matcher(values if test.position == ALL_ARGUMENTS else values[test.position])
        return account(self.table.name, resolution)


class _DecisionTree:
    """The target of one rule, grown an arm at a time. It holds no argument and no class of one."""

    def __init__(self, binder: OverloadBinder, nargs: int, keywords: tuple[str, ...], values: Sequence[Any]) -> None:
        self.binder, self.revision = binder, binder.table.revision
        self.shape: Shape = binder.table.shape(nargs, keywords)
        self.classes = [id(type(value)) for value in values]
        self.arms = 0

    def target(self, values: Sequence[Any], switched: int, verdicts: Verdicts) -> Target:
        """Where a call goes on, after the switches on its first `switched` arguments and the tests in `verdicts`."""
        for position in range(switched, len(values)):
            if literals := self.shape.positions[position].switch_literals(values[position]):
                return self._switch(position, literals)
        resolution = Resolution(self.shape, values, verdicts, self.binder.skipped)
        table = self.binder.table
        if resolution.unresolved:
            table.resolve_annotations()
            if table.revision is not self.revision:
                return self.binder.site
            # It may be defined by the next call, so this failure is not kept.
            error, message = failure(table.name, resolution)
            raise error(message)
        if resolution.tests:
            return self._branch(resolution)
        if resolution.blind or len(resolution.best) != 1:
            return raising(*failure(table.name, resolution))
        return self.binder.target_of(resolution.best[0].overload)

    def _switch(self, position: int, literals: frozenset[Any]) -> Switch:
        switch = Switch(position, literals, lambda key, values: self._grow(arms, key, values, position + 1, {}))
        arms = switch.arms
        return switch

    def _branch(self, resolution: Resolution) -> Branch:
        tests, known = resolution.tests[: Branch.most_tests], resolution.verdicts

        def grow(outcome: int, values: Sequence[Any]) -> Target:
            verdicts = known | {test.key: outcome >> 2 * i & 3 for i, test in enumerate(tests)}
            return self._grow(arms, outcome, values, len(values), verdicts)

        branch = Branch([(test.position, test.matcher) for test in tests], grow)
        arms = branch.arms
        return branch

    def _grow(
        self, arms: dict[Any, Target], key: Any, values: Sequence[Any], switched: int, verdicts: Verdicts
    ) -> Target:
        target = self.target(values, switched, verdicts)
        # A predicate or another thread may have assigned an argument's __class__ since the guard held.
        if self.arms < _MOST_ARMS and self.classes == [id(type(value)) for value in values]:
            self.arms += 1
            arms[key] = target
        return target
