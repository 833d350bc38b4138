"""A drop-in for the `multipledispatch` package, with the same modules and names."""

from .conflict import AmbiguityWarning
from .core import dispatch
from .dispatcher import Dispatcher, MDNotImplementedError, MethodDispatcher, halt_ordering, restart_ordering

__version__ = "1.0.0"  # Of the package whose behaviour this has.

__all__ = [
    "AmbiguityWarning",
    "Dispatcher",
    "MDNotImplementedError",
    "MethodDispatcher",
    "dispatch",
    "halt_ordering",
    "restart_ordering",
]
