"""The twelve messages that objects of every language answer. A message is a value; its operands are a site's arguments."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

# Each operator, with the name that `fastsite.expr` and the `operator` module give it, if they have one.
ARITHMETIC_OPERATORS = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul"},
    **{"<<": "lshift", ">>": "rshift", "&": "and_", "|": "or_", "^": "xor"},
}
IN_PLACE_OPERATORS = {f"{symbol}=": f"i{name.rstrip('_')}" for symbol, name in ARITHMETIC_OPERATORS.items()}
COMPARISON_OPERATORS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}
BINARY_OPERATORS: dict[str, str | None] = {
    **ARITHMETIC_OPERATORS,
    **IN_PLACE_OPERATORS,
    **COMPARISON_OPERATORS,
    **{"is": "is_", "is not": "is_not", "in": None, "not in": None, "divmod": None},
}
UNARY_OPERATORS: dict[str, str | None] = {
    **{"-": "neg", "+": "pos", "~": "invert", "abs": "abs", "not": "not_", "truth": "truth"},
    **{"len": "len", "iter": "iter", "++": None, "--": None},
}


class Message:
    """The base of the twelve messages."""

    __slots__ = ()
    method: ClassVar[str]
    """The name of the method of a `Language` or a `MetaObject` that answers this."""
    operands: ClassVar[tuple[str, ...]]
    """What a site's arguments are. A name with a star stands for any number."""


@dataclass(frozen=True, slots=True)
class MemberMessage(Message):
    """With `ignore_case`, an exact match wins, and two inexact ones are an error."""

    name: str
    ignore_case: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if type(self.name) is not str:
            raise TypeError(f"the name of a member must be a str, not {self.name!r}")


class GetMember(MemberMessage):
    """`target.name`"""

    __slots__ = ()
    method, operands = "get_member", ("target",)


class SetMember(MemberMessage):
    """`target.name = value`, which gives the value."""

    __slots__ = ()
    method, operands = "set_member", ("target", "value")


class DeleteMember(MemberMessage):
    """`del target.name`"""

    __slots__ = ()
    method, operands = "delete_member", ("target",)


class InvokeMember(MemberMessage):
    """`target.name(*args, **kwargs)`"""

    __slots__ = ()
    method, operands = "invoke_member", ("target", "*args")


@dataclass(frozen=True, slots=True)
class GetIndex(Message):
    """`target[index, ...]`"""

    method, operands = "get_index", ("target", "index", "*indexes")


@dataclass(frozen=True, slots=True)
class SetIndex(Message):
    """`target[index, ...] = value`, which gives the value."""

    method, operands = "set_index", ("target", "index", "*indexes", "value")


@dataclass(frozen=True, slots=True)
class DeleteIndex(Message):
    """`del target[index, ...]`"""

    method, operands = "delete_index", ("target", "index", "*indexes")


@dataclass(frozen=True, slots=True)
class Invoke(Message):
    """`target(*args, **kwargs)`. With `receiver`, the first of `args` is a `this`, for a callee that takes one."""

    receiver: bool = field(default=False, kw_only=True)
    method, operands = "invoke", ("target", "*args")


@dataclass(frozen=True, slots=True)
class Create(Message):
    """`new target(*args, **kwargs)`"""

    method, operands = "create", ("target", "*args")


def _check_operator(op: object, known: dict[str, str | None], kind: str) -> None:
    if type(op) is not str or op not in known:
        raise ValueError(f"{op!r} is not a {kind} operator: choose one of {', '.join(known)}")


@dataclass(frozen=True, slots=True)
class Unary(Message):
    """`op operand`. "++" and "--" give the next and the previous value, and "iter" a Python iterator."""

    op: str
    method, operands = "unary", ("operand",)

    def __post_init__(self) -> None:
        _check_operator(self.op, UNARY_OPERATORS, "unary")


@dataclass(frozen=True, slots=True)
class Binary(Message):
    """`left op right`. An in-place operator, such as "+=", gives the value to be stored."""

    op: str
    method, operands = "binary", ("left", "right")

    def __post_init__(self) -> None:
        _check_operator(self.op, BINARY_OPERATORS, "binary")


@dataclass(frozen=True, slots=True)
class Convert(Message):
    """The operand as a `type`. An `explicit` conversion is a cast, and may lose information."""

    type: type
    explicit: bool = field(default=False, kw_only=True)
    method, operands = "convert", ("operand",)

    def __post_init__(self) -> None:
        if not isinstance(self.type, type):
            raise TypeError(f"a conversion needs a class, not {self.type!r}")
