"""Translates operations to plain nodes, which are easier to match than dynamic ones and mean what CPython's do."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import expr as E
from .._fastsite import ValueType
from ..expr.operators import COMPARISONS, IN_PLACE_FORM
from ..languages.python import Translator
from ..languages.python.operations import boxed

if TYPE_CHECKING:
    from ..expr.nodes import Argument

OPERATOR_NAMES: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}


def as_object(node: E.Node) -> E.Node:
    """A node of a value type is boxed, so that no operation on it is static."""
    return boxed(node) if isinstance(node.type, ValueType) else node


class PlainTranslator(Translator):
    def operate(self, op: str, left: E.Node, right: E.Node, in_place: bool = False) -> E.Node:
        return E.Binary(IN_PLACE_FORM[op] if in_place else op, as_object(left), right)

    def binary(self, op: ast.operator | ast.cmpop, left: E.Node, right: E.Node) -> E.Node:
        return self.operate(OPERATOR_NAMES[type(op)], left, right)

    def in_place(self, op: ast.operator, left: E.Node, right: E.Node) -> E.Node:
        return self.operate(OPERATOR_NAMES[type(op)], left, right, in_place=True)

    def unary(self, op: ast.unaryop, operand: E.Node) -> E.Node:
        return E.Unary(OPERATOR_NAMES[type(op)], as_object(operand))

    def compare(self, op: ast.cmpop, left: E.Node, right: E.Node) -> E.Node:
        if not isinstance(op, ast.In | ast.NotIn):
            return super().compare(op, left, right)
        found = E.In(left, right)
        return found if isinstance(op, ast.In) else E.not_(found)

    def keeps_chains(self) -> bool:
        return True

    def chain(self, node: ast.Compare, for_truth: bool) -> E.Node:
        ops = tuple([OPERATOR_NAMES.get(type(op), "") for op in node.ops])
        if not self.keeps_chains() or not all(op in COMPARISONS for op in ops):
            return super().chain(node, for_truth)
        return self.at(node, E.Chain(ops, tuple(map(as_object, self.items([node.left, *node.comparators]))), for_truth))

    def get_member(self, owner: E.Node, name: str) -> E.Node:
        return E.Member(owner, name)

    def set_member(self, owner: E.Node, name: str, value: E.Node) -> E.Node:
        return E.Assign(E.Member(as_object(owner), name), value)

    def delete_member(self, owner: E.Node, name: str) -> E.Node:
        return E.Delete(E.Member(as_object(owner), name))

    def get_index(self, owner: E.Node, key: E.Node) -> E.Node:
        return E.Index(owner, as_object(key))

    def set_index(self, owner: E.Node, key: E.Node, value: E.Node) -> E.Node:
        return E.Assign(E.Index(owner, as_object(key)), value)

    def delete_index(self, owner: E.Node, key: E.Node) -> E.Node:
        return E.Delete(E.Index(owner, as_object(key)))

    def invoke(self, function: E.Node, arguments: Sequence[Argument]) -> E.Node:
        return E.Call(function, tuple(arguments))

    def invoke_member(self, owner: E.Node, name: str, arguments: Sequence[Argument]) -> E.Node:
        return E.Call(E.Member(owner, name), tuple(arguments))
