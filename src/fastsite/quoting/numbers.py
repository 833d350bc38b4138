"""Translates the operations on numbers and arrays whose types are known."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from typing import Any

from .. import expr as E
from .._fastsite import ValueType, boolean, float64, int64, uint8
from ..expr.structs import is_flat
from ..expr.types import KIND_OF, element_type
from ..languages.python.base import Steps
from .annotations import UNKNOWN
from .arithmetic import Number, any_int, literal, of_its_type
from .plain import OPERATOR_NAMES, PlainTranslator
from .quotation import Quotation

# No address space holds an array of more items.
_LONGEST = 2**57
_FLOAT_FUNCTIONS = (
    *(math.acos, math.asin, math.atan, math.atan2, math.cos, math.cosh, math.sin, math.sinh, math.tan, math.tanh),
    *(math.cbrt, math.exp, math.expm1, math.hypot, math.log, math.log1p, math.log2, math.log10, math.pow, math.sqrt),
    *(math.copysign, math.erf, math.fabs, math.fmod),
)
_ROUNDING_FUNCTIONS = int, round, math.ceil, math.floor, math.trunc


class NumberTranslator(PlainTranslator):
    quotation: Quotation

    def static_value(self, node: ast.expr) -> Any:
        """What a name or a dotted name is sure to mean, or UNKNOWN."""
        raise NotImplementedError

    def number_in(self, node: E.Node) -> Number | None:
        if not self.quotation.is_static:
            return None
        if (number := self.quotation.numbers.get(node)) is not None:
            return number
        if node.type in KIND_OF:
            return None if node.type is boolean else of_its_type(node)
        return literal(node) if isinstance(node, E.Constant) else None

    def note(self, result: E.Node | Number) -> E.Node:
        if isinstance(result, E.Node):
            return result
        self.quotation.numbers[result.value] = result
        return result.value

    def at(self, node: ast.AST, tree: E.Node) -> E.Node:
        placed, number = super().at(node, tree), self.quotation.numbers.get(tree)
        if number is None:
            return placed
        unboxed = None if number.in_64_bits is None else super().at(node, number.in_64_bits)
        return self.note(number._replace(value=placed, in_64_bits=unboxed))

    def convert(self, node: E.Node, cls: type) -> E.Node:
        return self.quotation.arithmetic.convert(node, self.number_in(node), cls)

    def keeps_chains(self) -> bool:
        return not self.quotation.is_static

    def operate(self, op: str, left: E.Node, right: E.Node, in_place: bool = False) -> E.Node:
        if left.type is right.type is boolean and op in ("and_", "or_", "xor", "eq", "ne"):
            return E.Binary(op, left, right)
        a, b = self.number_in(left), self.number_in(right)
        if a is not None and right.type is boolean:
            b = Number(E.Convert(right, uint8), 0, 1)
        result = None if a is None or b is None else self.quotation.arithmetic.binary(op, a, b)
        return super().operate(op, left, right, in_place) if result is None else self.note(result)

    def unary(self, op: ast.unaryop, operand: E.Node) -> E.Node:
        number = self.number_in(operand)
        result = number and self.quotation.arithmetic.unary(OPERATOR_NAMES[type(op)], number)
        return super().unary(op, operand) if result is None else self.note(result)

    def visit_IfExp(self, node: ast.IfExp) -> E.Node:
        test, then, otherwise = self.test(node.test), self.visit(node.body), self.visit(node.orelse)
        a, b = self.number_in(then), self.number_in(otherwise)
        result = a and b and self.quotation.arithmetic.either(a, b, lambda x, y: E.Conditional(test, x, y))
        return self.note(result or E.Conditional(test, then, otherwise))

    # Arrays

    def item(self, owner: E.Node, key: E.Node) -> E.Index | None:
        """An item of a known type, if the owner is an array or a vector and the key an int."""
        number = self.number_in(key)
        if element_type(owner.type) is None or number is None or number.is_float:
            return None
        return E.Index(owner, number.to(int64)) if not number.is_literal or number.fits(int64) else None

    def get_index(self, owner: E.Node, key: E.Node) -> E.Node:
        item = self.item(owner, key)
        return super().get_index(owner, key) if item is None else item

    def set_index(self, owner: E.Node, key: E.Node, value: E.Node) -> E.Node:
        item = self.item(owner, key)
        if item is None or not isinstance(item.type, ValueType):
            return super().set_index(owner, key, value)
        return E.Assign(item, self.convert(value, item.type))

    def array_named(self, node: ast.expr) -> Any:
        """The item type of the array that a target indexes, if a variable holds it and the items are numbers."""
        if not (isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) and self.quotation.is_static):
            return None
        cls = element_type(self.visit(node.value).type)
        return cls if cls in KIND_OF and self.item(self.visit(node.value), self.visit(node.slice)) is not None else None

    def assign(self, target: ast.expr, value: E.Node) -> E.Node:
        # A value that waits in a temporary for its target can then wait unboxed.
        cls = self.array_named(target) if self.number_in(value) is not None else None
        return super().assign(target, value if cls is None else self.convert(value, cls))

    def visit_AugAssign(self, node: ast.AugAssign) -> E.Node:
        target, steps = node.target, Steps()
        if not isinstance(target, ast.Subscript) or self.array_named(target) is None:
            return super().visit_AugAssign(node)
        owner = steps.hold(self.visit(target.value))
        item = self.item(owner, self.visit(target.slice))
        assert item is not None
        key = steps.hold(item.index)
        new = self.at(node, self.in_place(node.op, self.at(target, E.Index(owner, key)), self.visit(node.value)))
        return steps.finish(self.at(target, self.set_index(owner, key, new)))

    def length(self, sequence: E.Node) -> E.Node:
        return self.note(Number(E.length(sequence), 0, _LONGEST))

    # Built-in functions and conversions

    def plain_call(self, node: ast.expr) -> tuple[Any, list[ast.expr]]:
        """The function that a node is sure to call, with positional arguments alone; or UNKNOWN."""
        if not (self.quotation.is_static and isinstance(node, ast.Call)) or node.keywords:
            return UNKNOWN, []
        is_plain = not any(isinstance(each, ast.Starred) for each in node.args)
        return self.static_value(node.func) if is_plain else UNKNOWN, node.args

    def visit_Call(self, node: ast.Call) -> E.Node:
        function, arguments = self.plain_call(node)
        translate = self.translator_of(function, len(arguments))
        if translate is None:
            return super().visit_Call(node)
        values = self.items(arguments)
        call = self.invoke(self.visit(node.func), values)
        result = translate(call, *values)
        return self.at(node, self.note(call if result is None else result))

    def translator_of(self, function: Any, count: int) -> Callable[..., E.Node | Number | None] | None:
        """It is given the ordinary call and the arguments, and may give None to keep that call."""
        wrapper = getattr(function, "__self__", None) if type(function) is type(int64.wrap) else None
        if count == 1 and isinstance(wrapper, ValueType) and wrapper.kind in "iu" and function == wrapper.wrap:
            return lambda call, value: self.conversion(call, value, wrapper, wrapping=True)
        if count == 1 and isinstance(function, ValueType) and function in KIND_OF:
            return lambda call, value: self.conversion(call, value, function)
        if isinstance(function, ValueType) and is_flat(function) and count == len(function.fields):
            types = [field.type for field in function.fields]
            return lambda call, *values: E.New(function, tuple(map(self.convert, values, types)))
        if any(function is each for each in _FLOAT_FUNCTIONS):
            return lambda call, *values: E.Convert(call, float64)
        if count == 1 and any(function is each for each in _ROUNDING_FUNCTIONS):
            return lambda call, value: (
                (number := self.number_in(value)) and (any_int(call) if number.is_float else value)
            )
        if count == 1 and function is len:
            return lambda call, value: self.length(value) if element_type(value.type) else None
        if count == 1 and function is float:
            return lambda call, value: (number := self.number_in(value)) and of_its_type(number.to(float64))
        if count == 1 and function is abs:
            return lambda call, value: (
                (number := self.number_in(value)) and self.quotation.arithmetic.unary("abs", number)
            )
        if count == 2 and (function is min or function is max):
            return lambda call, *values: self.extreme("lt" if function is min else "gt", *values)
        return None

    def conversion(self, call: E.Node, value: E.Node, cls: Any, wrapping: bool = False) -> E.Node:
        number = self.number_in(value)
        if number is None or cls is boolean or (number.is_float and cls.kind != "f"):
            return E.Convert(call, cls)
        converted = number.to(cls, wrapping)
        # As in Python, the result is a plain number, even if the operand was declared.
        return E.Convert(converted, cls) if converted is value else converted

    def extreme(self, beats: str, first: E.Node, second: E.Node) -> Number | None:
        def choose(x: E.Node, y: E.Node) -> E.Node:
            steps = Steps()
            x, y = steps.copy(x), steps.hold(y)
            return steps.finish(E.Conditional(E.Binary(beats, y, x), y, x))

        a, b = self.number_in(first), self.number_in(second)
        return a and b and self.quotation.arithmetic.either(a, b, choose)
