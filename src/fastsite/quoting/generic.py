"""`generic`: one definition, with a body for all reference types and one for each value type."""

from __future__ import annotations

import ast
import inspect
from functools import partial
from types import FunctionType, MethodType
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from .. import expr as E
from .._explain import explain
from .._fastsite import Binder, Call, GenericCache, Guard, Instantiation, Rule, SiteFunction, calls_as_method
from .._pickling import blank, goes_by_name, is_copied, stored
from ..compiler import compile
from ..generics.arguments import classes_of
from ..generics.constraints import name_of
from ..languages.python.scopes import parameters_of
from ..overloads.faces import forwarding_face
from .annotations import Reader, is_open, is_static, ours, substitute, variables_in
from .compiling import decorate, take_place_of
from .inference import infer
from .quoting import Quotable, check_is_function, words_in


class _Definition(Binder):
    """The state of one generic function, and the binder that infers its type arguments."""

    shared_maxsize = 0

    def __init__(
        self, original: Any, quotable: Quotable, variables: tuple[TypeVar, ...], wrapping: bool, options: dict[str, Any]
    ) -> None:
        self.original, self.quotable, self.wrapping, self.options = original, quotable, wrapping, options
        self.signature = inspect.signature(_without_annotations(original))
        node = quotable.definition.node
        written = [each.annotation for each, _ in parameters_of(node.args)]
        read = {name: self.read(name, each) for name, each in zip(self.signature.parameters, written, strict=True)}
        found = [each for each in getattr(original, "__type_params__", ()) if isinstance(each, TypeVar)]
        for _, mentioned in *read.values(), self.read("return", getattr(node, "returns", None)):
            found += mentioned
        self.variables = variables or tuple(dict.fromkeys(found))
        if not self.variables:
            raise TypeError(f"{original.__qualname__}() is not generic: its signature has no type variable")
        self.open: dict[str, Any] = {}
        """The annotations of the parameters that tell of the type arguments, and are checked against them."""
        self.erased: set[TypeVar] = set()
        """The variables in the other parameters' annotations, such as `list[T]`."""
        for name, (annotation, mentioned) in read.items():
            if is_open(annotation) and set(mentioned) <= set(self.variables):
                self.open[name] = annotation
            else:
                self.erased.update(mentioned)
        used = sorted({each.id for each in ast.walk(node) if isinstance(each, ast.Name)})
        self.spellings = {name: each for name in used for each in self.variables if quotable.names.get(name) is each}
        """The names by which the body can use the type arguments."""
        self.cache = GenericCache(self.specialize, *self.variables, name=original.__name__)
        self.functions: WeakKeyDictionary[Instantiation, Any] = WeakKeyDictionary()

    def serve(self, function: GenericFunction) -> GenericFunction:
        """Become the binder of a blank function."""
        original, self.function = self.original, function
        face = original if type(original) is FunctionType else take_place_of(original, forwarding_face(self))
        SiteFunction.__init__(function, self, face, None)
        return function

    def read(self, name: str, written: ast.expr | None) -> tuple[Any, list[TypeVar]]:
        """An annotation, if it is one of ours, and the type variables in it in any case."""
        names, evaluated = self.quotable.names, self.quotable.annotations
        annotation = ours(evaluated[name]) if name in evaluated else Reader(names).read(written)
        named = [each for each in map(names.get, words_in(written)) if isinstance(each, TypeVar)]
        return annotation, list(variables_in(annotation)) if is_open(annotation) else named

    def specialize(self, *canonical: type) -> Any:
        """A function that makes an instantiation's function, from its real type arguments and the classes it checks."""
        quotation = self.quotable.quotation(self.wrapping)
        quotation.type_arguments = {
            v: cls for v, cls in zip(self.variables, canonical, strict=True) if cls is not object
        }
        arguments = {name: E.parameter(name) for name in self.spellings}
        accepted = {name: E.parameter(f".classes of {name}") for name in self.open}
        tree = self.quotable.translate(quotation, arguments)
        checks = [
            _check(parameter, accepted[parameter.name], self.original.__qualname__)
            for parameter in tree.parameters
            if parameter.name in accepted and not is_static(parameter.type) and not parameter.kind.startswith("var_")  # type: ignore[attr-defined]
        ]
        tree = tree.replace(body=E.block(*checks, tree.body)) if checks else tree
        return compile(E.lambda_([*arguments.values(), *accepted.values()], tree), **self.options)

    def instantiate(self, arguments: Any) -> Any:
        instantiation = self.cache[arguments]
        if not isinstance(instantiation, Instantiation):
            raise TypeError(f"{instantiation!r} has type variables left, so it cannot be called")
        function = self.functions.get(instantiation)
        if function is None:
            real = dict(zip(self.variables, instantiation.type_args, strict=True))
            accepted = [classes_of(substitute(each, real)) for each in self.open.values()]
            function = instantiation.variant(*[real[each] for each in self.spellings.values()], *accepted)
            take_place_of(self.original, function)
            suffix = f"[{', '.join(map(name_of, instantiation.type_args))}]"
            function.__qualname__, function.type_args = self.original.__qualname__ + suffix, instantiation.type_args
            function = self.functions.setdefault(instantiation, function)
        return function

    def bind(self, call: Call) -> Rule:
        places: list[int | str] = [*range(len(call.args)), *call.kwargs]
        classes = dict(zip(places, map(type, (*call.args, *call.kwargs.values())), strict=True))
        try:
            bound = self.signature.bind(*range(len(call.args)), **{name: name for name in call.kwargs}).arguments
        except TypeError:
            # The call fails before any of the body runs, in Python's own words.
            return Rule(Guard(), self.original)
        guard, given, defaulted = Guard(), [], []
        for name, annotation in self.open.items():
            found, default = bound.get(name, ()), self.signature.parameters[name].default
            if name not in bound and default is not inspect.Parameter.empty:
                defaulted.append((name, annotation, type(default)))
            for place in found if isinstance(found, tuple | dict) else [found]:
                guard &= Guard.exact_type(place, classes[place], members=())
                given.append((name, annotation, classes[place]))
        # A default has a say only about the variables that no argument mentions.
        mentioned = {each for _, annotation, _ in given for each in variables_in(annotation)}
        given += [each for each in defaulted if mentioned.isdisjoint(variables_in(each[1]))]
        arguments = infer(self.original.__qualname__, self.variables, given, self.erased)
        # The function holds its type arguments, and the cache holds it for as long as those are in use.
        return Rule(guard, self.instantiate(arguments), weak=True)


