"""From a rule's syntax tree to an expression tree that reads a record."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from types import MethodDescriptorType
from typing import Any

import fastsite as fs
from fastsite import expr as E
from fastsite.hosting import CompileError, Source

from . import bounds
from .calls import AllowedMethod, data

MOST_DEPTH = 150

_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.Is: "is_", ast.IsNot: "is_not"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "not_"},
}
_CHECKED = {"pow": bounds.power, "lshift": bounds.shift, "mul": bounds.multiply, "mod": bounds.remainder}
_SITES = {
    "add": bounds.Checked(operator.add, bounds.add),
    "mul": bounds.Checked(operator.mul, bounds.multiply),
    "mod": bounds.Checked(operator.mod, bounds.remainder),
}
_REFUSED = {"Lambda": "lambda", "NamedExpr": "assignment", "YieldFrom": "yield", "TemplateStr": "a template string"}
# These lead from a generator or a traceback to the host's variables, with no underscore.
_FRAME_MEMBERS = {"ag_frame", "cr_frame", "gi_frame", "tb_frame", "f_back", "f_builtins", "f_globals", "f_locals"}
_CONVERSIONS: dict[int, Callable[[object], str]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Translator:
    def __init__(
        self,
        source: Source,
        functions: Mapping[str, list[Callable[..., Any]]],
        shared: Mapping[str, Any],
        private_members: bool,
    ) -> None:
        self.source, self.functions, self.shared, self.private_members = source, functions, shared, private_members
        self.record = E.parameter("record", kind="positional_only")
        self.turns = E.variable(".turns", fs.int64)
        self._reads: list[tuple[int, int, str]] = []
        self.has_loops = False
        self._locals: dict[str, E.Variable] = {}
        self._depth = self._powers = 0

    def names_in_order(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([name for _, _, name in sorted(self._reads)]))

    def refuse(self, node: Any, message: str) -> CompileError:
        start = self.source.offset(node.lineno, node.col_offset)
        return self.source.error(message, start, self.source.offset(node.end_lineno, node.end_col_offset))

    def visit(self, node: ast.expr) -> E.Node:
        kind = type(node).__name__
        method = getattr(self, f"visit_{kind}", None)
        if method is None:
            raise self.refuse(node, f"{_REFUSED.get(kind, kind.lower())} is not allowed in a rule")
        if self._depth == MOST_DEPTH:
            raise self.refuse(node, f"the rule is nested more than {MOST_DEPTH} deep")
        self._depth += 1
        tree: E.Node = method(node)
        self._depth -= 1
        if isinstance(tree, E.Constant):
            return tree
        return E.at((self.source.name, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset), tree)

    def items(self, nodes: list[ast.expr]) -> list[Any]:
        return [E.star(self.visit(each.value)) if isinstance(each, ast.Starred) else self.visit(each) for each in nodes]

    # Values

    def visit_Constant(self, node: ast.Constant) -> E.Node:
        return E.constant(node.value)

    def visit_Name(self, node: ast.Name) -> E.Node:
        if node.id in self._locals:
            return self._locals[node.id]
        if node.id == "__builtins__":  # a Python script may have left it in a scope
            raise self.refuse(node, f"the name {node.id!r} is private")
        self._reads.append((node.lineno, node.col_offset, node.id))
        field, fallback = E.index(self.record, node.id), E.global_(node.id)
        if node.id in self.shared:
            return E.condition(E.contains(self.record, node.id), field, fallback)
        return E.try_(field, E.catch(KeyError, fallback))

    def visit_Attribute(self, node: ast.Attribute) -> E.Node:
        if not self.private_members and (node.attr.startswith("_") or node.attr in _FRAME_MEMBERS):
            raise self.refuse(node, f"the member {node.attr!r} is private")
        return E.member(self.visit(node.value), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> E.Node:
        return E.index(self.visit(node.value), self.visit(node.slice))

    def visit_Slice(self, node: ast.Slice) -> E.Node:
        return E.slice_(*[part and self.visit(part) for part in (node.lower, node.upper, node.step)])

    def visit_Tuple(self, node: ast.Tuple) -> E.Node:
        return E.tuple_(*self.items(node.elts))

    def visit_List(self, node: ast.List) -> E.Node:
        return E.list_(*self.items(node.elts))

    def visit_Set(self, node: ast.Set) -> E.Node:
        return E.set_(*self.items(node.elts))

    def visit_Dict(self, node: ast.Dict) -> E.Node:
        pairs = zip(node.keys, node.values, strict=True)
        return E.dict_(*[(self.visit(k), self.visit(v)) if k else E.double_star(self.visit(v)) for k, v in pairs])

    def visit_JoinedStr(self, node: ast.JoinedStr) -> E.Node:
        return E.call("".join, E.tuple_(*self.items(node.values)))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> E.Node:
        value = self.visit(node.value)
        if node.conversion in _CONVERSIONS:
            value = E.call(_CONVERSIONS[node.conversion], value)
        return (
            E.call(bounds.formatted, value, self.visit(node.format_spec)) if node.format_spec else E.call(format, value)
        )

    # Operators

    def visit_UnaryOp(self, node: ast.UnaryOp) -> E.Node:
        name, operand = _OPERATORS[type(node.op)], self.visit(node.operand)
        folded = self.fold(node, getattr(operator, name), operand) if name != "invert" else None
        return E.unary(name, operand) if folded is None else folded

    def visit_BinOp(self, node: ast.BinOp) -> E.Node:
        name, powers_before = _OPERATORS[type(node.op)], self._powers
        left, right = self.visit(node.left), self.visit(node.right)
        # Without a power or a loop, a product of integers is no longer than the rule and the record together.
        may_be_huge = self._powers > powers_before or bool(self._locals)
        self._powers += name in ("pow", "lshift")
        checked = _CHECKED.get(name)
        folded = self.fold(node, checked or (bounds.add if name == "add" else getattr(operator, name)), left, right)
        if folded is not None:
            return folded
        if name == "add" and self._locals:
            return E.dynamic(_SITES[name], left, right)
        if checked is None or (name != "mod" and float in (_class_of(left), _class_of(right))):
            return E.binary(name, left, right)
        if name == "mod" or (name == "mul" and not may_be_huge):
            return E.dynamic(_SITES[name], left, right)
        return E.call(checked, left, right)

    def fold(self, node: ast.expr, function: Callable[..., Any], *operands: Any) -> E.Node | None:
        """The value of an operation on constants. One that is too large is refused now; other errors wait."""
        if not all(isinstance(each, E.Constant) for each in operands):
            return None
        try:
            value = function(*[each.value for each in operands])
        except bounds.TooLarge as error:
            raise self.refuse(node, str(error)) from None
        except (ArithmeticError, TypeError, ValueError, Warning):
            return None
        # A rule does not hold on to long text.
        return None if isinstance(value, (str, bytes)) and len(value) > 1000 else E.constant(value)

    def visit_BoolOp(self, node: ast.BoolOp) -> E.Node:
        return (E.and_also if isinstance(node.op, ast.And) else E.or_else)(*self.items(node.values))

    def visit_IfExp(self, node: ast.IfExp) -> E.Node:
        return E.condition(self.visit(node.test), self.visit(node.body), self.visit(node.orelse))

    def visit_Compare(self, node: ast.Compare) -> E.Node:
        left, tests, temporaries = self.visit(node.left), [], []
        for index, (op, operand) in enumerate(zip(node.ops, node.comparators, strict=True), 1):
            is_last, is_membership = index == len(node.ops), isinstance(op, (ast.In, ast.NotIn))
            right = following = self.container(operand) if is_last and is_membership else self.visit(operand)
            if not is_last and not isinstance(right, E.Constant):
                following = E.variable(".operand")
                temporaries.append(following)
                right = E.assign(following, right)
            if is_membership:
                item = E.variable(".item")
                found: E.Node = E.contains(right, left)
                if not isinstance(left, E.Constant) and not isinstance(right, E.Constant):
                    found = E.block(E.assign(item, left), E.contains(right, item), variables=[item])
                tests.append(found if isinstance(op, ast.In) else E.not_(found))
            else:
                tests.append(E.binary(_OPERATORS[type(op)], left, right))
            left = following
        return E.block(E.and_also(*tests), variables=temporaries) if temporaries else E.and_also(*tests)

    def container(self, node: ast.expr) -> E.Node:
        """The right side of `in`. A display of constants is built once."""
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            try:
                values = [ast.literal_eval(each) for each in node.elts if not hasattr(each, "elts")]
                if len(values) == len(node.elts):
                    return E.constant(frozenset(values) if isinstance(node, ast.Set) else tuple(values))
            except (ValueError, TypeError):
                pass
        return self.visit(node)

    # Calls

    def visit_Call(self, node: ast.Call) -> E.Node:
        callee = node.func
        if not isinstance(callee, (ast.Name, ast.Attribute)):
            raise self.refuse(callee, "only a function's name or a method can be called")
        name, what = (callee.id, "function") if isinstance(callee, ast.Name) else (callee.attr, "method")
        if name not in self.functions:
            raise self.refuse(callee, f"the {what} {name!r} is not allowed")
        arguments = [*self.items(node.args), *map(self.keyword, node.keywords)]
        if len({each.arg for each in node.keywords}) < len(node.keywords):
            raise self.refuse(node, "a keyword argument is repeated")
        functions = self.functions[name]
        if isinstance(callee, ast.Name):
            return E.call(functions[-1], *arguments)
        receiver = E.variable(".receiver")
        method: E.Node = E.dynamic(AllowedMethod(name, list(functions)), receiver)
        for each in functions:
            # A built-in class cannot change, so its own instances need no site.
            if isinstance(each, MethodDescriptorType) and each.__name__ == name:
                method = E.condition(E.type_is(receiver, each.__objclass__, exact=True), each, method)
        call = E.call(method, receiver, *arguments)
        return E.block(E.assign(receiver, self.visit(callee.value)), call, variables=[receiver])

    def keyword(self, node: ast.keyword) -> E.Keyword:
        if node.arg is None:
            raise self.refuse(node, "** is not allowed in a call")
        if node.arg == "key" and isinstance(node.value, ast.Name) and node.value.id in self.functions:
            return E.keyword(node.arg, self.functions[node.value.id][-1])
        value = self.visit(node.value)
        return E.keyword(node.arg, value if isinstance(value, E.Constant) else E.call(data, value))

    # Comprehensions

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> E.Node:
        first = E.parameter(".first")
        iterable = E.call(iter, self.visit(node.generators[0].iter))
        loops = self.loops(node.generators, first, lambda: E.yield_(self.visit(node.elt)))
        return E.call(E.lambda_([first], loops, name="<genexpr>"), iterable)

    def visit_ListComp(self, node: ast.ListComp) -> E.Node:
        return self.collect(node, E.list_(), lambda result: E.call(list.append, result, self.visit(node.elt)))

    def visit_SetComp(self, node: ast.SetComp) -> E.Node:
        return self.collect(node, E.call(set), lambda result: E.call(set.add, result, self.visit(node.elt)))

    def visit_DictComp(self, node: ast.DictComp) -> E.Node:
        return self.collect(
            node, E.call(dict), lambda result: E.assign(E.index(result, self.visit(node.key)), self.visit(node.value))
        )

    def collect(self, node: Any, empty: E.Node, add: Callable[[E.Node], E.Node]) -> E.Node:
        result = E.variable(".result")
        loops = self.loops(node.generators, self.visit(node.generators[0].iter), lambda: add(result))
        return E.block(E.assign(result, empty), loops, result, variables=[result])

    def loops(self, clauses: list[ast.comprehension], iterable: E.Node, innermost: Callable[[], E.Node]) -> E.Node:
        clause, *rest = clauses
        if clause.is_async:
            raise self.refuse(clause.target, "async is not allowed in a rule")
        outer, item = self._locals, E.variable(".item")
        names = [each.id for each in ast.walk(clause.target) if isinstance(each, ast.Name)]
        own = {name: E.variable(name) for name in names}
        self._locals, self.has_loops = outer | own, True
        binding, tests = self.bind(clause.target, item), self.items(clause.ifs)
        body = self.loops(rest, self.visit(rest[0].iter), innermost) if rest else innermost()
        self._locals = outer
        count = E.if_(E.gt(E.update("add", self.turns, 1), bounds.MOST_ITEMS), E.throw(E.call(bounds.too_many_turns)))
        body = E.block(count, binding, E.if_(E.and_also(*tests), body) if tests else body)
        return E.block(E.for_(item, iterable, body), variables=[item, *own.values()])

    def bind(self, target: ast.expr, value: E.Node) -> E.Node:
        if isinstance(target, ast.Name):
            return E.assign(self._locals[target.id], value)
        if not isinstance(target, (ast.Tuple, ast.List)):
            raise self.refuse(target, "a loop in a rule can set only names")
        parts = [E.variable(".part") for _ in target.elts]
        return E.block(E.unpack(value, parts), *map(self.bind, target.elts, parts), variables=parts)


def _class_of(node: E.Node) -> type | None:
    return type(node.value) if isinstance(node, E.Constant) else None
