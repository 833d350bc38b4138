"""The `dispatch` decorator."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from .dispatcher import Dispatcher, MethodDispatcher

global_namespace: dict[str, Dispatcher] = {}


def ismethod(function: Callable[..., Any]) -> bool:
    return "self" in inspect.signature(function).parameters


def dispatch(*types: Any, **options: Any) -> Callable[[Callable[..., Any]], Dispatcher]:
    """Add the function, for positional arguments of `types`, to the dispatcher of its name in `namespace=`.

    A method's dispatcher belongs to its class instead.
    """
    namespace = options.get("namespace", global_namespace)

    def decorate(function: Callable[..., Any]) -> Dispatcher:
        name = function.__name__
        dispatcher: Dispatcher
        if ismethod(function):
            dispatcher = sys._getframe(1).f_locals.get(name) or MethodDispatcher(name)
        else:
            dispatcher = namespace[name] if name in namespace else namespace.setdefault(name, Dispatcher(name))
        dispatcher.add(types, function)
        return dispatcher

    return decorate
