"""`by_type` and `by_value`: a call site in front of a resolver that already exists."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, overload

from .._fastsite import (
    AskEachTime,
    Assumption,
    Binder,
    Call,
    Finder,
    Guard,
    Rule,
    SiteFunction,
    calls_as_method,
    raising,
)
from .._pickling import stored
from .faces import forwarding_face

Resolver = Callable[..., Callable[..., Any]]
Key = Literal["type", "value"]
On = int | str | Sequence[int | str]

_DEFAULT_MAXSIZE = 8192
_MOST_KEYS = 16
# An unstable site asks the resolver on this many calls before it tries to learn again.
_PATIENCE = 65_536


@calls_as_method
class CachedResolver(SiteFunction):
    """What `by_type` and `by_value` return."""

    __slots__ = ()
    dispatch: Resolver

    def cache_clear(self) -> None:
        """Forget every answer. The resolver may call this while it resolves."""
        self.dispatch.binder.cache_clear()  # type: ignore[attr-defined]


class _Answers(Binder):
    """The state of one cached resolver, and the binder of its `dispatch(*keys)`."""

    shared_maxsize = 0

    def __init__(self, resolver: Resolver, key: Key, on: On, members: Iterable[str] | None, maxsize: int) -> None:
        if not callable(resolver):
            raise TypeError(f"by_{key} needs a resolver that it can call, not {resolver!r}")
        self.resolver, self.key, self.maxsize = resolver, key, maxsize
        self.on = (on,) if isinstance(on, int | str) else tuple(on)
        self.members = members if members is None or isinstance(members, str) else tuple(members)
        if not 1 <= len(self.on) <= _MOST_KEYS:
            raise ValueError(f"on= names from 1 to {_MOST_KEYS} arguments, not {len(self.on)}")
        for argument in self.on:
            Guard.exact_type(argument, object, members=self.members)  # Refuses bad options now, not at the first call.
        self.dispatch = Finder(self, maxsize=maxsize)
        face = forwarding_face(self)
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(face, name, getattr(resolver, name, getattr(face, name)))
        vars(face).update(dispatch=self.dispatch, cache_clear=self.cache_clear)
        self.function = CachedResolver(_CallBinder(self), face, self, maxsize=maxsize)

    def cache_clear(self) -> None:
        # In this order, because the function's rules are made from those of `dispatch`.
        super().cache_clear()
        self.function.binder.cache_clear()

    def guard(self, class_guard: Callable[..., Guard], arguments: Iterable[int | str], keys: Sequence[Any]) -> Guard:
        # Nothing is known of what the resolver reads, and it may well ask about ABCs.
        guard = Guard.same_abcs() if self.key == "type" else Guard()
        for argument, key in zip(arguments, keys, strict=True):
            try:
                guard &= (
                    class_guard(argument, key, members=self.members)
                    if self.key == "type"
                    else Guard.equal(argument, key)
                )
            except TypeError:  # Not a class, or not hashable.
                return Guard.once()
        return guard

    def general_rule(self, positions: Iterable[int], key: Key) -> Rule:
        lease = Assumption("the site is still unstable")
        return Rule(Guard.assuming(lease), AskEachTime(self.resolver, positions, key, lease, _PATIENCE))

    def bind(self, call: Call) -> Rule:
        if len(call.args) != len(self.on) or call.kwargs:
            raise TypeError(f"dispatch() takes {len(self.on)} positional {self.key}(s), one for each of on={self.on}")
        if call.unstable:
            return self.general_rule(range(len(self.on)), "value")
        target = self.resolver(*call.args)
        if not callable(target):
            keys = ", ".join(map(repr, call.args))
            raise TypeError(f"{self.function.__qualname__}({keys}) returned {target!r}, which is not callable")
        return Rule(self.guard(Guard.exact_class, range(len(self.on)), call.args), target)

    def __reduce__(self) -> tuple[Any, ...]:
        return stored("cached resolver", _Answers, (self.resolver, self.key, self.on, self.members, self.maxsize))


class _CallBinder(Binder):
    shared_maxsize = 0

    def __init__(self, answers: _Answers) -> None:
        self.answers = answers

    def bind(self, call: Call) -> Rule:
        answers = self.answers
        names: list[int | str] = [*range(len(call.args)), *call.kwargs]
        for argument in answers.on:
            if argument not in names:
                kind = "positional argument" if isinstance(argument, int) else "keyword argument"
                message = f"{answers.function.__qualname__}() dispatches on {kind} {argument!r}, which is missing"
                return Rule(Guard(), raising(TypeError, message))
        positions = [names.index(argument) for argument in answers.on]
        if call.unstable:
            return answers.general_rule(positions, answers.key)
        values = (*call.args, *call.kwargs.values())
        keys = [type(values[i]) if answers.key == "type" else values[i] for i in positions]
        return Rule(answers.guard(Guard.exact_type, answers.on, keys), answers.dispatch(*keys))


@overload
def by_type(
    resolver: Resolver, on: On = 0, *, members: Iterable[str] | None = None, maxsize: int = ...
) -> CachedResolver: ...
@overload
def by_type(
    *, on: On = 0, members: Iterable[str] | None = None, maxsize: int = ...
) -> Callable[[Resolver], CachedResolver]: ...
def by_type(
    resolver: Resolver | None = None,
    on: On = 0,
    *,
    members: Iterable[str] | None = None,
    maxsize: int = _DEFAULT_MAXSIZE,
) -> Any:
    """A function that calls `resolver(*classes)(*args, **kwargs)`, with the classes of the arguments `on`.

    An answer is kept until one of those classes changes in any way. If `members` lists all the names that the resolver
    looks up in them, it survives other writes.
    """
    if resolver is None:
        return functools.partial(by_type, on=on, members=members, maxsize=maxsize)
    return _Answers(resolver, "type", on, members, maxsize).function


@overload
def by_value(resolver: Resolver, on: On = 0, *, maxsize: int = ...) -> CachedResolver: ...
@overload
def by_value(*, on: On = 0, maxsize: int = ...) -> Callable[[Resolver], CachedResolver]: ...
def by_value(resolver: Resolver | None = None, on: On = 0, *, maxsize: int = _DEFAULT_MAXSIZE) -> Any:
    """A function that calls `resolver(*keys)(*args, **kwargs)`, with the arguments `on` themselves as the keys."""
    if resolver is None:
        return functools.partial(by_value, on=on, maxsize=maxsize)
    return _Answers(resolver, "value", on, None, maxsize).function
