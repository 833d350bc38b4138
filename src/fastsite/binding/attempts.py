"""Trees that try one way, and take another where the first has no answer."""

from __future__ import annotations

from collections.abc import Callable
from types import TracebackType

from .. import expr as E

DECLINED = object()


def unless(marker: object, tried: E.Node, otherwise: E.Node, then: Callable[[E.Node], E.Node] | None = None) -> E.Node:
    """The value of `tried`, or `then(value)`; but if that value is the marker, `otherwise`."""
    result = E.variable(".result")
    found = result if then is None else then(result)
    declines = E.is_(E.assign(result, tried), E.constant(marker))
    return E.block(E.condition(declines, otherwise, found, object), variables=[result])


def or_declined(body: E.Node, error: type[Exception]) -> E.Node:
    """The value of `body`, or DECLINED if it raises. What comes next is then outside the handler, with no context."""
    caught = E.variable(".error")
    # An AttributeError means the same wherever it is raised, but a TypeError from inside a method is that method's.
    test = E.call(_is_refusal, caught) if error is TypeError else True
    return E.try_(
        E.block(body, None) if body.type is E.void else body, E.catch(error, DECLINED, variable=caught, when=test)
    )


def _is_refusal(error: BaseException) -> bool:
    """Whether the operation itself raised this, and not any code that it called."""
    return past_helpers(error) is None


def past_helpers(error: BaseException) -> TracebackType | None:
    """The error's traceback, less the frames of the runtime's helpers that it begins with."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_globals.get("__guest_helpers__"):
        entry = entry.tb_next
    return entry


def attempt(body: E.Node, error: type[Exception], otherwise: E.Node) -> E.Node:
    return unless(DECLINED, or_declined(body, error), otherwise)


def negation(truth: E.Node) -> E.Node:
    if isinstance(truth, E.Constant):
        return E.constant(not truth.value)
    return E.not_(truth.operand if isinstance(truth, E.Unary) and truth.op == "truth" else truth)
