"""Operators and indexing, as Python has them. The answer is the plain operation, unless something waits for a miss."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import expr as E
from .. import messages as M
from .._fastsite import class_lookup
from .attempts import attempt, negation, unless
from .extensions import NO_EXTENSION, call_of_extension
from .metaobject import MetaObject
from .python_members import handles_a_miss
from .request import Request
from .special_methods import BINARY_METHODS, UNARY_METHODS

# Where Python looks next when a class lacks the method itself.
_STAND_INS = {
    "__iter__": ("__getitem__",),
    "__contains__": ("__iter__", "__getitem__"),
    "__bool__": ("__len__",),
    "__ne__": ("__eq__",),
}
_ALWAYS_ANSWERED = {"__bool__", "__eq__", "__ne__"}


def lacks_method(operand: MetaObject, name: str) -> bool:
    """Whether the operand has nothing for the special method but what every object has."""
    if issubclass(operand.type, type) and name == "__getitem__":
        return False  # It may have a __class_getitem__.
    return all(operand.class_member(each) is class_lookup(object, each) for each in (name, *_STAND_INS.get(name, ())))


def by_special_method(
    request: Request,
    plain: E.Node,
    operand: MetaObject,
    name: str,
    arguments: Sequence[Any] = (),
    finish: Callable[[E.Node], E.Node] | None = None,
) -> E.Node:
    """`plain` where the operand answers it; or else `finish` of the call of an extension; or else the failure."""
    extension = request.language._extensions.find(operand.type, name)
    if extension is not NO_EXTENSION:
        otherwise = call_of_extension(extension, operand.expression, *arguments)
        otherwise = otherwise if finish is None else finish(otherwise)
    elif name in _ALWAYS_ANSWERED or not handles_a_miss(request):
        return plain
    else:
        otherwise = request.fail()
    if request._python_declines or lacks_method(operand, name):
        return otherwise
    # A TypeError from a call is about its arguments, which is not a lack of an answer.
    return plain if name in _ALWAYS_ANSWERED or name == "__call__" else attempt(plain, TypeError, otherwise)


def _key(indexes: Sequence[MetaObject]) -> E.Node:
    return indexes[0].expression if len(indexes) == 1 else E.tuple_(*[index.expression for index in indexes])


def get_index(request: Request, target: MetaObject, indexes: Sequence[MetaObject]) -> E.Node:
    key = _key(indexes)
    return by_special_method(request, E.Index(target.expression, key), target, "__getitem__", [key])


def set_index(request: Request, target: MetaObject, indexes: Sequence[MetaObject], value: MetaObject) -> E.Node:
    key, new = _key(indexes), value.expression
    plain = E.Assign(E.Index(target.expression, key), new)
    return by_special_method(request, plain, target, "__setitem__", [key, new])


def delete_index(request: Request, target: MetaObject, indexes: Sequence[MetaObject]) -> E.Node:
    key = _key(indexes)
    plain = E.Delete(E.Index(target.expression, key))
    return by_special_method(request, plain, target, "__delitem__", [key])


def has_own_meaning(request: Request, *operands: MetaObject) -> bool:
    """Whether an operator that Python derives from another must ask for that other, which may not be Python's."""
    if request.language._overrides(request.message.method):
        return True
    return any(operand.class_member("__meta_object__") is not None for operand in operands)


def unary(request: Request, operand: MetaObject) -> E.Node:
    op = request.message.op
    if op in ("++", "--"):
        return _step(request, operand, op[0])
    if op == "not" and (has_own_meaning(request, operand) or request.language._extensions.concern(request.message)):
        return negation(request.ask(M.Unary("truth"), operand))
    plain = E.Unary(str(M.UNARY_OPERATORS[op]), operand.expression)
    return by_special_method(request, plain, operand, UNARY_METHODS[op], finish=E.truth if op == "truth" else None)


def _step(request: Request, operand: MetaObject, op: str) -> E.Node:
    """Python has no `++`. It is `+ 1` for whatever takes that."""
    language = request.language
    if language._overrides("binary") or has_own_meaning(request, operand) or language._extensions.names:
        step = request.ask(M.Binary(op), operand, 1)
    else:
        step = E.Binary(M.ARITHMETIC_OPERATORS[op], operand.expression, E.constant(1))
    if isinstance(step, E.Throw):
        return request.fail()
    return step if operand.type in (int, float) else attempt(step, TypeError, request.fail())


def binary(request: Request, left: MetaObject, right: MetaObject) -> E.Node:
    op, a, b = request.message.op, left.expression, right.expression
    if op == "not in" and (has_own_meaning(request, right) or request.language._extensions.concern(request.message)):
        return negation(request.ask(M.Binary("in"), left, right))
    if op in ("in", "not in"):
        contains = E.Binary("contains", b, a)
        return by_special_method(
            request, contains if op == "in" else E.not_(contains), right, "__contains__", [a], E.truth
        )
    if op in M.IN_PLACE_OPERATORS and has_own_meaning(request, left, right):
        in_place = BINARY_METHODS[op][0][0]
        if lacks_method(left, in_place) and request.language._extensions.find(left.type, in_place) is NO_EXTENSION:
            answer = request.ask(M.Binary(op[:-1]), left, right)
            return request.fail() if request.suggestion is not None and isinstance(answer, E.Throw) else answer
    plain = E.call(divmod, a, b) if op == "divmod" else E.Binary(str(M.BINARY_OPERATORS[op]), a, b)
    if op in ("is", "is not") or not (request.language._extensions.names or handles_a_miss(request)):
        return plain
    return _binary_with_a_miss(request, plain, left, right)


def _binary_with_a_miss(request: Request, plain: E.Node, left: MetaObject, right: MetaObject) -> E.Node:
    of_left, of_right = BINARY_METHODS[request.message.op]
    tries = [(left, name, right) for name in of_left] + [(right, name, left) for name in of_right]
    calls = [
        call_of_extension(extension, operand.expression, other.expression)
        for operand, name, other in tries
        if (extension := request.language._extensions.find(operand.type, name)) is not NO_EXTENSION
    ]
    is_equality = of_left[0] in _ALWAYS_ANSWERED
    if not calls and (is_equality or not handles_a_miss(request)):
        return plain
    otherwise = plain if is_equality else request.fail()
    for call in reversed(calls):
        otherwise = unless(NotImplemented, call, otherwise)
    if all(lacks_method(operand, name) for operand, name, _ in tries):
        return otherwise
    return (
        plain
        if is_equality or _never_declines(request.message.op, left, right)
        else attempt(plain, TypeError, otherwise)
    )


def _never_declines(op: str, left: MetaObject, right: MetaObject) -> bool:
    """The cases that have a primitive, which a handler around them would hide."""
    if left.type in (int, float) and right.type in (int, float):
        is_arithmetic = op.rstrip("=") in ("+", "-", "*", "/", "//", "%", "**", "<", ">")
        return is_arithmetic or (left.type is right.type is int and op[0] != "@")
    return left.type is right.type is str and op.rstrip("=") in ("+", "<", ">")
