"""Splits a match in two: what the guards of a rule can settle, and the compiled tests that are left for each call."""

import functools
from typing import Any

from .._fastsite import Matcher, reports_own_class
from .patterns import Alternative, Pattern, literal_key
from .protocols import claims, inherits, is_protocol, missing_members
from .subclassing import is_fickle, is_nominal, judges_instances

NO, YES, UNKNOWN = range(3)


def remaining_tests(alternative: Alternative, value: Any) -> list[Matcher] | None:
    """None if the value cannot match, judged by its class, by which literal it is and by which class it is."""
    tests = _class_tests(alternative.cls, type(value))
    if tests is None:
        return None
    if alternative.literal and not (
        type(value) is alternative.cls and literal_key(value) == literal_key(*alternative.literal)
    ):
        return None
    base = alternative.subclass_of
    if base is not None and is_fickle(base):
        tests.append(Matcher("predicate", functools.partial(_is_subclass, base)))
    elif base is not None and not _is_subclass(base, value):
        return None
    return tests + _content_tests(alternative, {}) if alternative.layout or alternative.predicates else tests


def _class_tests(wanted: type, cls: type) -> list[Matcher] | None:
    if type(wanted) is type:
        return [] if issubclass(cls, wanted) else None
    if judges_instances(wanted):
        return [_isinstance(wanted)]
    if not is_protocol(wanted):
        return [] if issubclass(cls, wanted) else None
    missing = missing_members(cls, wanted)
    if not missing:
        return None if missing is None else []
    if not reports_own_class(cls) or hasattr(cls, "__getattr__"):
        return [_isinstance(wanted)]
    if not cls.__dictoffset__:
        return None
    tests = [Matcher("attribute", name) for name in missing]
    # An instance can have a method of its own, but not by setting it to None.
    return [*tests, _isinstance(wanted)] if any(hasattr(wanted, name) for name in missing) else tests


def _isinstance(cls: type) -> Matcher:
    return Matcher("predicate", functools.partial(type(cls).__instancecheck__, cls))


def _is_subclass(base: type, value: Any) -> bool:
    if not inherits(type(value), type):
        return False
    return missing_members(value, base) == [] if is_protocol(base) else claims(base, value)


def _content_tests(alternative: Alternative, building: dict[Pattern, Matcher]) -> list[Matcher]:
    tests = [Matcher("predicate", predicate) for predicate in alternative.predicates]
    if alternative.layout and alternative.inspects_parts:
        tests.insert(0, Matcher(alternative.layout, None, *(whole_matcher(p, building) for p in alternative.parts)))
    return tests


def whole_matcher(pattern: Pattern, building: dict[Pattern, Matcher]) -> Matcher:
    """For an element, of which no guard knows anything."""
    if pattern in building:
        return building[pattern]
    cell: list[Matcher] = []
    is_recursive = _contains(pattern, pattern, set())
    if is_recursive:
        building[pattern] = Matcher("recursive", cell)
    cell.append(any_of([all_of([*_element_tests(a), *_content_tests(a, building)]) for a in pattern.alternatives]))
    return building.setdefault(pattern, cell[0])


def _element_tests(alternative: Alternative) -> list[Matcher]:
    cls = alternative.cls
    if alternative.literal:
        return [Matcher("literal", *alternative.literal)]
    if alternative.subclass_of is not None:
        return [Matcher("predicate", functools.partial(_is_subclass, alternative.subclass_of))]
    if is_protocol(cls) or judges_instances(cls):
        return [_isinstance(cls)]
    return [Matcher("nominal" if is_nominal(cls) else "virtual", cls)]


def _contains(pattern: Pattern, wanted: Pattern, seen: set[Pattern]) -> bool:
    parts = {part for alternative in pattern.alternatives for part in alternative.parts} - seen
    seen |= parts
    return wanted in parts or any(_contains(part, wanted, seen) for part in parts)


def all_of(tests: list[Matcher]) -> Matcher:
    return tests[0] if len(tests) == 1 else Matcher("all_of", None, *tests)


def any_of(tests: list[Matcher]) -> Matcher:
    return tests[0] if len(tests) == 1 else Matcher("any_of", None, *tests)
