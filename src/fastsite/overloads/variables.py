"""Type variables that tie values together.

One that occurs twice stands for one exact class, or for one of its constraints. `type[T]` makes that any subclass.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from .._fastsite import can_inspect
from .matching import NO, UNKNOWN, YES, remaining_tests
from .patterns import Alternative, Pattern
from .protocols import claims


def occurrences(pattern: Pattern, enclosing: frozenset[Pattern] = frozenset()) -> Counter[TypeVar]:
    """The most that one value can meet of each variable. The elements of a container count as one."""
    most: Counter[TypeVar] = Counter()
    if pattern not in enclosing:
        for alternative in pattern.alternatives:
            found = Counter(alternative.variables)
            for part in alternative.parts:
                inside = occurrences(part, enclosing | {pattern})
                # list[AnyStr] holds one kind of string, though list[T] may hold anything.
                found += inside + Counter(variable for variable in inside if variable.__constraints__)
            most |= found
    return most


def mentions_variables(pattern: Pattern) -> bool:
    return any(each.variables or each.parts for each in pattern.alternatives) and bool(occurrences(pattern))


def depends_on_contents(pattern: Pattern) -> bool:
    return mentions_variables(pattern) and any(each.parts or each.predicates for each in pattern.alternatives)


def variables_agree(tied: frozenset[TypeVar], patterns: Sequence[Pattern], values: Sequence[Any]) -> int:
    """For values that are known to match their patterns."""
    uses = _Uses(tied)
    for pattern, value in zip(patterns, values, strict=True):
        uses.collect(pattern, [value])
    if not all(map(uses.agree, tied)):
        return NO
    return UNKNOWN if uses.is_partial else YES


class _Uses:
    def __init__(self, tied: frozenset[TypeVar]) -> None:
        self.tied = tied
        self.instances: dict[TypeVar, set[type]] = defaultdict(set)
        self.classes: dict[TypeVar, set[type]] = defaultdict(set)
        self.constraints: dict[TypeVar, set[type]] = {}
        self.seen: dict[tuple[Pattern, object], object] = {}
        self.is_partial = False

    def collect(self, pattern: Pattern, values: Iterable[Any]) -> None:
        if not self.tied & set(occurrences(pattern)):
            return
        tying = [each for each in pattern.alternatives if self.tied & set(occurrences(Pattern((each,), "")))]
        for value in values:
            fitting = [
                each
                for each in pattern.alternatives
                if len(tying) == 1 == len(pattern.alternatives) or _fits(each, value)
            ]
            # In `T | None`, None says nothing of T. In `T | list[T]`, a list is taken as the list.
            if fitting and all(each in tying for each in fitting):
                self.note(max(fitting, key=lambda each: len(each.parts)), fitting, value)

    def note(self, chosen: Alternative, fitting: list[Alternative], value: Any) -> None:
        for variable in chosen.variables:
            if variable.__constraints__:
                met = {each.subclass_of or each.cls for each in fitting if variable in each.variables}
                self.constraints[variable] = self.constraints.get(variable, met) & met
            elif chosen.subclass_of is not None:
                self.classes[variable].add(value)
            else:
                self.instances[variable].add(type(value))
        if not chosen.parts or (key := (chosen.parts[0], value if type(value) is str else id(value))) in self.seen:
            return
        self.seen[key] = value
        if chosen.layout == "fixed":
            for part, element in zip(chosen.parts, value, strict=False):
                self.collect(part, [element])
        elif can_inspect(value):
            self.collect(chosen.parts[0], value)
            if chosen.layout == "items":
                self.collect(chosen.parts[1], value.values())
        elif self.tied & set(occurrences(chosen.parts[0])):
            self.is_partial = True

    def agree(self, variable: TypeVar) -> bool:
        if variable in self.constraints:
            return bool(self.constraints[variable])
        instances, classes = self.instances[variable], self.classes[variable]
        if classes:
            return len(classes) == 1 and all(claims(base, cls) for base in classes for cls in instances)
        return len(instances) <= 1


def _fits(alternative: Alternative, value: Any) -> bool:
    tests = remaining_tests(alternative, value)
    return tests is not None and all(test(value) != NO for test in tests)