def _without_annotations(function: Any) -> Any:
    """A function with the same parameters, whose signature can be read without evaluating anything."""
    code = function.__code__
    bare = FunctionType(code, {}, None, function.__defaults__, tuple([E.Cell() for _ in code.co_freevars]))
    bare.__kwdefaults__ = function.__kwdefaults__
    return bare


def _check(parameter: E.Variable, classes: E.Variable, function: str) -> E.Node:
    error = E.call(wrong_type, function, parameter.name, parameter, classes)
    return E.if_(E.not_(E.type_is(parameter, classes)), E.throw(error))


def wrong_type(function: str, parameter: str, value: object, classes: tuple[type, ...]) -> TypeError:
    """Pickled trees refer to this by name."""
    wanted = " or ".join(map(name_of, classes))
    return TypeError(f"the argument {parameter!r} of {function}() must be {wanted}, not {name_of(type(value))!r}")


@calls_as_method
class GenericFunction(SiteFunction):
    """What `generic` returns. A call infers the type arguments, and a subscript gives them."""

    __slots__ = ()
    binder: _Definition

    def __getitem__(self, arguments: Any) -> Any:
        return self.binder.instantiate(arguments)

    __iter__ = None  # or __getitem__ would make it iterable

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else BoundGeneric(self, instance)

    @property
    def cache(self) -> GenericCache:
        """The generic cache, in which each variant is one compiled body."""
        return self.binder.cache

    def __reduce__(self) -> tuple[Any, ...] | str:
        if goes_by_name(self):
            return self.__qualname__
        own = self.binder
        # A worker has neither the source nor the module of a function that was copied.
        source = (own.quotable.definition, own.quotable.names_in_annotations()) if is_copied() else (None, {})
        state = own.original, *source, own.variables, own.wrapping, own.options
        return stored("generic function", blank, (GenericFunction,), state)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        original, source, names, *rest = state
        quotable = Quotable.of(original, source)
        quotable.names.update(names)
        _Definition(original, quotable, *rest).serve(self)

    def __explain__(self, *args: object, **kwargs: object) -> str:
        return explain(self.lookup(*args, **kwargs) if args or kwargs else self.binder.cache)


class BoundGeneric:
    """A generic method with its instance. It is a bound method in all but its class, and can be subscripted."""

    __slots__ = ("_method",)

    def __init__(self, function: GenericFunction, instance: object) -> None:
        self._method = MethodType(function, instance)

    def __getitem__(self, arguments: Any) -> Any:
        return MethodType(self.__func__[arguments], self.__self__)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._method(*args, **kwargs)

    def __getattribute__(self, name: str) -> Any:
        method = object.__getattribute__(self, "_method")
        return method if name == "_method" else getattr(method, name)

    def __eq__(self, other: object) -> bool:
        return self._method == getattr(other, "_method", other)

    def __hash__(self) -> int:
        return hash(self._method)

    def __repr__(self) -> str:
        return repr(self._method)

    __iter__ = None


def generic(*subjects: Any, wrapping: bool = False, **options: Any) -> Any:
    """Decorate a function whose annotations have type variables, and compile it for each type at first use.

    `@generic(K, V)` fixes the type parameters and their order. The keywords are those of `compile`.
    """
    variables = tuple([each for each in subjects if isinstance(each, TypeVar)])

    def replace(function: Any) -> Any:
        check_is_function(function, "generic()")
        return _Definition(function, Quotable.of(function), variables, wrapping, options).serve(blank(GenericFunction))

    if len(variables) == len(subjects):
        return partial(decorate, replace=replace)
    if len(subjects) > 1:
        raise TypeError("generic() takes one function, or else the type variables for a decorator")
    return decorate(subjects[0], replace)
