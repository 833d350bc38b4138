"""Small functions that the package's clients import."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any


def raises(error: type[BaseException], function: Callable[[], object]) -> bool:
    try:
        function()
    except error:
        return True
    return False


def expand_tuples(signature: Iterable[Any]) -> list[tuple[Any, ...]]:
    """Every way to pick one item from each tuple. The first position varies fastest."""
    choices = [item if isinstance(item, tuple) else (item,) for item in signature]
    return [picked[::-1] for picked in itertools.product(*reversed(choices))]


def typename(classes: Any) -> str:
    if not isinstance(classes, tuple):
        return str(classes.__name__)
    names = ", ".join(map(typename, classes))
    return names if len(classes) == 1 else f"({names})"
