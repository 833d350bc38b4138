"""What each message means in Lox.

A method here runs once for each new kind of operand. Reading `operand.type` limits its answer to that type, and the
site keeps the two together as a rule. Members of Python's objects are left to the base class.
"""

from __future__ import annotations

import math
from types import BuiltinFunctionType, FunctionType, MethodType, NoneType
from typing import Any

import fastsite as fs
from fastsite import expr as E
from fastsite.messages import Binary, Invoke, MemberMessage, SetMember, Unary

from .errors import LoxError, undefined_property, wrong_count
from .objects import LoxClass, LoxInstance

__guest_helpers__ = True

ARITHMETIC = {"+": E.add, "-": E.sub, "*": E.mul}
COMPARISONS = {"<": E.lt, "<=": E.le, ">": E.gt, ">=": E.ge}
WITHOUT_PROPERTIES = {
    NoneType,
    bool,
    int,
    float,
    str,
    fs.Function,
    FunctionType,
    BuiltinFunctionType,
    MethodType,
    LoxClass,
}
_WRITTEN_IN_C = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class Lox(fs.Language):
    name = "lox"

    def unary(self, request: fs.Request, operand: fs.MetaObject) -> Any:
        if request.message.op == "truth":
            return operand.expression if operand.type is bool else E.constant(operand.type is not NoneType)
        if request.message.op == "-":
            return E.neg(as_float(operand)) if is_number(operand) else request.fail()
        return super().unary(request, operand)

    def binary(self, request: fs.Request, left: fs.MetaObject, right: fs.MetaObject) -> Any:
        op, a, b = request.message.op, left.expression, right.expression
        are_numbers = is_number(left) and is_number(right)
        are_strings = issubclass(left.type, str) and issubclass(right.type, str)
        if op in ("==", "!="):
            if are_numbers or are_strings:
                return E.eq(a, b) if op == "==" else E.ne(a, b)
            return E.is_(a, b) if op == "==" else E.is_not(a, b)
        if are_strings and op == "+":
            return E.add(a, b)
        if are_numbers and op in COMPARISONS:
            return COMPARISONS[op](a, b)
        if are_numbers and op in ARITHMETIC:
            return ARITHMETIC[op](*as_floats(left, right))
        if are_numbers and op == "/":
            return E.try_(E.truediv(*as_floats(left, right)), E.catch(ZeroDivisionError, E.call(divide_by_zero, a, b)))
        return request.fail()

    def invoke(self, request: fs.Request, target: fs.MetaObject, *args: fs.MetaObject) -> Any:
        if target.type is BuiltinFunctionType or (
            target.type is type and target.guard_identity().__flags__ & _WRITTEN_IN_C
        ):
            return E.call(target.expression, *map(narrowed, args))
        return super().invoke(request, target, *args)

    def get_member(self, request: fs.Request, target: fs.MetaObject) -> Any:
        return super().get_member(request, target) if is_foreign(target) else request.fail()

    def set_member(self, request: fs.Request, target: fs.MetaObject, value: fs.MetaObject) -> Any:
        return super().set_member(request, target, value) if is_foreign(target) else request.fail()

    def members(self, value: object) -> list[str]:
        return [] if type(value) in WITHOUT_PROPERTIES else super().members(value)

    # The words for each failure

    def error(self, message: Any, *operands: Any) -> BaseException:
        match message:
            case Unary("-"):
                return LoxError("Operand must be a number.")
            case Binary("+"):
                return LoxError("Operands must be two numbers or two strings.")
            case Binary("-" | "*" | "/" | "<" | "<=" | ">" | ">="):
                return LoxError("Operands must be numbers.")
            case Binary(op):
                return LoxError(f"Lox has no operator '{op}'.")
            case Invoke():
                return LoxError("Can only call functions and classes.")
            case MemberMessage() if type(operands[0]) in WITHOUT_PROPERTIES:
                return LoxError(f"Only instances have {'fields' if isinstance(message, SetMember) else 'properties'}.")
            case SetMember(name):
                return LoxError(f"Can't set property '{name}'.")
            case MemberMessage(name):
                return undefined_property(name)
        return super().error(message, *operands)

    def wrong_arguments(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BaseException:
        if kwargs:  # Only Python can have made this call.
            return super().wrong_arguments(function, args, kwargs)
        names = [parameter.name for parameter in function.tree.parameters]
        return wrong_count(len(names) - ("this" in names), len(args) - ("this" in names))

    def undefined_global(self, name: str) -> BaseException:
        return LoxError(f"Undefined variable '{name}'.")

    def stack_overflow(self) -> BaseException:
        return LoxError("Stack overflow.")


def is_foreign(operand: fs.MetaObject) -> bool:
    return operand.type not in WITHOUT_PROPERTIES and operand.type is not LoxInstance


def is_number(operand: fs.MetaObject) -> bool:
    """Python's integers are numbers too, but its booleans are not."""
    return issubclass(operand.type, (float, int)) and operand.type is not bool


def as_float(number: fs.MetaObject) -> E.Node:
    return number.expression if number.type is float else E.call(float, number.expression)


def as_floats(left: fs.MetaObject, right: fs.MetaObject) -> tuple[E.Node, E.Node]:
    if {left.type, right.type} == {float, int}:
        return left.expression, right.expression  # Python converts the int itself.
    return as_float(left), as_float(right)


def narrowed(argument: fs.MetaObject) -> Any:
    """Functions that are written in C refuse a float as an index or a count, so they get a whole number as an int."""
    if argument.keyword is not None or argument.type is not float:
        return argument.argument
    number = argument.expression
    is_whole = E.and_also(E.le(E.abs(number), 2.0**53), E.call(float.is_integer, number))
    keeps_sign = E.or_else(E.ne(number, 0.0), E.gt(E.call(math.copysign, 1.0, number), 0.0))
    return E.condition(E.and_also(is_whole, keeps_sign), E.call(int, number), number)


def divide_by_zero(dividend: float, zero: float) -> float:
    """IEEE 754's answer, where Python raises an error."""
    return dividend * math.copysign(math.inf, zero)
