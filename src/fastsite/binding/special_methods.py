"""The special methods by which Python answers each message."""

from __future__ import annotations

from .. import messages as M


def _dunder(name: str | None, prefix: str = "") -> str:
    return f"__{prefix}{str(name).rstrip('_')}__"


_MIRRORED = {"<": ">", "<=": ">=", "==": "==", "!=": "!=", ">": "<", ">=": "<="}
_ARITHMETIC = {**M.ARITHMETIC_OPERATORS, "divmod": "divmod"}

# For each binary operator, the methods of the left operand and then of the right, in the order that they are tried.
BINARY_METHODS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    **{op: ((_dunder(name),), (_dunder(name, "r"),)) for op, name in _ARITHMETIC.items()},
    **{
        f"{op}=": ((_dunder(name, "i"), _dunder(name)), (_dunder(name, "r"),))
        for op, name in M.ARITHMETIC_OPERATORS.items()
    },
    **{
        op: ((_dunder(name),), (_dunder(M.COMPARISON_OPERATORS[_MIRRORED[op]]),))
        for op, name in M.COMPARISON_OPERATORS.items()
    },
    **dict.fromkeys(["in", "not in"], ((), ("__contains__",))),
    **dict.fromkeys(["is", "is not"], ((), ())),
}
UNARY_METHODS = {
    **{op: _dunder(M.UNARY_OPERATORS[op]) for op in ("-", "+", "~", "abs", "len", "iter")},
    **{"truth": "__bool__", "not": "__bool__", "++": "__add__", "--": "__sub__"},
}
CONVERSION_METHODS = {int: "__int__", float: "__float__", complex: "__complex__", str: "__str__", bytes: "__bytes__"}
OTHER_METHODS: dict[type[M.Message], str] = {
    M.GetIndex: "__getitem__",
    M.SetIndex: "__setitem__",
    M.DeleteIndex: "__delitem__",
    M.Invoke: "__call__",
}


def special_methods_of(message: M.Message) -> tuple[str, ...]:
    if isinstance(message, M.Binary):
        of_left, of_right = BINARY_METHODS[message.op]
        return of_left + of_right
    if isinstance(message, M.Unary):
        return (UNARY_METHODS[message.op],)
    return (OTHER_METHODS[type(message)],) if type(message) in OTHER_METHODS else ()
