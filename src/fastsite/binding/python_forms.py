"""What each message is in Python, as a plain node over its operands."""

from __future__ import annotations

from typing import Any

from .. import expr as E
from .. import messages as M


def plain_form(message: M.Message, target: E.Node, *rest: Any) -> E.Node | None:
    """The one node that uses each operand once and in order, or None if Python has no such operation."""
    match message, rest:
        case M.GetMember(name, ignore_case=False), ():
            return E.Member(target, name)
        case M.SetMember(name, ignore_case=False), (E.Node() as value,):
            return E.Assign(E.Member(target, name), value)
        case M.DeleteMember(name, ignore_case=False), ():
            return E.Delete(E.Member(target, name))
        case M.InvokeMember(name, ignore_case=False), _:
            return E.Call(E.Member(target, name), rest)
        case M.Invoke(receiver=False), _:
            return E.Call(target, rest)
        case M.GetIndex(), (E.Node() as key,):
            return E.Index(target, key)
        case M.SetIndex(), (E.Node() as key, E.Node() as value):
            return E.Assign(E.Index(target, key), value)
        case M.DeleteIndex(), (E.Node() as key,):
            return E.Delete(E.Index(target, key))
        case M.Unary(op), () if operation := M.UNARY_OPERATORS[op]:
            return E.Unary(operation, target)
        case M.Binary(op), (E.Node() as right,) if operation := M.BINARY_OPERATORS[op]:
            return E.Binary(operation, target, right)
    return None
