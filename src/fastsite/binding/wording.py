"""Python's words for a message that has no answer."""

from __future__ import annotations

from typing import Any

from .. import messages as M

_UNARY_WORDS = {
    "len": "object of type {} has no len()",
    "iter": "{} object is not iterable",
    "abs": "bad operand type for abs(): {}",
}
_WORDS: dict[type[M.Message], str] = {
    M.GetIndex: "{} object is not subscriptable",
    M.SetIndex: "{} object does not support item assignment",
    M.DeleteIndex: "{} object does not support item deletion",
    M.Invoke: "{} object is not callable",
    M.Create: "{} object is not a class, so it has no instances",
}


def python_error(message: M.Message, operands: tuple[Any, ...]) -> Exception:
    first, last = repr(type(operands[0]).__name__), repr(type(operands[-1]).__name__)
    match message:
        case M.MemberMessage(name):
            owner = f"type object {operands[0].__name__!r}" if isinstance(operands[0], type) else f"{first} object"
            return AttributeError(f"{owner} has no attribute {name!r}", name=name, obj=operands[0])
        case M.Unary(op):
            return TypeError(_UNARY_WORDS.get(op, f"bad operand type for unary {op}: {{}}").format(first))
        case M.Binary("in" | "not in"):
            return TypeError(f"argument of type {last} is not a container or iterable")
        case M.Binary(op) if op in M.COMPARISON_OPERATORS:
            return TypeError(f"{op!r} not supported between instances of {first} and {last}")
        case M.Binary(op):
            shown = {"**": "** or pow()", "divmod": "divmod()"}.get(op, op)
            return TypeError(f"unsupported operand type(s) for {shown}: {first} and {last}")
        case M.Convert(cls):
            how = "" if message.explicit else " implicitly"
            return TypeError(f"cannot convert {first} to {cls.__name__!r}{how}")
    return TypeError(_WORDS[type(message)].format(first))
