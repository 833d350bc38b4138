"""Pickles a compiled function: by name where its module has it, as Python does, and otherwise as its tree."""

from __future__ import annotations

import sys
from typing import Any

from .._fastsite import Function
from ..expr import Cell, Lambda, Variable
from ..expr.namespaces import by_name, dict_named
from ..expr.pickling import PickledCell
from ..expr.scopes import scope_of
from .code import function_of
from .errors import Errors

FORMAT = 2


def reduce_function(function: Function, errors: Errors, state: object) -> tuple[Any, ...] | str:
    named: object = sys.modules.get(str(function.__module__))
    for name in function.__qualname__.split("."):
        named = getattr(named, name, None)
    if named is function:
        return function.__qualname__
    cells = dict(zip(scope_of(function.tree).free, map(PickledCell.of, function.__closure__ or ()), strict=True))
    namespaces = map(by_name, (function.__globals__, function.__builtins__))
    # The state comes after the function, since a default or an attribute may lead back to it.
    return restore_function, (FORMAT, function.tree, cells, errors, *namespaces), state


def restore_function(version: int, *parts: Any) -> Function:
    """The name and the arguments of this function are a stored format."""
    if version != FORMAT:
        raise ValueError(f"this function was pickled in format {version}, and this fastsite reads {FORMAT}")
    return _restore(*parts)


def _restore(tree: Lambda, cells: dict[Variable, Cell], errors: Errors, *namespaces: Any) -> Function:
    found = [dict_named(each) for each in namespaces]
    return function_of(tree, tuple([cells[variable] for variable in scope_of(tree).free]), None, errors, *found)
