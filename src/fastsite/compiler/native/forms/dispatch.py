"""Calls of a call site, such as a dispatched or generic function, whose targets are compiled functions.

The site's own table finds the target, so machine code assumes nothing of its rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...._fastsite import CallSite, Function, HotRules
from ..layout import WORD, L
from ..text import address_of
from ..translator import Translator, Way
from ..values import Value, borrowed
from .inlining import can_inline

MOST_INLINED_TARGETS = 4
MOST_ARGUMENTS = 8

# Ends the instruction with a call of a function that is expected to be the given one, or else any compiled one.
Caller = Callable[[Value, Any, list[Value]], None]


def _compiled_targets(site: CallSite) -> list[Function]:
    """The hottest first. The attributes are read through the class, since a function may have its own."""
    hottest, rules = (getattr(CallSite, name).__get__(site) for name in ("target", "rules"))
    targets = [rule.target for rule in [*hottest, *rules]] if isinstance(hottest, HotRules) else []
    return list(dict.fromkeys([each for each in targets if type(each) is Function]))


def ways_to_dispatch(
    t: Translator, operand: int, site: CallSite, listed: tuple[int, ...], call: Caller
) -> Iterator[Way | None]:
    def write(expected: Function | None) -> None:
        pointer, arguments = t.expect_pointer(t.read(operand)), [t.read(each) for each in listed]
        if t.is_unproven(*found):
            for position, value in enumerate(arguments):
                t.store("ptr", t.full_word(value), "%arguments", WORD * position)
            t.argument_count = max(t.argument_count, len(listed))
            t.state.facts[found] = t.call(
                "ptr", "dispatched_target", f"ptr {pointer}", "ptr %arguments", f"i32 {len(listed)}"
            )
        target = t.state.facts[found]
        t.guard(
            t.compare("ne", "ptr", target, "null")
            if expected is None
            else t.compare("eq", "ptr", target, address_of(expected))
        )
        del t.state.facts[found]
        call(borrowed(target, Function), expected and expected.code, arguments)

    found = "target", t.activation.path, t.activation.index
    targets = _compiled_targets(site) if L.counts_in_line and len(listed) <= MOST_ARGUMENTS else []
    if len(targets) <= MOST_INLINED_TARGETS:
        yield from [partial(write, each) for each in targets if can_inline(t, each.code, len(listed))]
    if targets:
        yield partial(write, None)
    yield None
