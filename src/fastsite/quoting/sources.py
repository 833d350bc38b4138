"""Finds the syntax tree of a function that Python has already compiled."""

from __future__ import annotations
import __future__

import ast
import inspect
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, NamedTuple

from .._fastsite import Function as CompiledFunction
from ..languages.python.functions import Function
from ..languages.python.scopes import parameters_of

_Range = tuple[tuple[int, int], tuple[int, int]]


class Definition(NamedTuple):
    """A `def` or a lambda, and what its translation needs to know of the file around it."""

    node: Function
    filename: str
    class_name: str | None = None
    qualname: str | None = None
    annotations_are_text: bool = False
    module_names: frozenset[str] = frozenset()
    """Those that the module binds, now or later, and so may not be the built-ins that they seem."""


class _File:
    def __init__(self, text: str, filename: str) -> None:
        self.filename = filename
        self.module = self._compile(text, ast.PyCF_ONLY_AST)
        # Each function by its name and first line, with the name of the nearest class around it.
        self.functions: dict[tuple[str, int], list[tuple[Function, str | None]]] = {}
        self.module_names: set[str] = set()
        pending: list[tuple[Any, str | None, bool]] = [(self.module, None, True)]
        while pending:
            node, class_name, is_top = pending.pop()
            if isinstance(node, Function):
                first = min([each.lineno for each in (node, *getattr(node, "decorator_list", ()))])
                self.functions.setdefault((getattr(node, "name", "<lambda>"), first), []).append((node, class_name))
            self.module_names.update(_names_bound_by(node) if is_top or isinstance(node, ast.Global) else ())
            is_top = is_top and not isinstance(node, Function | ast.ClassDef)
            for child in ast.iter_child_nodes(node):
                is_in_class = isinstance(node, ast.ClassDef) and isinstance(child, ast.stmt)
                pending.append((child, node.name if is_in_class else class_name, is_top))

    def _compile(self, source: Any, flags: int) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it first read the file
            return compile(source, self.filename, "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)

    @cached_property
    def essences(self) -> set[object]:
        found, pending = set(), [self._compile(self.module, 0)]
        while pending:
            code = pending.pop()
            found.add(_essence(code))
            pending += [each for each in code.co_consts if isinstance(each, CodeType)]
        return found


_read = lru_cache(maxsize=4)(_File)


def _names_bound_by(node: Any) -> Iterator[str]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Global):
        yield from node.names
    elif isinstance(getattr(node, "name", None), str):
        yield node.name


def _essence(value: Any) -> object:
    """What must be the same in two compilations of one function. Constants that differ in any way differ here."""
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames, value.co_freevars
        return value.co_name, value.co_firstlineno, value.co_code, names, _essence(value.co_consts)
    if isinstance(value, tuple | frozenset):
        return type(value)(map(_essence, value))
    return type(value), repr(value) if isinstance(value, float | complex) else value


def _range_of(node: Any) -> _Range:
    return (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)


def _could_be(node: Function, function: Any) -> bool:
    code = function.__code__
    count = (
        code.co_argcount
        + code.co_kwonlyargcount
        + (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    )
    if len(parameters_of(node.args)) != count:
        return False
    if not isinstance(node, ast.Lambda):
        return True
    if type(function) is CompiledFunction:
        return bool(function.tree.span[1:3] == _range_of(node)[0])
    start, end = _range_of(node.body)
    return all(
        start <= (line, column) and (last_line, last_column) <= end
        for line, last_line, column, last_column in code.co_positions()
        if column or last_column
    )


def _is_as_imported(function: Any) -> bool:
    """Whether CPython compiled the function's file just as it stands, with no import hook or shell in between."""
    module = function.__globals__
    return (
        type(function) is not CompiledFunction
        and type(module.get("__loader__")) is SourceFileLoader
        and module.get("__file__") == function.__code__.co_filename
    )


def definition_of(function: Any) -> Definition:
    """Raises OSError, as `inspect` does, if the source is not to be had."""
    code = function.__code__

    def refusal(reason: str) -> OSError:
        return OSError(f"cannot find the source of {function.__qualname__}: {reason}; quote() also takes text")

    try:
        file = _read(
            "".join(inspect.findsource(code if type(function) is CompiledFunction else function)[0]), code.co_filename
        )
        has_changed = _is_as_imported(function) and _essence(code) not in file.essences
    except OSError:
        raise refusal(f"Python has no text for {code.co_filename}") from None
    except SyntaxError:
        raise refusal(f"{code.co_filename} is not valid Python as it stands") from None
    found = [
        each for each in file.functions.get((code.co_name, code.co_firstlineno), ()) if _could_be(each[0], function)
    ]
    place = f"line {code.co_firstlineno} of {code.co_filename}"
    if not found:
        raise refusal(f"{place} has no such function, or the file has changed since it was loaded")
    if has_changed:
        raise refusal(f"{place} has changed since it was loaded")
    # A lambda's code is also within the body of each lambda around it.
    node, class_name = max(found, key=lambda each: _range_of(each[0])[0])
    if any(_range_of(each)[1] < _range_of(node)[1] for each, _ in found):
        raise refusal(f"{place} has several lambdas that it could be")
    are_text = bool(code.co_flags & __future__.annotations.compiler_flag)
    return Definition(node, code.co_filename, class_name, code.co_qualname, are_text, frozenset(file.module_names))
