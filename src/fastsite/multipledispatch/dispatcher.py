"""`Dispatcher` and `MethodDispatcher`. Clients subclass them, so they keep the package's members and its hooks."""

from __future__ import annotations

import contextlib
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MethodType
from typing import Any, Self, TypeVar

from .._fastsite import CallSite
from .._pickling import blank, stored
from ..overloads.subclassing import MOST_RULES
from .binder import DispatcherBinder, Overrides, str_signature
from .binder import MDNotImplementedError as MDNotImplementedError
from .conflict import AmbiguityWarning, Signature, accepts, ambiguities, ordering, super_signature
from .utils import expand_tuples
from .variadic import Variadic

Function = TypeVar("Function", bound=Callable[..., Any])
Ambiguities = Iterable[tuple[Signature, Signature]]


def warning_text(name: str, pairs: Ambiguities) -> str:
    pairs = list(pairs)
    clashes = "".join(f"\t[{str_signature(a)}], [{str_signature(b)}]\n" for a, b in pairs)
    cures = "\n\n".join(f"@dispatch({str_signature(super_signature(pair))})\ndef {name}(...)" for pair in pairs)
    return f"\nThe dispatched function {name} has ambiguous signatures:\n{clashes}\nThese would settle them:\n\n{cures}"


def ambiguity_warn(dispatcher: Dispatcher, pairs: Ambiguities) -> None:
    warnings.warn(warning_text(dispatcher.name, pairs), AmbiguityWarning, stacklevel=2)


def halt_ordering() -> None:
    """Does nothing but warn, as in the package."""
    warnings.warn("halt_ordering does nothing: signatures are ordered on first use", DeprecationWarning, stacklevel=2)


def restart_ordering(on_ambiguity: object = ambiguity_warn) -> None:
    """Does nothing but warn, as in the package."""
    warnings.warn("restart_ordering does nothing: call reorder() to order at once", DeprecationWarning, stacklevel=2)


def source(function: Callable[..., Any]) -> str:
    return f"File: {inspect.getsourcefile(function)}\n\n{inspect.getsource(function)}"


