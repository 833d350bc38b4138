"""For decorators that make a class again."""

import contextlib
import inspect
import types
from typing import Any


def redirect_class_cell(member: Any, old: type, new: type) -> None:
    """Make `super()` and `__class__` in a method mean the new class, not the one that the statement made."""
    function = member.fget if isinstance(member, property) else member
    if isinstance(function, types.FunctionType | classmethod | staticmethod):
        for cell in getattr(inspect.unwrap(function), "__closure__", None) or ():  # type: ignore[arg-type]
            with contextlib.suppress(ValueError):  # an empty cell
                if cell.cell_contents is old:
                    cell.cell_contents = new
