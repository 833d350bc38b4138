"""The rewrite that turns dynamic nodes into calls of sites."""

from __future__ import annotations

from .._fastsite import CallSite
from ..expr import Call, Constant, Deferred, Dynamic, Globals, Node, Part, Quote, Reducible, Visitor
from .shortcuts import shortcut_of


def call_of_site(node: Dynamic) -> Call:
    """Lowering applies this to each dynamic node as it meets it, which saves a pass over the tree."""
    return Call(Constant(CallSite(node.binder)), node.arguments)


class _Rewrite(Visitor):
    def visit_Dynamic(self, node: Dynamic) -> Part:
        return node if shortcut_of(node) else call_of_site(node)

    def enter(self, part: Part) -> Part | None:
        # Explaining a function must not build the bodies that it has put off.
        return (
            part if isinstance(part, (Quote, Globals)) or (isinstance(part, Deferred) and part.built is None) else None
        )

    def visit_Reducible(self, node: Reducible) -> Part:
        return node.reduced


def rewritten(tree: Node) -> Node:
    """The tree that is lowered: with sites for the dynamic nodes that have no shortcut, and reducible nodes reduced."""
    return _Rewrite().visit(tree)  # type: ignore[no-any-return]
