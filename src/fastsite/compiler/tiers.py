"""`compile`, and the tiers that it hands a tree to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from .._fastsite import Function
from ..expr import Lambda, Node, ScopeError
from ..expr.scopes import scope_of
from .code import GuestFrame, function_of
from .errors import Errors
from .tiering.settings import Policy

TraceHook = Callable[[str, GuestFrame, Any], object]


class Tier(Protocol):
    """A way to run trees. A language that brings its own interpreter passes one of these to `compile`."""

    def compile(self, tree: Lambda, trace: TraceHook | None, **setting: Any) -> Callable[..., Any]:
        """Return a callable for a lambda whose types, variables and jumps have been checked.

        `setting` has whichever of `globals`, `builtins` and `errors` were given to `compile`.
        """


class Interpreter:
    """The built-in tier: it interprets, and moves functions to native code as its policy says, or the process's."""

    def __init__(self, policy: Policy | None = None) -> None:
        self.policy = policy

    def compile(self, tree: Lambda, trace: TraceHook | None, **setting: Any) -> Function:
        if tree.defaults:
            # Defaults are expressions, so the function is made by running them.
            return self.compile(Lambda((), tree, "<defaults>", globals=tree.globals), trace, **setting)()  # type: ignore[no-any-return]
        cells: Any = tuple([variable.cell for variable in scope_of(tree).free])
        return function_of(tree, cells, trace, policy=self.policy, **setting)


_AS_THE_PROCESS_SAYS = Interpreter()


def compile(
    tree: Node,
    *,
    tier: str | Tier = "auto",
    threshold: int | None = None,
    trace: TraceHook | None = None,
    globals: dict[str, Any] | None = None,
    builtins: Mapping[str, Any] | None = None,
    errors: Errors | None = None,
) -> Any:
    """Turn a lambda into a function. Any other node is the body of a function with no parameters.

    `tier="auto"` leaves the choice of tier to the process. `threshold=N` interprets N calls and compiles at the next.

    `trace(event, frame, argument)` is called for each "call", "line", "return" and "exception" in the function and in
    the lambdas inside it. They also share its `globals` (a new dict by default), the `builtins` behind those (as Python
    finds them, by default), and `errors`, which words the faults that the runtime finds.
    """
    if not isinstance(tree, Node):
        raise TypeError(f"compile() takes a tree built with fastsite.expr, not {tree!r}")
    if trace is not None and not callable(trace):
        raise TypeError(f"trace must be callable, not {trace!r}")
    if errors is not None and not isinstance(errors, Errors):
        raise TypeError(f"errors must be an instance of a subclass of fastsite.Errors, not {errors!r}")
    if isinstance(tier, str):
        tier = _AS_THE_PROCESS_SAYS if tier == "auto" and threshold is None else Interpreter(Policy(tier, threshold))
    elif threshold is not None:
        raise TypeError("a threshold is for the built-in tiers")
    elif not hasattr(tier, "compile"):
        raise TypeError(f"a tier is a name or an object with a compile method, not {tier!r}")
    function = tree if isinstance(tree, Lambda) else Lambda((), tree)
    for variable in scope_of(Lambda((), function) if function.defaults else function).free:
        if variable.cell is None:
            raise ScopeError(f"the variable {variable.name!r} is used outside any block or lambda that declares it")
    if globals is None and function.globals is not None:
        globals, builtins = function.globals.variables, function.globals.builtins if builtins is None else builtins
    setting = {"globals": globals, "builtins": builtins, "errors": errors}
    return tier.compile(function, trace, **{name: value for name, value in setting.items() if value is not None})
