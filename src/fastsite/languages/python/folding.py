"""Computes operators on literals ahead of time, where that is quick and the result is small."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from .support import MISSING

_MOST_BITS, _MOST_ITEMS = 128, 4096
_NUMBERS = (int, float, complex, bool)
_FUNCTIONS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def fold(op: ast.AST, *operands: Any) -> object:
    """The result, or MISSING to leave the operator until it runs."""
    function = _FUNCTIONS.get(type(op))
    if function is None or not _is_cheap(op, operands[0], operands[-1]):
        return MISSING
    try:
        return function(*operands)
    except (ArithmeticError, TypeError, ValueError):
        return MISSING


def _is_cheap(op: ast.AST, left: Any, right: Any) -> bool:
    if type(left) not in _NUMBERS or type(right) not in _NUMBERS:
        if type(left) not in (str, bytes):
            return False
        if isinstance(op, ast.Mult):
            return type(right) is int and len(left) * right <= _MOST_ITEMS
        return isinstance(op, ast.Add) and type(right) is type(left) and len(left) + len(right) <= _MOST_ITEMS
    if not isinstance(left, int) or not isinstance(right, int):
        return True
    if isinstance(op, ast.Pow):
        return left.bit_length() * right <= _MOST_BITS
    if isinstance(op, ast.Mult):
        return left.bit_length() + right.bit_length() <= _MOST_BITS
    return not isinstance(op, ast.LShift) or left.bit_length() + right <= _MOST_BITS
