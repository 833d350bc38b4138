"""A drop-in for the `multipledispatch` package, with the same modules and names."""

from .conflict import AmbiguityWarning
from .core import dispatch
from .dispatcher import Dispatcher, MDNotImplementedError, MethodDispatcher, halt_ordering, restart_ordering

__all__ = [
    "AmbiguityWarning",
    "Dispatcher",
    "MDNotImplementedError",
    "MethodDispatcher",
    "dispatch",
    "halt_ordering",
    "restart_ordering",
]
