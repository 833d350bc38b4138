"""Calls and conversions, as Python has them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .. import expr as E
from .. import messages as M
from .._fastsite import CallSite, ValueType, boolean, class_lookup, float32, float64
from .attempts import attempt
from .metaobject import MetaObject
from .python_members import handles_a_miss
from .python_operators import by_special_method
from .request import Request

_METHOD_DESCRIPTOR = 1 << 17


def invoke(request: Request, target: MetaObject, args: tuple[MetaObject, ...]) -> E.Node:
    callee = target.expression
    if request.message.receiver and not request._python_declines:
        # The callee takes the receiver as it would if it were a member of the receiver's class.
        if target.class_member("__get__") is None:
            return request.ask(M.Invoke(), target, *args[1:])
        if not target.type.__flags__ & _METHOD_DESCRIPTOR:
            return request.ask(M.Invoke(), E.call(_bound_to, callee, args[0].expression), *args[1:])
    arguments = tuple([arg.argument for arg in args])
    if issubclass(target.type, CallSite) and (direct := _past_dispatcher(request, target, args)) is not None:
        return E.call(direct, callee, *arguments)
    return by_special_method(request, E.Call(callee, arguments), target, "__call__", arguments)


def _bound_to(callee: object, receiver: object) -> object:
    return class_lookup(type(callee), "__get__")(callee, receiver, type(receiver))


def _past_dispatcher(request: Request, target: MetaObject, args: tuple[MetaObject, ...]) -> object:
    """An overloaded function is itself a site, and this one can take over its rule."""
    binding = request._binding
    # The checking mode would take the change from the general rule to the overload for a fault.
    if request.unstable or request.language.checking:
        return None
    if tuple([each.expression for each in (target, *args)]) != binding.parameters:
        return None
    rule = CallSite.rule_as_callee(target.value, *binding.call.args[1:], **binding.call.kwargs)
    if rule is None:
        return None
    request.require(rule.guard)
    return rule.target


def create(request: Request, target: MetaObject, args: tuple[MetaObject, ...]) -> E.Node:
    return request.ask(M.Invoke(), target, *args) if issubclass(target.type, type) else request.fail()


def convert(request: Request, operand: MetaObject) -> E.Node:
    wanted, value = request.message.type, operand.expression
    if any(base is wanted for base in operand.type.__mro__):
        return value
    if wanted is Iterator or wanted is Iterable:
        changed = request.ask(M.Unary("iter"), operand)
    elif request.message.explicit:
        changed = _cast(request, operand, wanted)
    else:
        changed = _widening(request, operand, wanted)
    # An abstract class or a protocol has instances that do not inherit from it.
    if type(wanted) is type or isinstance(wanted, ValueType):
        return changed
    return E.condition(E.call(isinstance, value, wanted), value, changed, object)


def _widening(request: Request, operand: MetaObject, wanted: type) -> E.Node:
    if isinstance(wanted, ValueType):
        return attempt(E.call(wanted, operand.expression), TypeError, request.fail())
    is_integer = wanted in (int, float, complex) and operand.class_member("__index__") is not None
    if is_integer or (wanted is complex and issubclass(operand.type, float)):
        return E.call(wanted, operand.expression)
    return request.fail()


def _cast(request: Request, operand: MetaObject, wanted: type) -> E.Node:
    value = operand.expression
    if wanted is bool or wanted is boolean:
        return request.ask(M.Unary("truth"), operand)
    if isinstance(wanted, ValueType) and wanted in E.types.KIND_OF:
        value = request.ask(M.Convert(float if wanted in (float32, float64) else int, explicit=True), operand)
    elif wanted in (list, tuple, set, frozenset) and operand.class_member("__meta_object__") is not None:
        value = request.ask(M.Unary("iter"), operand)
    cast = E.call(wanted, value)
    return attempt(cast, TypeError, request.fail()) if handles_a_miss(request) else cast
