"""The checking mode, which binds again on every hit to find a guard that is too weak."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._explain import name_of
from .._fastsite import Binder, BindingError, Call, Function, Guard, Rule
from .sameness import Likeness

__guest_helpers__ = True


def checked_rule(bind: Callable[[Call], Rule], call: Call, author: str) -> Rule:
    """The rule for the call, with a last test in its guard that asks `bind` what it would say now."""
    rule = bind(call)
    if not isinstance(rule, Rule):
        return rule  # The site reports it.
    static_types, unstable, first_call = call.static_types, call.unstable, _describe_call(call)

    def bound_alike(*args: Any, **kwargs: Any) -> bool:
        again = Call(args, kwargs, static_types=static_types, unstable=unstable)
        try:
            fresh = bind(again)
            is_alike = isinstance(fresh, Rule) and Likeness()(rule.target, fresh.target)
        except RecursionError:
            return True  # The guest is near the end of its stack, and must meet that in its own words.
        if not is_alike:
            raise BindingError(
                f"{author} made a rule whose guard is too weak\n"
                f"  the guard: {rule.guard!r}\n"
                f"  bound for {first_call}: {_describe_target(rule.target)}\n"
                f"  but for {_describe_call(again)}: {_describe_target(getattr(fresh, 'target', fresh))}"
            )
        return True

    bound_alike.__qualname__ = "bound alike"
    return Rule(rule.guard & Guard.test(bound_alike), rule.target, weak=rule.weak, keeper=rule.keeper)


def _describe_call(call: Call) -> str:
    from reprlib import repr as brief

    return f"({', '.join([*map(brief, call.args), *[f'{k}={brief(v)}' for k, v in call.kwargs.items()]])})"


def _describe_target(target: Any) -> str:
    if isinstance(target, Function):
        return " ".join(str(target.tree.body).split())
    captured = [repr(cell.cell_contents) for cell in getattr(target, "__closure__", None) or ()]
    return name_of(target) + (f" over {', '.join(captured)}" if captured else "")


class checked(Binder):
    """A binder that gives the rules of another, and raises `BindingError` at a hit that it would now bind otherwise."""

    def __init__(self, binder: Binder) -> None:
        if not isinstance(binder, Binder):
            raise TypeError(f"checked() needs an instance of a Binder subclass, not {binder!r}")
        self.binder = binder

    def bind(self, call: Call) -> Rule:
        return checked_rule(self.binder.bind, call, f"{type(self.binder).__qualname__}.bind()")
