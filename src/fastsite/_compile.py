"""`compile`: the façade that takes a tree or a Python function."""

from __future__ import annotations

from functools import partial
from typing import Any

from . import compiler
from .expr import Node

_NOTHING: Any = object()


def compile(subject: Any = _NOTHING, /, **options: Any) -> Any:
    """Turn a tree or a Python function into a compiled function. With options alone, this is a decorator.

    A tree that is not a lambda is the body of a function with no parameters. The options are `tier`, `threshold`,
    `trace`, `globals`, `builtins` and `errors`, as for `fastsite.compiler.compile`; and, for a function, `wrapping`.
    """
    if subject is _NOTHING:
        return partial(compile, **options)
    if isinstance(subject, Node):
        return compiler.compile(subject, **options)
    from .quoting.compiling import compile_function

    return compile_function(subject, **options)
