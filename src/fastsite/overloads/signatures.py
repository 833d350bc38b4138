"""One overload: its function, its parameters as patterns, and which of them a call's arguments go to."""

from __future__ import annotations

import functools
import inspect
import itertools
import sys
from collections import Counter
from collections.abc import Callable
from inspect import Parameter
from types import CodeType, FunctionType
from typing import Any, TypeVar

from .._class_cells import redirect_class_cell
from .annotations import Uncheckable, describe, read_annotation
from .patterns import ANYTHING, Alternative, Pattern, is_subset
from .scopes import Scope
from .variables import mentions_variables, occurrences

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)

if sys.version_info >= (3, 14):
    from annotationlib import Format

    _signature_of = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    _signature_of = inspect.signature


_serials = itertools.count()


class _Next:
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("there is no next overload, because this one was called directly and not through dispatch")

    def __reduce__(self) -> str:
        return "NEXT"

    def __repr__(self) -> str:
        return "fastsite.NEXT"


NEXT: Callable[..., Any] = _Next()


class Overload:
    def __init__(self, function: Callable[..., Any], priority: int, scope: Scope, owner: type | None = None) -> None:
        self.function, self.priority = function, priority
        self.serial, self.run = next(_serials), scope.run
        self.provisional: tuple[dict[str, Any], dict[str, type]] | None = scope.globals, scope.provisional
        self.owner = owner
        signature = _signature_of(function)
        parameters = list(signature.parameters.values())
        self.next_name = next((p.name for p in parameters if p.default is NEXT), None)
        if self.next_name:
            if signature.parameters[self.next_name].kind is not Parameter.KEYWORD_ONLY:
                raise TypeError(f"{self.location}: write '*, {self.next_name}=NEXT', since it must be keyword-only")
            signature = signature.replace(parameters=[p for p in parameters if p.name != self.next_name])
        self.signature = signature
        self.parameters = list(signature.parameters.values())
        self.patterns = dict.fromkeys(signature.parameters, ANYTHING)
        self.tied: frozenset[TypeVar] = frozenset()
        # Until its annotation is resolved, a parameter takes anything, and a call that gets this far is an error.
        self.unresolved = {p.name: "" for p in self.parameters if p.annotation is not Parameter.empty}
        self.scope: Scope | None = scope
        self.resolve(owner)

    def resolve(self, owner: type | None) -> bool:
        """Tries the annotations that are left, and returns whether any gave way."""
        scope = self.scope
        if scope is None:
            return False
        patterns, unresolved = dict(self.patterns), {}
        for name in self.unresolved:
            annotation = self.signature.parameters[name].annotation
            try:
                patterns[name] = read_annotation(annotation, scope, owner)
            except NameError as error:
                unresolved[name] = str(error)
            except Uncheckable as error:
                part, reason = error.args
                where = f"parameter {name!r} of {self.name} ({self.location})"
                raise TypeError(f"cannot dispatch on {describe(part)}, in {where}: {reason}") from None
        progressed = len(unresolved) < len(self.unresolved)
        self.patterns, self.tied = patterns, self._tied_variables(patterns)
        self.unresolved, self.scope = unresolved, scope if unresolved else None
        return progressed

    def resolve_late(self, owner: type | None) -> bool:
        """At a call. A class that has not announced itself by now, as a NamedTuple does not, is found by its name."""
        if owner is None and (scope := self.scope) is not None:
            scope.class_name = None
        return self.resolve(owner)

    def rehome(self, new: type) -> None:
        """The method's class now exists, or a decorator such as `dataclass(slots=True)` has made it again."""
        old, self.owner = self.owner, new
        self.resolve(new)
        if old is not None:
            self.replace_class(old, new)
            redirect_class_cell(self.function, old, new)

    def ranked_pattern(self, parameter: Parameter) -> Pattern:
        """An annotation of `self` that every instance of the class meets must not outrank a subclass's override."""
        pattern = self.patterns[parameter.name]
        if self.owner is None or parameter is not self.parameters[0] or parameter.name not in ("self", "cls"):
            return pattern
        receiver = (
            Alternative(self.owner)
            if parameter.name == "self"
            else Alternative(type(self.owner), subclass_of=self.owner)
        )
        return ANYTHING if is_subset(Pattern((receiver,), ""), pattern) else pattern

    def replace_class(self, old: type, new: type) -> None:
        todo = list(self.patterns.values()) if old is not new else []
        seen: set[Alternative] = set()
        while todo:
            for alternative in set(todo.pop().alternatives) - seen:
                seen.add(alternative)
                todo += alternative.parts
                alternative.cls = new if alternative.cls is old else alternative.cls
                alternative.subclass_of = new if alternative.subclass_of is old else alternative.subclass_of

    def _tied_variables(self, patterns: dict[str, Pattern]) -> frozenset[TypeVar]:
        uses = [p for p in self.parameters if mentions_variables(patterns[p.name])]
        uses += [p for p in uses if p.kind in _VARIADIC]
        if not uses:
            return frozenset()
        counts = sum((occurrences(patterns[p.name]) for p in uses), Counter[TypeVar]())
        return frozenset(variable for variable, count in counts.items() if count > 1)

    def assign(self, nargs: int, keywords: tuple[str, ...]) -> list[Parameter] | str:
        """The parameter for each argument, or why the call does not fit."""
        positional = [p for p in self.parameters if p.kind in _POSITIONAL]
        variadic = {p.kind: p for p in self.parameters if p.kind in _VARIADIC}
        assigned = positional[:nargs]
        if nargs > len(positional):
            if Parameter.VAR_POSITIONAL not in variadic:
                return f"it takes at most {len(positional)} positional argument{'s' * (len(positional) != 1)}"
            assigned += [variadic[Parameter.VAR_POSITIONAL]] * (nargs - len(positional))
        given = {p.name for p in assigned}
        for keyword in keywords:
            parameter = self.signature.parameters.get(keyword)
            if parameter is None or parameter.kind not in _NAMED:
                parameter = None if keyword == self.next_name else variadic.get(Parameter.VAR_KEYWORD)
            elif keyword in given:
                return f"it gets {keyword!r} twice"
            if parameter is None:
                return f"it takes no keyword {keyword!r}"
            assigned.append(parameter)
            given.add(parameter.name)
        for parameter in self.parameters:
            if parameter.name not in given and parameter.default is Parameter.empty and parameter.kind not in _VARIADIC:
                return f"it needs {parameter.name!r}"
        return assigned

    def looseness(self, assigned: list[Parameter]) -> tuple[int, int, int]:
        """Lower for a closer fit to the call: the arguments that go to stars, the stars, and the defaults used."""
        stars = sum(p.kind in _VARIADIC for p in self.parameters)
        starred = sum(p.kind in _VARIADIC for p in assigned)
        return starred, stars, len(self.parameters) - stars - (len(assigned) - starred)

    def with_next(self, call_next: Callable[..., Any]) -> Callable[..., Any]:
        function: Any = self.function
        assert self.next_name
        code = function.__code__ if type(function) is FunctionType else None
        if (
            code is None
            or code.co_flags & inspect.CO_VARARGS
            or code.co_varnames[code.co_argcount :][:1] != (self.next_name,)
        ):
            return functools.partial(function, **{self.next_name: call_next})
        # A copy in which it is the last positional parameter is called far faster than a partial.
        code = code.replace(co_argcount=code.co_argcount + 1, co_kwonlyargcount=code.co_kwonlyargcount - 1)
        defaults = (*(function.__defaults__ or ()), call_next)
        copy = FunctionType(code, function.__globals__, function.__name__, defaults, function.__closure__)
        copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, function.__qualname__
        return copy

    @property
    def kind(self) -> str:
        if inspect.iscoroutinefunction(self.function):
            return "coroutine"
        if inspect.isasyncgenfunction(self.function):
            return "async_generator"
        return "generator" if inspect.isgeneratorfunction(self.function) else "function"

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", self.function))

    @property
    def code(self) -> CodeType | None:
        return getattr(inspect.unwrap(self.function), "__code__", None)

    @property
    def location(self) -> str:
        code = self.code
        return "unknown file" if code is None else f"{code.co_filename}:{code.co_firstlineno}"

    def __getstate__(self) -> dict[str, Any]:
        # Annotations need not pickle, and the patterns stand for them.
        parameters = [
            p.replace(annotation=describe(p.annotation)) if p.annotation is not p.empty else p for p in self.parameters
        ]
        return vars(self) | {
            "scope": None,
            "run": None,
            "provisional": None,
            "parameters": parameters,
            "signature": inspect.Signature(parameters),
        }
