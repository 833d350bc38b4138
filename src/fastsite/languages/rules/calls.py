"""Keeps a rule to the functions and methods that its host allows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import fastsite as fs


class AllowedMethod(fs.Binder):
    """Gives the function that the receiver's class has for a method, provided that it is one of those allowed."""

    def __init__(self, name: str, functions: list[Callable[..., Any]]) -> None:
        self.name, self.functions = name, functions

    def bind(self, call: fs.Call) -> fs.Rule:
        cls = type(call.args[0])
        guard = fs.Guard.exact_type(0, cls, members=(self.name,))
        member: Any = next((vars(base)[self.name] for base in cls.__mro__ if self.name in vars(base)), None)
        if any(member is each for each in self.functions):
            return fs.Rule(guard, fs.Primitive.constant(member))
        return fs.Rule(guard, fs.raising(TypeError, f"the method {cls.__name__}.{self.name} is not allowed"))


def data(value: object) -> object:
    """Refuses a function as a keyword argument, which one such as `max` would call."""
    if callable(value):
        raise TypeError(f"{getattr(value, '__name__', type(value).__name__)!r} is not an allowed function")
    return value
