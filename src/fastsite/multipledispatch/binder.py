"""Puts a call site under a `Dispatcher`, whose own `dispatch` still makes each choice."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._fastsite import Binder, Call, FallThrough, Guard, Rule, raising
from ..overloads.subclassing import is_nominal
from .variadic import members_of

if TYPE_CHECKING:
    from .conflict import Signature
    from .dispatcher import Dispatcher


class MDNotImplementedError(NotImplementedError):
    """An implementation raises this to pass the call to the next one that matches."""


def str_signature(signature: Any) -> str:
    return ", ".join(cls.__name__ for cls in signature)


class Overrides(UserDict["Signature", Callable[..., Any]]):
    """A dispatcher's `_cache`. It holds only what clients put there, and any change to it empties the site."""

    def __init__(self, binder: Binder) -> None:
        super().__init__()
        self.binder = binder

    def __setitem__(self, types: Signature, function: Callable[..., Any]) -> None:
        self.data[types] = function
        self.binder.cache_clear()

    def __delitem__(self, types: Signature) -> None:
        del self.data[types]
        self.binder.cache_clear()

    def clear(self) -> None:
        self.data.clear()
        self.binder.cache_clear()


class DispatcherBinder(Binder):
    shared_maxsize = 0

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.dispatcher = dispatcher
        self.overrides = Overrides(self)

    def bind(self, call: Call) -> Rule:
        dispatcher, receivers = self.dispatcher, self.dispatcher._receivers
        types = tuple(map(type, call.args[receivers:]))
        # A subclass may decide in any way that it likes, and ABCs are the likeliest.
        asks_abcs = type(dispatcher).__module__ != f"{__package__}.dispatcher" or any(
            not is_nominal(member)
            for signature in list(dispatcher.funcs)
            for cls in signature
            for member in members_of(cls)
        )
        guard = Guard.same_abcs() if asks_abcs else Guard()
        for position, cls in enumerate(types, receivers):
            guard &= Guard.exact_type(position, cls, members=())
        function = self.overrides.get(types) or dispatcher.dispatch(*types)
        if not function:
            message = f"Could not find signature for {dispatcher.name}: <{str_signature(types)}>"
            return Rule(guard, raising(NotImplementedError, message))
        return Rule(guard, function if receivers else FallThrough(function, MDNotImplementedError, self.try_the_rest))

    def try_the_rest(self, /, *args: Any, **kwargs: Any) -> Any:
        types = tuple(map(type, args))
        functions = self.dispatcher.dispatch_iter(*types)
        next(functions, None)
        for function in functions:
            try:
                return function(*args, **kwargs)
            except MDNotImplementedError:
                continue
        call = f"{self.dispatcher.name}: <{str_signature(types)}>"
        raise NotImplementedError(f"Matching functions for {call} found, but none completed successfully")
