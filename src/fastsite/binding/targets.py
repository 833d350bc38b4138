"""Turns the tree of a rule into the cheapest target that means the same."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import expr as E
from .._fastsite import Primitive, Shape, raising

Target = Callable[..., Any]

_UNARY_FUNCTIONS: dict[str, Target] = {
    **{name: getattr(operator, name) for name in ("neg", "pos", "invert", "not_", "truth")},
    **{"abs": abs, "len": len, "iter": iter},
}


def simple_target(tree: E.Node, parameters: tuple[E.Parameter, ...]) -> Target | None:
    """A primitive or an existing function, if one does what the tree does with these parameters."""
    count = len(parameters)
    first = parameters[0]
    # The class of each node is compared first, since most binds come here and a `match` tries each case in turn.
    kind = type(tree)
    node: Any = tree
    if kind is E.Call:
        return _simple_call(node.function, node.arguments, parameters)
    if kind is E.Constant:
        return Primitive.constant(node.value)
    if kind is E.Throw:
        return None if node.cause is not None else _simple_throw(node.exception, parameters)
    if kind is E.Parameter:
        return Primitive.argument(parameters.index(node)) if node in parameters else None
    if parameters[-1].kind == "keyword_only":
        return None
    if kind is E.Member and count == 1 and node.target is first:
        return Primitive.get_member(node.name)
    if kind is E.Binary and (node.left, node.right) == parameters:
        return getattr(operator, node.op, None)
    if kind is E.Unary and count == 1 and node.operand is first:
        return _UNARY_FUNCTIONS.get(node.op)
    if kind is E.Index and (node.target, node.index) == parameters:
        return operator.getitem
    match tree:
        case E.Assign(E.Member(target, name), value) if (target, value) == parameters:
            return Primitive.set_member(name)
        case E.Assign(E.Index(target, key), value) if (target, key, value) == parameters:
            return Primitive.set_item()
        case E.Delete(E.Member(target, name)) if (target,) == parameters:
            return Primitive.delete_member(name)
        case E.Delete(E.Index(target, key)) if (target, key) == parameters:
            return operator.delitem
    return None


def around_operator(tree: E.Node, parameters: tuple[E.Parameter, ...], compiled: Target) -> Target:
    """A tree that only handles an operator's errors can run as that operator, in the cases that raise none."""
    match tree:
        case E.Try(E.Binary() as body, finally_=None) if (function := simple_target(body, parameters)) is not None:
            return Primitive.operate(function, compiled)
    return compiled


def _are_passed_on(arguments: tuple[Any, ...], parameters: tuple[E.Parameter, ...]) -> bool:
    if not parameters or parameters[-1].kind != "keyword_only":
        return arguments == parameters
    return len(arguments) == len(parameters) and all(
        type(argument) is E.Keyword and argument.name == parameter.name and argument.value is parameter
        if parameter.kind == "keyword_only"
        else argument is parameter
        for argument, parameter in zip(arguments, parameters, strict=True)
    )


def _simple_call(function: Any, arguments: tuple[Any, ...], parameters: tuple[E.Parameter, ...]) -> Target | None:
    is_constant = type(function) is E.Constant and callable(function.value)
    if is_constant and _are_passed_on(arguments, parameters):
        return function.value  # type: ignore[no-any-return]
    if is_constant and not arguments and len(parameters) == 1 and (made := _class_and_shape(function.value)):
        return Primitive.construct(*made)
    if is_constant and arguments and _are_passed_on(arguments[1:], parameters[1:]):
        match arguments[0]:
            case E.Call(E.Constant(maker), ()) if made := _class_and_shape(maker):
                return Primitive.construct(*made, function.value)
    if not _are_passed_on(arguments, parameters[1:]):
        return None
    if is_constant:
        return Primitive.call_with_rest(function.value)
    if function is parameters[0]:
        return Primitive.call_first()
    if type(function) is E.Member and function.target is parameters[0]:
        return Primitive.call_member(function.name)
    return None


def keeper_of(tree: E.Node) -> Shape | None:
    """A rule that makes a guest's instances leads to the guest's class, and so is left with that class's shape."""
    if type(tree) in (E.Member, E.Binary, E.Index, E.Assign):
        return None
    shapes = (_class_and_shape(part.value) for part in E.walk(tree) if type(part) is E.Constant)
    return next((made[1] for made in shapes if made and made[1].owner is not None), None)


def _class_and_shape(maker: object) -> tuple[Any, Any] | None:
    return maker.meaning[3] if type(maker) is Primitive and maker.meaning[0] == "new_shaped" else None


def _simple_throw(error: Any, parameters: tuple[E.Parameter, ...]) -> Target | None:
    if type(error) is E.New:
        error = E.Call(E.Constant(error.cls), error.arguments)
    if type(error) is not E.Call or type(error.function) is not E.Constant or not callable(error.function.value):
        return None
    make_error, constants = error.function.value, []
    for argument in error.arguments:
        if type(argument) is not E.Constant:
            break
        constants.append(argument.value)
    rest = error.arguments[len(constants) :]
    if not rest:
        return raising(make_error, *constants)
    return Primitive.raise_from(partial(make_error, *constants)) if _are_passed_on(rest, parameters) else None
