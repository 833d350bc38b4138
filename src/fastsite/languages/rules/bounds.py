"""The operations that can make a huge result from small operands, each with a check before it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import fastsite as fs

MOST_BITS = 100_000
MOST_ITEMS = 1_000_000


class TooLarge(OverflowError):
    """A rule asked for a result past one of the limits."""


def _bits(number: Any) -> int:
    """The size of an integer or a fraction; 0 for a number that cannot grow."""
    parts = getattr(number, "numerator", None), getattr(number, "denominator", None)
    return max([part.bit_length() for part in parts if isinstance(part, int)], default=0)


def _check_bits(bits: float, what: str) -> None:
    if bits > MOST_BITS:
        raise TooLarge(f"the {what} would have more than {MOST_BITS:,} bits")


def _check_items(count: int, what: str) -> None:
    if count > MOST_ITEMS:
        raise TooLarge(f"the {what} would have more than {MOST_ITEMS:,} items")


def _items(value: Any) -> int:
    """The items at every depth, as comparing or printing would visit them. Counting stops past the limit."""
    count, pending = 0, [value]
    while pending and count <= MOST_ITEMS:
        each = pending.pop()
        if isinstance(each, (Sequence, Set, Mapping)):
            count += len(each)
            if count <= MOST_ITEMS and isinstance(each, (list, tuple, Set, Mapping)):
                pending += each.values() if isinstance(each, Mapping) else each
    return count


def power(base: Any, exponent: Any) -> Any:
    bits = _bits(base)
    if bits > 1 and getattr(exponent, "denominator", None) == 1 and (exponent > 0 or not isinstance(base, int)):
        from math import log2

        _check_bits(min(abs(exponent), 2 * MOST_BITS) * log2(max(abs(base.numerator), base.denominator)), "power")
    return base**exponent


def shift(number: Any, places: Any) -> Any:
    if isinstance(number, int) and isinstance(places, int) and number:
        _check_bits(number.bit_length() + places, "shifted number")
    return number << places


def multiply(left: Any, right: Any) -> Any:
    for sequence, times in (left, right), (right, left):
        if isinstance(sequence, Sequence) and hasattr(times, "__index__") and operator.index(times) > 1:
            _check_items(_items(sequence) * operator.index(times), "repetition")
    if _bits(left) > 1 and _bits(right) > 1:
        _check_bits(_bits(left) + _bits(right) - 1, "product")
    return left * right


def add(left: Any, right: Any) -> Any:
    if isinstance(left, Sequence) and isinstance(right, Sequence):
        _check_items(len(left) + len(right), "concatenation")
    return left + right


def _check_widths(widths: list[str]) -> None:
    _check_items(sum([int(width.lstrip("0")[:20] or 0) for width in widths]), "formatted text")


def remainder(left: Any, right: Any) -> Any:
    if isinstance(left, (str, bytes, bytearray)):
        import re

        text = left if isinstance(left, str) else left.decode("latin-1")
        widths: list[str] = []
        # A key may hold brackets of its own, so digits after any later bracket are counted too.
        opening = "[%)]" if "%(" in text else "%"
        for match in re.finditer(rf"%%|{opening}[-+ #0]*(\*|\d*)(?:\.(\*|\d*))?", text):
            widths += filter(None, match.groups())
        if "*" in widths and isinstance(right, tuple):
            _check_items(sum([abs(each) for each in right if isinstance(each, int)]), "formatted text")
        _check_widths([width for width in widths if width != "*"])
    return left % right


def formatted(value: object, specification: str) -> str:
    import re

    _check_widths(re.findall(r"\d+", specification))
    return format(value, specification)


def rounded(number: Any, ndigits: int | None = None) -> Any:
    """Round a number to a given precision in decimal digits."""
    if isinstance(ndigits, int) and _bits(number):
        _check_bits(abs(ndigits) * 3, "power of ten")
    return round(number, ndigits)


def too_many_turns() -> TooLarge:
    return TooLarge(f"the rule's loops would take more than {MOST_ITEMS:,} turns")


class Checked(fs.Binder):
    """Uses the bare operator on `int` and `float`, which the interpreter runs in place, and the check on the rest."""

    def __init__(self, bare: Callable[[Any, Any], Any], checked: Callable[[Any, Any], Any]) -> None:
        self.bare, self.checked = bare, checked

    def bind(self, call: fs.Call) -> fs.Rule:
        classes = [type(each) for each in call.args]
        is_plain = all(cls is int or cls is float for cls in classes)
        return fs.Rule(fs.Guard.exact_types(*classes, members=()), self.bare if is_plain else self.checked)


_UNDER_THEIR_OWN_NAMES: list[Any] = [
    *(abs, all, any, bool, float, int, len, max, min, sorted, str, sum),
    *(str.casefold, str.endswith, str.lower, str.split, str.startswith, str.strip, str.upper),
    *(dict.get, dict.items, dict.keys, dict.values),
]
STANDARD_FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "round": rounded,
    **{each.__name__: each for each in _UNDER_THEIR_OWN_NAMES},
}
"""Functions and methods that change nothing, for `engine.allow(**STANDARD_FUNCTIONS)`."""
