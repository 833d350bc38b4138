"""Pickles a compiled function: by name where its module has it, as Python does, and otherwise as its tree."""

from __future__ import annotations

from typing import Any

from .._fastsite import Function
from .._pickling import goes_by_name, set_attributes, stored
from ..expr import Cell, Lambda, Variable, walk
from ..expr.pickling import PickledCell, PickledGlobals, add_globals, globals_used
from ..expr.scopes import scope_of
from .code import LambdaCode, function_of
from .errors import Errors
from .tiering.settings import Policy


def reduce_function(function: Function, code: LambdaCode, attributes: dict[str, Any]) -> tuple[Any, ...] | str:
    if goes_by_name(function):
        return function.__qualname__
    tree = function.tree
    cells = dict(zip(scope_of(tree).free, map(PickledCell.of, function.__closure__ or ()), strict=True))
    namespaces = map(PickledGlobals.of, (function.__globals__, function.__builtins__))
    choice = code.policy and (code.policy.tier, code.policy.threshold)
    # The state comes after the function, since a default, an attribute or a global may lead back to it.
    state = vars(function), attributes, globals_used(walk(tree), function.__globals__)
    arguments = tree, cells, code.errors, choice, *namespaces
    return stored("compiled function", restore_function, arguments, state, None, None, restore_state)


def restore_function(
    tree: Lambda, cells: dict[Variable, Cell], errors: Errors, choice: tuple[str, int | None] | None, *namespaces: Any
) -> Function:
    closure = tuple([cells[variable] for variable in scope_of(tree).free])
    return function_of(tree, closure, None, errors, *namespaces, policy=None if choice is None else Policy(*choice))


def restore_state(function: Function, state: tuple[dict[str, Any], dict[str, Any], Any]) -> None:
    own, attributes, used = state
    vars(function).update(own)
    set_attributes(function, attributes)
    add_globals(function, used)
