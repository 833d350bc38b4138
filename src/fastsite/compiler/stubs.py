"""Python code objects that stand for compiled code, in tracebacks and for `inspect`."""

from __future__ import annotations

from types import CodeType

from ..expr import At, Block, Lambda, Span
from ..expr.scopes import scope_of
from .lowering import group_parameters

_VARARGS, _VARKEYWORDS, _GENERATOR, _COROUTINE, _ASYNC_GENERATOR = 0x4, 0x8, 0x20, 0x80, 0x200
_NOWHERE = Span("<tree>", 0)
_EMPTY = (lambda: None).__code__


def span_of(function: Lambda) -> Span:
    """Where a lambda begins: its own position, or else that of its first statement."""
    body = function.body
    while isinstance(body, Block) and body.body:
        body = body.body[0]
    return function.span or (body.span if isinstance(body, At) else _NOWHERE)


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 64:
        encoded.append(64 | number & 63)
        number >>= 6
    return bytes([*encoded, number])


def stub_at(name: str, span: Span) -> CodeType:
    """A code object whose every instruction is at `span`. The format is that of CPython's location table."""
    column, end_column = (0 if each is None else each + 1 for each in (span.column, span.end_column))
    lines = max((span.end_line or span.line) - span.line, 0)
    # The long form, for one instruction: no change of line, then the end line and the two columns.
    entry = bytes([0x80 | 14 << 3, 0]) + _varint(lines) + _varint(column) + _varint(end_column)
    table = entry * (len(_EMPTY.co_code) // 2)
    return _EMPTY.replace(
        co_name=name, co_qualname=name, co_filename=span.file, co_firstlineno=span.line, co_linetable=table
    )


def signature_stub(function: Lambda) -> CodeType:
    """A code object with the parameters and flags of a lambda. A call of it binds arguments, and nothing else."""
    parameters, positional_only, positional, star, double_star = group_parameters(function)
    scope = scope_of(function)
    kind = (0, _GENERATOR, _COROUTINE, _ASYNC_GENERATOR)[scope.generator + 2 * scope.asynchronous]
    return stub_at(function.name, span_of(function)).replace(
        co_varnames=tuple([parameter.name for parameter in parameters]),
        co_nlocals=len(parameters),
        co_posonlyargcount=positional_only,
        co_argcount=positional,
        co_kwonlyargcount=len(parameters) - positional - star - double_star,
        co_flags=_EMPTY.co_flags | _VARARGS * star | _VARKEYWORDS * double_star | kind,
    )
