"""Overload resolution as a binder: guards settle the classes, and the target forks on whatever is left."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._fastsite import Binder, Branch, Call, CallSite, Guard, Rule, Switch, raising
from .matching import NO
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
# Where more arguments than this matter, combinations seldom recur, so far fewer get a rule each.
_MOST_DIMENSIONS = 4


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
        table = self.table
        # A class that joins mixins takes the overloads of them all, so a method's rule depends on its receiver.
        receiver = None if self.skipped else table.receiver_guard(call.args)
        if receiver is not None and (joined := table.joined_for(call.args[0])):
            return Rule(receiver, joined.function, weak=True)
        tree = _DecisionTree(self, len(call.args), tuple(call.kwargs), values)
        if self.generalises and self._is_crowded(tree.shape, receiver is not None):
            rest = OverloadBinder(table, self.skipped, generalises=False).new_site()
            return general_rule(tree.shape, self, rest, is_method=receiver is not None)
        target = tree.target(values, 0, {})
        if target is self.site:
            return Rule(Guard.once(), target)
        # An error names the class of every argument.
        every_argument = isinstance(target, raising | Switch | Branch)
        return Rule(tree.shape.guard(values, every_argument, receiver), target)

    def _is_crowded(self, shape: Shape, is_method: bool) -> bool:
        dimensions = shape.dimensions + (is_method and not shape.positions[0].matters)
        enough = _MOST_COMBINATIONS if dimensions <= _MOST_DIMENSIONS else _MOST_COMBINATIONS // 128
        if dimensions > 1 and shape not in self.crowded and CallSite.stats.__get__(self.site).rules >= enough:
            self.crowded.add(shape)
            self.cache_clear()  # Searching so many rules first would cost more than the general one does.
        return shape in self.crowded

    def target_of(self, overload: Overload) -> Target:
        if overload.next_name:
            return overload.with_next(self.table.site_without(self.skipped | {overload}))
        return overload.function

    def explain(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        if self.table.receiver_guard(args) is not None and (joined := self.table.joined_for(args[0])):
            return joined.binder.explain(args, kwargs)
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

    def target(
        self, values: Sequence[Any], switched: int, verdicts: Verdicts, refuted: frozenset[Overload] = frozenset()
    ) -> Target:
        """Where a call goes on, after the switches on its first `switched` arguments and the tests in `verdicts`."""
        for position in range(switched, len(values)):
            if literals := self.shape.positions[position].switch_literals(values[position]):
                return self._switch(position, literals)
        resolution = Resolution(self.shape, values, verdicts, self.binder.skipped, refuted)
        table = self.binder.table
        if resolution.unresolved:
            table.resolve_annotations()
            if table.revision is not self.revision:
                return self.binder.site
            # It may be defined by the next call, so this failure is not kept.
            error, message = failure(table.name, resolution)
            raise error(message)
        if resolution.tests:
            return self._branch(resolution, refuted)
        if resolution.blind or len(resolution.best) != 1:
            return raising(*failure(table.name, resolution))
        return self.binder.target_of(resolution.best[0].overload)

    def _switch(self, position: int, literals: frozenset[Any]) -> Switch:
        switch = Switch(
            position, literals, lambda key, values: self._keep(arms, key, values, self.target(values, position + 1, {}))
        )
        arms = switch.arms
        return switch

    def _branch(self, resolution: Resolution, refuted: frozenset[Overload]) -> Branch:
        tests, known, hanging_on = resolution.tests, resolution.verdicts, resolution.hanging_on

        def grow(outcome: int, values: Sequence[Any]) -> Target:
            found = {test.key: outcome >> 2 * i & 3 for i, test in enumerate(tests)}
            failed = refuted.union(*(hanging_on[key] for key, verdict in found.items() if verdict == NO))
            return self._keep(arms, outcome, values, self.target(values, len(values), known | found, failed))

        branch = Branch([(test.position, test.matcher) for test in tests], grow)
        arms = branch.arms
        return branch

    def _keep(self, arms: dict[Any, Target], key: Any, values: Sequence[Any], target: Target) -> Target:
        # A predicate or another thread may have assigned an argument's __class__ since the guard held.
        if self.arms < _MOST_ARMS and self.classes == [id(type(value)) for value in values]:
            self.arms += 1
            arms[key] = target
        return target
