"""Where each label can be seen from.

A jump may leave anything but its lambda. It may enter a block that declares no variables, a branch, a case or a loop,
but no other expression, no protected region and no variable's scope: it would skip what those need done first.
"""

from __future__ import annotations

from .base import Node, Part, Reducible
from .nodes import At, Block, Case, Conditional, Goto, Label, LabelTarget, Lambda, Loop, Switch


class ScopeError(ValueError):
    """A tree uses a variable that is not in scope, or jumps to somewhere that it cannot reach."""


class _Extent:
    """A node, and the times at which a walk entered and left it."""

    def __init__(self, node: Part, start: int) -> None:
        self.node, self.start, self.end = node, start, start


def _split_children(part: Part) -> tuple[tuple[Part, ...], tuple[Part, ...]]:
    """The children that a jump may enter, and the rest."""
    match part:
        case Block(body):
            return body, ()
        case Conditional(test, then, otherwise):
            return (then, otherwise), (test,)
        case Switch(subject, cases, default):
            return (*cases, default), (subject,)
        case Case(tests, body):
            return (body,), tests
        case Loop(body) | At(_, body) | Label(_, body):
            return (body,), ()
        case Lambda():
            return (), tuple(default for default in part.defaults if default is not None)
    return (), part.children


def find_label_scopes(body: Node, function_name: str) -> dict[Node, list[LabelTarget]]:
    """Checks the jumps of one lambda, and groups its labels by the node throughout which they are visible."""
    labels: dict[LabelTarget, _Extent] = {}
    loops: dict[LabelTarget, list[_Extent]] = {}
    jumps: list[tuple[LabelTarget, int]] = []
    pending: list[tuple[Part | _Extent, _Extent | None]] = [(body, None)]
    clock = 0
    while pending:
        part, extent = pending.pop()
        clock += 1
        if isinstance(part, _Extent):
            part.end = clock
            continue
        if isinstance(part, Reducible):
            part = part.reduced
        open_children, closed_children = _split_children(part)
        begins = not isinstance(part, At) if extent is None else isinstance(part, Block) and part.variables
        if open_children and begins:
            extent = _Extent(part, clock)
            pending.append((extent, None))
        if isinstance(part, Loop):
            pending.append((inside := _Extent(part, clock), None))
            for target in filter(None, (part.break_label, part.continue_label)):
                loops.setdefault(target, []).append(inside)
        elif isinstance(part, Goto) and part.target is not None:
            jumps.append((part.target, clock))
        elif isinstance(part, Label) and extent is not None:
            if part.target in labels:
                raise ScopeError(f"{function_name} places the label {part.target.name!r} twice")
            labels[part.target] = extent
        pending += [(child, extent) for child in open_children]
        pending += [(child, None) for child in closed_children]

    scopes: dict[Node, list[LabelTarget]] = {}
    for target, extent in labels.items():
        if target in loops:
            raise ScopeError(f"{function_name} places the label {target.name!r} twice")
        assert isinstance(extent.node, Node)
        scopes.setdefault(extent.node, []).append(target)
    for target, time in jumps:
        extents = [labels[target]] if target in labels else loops.get(target, [])
        if not extents:
            raise ScopeError(f"{function_name} jumps to the label {target.name!r}, which it does not place")
        if not any(extent.start <= time <= extent.end for extent in extents):
            raise ScopeError(
                f"{function_name} cannot jump to the label {target.name!r}: that would enter an expression, a try,"
                " the scope of a variable or a loop that the label belongs to"
            )
    return scopes
