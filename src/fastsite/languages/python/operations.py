"""The operations on objects. Every dynamic node is made here, with a binder of `fastsite.python`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ... import Binder, python
from ... import expr as E
from ... import messages as M

if TYPE_CHECKING:
    from ...expr.nodes import Argument

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.USub: "-", ast.UAdd: "+", ast.Invert: "~"},
}


@lru_cache(maxsize=4096)
def _binder(message: Callable[..., M.Message], *fields: str) -> Binder:
    return python.binder(message(*fields))


def boxed(node: E.Node) -> E.Node:
    return node if node.type is object else E.Convert(node, object)


class Operations:
    """A subclass can override these, to give some operands a static meaning."""

    def binary(self, op: ast.operator | ast.cmpop, left: E.Node, right: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.Binary, SYMBOLS[op.__class__]), (left, right))

    def in_place(self, op: ast.operator, left: E.Node, right: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.Binary, SYMBOLS[op.__class__] + "="), (left, right))

    def unary(self, op: ast.unaryop, operand: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.Unary, SYMBOLS[op.__class__]), (operand,))

    def get_member(self, owner: E.Node, name: str) -> E.Node:
        return E.Dynamic(_binder(M.GetMember, name), (owner,))

    def set_member(self, owner: E.Node, name: str, value: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.SetMember, name), (owner, value))

    def delete_member(self, owner: E.Node, name: str) -> E.Node:
        return E.Dynamic(_binder(M.DeleteMember, name), (owner,))

    def get_index(self, owner: E.Node, key: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.GetIndex), (owner, key))

    def set_index(self, owner: E.Node, key: E.Node, value: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.SetIndex), (owner, key, value))

    def delete_index(self, owner: E.Node, key: E.Node) -> E.Node:
        return E.Dynamic(_binder(M.DeleteIndex), (owner, key))

    def invoke(self, function: E.Node, arguments: Sequence[Argument]) -> E.Node:
        return E.Dynamic(_binder(M.Invoke), (function, *arguments))

    def invoke_member(self, owner: E.Node, name: str, arguments: Sequence[Argument]) -> E.Node:
        for argument in arguments:
            # A site gets its arguments spread, which would look the member up too late.
            if argument.__class__ is E.Star or argument.__class__ is E.DoubleStar:
                return self.invoke(self.get_member(owner, name), arguments)
        return E.Dynamic(_binder(M.InvokeMember, name), (owner, *arguments))
