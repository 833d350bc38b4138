"""The operators: how each is written, and which value types it takes. Their names are the `operator` module's."""

from __future__ import annotations

from typing import NamedTuple

from .._fastsite import boolean, float64, int64
from .types import KIND_OF, name_of, never

# How tightly each form binds when it is printed.
STATEMENT, CONDITION, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER, ATOM = (
    range(15)
)


class Operator(NamedTuple):
    symbol: str
    precedence: int
    kinds: str  # of the scalar types that it takes
    on_objects: bool = True
    result: type | None = None  # if not the type of the operands


ARITHMETIC = {
    "add": Operator("+", SUM, "iuf"),
    "sub": Operator("-", SUM, "iuf"),
    "mul": Operator("*", PRODUCT, "iuf"),
    "truediv": Operator("/", PRODUCT, "iuf"),
    "floordiv": Operator("//", PRODUCT, "iuf"),
    "mod": Operator("%", PRODUCT, "iuf"),
    "pow": Operator("**", POWER, "iuf"),
    "matmul": Operator("@", PRODUCT, ""),
    "lshift": Operator("<<", SHIFT, "iu"),
    "rshift": Operator(">>", SHIFT, "iu"),
    "and_": Operator("&", BIT_AND, "iub"),
    "or_": Operator("|", BIT_OR, "iub"),
    "xor": Operator("^", BIT_XOR, "iub"),
}
IN_PLACE_FORM = {name: "i" + name.rstrip("_") for name in ARITHMETIC}
WRAPPING = {
    f"wrapping_{name}": Operator(f"{ARITHMETIC[name].symbol}%", ARITHMETIC[name].precedence, "iu", on_objects=False)
    for name in ("add", "sub", "mul", "lshift")
}
COMPARISONS = {
    name: Operator(symbol, COMPARISON, "iufb")
    for name, symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "gt": ">", "ge": ">="}.items()
}
BINARY = {
    **ARITHMETIC,
    **{IN_PLACE_FORM[name]: Operator(f"({op.symbol}=)", op.precedence, op.kinds) for name, op in ARITHMETIC.items()},
    **WRAPPING,
    **COMPARISONS,
    "is_": Operator("is", COMPARISON, "", result=boolean),
    "is_not": Operator("is not", COMPARISON, "", result=boolean),
    "contains": Operator("contains", COMPARISON, "", result=boolean),
}
LOGICAL = {
    "and_also": Operator("and", AND, "iufb"),
    "or_else": Operator("or", OR, "iufb"),
    "coalesce": Operator("??", OR, ""),
}
UNARY = {
    "neg": Operator("-", SIGN, "iuf"),
    "pos": Operator("+", SIGN, "iuf"),
    "invert": Operator("~", SIGN, "iu"),
    "wrapping_neg": Operator("-%", SIGN, "iu", on_objects=False),
    "not_": Operator("not ", NOT, "iufb", result=boolean),
    "truth": Operator("truth", ATOM, "iufb", result=boolean),
    "abs": Operator("abs", ATOM, "iuf"),
    "len": Operator("len", ATOM, "", result=int64),
    "iter": Operator("iter", ATOM, ""),
}


def find_operator(table: dict[str, Operator], name: str) -> Operator:
    if not isinstance(name, str) or name not in table:
        raise ValueError(f"{name!r} is not one of the operators {', '.join(table)}")
    return table[name]


def result_type(name: str, operator: Operator, left: type, right: type) -> type:
    """The type of an operator's result. An operand of a value type is boxed if the other is an object."""
    if left is never or right is never:
        left = right = right if left is never else left
    kind = KIND_OF.get(left)
    if kind is None or right not in KIND_OF:
        if not operator.on_objects:
            raise TypeError(f"{name} takes an integer value type, not {name_of(left if kind is None else right)}")
        return operator.result or object
    if left is not right:
        raise TypeError(
            f"{name} needs operands of one type, not {name_of(left)} and {name_of(right)}: use expr.convert"
        )
    if kind not in operator.kinds:
        raise TypeError(f"{name} is not defined on {name_of(left)}")
    if operator.precedence == COMPARISON:
        return boolean
    return float64 if kind != "f" and name.endswith("truediv") else operator.result or left
