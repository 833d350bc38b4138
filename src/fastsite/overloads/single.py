"""Drop-ins for `functools.singledispatch` and `singledispatchmethod`.

The standard library still reads annotations, keeps the registry and resolves a class. Only its cache is replaced.
"""

from __future__ import annotations

import functools
import itertools
import sys

from .._fastsite import (
    AskEachTime,
    Binder,
    DispatchingMethod,
    Finder,
    Guard,
    Rule,
    SiteFunction,
    raising,
    reports_own_class,
)
from .._pickling import stored
from .faces import forwarding_face
from .subclassing import MOST_RULES, is_fickle, is_nominal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from .._fastsite import Call

    Result = TypeVar("Result")

# Taken now, so that a program may put ours in their place.
_plain_singledispatch = functools.singledispatch
_PlainMethod: Any = functools.singledispatchmethod
_find_implementation = functools._find_impl  # type: ignore[attr-defined]


def _rule(guard: Guard, implementation: Any) -> Rule:
    """An implementation need not be callable, as a class method is not. A `Finder` sees through the wrapper."""
    if not callable(implementation):
        implementation = AskEachTime(itertools.repeat(implementation).__next__, [], "value")
    return Rule(guard, implementation)


class _Registry(Binder):
    """The state of one generic function, and the binder of its `dispatch(cls)`."""

    shared_maxsize = 0

    def __init__(self, default: Callable[..., Any]) -> None:
        self.default = default
        self.plain = _plain_singledispatch(default)
        self.dispatch = Finder(self, maxsize=MOST_RULES)
        face = forwarding_face(self)
        vars(face).update(
            register=self.register, dispatch=self.dispatch, registry=self.plain.registry, _clear_cache=self.cache_clear
        )
        self.function = SiteFunction(
            _CallBinder(self), functools.update_wrapper(face, default), self, maxsize=MOST_RULES
        )

    def register(self, cls: Any, func: Any = None) -> Any:
        """Register an implementation for a class or a union, given or read from the function's annotations."""
        registered = self.plain.register(cls, func)
        if func is None and registered is not cls:
            return lambda function: self.register(cls, function)
        self.cache_clear()
        return registered

    def cache_clear(self) -> None:
        super().cache_clear()
        self.function.cache_clear()

    def virtual_bases(self, cls: type) -> list[type]:
        """The registered classes that could come to claim `cls`, or to drop it, while its ancestry stays the same."""
        registry = self.plain.registry
        if cls in registry:
            return []
        return [base for base in registry.copy() if not is_nominal(base) and base not in cls.__mro__]

    def resolve(self, cls: type) -> Any:
        registry = self.plain.registry
        # A copy, since another thread may be registering.
        return registry[cls] if cls in registry else _find_implementation(cls, registry.copy())

    def bind(self, call: Call) -> Rule:
        if len(call.args) != 1 or call.kwargs or not issubclass(type(call.args[0]), type):
            self.plain._clear_cache()
            return _rule(Guard.once(), self.plain.dispatch(*call.args, **call.kwargs))
        (cls,) = call.args
        guard = Guard.exact_class(0, cls, members=())
        virtual_bases = self.virtual_bases(cls)
        if virtual_bases:
            guard &= Guard.same_abcs()
        if fickle := [base for base in virtual_bases if is_fickle(base)]:
            claims = [issubclass(cls, base) for base in fickle]
            guard &= Guard.test(lambda cls: [issubclass(cls, base) for base in fickle] == claims)
        return _rule(guard, self.resolve(cls))

    def __reduce__(self) -> tuple[Any, ...]:
        return stored("registry", _Registry, (self.default,), self.plain.registry.copy())

    def __setstate__(self, registry: dict[type, Any]) -> None:
        for cls, function in registry.items():
            self.register(cls, function)


class _CallBinder(Binder):
    shared_maxsize = 0

    def __init__(self, registry: _Registry) -> None:
        self.registry = registry

    def bind(self, call: Call) -> Rule:
        if not call.args:
            name = getattr(self.registry.default, "__name__", "singledispatch function")
            return Rule(Guard(), raising(TypeError, f"{name} requires at least 1 positional argument"))
        cls = type(call.args[0])
        virtual_bases = self.registry.virtual_bases(cls)
        if not reports_own_class(cls) or any(map(is_fickle, virtual_bases)):
            return Rule(Guard.exact_type(0, cls, members=()), AskEachTime(self.registry.dispatch, [0], "__class__"))
        guard = Guard.exact_type(0, cls, members=("__class__", "__getattribute__"))
        return _rule(guard & Guard.same_abcs() if virtual_bases else guard, self.registry.resolve(cls))


def singledispatch(func: Callable[..., Result]) -> functools._SingleDispatchCallable[Result]:
    """Make `func` the default implementation of a function that dispatches on the class of its first argument."""
    function: Any = _Registry(func).function
    return function  # type: ignore[no-any-return]


if TYPE_CHECKING:
    singledispatchmethod = functools.singledispatchmethod
else:

    class singledispatchmethod(DispatchingMethod, _PlainMethod):
        """A method that dispatches on the class of its first argument after `self` or `cls`."""

        def __init__(self, func: Any) -> None:
            _PlainMethod.__init__(self, func)
            self.dispatcher = singledispatch(func)
            self.dispatches_past_self = sys.version_info >= (3, 15) and isinstance(func, type(singledispatch))
            if hasattr(self, "_method_cache"):
                # Early releases of 3.13 cache bound methods there, which keeps instances alive and mixes up equal ones.
                self._method_cache = None

        def _bind_plainly(self, instance: object, owner: type | None) -> Any:
            return _PlainMethod.__get__(self, instance, owner)

        def __getstate__(self) -> dict[str, Any]:
            return {**vars(self), "dispatcher": self.dispatcher, "dispatches_past_self": self.dispatches_past_self}

        def __setstate__(self, state: dict[str, Any]) -> None:
            for name, value in state.items():
                setattr(self, name, value)
