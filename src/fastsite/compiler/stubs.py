"""Describes the Python code objects that stand for compiled code, in frames and for `inspect`."""

from __future__ import annotations

from types import CodeType
from typing import Any

from .._fastsite import STUB_NAMES, Code, make_stub
from ..expr import At, Block, Lambda, Span, Variable
from ..expr.nodes import kind_of_parameter
from ..expr.scopes import scope_of

_OPTIMIZED, _NEWLOCALS, _VARARGS, _VARKEYWORDS = 0x1, 0x2, 0x4, 0x8
_GENERATOR, _COROUTINE, _ASYNC_GENERATOR = 0x20, 0x80, 0x200
_VARIABLES, _GLOBALS = -1, -2
_NOWHERE = Span("<tree>", 0)
Parameters = tuple[list[Variable], int, int, bool, bool]


def span_of(function: Lambda) -> Span:
    """Where a lambda begins: its own position, or else that of its first statement."""
    body = function.body
    while isinstance(body, Block) and body.body:
        body = body.body[0]
    return function.span or (body.span if isinstance(body, At) else _NOWHERE)


def is_stub(code: CodeType) -> bool:
    """Whether a frame with this code is a guest's."""
    return code.co_names == STUB_NAMES


def group_parameters(function: Lambda) -> Parameters:
    """The parameters in the order of a code object's, the counts of the positional-only and of all the positional ones,
    and whether there are `*args` and `**kwargs`."""
    kinds = list(map(kind_of_parameter, function.parameters))
    positional_only = kinds.count("positional_only")
    positional = positional_only + kinds.count("positional_or_keyword")
    parameters, star, double_star = list(function.parameters), "var_positional" in kinds, "var_keyword" in kinds
    if star:
        parameters.insert(len(kinds) - 1 - double_star, parameters.pop(positional))
    return parameters, positional_only, positional, star, double_star


def _fields(function: Lambda, grouped: Parameters) -> dict[str, Any]:
    parameters, positional_only, positional, star, double_star = grouped
    scope = scope_of(function)
    kind = (0, _GENERATOR, _COROUTINE, _ASYNC_GENERATOR)[scope.generator + 2 * scope.asynchronous]
    return {
        "co_name": function.name,
        "co_qualname": function.qualname or function.name,
        "co_varnames": tuple([parameter.name for parameter in parameters]),
        "co_nlocals": len(parameters),
        "co_posonlyargcount": positional_only,
        "co_argcount": positional,
        "co_kwonlyargcount": len(parameters) - positional - star - double_star,
        "co_flags": _NEWLOCALS | _VARARGS * star | _VARKEYWORDS * double_star | kind,
    }


def signature_stub(function: Lambda) -> CodeType:
    """A code object with the parameters and flags of a lambda. A call of it binds arguments, and then raises."""
    fields = _fields(function, group_parameters(function))
    fields["co_flags"] |= _OPTIMIZED
    fields["co_freevars"] = tuple([variable.name for variable in scope_of(function).free])
    return make_stub(fields, span_of(function))


def describe_frames(function: Lambda, grouped: Parameters, code: Code) -> None:
    """Their code is never "optimized", since CPython would then look for the variables in the frame itself."""
    fields, namespace = _fields(function, grouped), function.namespace
    number = _VARIABLES
    if namespace is not None:
        fields |= dict.fromkeys(["co_nlocals", "co_posonlyargcount", "co_argcount", "co_kwonlyargcount"], 0)
        fields |= {"co_varnames": (), "co_flags": fields["co_flags"] & ~(_NEWLOCALS | _VARARGS | _VARKEYWORDS)}
        number = grouped[0].index(namespace) if isinstance(namespace, Variable) else _GLOBALS
    code.describe_frames(fields, span_of(function), number)
