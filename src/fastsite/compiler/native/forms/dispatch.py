"""Calls of a call site, such as a dispatched or generic function, whose targets are compiled functions.

The site's own table finds the target, so machine code assumes nothing of its rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...._fastsite import BoundRule, CallSite, Function, HotRules, guarded_tags
from ..layout import WORD, L
from ..text import address_of
from ..translator import Translator, Way
from ..values import Value, borrowed
from .inlining import can_inline

MOST_INLINED_INSTRUCTIONS = 300
MOST_TARGETS_IN_TURN = 2
MOST_ARGUMENTS = 8

# Ends the instruction with a call of a function that is expected to be the given one, or else any compiled one.
Caller = Callable[[Value, Any, list[Value]], None]


def _compiled_rules(site: CallSite) -> list[tuple[BoundRule, Function]]:
    """The hottest first. The attributes are read through the class, since a function may have its own."""
    hottest, rules = (getattr(CallSite, name).__get__(site) for name in ("target", "rules"))
    pairs = [(rule, rule.target) for rule in [*hottest, *rules]] if isinstance(hottest, HotRules) else []
    return [(rule, target) for rule, target in pairs if type(target) is Function]


def _routes(rules: list[tuple[BoundRule, Function]], position: int) -> dict[int, Function]:
    """The class tags of one argument that have each led to one target alone."""
    targets: dict[int, set[Function]] = {}
    for rule, target in rules:
        if tag := guarded_tags(rule).get(position):
            targets.setdefault(tag, set()).add(target)
    return {tag: found.pop() for tag, found in targets.items() if len(found) == 1}


def ways_to_dispatch(
    t: Translator, operand: int, site: CallSite, listed: tuple[int, ...], call: Caller
) -> Iterator[Way | None]:
    def find_target() -> str:
        if t.is_unproven(*found):
            pointer, arguments = t.expect_pointer(t.read(operand)), [t.read(each) for each in listed]
            for position, value in enumerate(arguments):
                t.store("ptr", t.full_word(value), "%arguments", WORD * position)
            t.argument_count = max(t.argument_count, len(listed))
            t.state.facts[found] = t.call(
                "ptr", "dispatched_target", f"ptr {pointer}", "ptr %arguments", f"i32 {len(listed)}"
            )
        return t.state.facts[found]  # type: ignore[no-any-return]

    def write(expected: Function | None) -> None:
        target = find_target()
        t.guard(
            t.compare("eq", "ptr", target, address_of(expected)) if expected else t.compare("ne", "ptr", target, "null")
        )
        del t.state.facts[found]
        call(borrowed(target, Function), expected and expected.code, [t.read(each) for each in listed])

    def write_routed(position: int, routes: dict[int, Function]) -> None:
        """The class is known sooner than the target, so a jump that the processor has guessed wrong costs less."""
        find_target()
        tag = t.load("i32", t.class_of(t.expect_pointer(t.read(listed[position]))), L.class_tag)
        t.switch(tag, routes, write)

    found = "target", t.activation.path, t.activation.index
    rules = _compiled_rules(site) if L.counts_in_line and len(listed) <= MOST_ARGUMENTS else []
    targets = list(dict.fromkeys([target for _, target in rules]))
    is_small = sum([each.code.length for each in targets if each.code.is_prepared]) <= MOST_INLINED_INSTRUCTIONS
    inlined = [each for each in targets if is_small and can_inline(t, each.code, len(listed))]
    if len(inlined) > MOST_TARGETS_IN_TURN and listed:
        choices = [_routes(rules, position) for position in range(len(listed))]
        best = max(choices, key=len)
        routes = {tag: target for tag, target in best.items() if target in inlined}
        yield partial(write_routed, choices.index(best), routes)
        inlined = [each for each in inlined if each not in routes.values()]
    yield from [partial(write, each) for each in inlined[: 2 * MOST_TARGETS_IN_TURN]]
    if targets:
        yield partial(write, None)
    yield None
