"""The words for the faults that the runtime itself finds in a guest."""

from __future__ import annotations

from types import CellType, FunctionType
from typing import Any

from .._fastsite import Function


class Errors:
    """Override these for a language's own errors, and pass an instance to `compile`. The defaults are Python's.

    Each method returns the exception, which is raised at the guest's position.
    """

    __slots__ = ()

    def wrong_arguments(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BaseException:
        """The arguments of a call do not fit the function's parameters. A method's receiver is among them."""
        # The same mistake with a Python function of the same signature gives CPython's own words.
        code = function.__code__
        model = FunctionType(code, {}, None, function.__defaults__, tuple([CellType() for _ in code.co_freevars]))
        model.__qualname__, model.__kwdefaults__ = function.__qualname__, function.__kwdefaults__
        try:
            model(*args, **kwargs)
        except TypeError as error:
            return TypeError(*error.args)
        except NameError:  # The arguments did fit.
            pass
        return TypeError(f"the defaults of {function.__qualname__}() changed during the call")

    def unset_variable(self, name: str, in_closure: bool) -> BaseException:
        """A variable is read before it is set. `in_closure` says that an enclosing function declares it."""
        unset = "where it is not associated with a value"
        if in_closure:
            return NameError(f"cannot access free variable {name!r} {unset} in enclosing scope", name=name)
        return UnboundLocalError(f"cannot access local variable {name!r} {unset}")

    def undefined_global(self, name: str) -> BaseException:
        """A global variable is read or deleted, and there is none of that name."""
        return NameError(f"name {name!r} is not defined", name=name)

    def stack_overflow(self) -> BaseException:
        """Calls are nested too deeply, for the recursion limit or for the C stack."""
        return RecursionError("maximum recursion depth exceeded")


PYTHON_ERRORS = Errors()
