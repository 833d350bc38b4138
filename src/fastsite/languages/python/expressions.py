"""Translates names, literals, operators, members, indexes, calls and displays."""

from __future__ import annotations

import ast
import sys
from typing import TYPE_CHECKING, Any, TypeGuard

from ... import expr as E
from .base import FALSE, NONE, TRUE, BaseTranslator, Steps, is_inert
from .folding import fold
from .operations import boxed
from .support import MISSING

if TYPE_CHECKING:
    from ...expr.nodes import Argument

_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_JOIN = E.constant("".join)
_LEAST_ITEMS_TO_COPY = 8


def values_of(nodes: list[Any]) -> tuple[object, ...] | None:
    """The values of some nodes, if all are constants."""
    for node in nodes:
        if node.__class__ is not E.Constant:
            return None
    return tuple([node.value for node in nodes])


def _calls_super(node: ast.expr) -> TypeGuard[ast.Call]:
    return (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super" and not node.keywords
    )


class ExpressionTranslator(BaseTranslator):
    def optional(self, node: ast.expr | None) -> E.Node:
        return NONE if node is None else self.visit(node)

    def test(self, node: ast.expr) -> E.Node:
        """An expression of which only the truth is wanted. No operand's truth is asked for twice."""
        if isinstance(node, ast.BoolOp):
            return self.logical(node, [self.test(value) for value in node.values])
        if isinstance(node, ast.Compare) and len(node.ops) > 1:
            return self.chain(node, for_truth=True)
        if isinstance(node, ast.IfExp):
            return E.condition(self.test(node.test), E.truth(self.test(node.body)), E.truth(self.test(node.orelse)))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.at(node, E.Unary("not_", self.test(node.operand)))
        tree = self.visit(node)
        if isinstance(tree, E.Constant):
            return TRUE if tree.value else FALSE
        return tree

    def visit_Constant(self, node: ast.Constant) -> E.Node:
        return self.constant(node.value)

    def visit_Name(self, node: ast.Name) -> E.Node:
        if node.id == "__debug__":
            return E.constant(__debug__)
        tree = self.load(node.id)
        return tree if tree in self.known else self.at(node, tree)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> E.Node:
        return self.at(node, self.store(node.target.id, self.visit(node.value)))

    # Operators

    def logical(self, node: ast.BoolOp, operands: list[E.Node]) -> E.Node:
        op, tree = "and_also" if isinstance(node.op, ast.And) else "or_else", operands.pop()
        while operands:
            tree = E.Logical(op, operands.pop(), tree)
        return tree

    def visit_BoolOp(self, node: ast.BoolOp) -> E.Node:
        return self.at(node, self.logical(node, [self.visit(value) for value in node.values]))

    def visit_IfExp(self, node: ast.IfExp) -> E.Node:
        return E.Conditional(self.test(node.test), self.visit(node.body), self.visit(node.orelse))

    def visit_BinOp(self, node: ast.BinOp) -> E.Node:
        left, right = self.visit(node.left), self.visit(node.right)
        if left.__class__ is E.Constant and right.__class__ is E.Constant and self.source.lazy:
            value = fold(node.op, left.value, right.value)
            if value is not MISSING:
                return self.constant(value)
        return self.at(node, self.binary(node.op, left, right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> E.Node:
        operand = self.visit(node.operand)
        if isinstance(node.op, ast.Not):
            # Outside a test, CPython makes the operand's value, and then asks for the truth of that afresh.
            is_choice = isinstance(node.operand, ast.BoolOp) or len(getattr(node.operand, "ops", ())) > 1
            held = E.convert(operand, object) if is_choice and operand.type is object else operand
            return self.at(node, E.Unary("not_", held))
        if isinstance(operand, E.Constant) and (value := fold(node.op, operand.value)) is not MISSING:
            return self.constant(value)
        return self.at(node, self.unary(node.op, operand))

    def visit_Compare(self, node: ast.Compare) -> E.Node:
        if len(node.ops) > 1:
            return self.chain(node, for_truth=False)
        op, left, right = node.ops[0], self.visit(node.left), node.comparators[0]
        is_search = isinstance(op, (ast.In, ast.NotIn))
        return self.at(node, self.compare(op, left, self.unchanging(right) if is_search else self.visit(right)))

    def compare(self, op: ast.cmpop, left: E.Node, right: E.Node) -> E.Node:
        if isinstance(op, (ast.Is, ast.IsNot)):
            return E.Binary("is_" if isinstance(op, ast.Is) else "is_not", boxed(left), right)
        if not isinstance(op, (ast.In, ast.NotIn)):
            return self.binary(op, left, right)
        steps = Steps()
        item = left if is_inert(right) else steps.hold(left)
        found = steps.finish(E.Binary("contains", boxed(right), item))
        return found if isinstance(op, ast.In) else E.Unary("not_", found)

    def chain(self, node: ast.Compare, for_truth: bool) -> E.Node:
        steps, links = Steps(), []
        left = steps.hold(self.visit(node.left))
        for op, comparator in zip(node.ops, node.comparators, strict=True):
            right = kept = self.visit(comparator)
            if not is_inert(right) and comparator is not node.comparators[-1]:
                kept = steps.temporary(right.type)
                right = E.Assign(kept, right)
            links.append(self.compare(op, left, right))
            left = kept
        tree = links.pop()
        while links:
            tree = E.Logical("and_also", links.pop(), tree)
        return self.at(node, steps.finish(E.truth(tree) if for_truth else tree))

    # Members, indexes and calls

    def at_member(self, node: ast.expr, member: ast.Attribute, tree: E.Node) -> E.Node:
        """As in CPython, a step of a chain that spans lines is on the line of its name."""
        span = self.source.span(node)
        if member.end_lineno is not None and member.end_lineno != span.line and member.end_col_offset is not None:
            span = span._replace(line=member.end_lineno, column=max(member.end_col_offset - len(member.attr), 0))
        return E.At(span, tree)

    def visit_Attribute(self, node: ast.Attribute) -> E.Node:
        return self.at_member(node, node, self.get_member(self.visit(node.value), self.names.scope.mangle(node.attr)))

    def visit_Subscript(self, node: ast.Subscript) -> E.Node:
        return self.at(node, self.get_index(self.visit(node.value), self.visit(node.slice)))

    def visit_Slice(self, node: ast.Slice) -> E.Node:
        parts = [self.optional(node.lower), self.optional(node.upper), self.optional(node.step)]
        values = values_of(parts)
        return E.slice_(*parts) if values is None else E.Constant(slice(*values))

    def visit_Starred(self, node: ast.Starred) -> Any:
        return E.Star(self.visit(node.value))

    def arguments(self, positional: list[ast.expr], keywords: list[ast.keyword]) -> list[Argument]:
        arguments: list[Argument] = [self.visit(argument) for argument in positional]
        for keyword in keywords:
            value = self.visit(keyword.value)
            arguments.append(E.DoubleStar(value) if keyword.arg is None else E.Keyword(keyword.arg, value))
        return arguments

    def visit_Call(self, node: ast.Call) -> E.Node:
        function = node.func
        if isinstance(function, ast.Attribute):
            return self.at_member(node, function, self.call_member(node, function))
        if not _calls_super(node) or node.args:
            return self.at(node, self.invoke(self.visit(function), self.arguments(node.args, node.keywords)))
        callee, found = self.visit(function), self.implied_arguments()
        if not isinstance(found, str):
            return self.at(node, E.super_(*found, callee))
        steps = Steps()
        callee = steps.hold(callee)
        refusal = E.if_(E.is_(callee, super), E.throw(E.call(RuntimeError, f"super(): {found}")))
        return self.at(node, steps.finish(refusal, self.invoke(callee, ())))

    def implied_arguments(self) -> tuple[E.Node, E.Node] | str:
        """Those of `super()`: the cell of the class, and the instance. Or else what is wrong."""
        instance, scope = self.first_parameter, self.names.scope
        if instance is None:
            return "no arguments"
        cls = self.names.find("__class__")
        if cls is None or "__class__" in scope.bound:
            return "__class__ cell not found"
        if instance in self.known:
            return E.cell_of(cls), instance
        error = E.throw(E.call(RuntimeError, "super(): arg[0] deleted"), None)
        return E.cell_of(cls), E.try_(instance, E.catch(NameError, error))

    def call_member(self, node: ast.Call, member: ast.Attribute) -> E.Node:
        owner, name = member.value, self.names.scope.mangle(member.attr)
        if _calls_super(owner) and all(isinstance(each, ast.Name) for each in owner.args):
            found = self.items(owner.args) if owner.args else self.implied_arguments()
            if not isinstance(found, str) and len(found) == 2 and is_inert(found[1]):
                method = self.at(owner, E.super_method(found[0], found[1], name, self.visit(owner.func)))
                return E.Call(method, (found[1], *self.arguments(node.args, node.keywords)))
        return self.invoke_member(self.visit(owner), name, self.arguments(node.args, node.keywords))

    def visit_Yield(self, node: ast.Yield) -> E.Node:
        return self.at(node, E.Yield(self.optional(node.value)))

    def visit_YieldFrom(self, node: ast.YieldFrom) -> E.Node:
        return self.at(node, E.YieldFrom(self.visit(node.value)))

    def visit_Await(self, node: ast.Await) -> E.Node:
        return self.at(node, E.Await(self.visit(node.value)))

    # Displays

    def items(self, nodes: list[ast.expr]) -> list[E.Node]:
        return [self.visit(node) for node in nodes]

    def unchanging(self, node: ast.expr) -> E.Node:
        """An expression that is only searched or iterated over, so a display of constants need not be built."""
        if not isinstance(node, (ast.List, ast.Set)):
            return self.visit(node)
        items = self.items(node.elts)
        if isinstance(node, ast.List):
            return self.tuple_of(node, items)
        values = values_of(items)
        return self.at(node, E.set_(*items)) if values is None else E.Constant(frozenset(values))

    def tuple_of(self, node: ast.AST, items: list[E.Node]) -> E.Node:
        values = values_of(items)
        return self.at(node, E.Collection(tuple, tuple(items))) if values is None else E.Constant(values)

    def visit_Tuple(self, node: ast.Tuple) -> E.Node:
        return self.tuple_of(node, self.items(node.elts))

    def visit_List(self, node: ast.List) -> E.Node:
        items = self.items(node.elts)
        if len(items) >= _LEAST_ITEMS_TO_COPY and (values := values_of(items)) is not None:
            return E.list_(E.star(E.Constant(values)))
        return self.at(node, E.Collection(list, tuple(items)))

    def visit_Set(self, node: ast.Set) -> E.Node:
        items = self.items(node.elts)
        # CPython copies a frozenset here, which decides the order of iteration.
        if len(items) > 2 and (values := values_of(items)) is not None:
            return E.new(set, E.Constant(frozenset(values)))
        # Unlike other displays, a set has no words of its own for a starred item that is not iterable.
        parts = [E.star(E.unary("iter", boxed(each.value))) if isinstance(each, E.Star) else each for each in items]
        return self.at(node, E.set_(*parts))

    def visit_Dict(self, node: ast.Dict) -> E.Node:
        entries = [
            E.DoubleStar(self.visit(value)) if key is None else (self.visit(key), self.visit(value))
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return self.at(node, E.dict_(*entries))

    # Strings

    def visit_JoinedStr(self, node: ast.JoinedStr) -> E.Node:
        parts = self.items(node.values)
        if len(parts) < 2:
            return parts[0] if parts else self.constant("")
        return E.Call(_JOIN, (E.Collection(tuple, tuple(parts)),))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> E.Node:
        value = self.visit(node.value)
        if node.conversion in _CONVERSIONS:
            value = E.call(_CONVERSIONS[node.conversion], value)
        specification = () if node.format_spec is None else (self.visit(node.format_spec),)
        return self.at(node, E.call(format, value, *specification))

    if sys.version_info >= (3, 14):

        def visit_TemplateStr(self, node: ast.TemplateStr) -> E.Node:
            from string.templatelib import Template

            return E.call(Template, *self.items(node.values))

        def visit_Interpolation(self, node: ast.Interpolation) -> E.Node:
            from string.templatelib import Interpolation

            value, conversion = self.visit(node.value), None if node.conversion < 0 else chr(node.conversion)
            specification = "" if node.format_spec is None else self.visit(node.format_spec)
            return self.at(node, E.call(Interpolation, value, node.str, conversion, specification))