class _Replaceable:
    """Shows a site's attribute, unless a subclass of Dispatcher has used the name for something of its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.original = getattr(CallSite, name)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self.original.__get__(instance, owner)


class Dispatcher(CallSite):
    __slots__ = ("__name__", "_ordering", "_overrides", "doc", "funcs", "name")

    _receivers = 0
    _ordering: list[Signature]
    _overrides: Overrides
    binder, maxsize, rules, stats, target = (_Replaceable() for _ in range(5))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        binder = DispatcherBinder(self)
        CallSite.__init__(self, binder, maxsize=MOST_RULES)
        self._overrides = binder.overrides
        return self

    def __init__(self, name: str, doc: str | None = None) -> None:
        self.name = self.__name__ = name
        self.doc = doc
        self.funcs: dict[Signature, Callable[..., Any]] = {}

    @property
    def _cache(self) -> Overrides:
        return self._overrides

    @_cache.setter
    def _cache(self, entries: Mapping[Signature, Callable[..., Any]]) -> None:
        entries = dict(entries)
        self._overrides.clear()
        self._overrides.update(entries)

    def register(self, *types: Any, **options: Any) -> Callable[[Function], Function]:
        """A decorator that adds an implementation for `types`, and returns it unchanged."""

        def decorate(function: Function) -> Function:
            self.add(types, function, **options)
            return function

        return decorate

    @classmethod
    def get_func_params(cls, function: Callable[..., Any]) -> Iterable[inspect.Parameter]:
        return list(inspect.signature(function).parameters.values())[cls._receivers :]

    @classmethod
    def get_func_annotations(cls, function: Callable[..., Any]) -> tuple[Any, ...] | None:
        """Those of the positional parameters, if each has one."""
        annotations = tuple(p.annotation for p in cls.get_func_params(function) if p.kind <= p.POSITIONAL_OR_KEYWORD)
        return None if any(each is inspect.Parameter.empty for each in annotations) else annotations

    def add(self, signature: Any, func: Callable[..., Any]) -> None:
        """Add an implementation. A tuple in the signature is a union, and a list at its end is variadic."""
        signature = signature or self.get_func_annotations(func) or ()
        if any(isinstance(item, tuple) for item in signature):
            for expanded in expand_tuples(signature):
                self.add(expanded, func)
            return
        self.funcs[tuple(self._checked(signature, position) for position in range(len(signature)))] = func
        with contextlib.suppress(AttributeError):
            del self._ordering
        self._cache.clear()

    def _checked(self, signature: Any, position: int) -> type:
        item = signature[position]
        if isinstance(item, type):
            return item
        if not isinstance(item, list):
            names = ", ".join(each.__name__ if isinstance(each, type) else str(each) for each in signature)
            raise TypeError(f"Tried to dispatch on non-type: {item}\nIn signature: <{names}>\nIn function: {self.name}")
        if position != len(signature) - 1:
            raise TypeError("Variadic signature must be the last element")
        if len(item) != 1:
            raise TypeError("Variadic signature must contain exactly one element; write a union as [(int, str)]")
        return Variadic.__class_getitem__(item[0])

    @property
    def ordering(self) -> list[Signature]:
        known: list[Signature] | None = getattr(self, "_ordering", None)
        # The length gives away an order that was worked out while another thread was adding.
        return known if known is not None and len(known) == len(self.funcs) else self.reorder()

    def reorder(self, on_ambiguity: Callable[[Dispatcher, Ambiguities], object] = ambiguity_warn) -> list[Signature]:
        signatures = list(self.funcs)
        self._ordering = order = ordering(signatures)
        if pairs := ambiguities(signatures):
            on_ambiguity(self, pairs)
        return order

    def dispatch(self, *types: type) -> Callable[..., Any] | None:
        """The implementation for arguments of these classes, or None."""
        return self.funcs[types] if types in self.funcs else next(self.dispatch_iter(*types), None)

    def dispatch_iter(self, *types: type) -> Iterator[Callable[..., Any]]:
        """Each implementation that accepts these classes, the most specific first."""
        return (self.funcs[signature] for signature in self.ordering if accepts(signature, types))

    def resolve(self, types: Iterable[type]) -> Callable[..., Any] | None:
        warnings.warn("resolve() is deprecated, use dispatch(*types)", DeprecationWarning, stacklevel=2)
        return self.dispatch(*types)

    def __reduce__(self) -> tuple[Any, ...]:
        return stored("dispatcher", blank, (type(self),), self.__getstate__())

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "funcs": self.funcs, "doc": self.doc}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Dispatcher.__init__(self, state["name"], state.get("doc"))
        self.funcs = state["funcs"]
        self._ordering = ordering(self.funcs)

    def __repr__(self) -> str:
        return f"<dispatched {self.name}>"

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        sections, bare = [f"Multiply dispatched method: {self.name}", *filter(None, [self.doc])], []
        for signature in reversed(self.ordering):
            title = f"Inputs: <{str_signature(signature)}>\n"
            if text := self.funcs[signature].__doc__:
                sections.append(f"{title}{'-' * len(title)}\n{text.strip()}")
            else:
                bare.append(str_signature(signature))
        return "\n\n".join(sections + ["\n    ".join(["Other signatures:", *bare])] * bool(bare))

    def _help(self, *args: object) -> str | None:
        return self.dispatch(*map(type, args)).__doc__

    def help(self, *args: object, **kwargs: object) -> None:
        """Print the docstring of the implementation for these arguments."""
        print(self._help(*args))

    def _source(self, *args: object) -> str:
        function = self.dispatch(*map(type, args))
        if not function:
            raise TypeError("No function found")
        return source(function)

    def source(self, *args: object, **kwargs: object) -> None:
        """Print the source of the implementation for these arguments."""
        print(self._source(*args))


class MethodDispatcher(Dispatcher):
    """A dispatcher that binds as a method, and leaves the receiver out of its signatures."""

    __slots__ = ()
    _receivers = 1

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)
