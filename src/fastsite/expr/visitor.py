"""Walking and rewriting trees. Neither recurses, so a tree may be of any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .base import Node, Part
from .nodes import Deferred


def children_of(part: Part) -> tuple[Part, ...]:
    """Like `part.children`, but this builds a deferred body."""
    return (part.force(), *part.captures) if isinstance(part, Deferred) else part.children


def walk(tree: Part) -> Iterator[Part]:
    """Each part of a tree, once: a parent before its children, and those from left to right."""
    pending, seen = [tree], set()
    while pending:
        part = pending.pop()
        if part not in seen:
            seen.add(part)
            yield part
            pending += reversed(children_of(part))


class Visitor:
    """Rewrites a tree from the leaves up, sharing every part that does not change.

    Define `visit_Binary(node)` and the like, for any class of part or a base of it. Each gets a part whose children
    have been rewritten, and returns it or its replacement. A part that is in the tree twice is visited once.
    """

    def enter(self, part: Part) -> Part | None:
        """Called on the way down. Return a part to use as it is, in place of this one and all below it."""
        return None

    def leave(self, part: Part) -> Part:
        """Called on the way up, to find the `visit_` method."""
        for cls in type(part).__mro__:
            method = getattr(self, f"visit_{cls.__name__}", None)
            if method is not None:
                return method(part)  # type: ignore[no-any-return]
        return part

    def visit(self, tree: Part) -> Any:
        done: dict[Part, Part] = {}
        pending = [(tree, False)]
        while pending:
            part, entered = pending.pop()
            if part in done:
                continue
            if isinstance(part, Deferred) and entered:
                same = all(done[child] is child for child in children_of(part))
                result: Part | None = part if same else done[part.force()]
            elif entered:
                result = self.leave(part.with_children(done.__getitem__))
            elif (result := self.enter(part)) is None:
                pending.append((part, True))
                pending += [(child, False) for child in reversed(children_of(part))]
                continue
            if not isinstance(result, Part):
                raise TypeError(f"a visitor must return a part of a tree, but returned {result!r} for {part!r}")
            done[part] = result
        return done[tree]


def rewrite(tree: Node, replace: Callable[[Any], Part]) -> Node:
    """A `Visitor` of one function: `replace(part)` returns the part or its replacement."""
    visitor = Visitor()
    visitor.leave = replace  # type: ignore[method-assign, assignment]
    return visitor.visit(tree)  # type: ignore[no-any-return]
