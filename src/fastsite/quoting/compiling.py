"""`compile` as a decorator."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..compiler import compile
from .quoting import check_is_function, quote


def decorate(function: Any, replace: Callable[[Any], Any]) -> Any:
    """Replaces a function, which may be inside a `staticmethod` or a `classmethod`."""
    if type(function) in (staticmethod, classmethod):
        return type(function)(replace(function.__func__))
    return replace(function)


def take_place_of(function: Any, compiled: Any) -> Any:
    functools.update_wrapper(compiled, function)
    if "__wrapped__" in vars(function):
        compiled.__wrapped__ = function.__wrapped__
    else:
        del compiled.__wrapped__  # or tools would look at the original's defaults, which can come to differ
    return compiled


def compile_function(subject: Any, wrapping: bool = False, **options: Any) -> Any:
    def replace(function: Any) -> Any:
        if isinstance(function, str):
            raise TypeError("compile() takes a tree or a function, not text: pass the text to quote() first")
        check_is_function(function, "compile()", "a tree built with fastsite.expr, or ")
        return take_place_of(function, compile(quote(function, wrapping=wrapping), **options))

    return decorate(subject, replace)
