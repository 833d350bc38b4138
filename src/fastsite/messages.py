"""The twelve messages that all languages' objects answer. A site's arguments are a message's operands."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn

from . import _pickling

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
    """The base of the twelve messages. Not a dataclass, since importing that module would slow every guest's start."""

    __slots__ = ("_hash", "_values")
    __match_args__: ClassVar[tuple[str, ...]] = ()
    _option: ClassVar[str | None] = None  # The name of its keyword argument.
    _values: tuple[Any, ...]
    _hash: int
    method: ClassVar[str]
    """The name of the method of a `Language` or a `MetaObject` that answers this."""
    operands: ClassVar[tuple[str, ...]]
    """What a site's arguments are. A name with a star stands for any number."""

    def __init__(self) -> None:
        self._set()

    def _set(self, *values: object) -> None:
        if not hasattr(self, "method"):
            raise TypeError(f"{type(self).__name__} is only a base, and not one of the messages")
        object.__setattr__(self, "_values", values)
        object.__setattr__(self, "_hash", hash((self.method, values)))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._values == self._values

    def __hash__(self) -> int:
        return self._hash

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a message is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickling.stored("message", _restore, (type(self), *self._values))

    def __repr__(self) -> str:
        shown = [each.__qualname__ if isinstance(each, type) else repr(each) for each in self._values]
        if self._option:
            shown[-1:] = [f"{self._option}=True"] if self._values[-1] else []
        return f"{type(self).__name__}({', '.join(shown)})"


def _restore(cls: type[Message], *values: object) -> Message:
    message = object.__new__(cls)
    message._set(*values)
    return message


def _field(index: int) -> Any:
    return property(lambda message: message._values[index])


class MemberMessage(Message):
    """With `ignore_case`, an exact match wins, and two inexact ones are an error."""

    __slots__, __match_args__, _option = (), ("name",), "ignore_case"
    name: str = _field(0)
    ignore_case: bool = _field(1)

    def __init__(self, name: str, *, ignore_case: bool = False) -> None:
        if not isinstance(name, str):
            raise TypeError(f"the name of a member must be a str, not {name!r}")
        self._set(str.__str__(name), bool(ignore_case))


class GetMember(MemberMessage):
    """`target.name`"""

    __slots__, method, operands = (), "get_member", ("target",)


class SetMember(MemberMessage):
    """`target.name = value`, which gives the value."""

    __slots__, method, operands = (), "set_member", ("target", "value")


class DeleteMember(MemberMessage):
    """`del target.name`"""

    __slots__, method, operands = (), "delete_member", ("target",)


class InvokeMember(MemberMessage):
    """`target.name(*args, **kwargs)`"""

    __slots__, method, operands = (), "invoke_member", ("target", "*args")


class GetIndex(Message):
    """`target[index, ...]`"""

    __slots__, method, operands = (), "get_index", ("target", "index", "*indexes")


class SetIndex(Message):
    """`target[index, ...] = value`, which gives the value."""

    __slots__, method, operands = (), "set_index", ("target", "index", "*indexes", "value")


class DeleteIndex(Message):
    """`del target[index, ...]`"""

    __slots__, method, operands = (), "delete_index", ("target", "index", "*indexes")


class Invoke(Message):
    """`target(*args, **kwargs)`. With `receiver`, the first of `args` is a `this`, for a callee that takes one."""

    __slots__, method, operands, _option = (), "invoke", ("target", "*args"), "receiver"
    receiver: bool = _field(0)

    def __init__(self, *, receiver: bool = False) -> None:
        self._set(bool(receiver))


class Create(Message):
    """`new target(*args, **kwargs)`"""

    __slots__, method, operands = (), "create", ("target", "*args")


class OperatorMessage(Message):
    """The base of the messages that name an operator."""

    __slots__, __match_args__ = (), ("op",)
    _operators: ClassVar[dict[str, str | None]]
    op: str = _field(0)

    def __init__(self, op: str) -> None:
        if type(op) is not str or op not in self._operators:
            raise ValueError(f"{op!r} is not a {self.method} operator: choose one of {', '.join(self._operators)}")
        self._set(op)


class Unary(OperatorMessage):
    """`op operand`. "++" and "--" give the next and the previous value, and "iter" a Python iterator."""

    __slots__, method, operands, _operators = (), "unary", ("operand",), UNARY_OPERATORS


class Binary(OperatorMessage):
    """`left op right`. An in-place operator, such as "+=", gives the value to be stored."""

    __slots__, method, operands, _operators = (), "binary", ("left", "right"), BINARY_OPERATORS


class Convert(Message):
    """The operand as a `type`. An `explicit` conversion is a cast, and may lose information."""

    __slots__, __match_args__, _option = (), ("type",), "explicit"
    method, operands = "convert", ("operand",)
    type: Any = _field(0)
    explicit: bool = _field(1)

    def __init__(self, cls: Any, /, *, explicit: bool = False) -> None:
        if not isinstance(cls, type):
            raise TypeError(f"a conversion needs a class, not {cls!r}")
        self._set(cls, bool(explicit))
