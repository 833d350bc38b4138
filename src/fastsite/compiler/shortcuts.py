"""Turns a binder's shortcut into the name of the one operation that a dynamic node is lowered to."""

from __future__ import annotations

from typing import Any

from ..expr import Assign, Binary, Call, Delete, Dynamic, Index, Keyword, Member, Node, Unary, Variable

# An operation, and the name of the member that it uses.
Shortcut = tuple[str, str | None]

_UNARY = {"neg", "pos", "invert", "abs", "iter", "truth"}


def shortcut_of(node: Dynamic) -> Shortcut | None:
    """None if the node needs a site from the start."""
    binder, arguments = node.binder, node.arguments
    # Named and starred arguments come last, and most nodes have none.
    shape = len(arguments) if all(isinstance(each, Node) for each in arguments) else None
    known = binder._known_shortcut
    if known is not None and known[0] == shape:
        return known[1]  # type: ignore[no-any-return]
    holders = tuple([_holder_for(each) for each in arguments])
    shortcut = _read(binder.shortcut(*holders), holders) if holders and isinstance(holders[0], Node) else None
    if shape is not None:
        binder._known_shortcut = shape, shortcut
    return shortcut


def _holder_for(argument: Any) -> Any:
    holder = Variable("argument")
    return holder if isinstance(argument, Node) else argument.replace(value=holder)


def _read(plain: Node | None, holders: tuple[Any, ...]) -> Shortcut | None:
    operands: tuple[Any, ...]
    name: Any = None
    match plain:
        case None:
            return None
        case Member(owner, name):
            operation, operands = "getattr", (owner,)
        case Index(owner, key):
            operation, operands = "getitem", (owner, key)
        case Assign(Member(owner, name), value):
            operation, operands = "setattr", (owner, value)
        case Assign(Index(owner, key), value):
            operation, operands = "setitem", (owner, key, value)
        case Delete(Member(owner, name)):
            operation, operands = "delattr", (owner,)
        case Delete(Index(owner, key)):
            operation, operands = "delitem", (owner, key)
        case Binary(op, left, right) if plain.type is object:
            operation, operands = op.rstrip("_"), (left, right)
        case Unary(op, operand) if op in _UNARY:
            operation, operands = op, (operand,)
        case Call(Member(owner, name), rest) if all(isinstance(each, (Node, Keyword)) for each in rest):
            operation, operands = "call", (owner, *rest)
        case Call(function, rest):
            operation, operands = "call", (function, *rest)
        case _:
            return None
    return (operation, name) if operands == holders else None
