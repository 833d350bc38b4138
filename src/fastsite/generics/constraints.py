"""Matches type arguments to their parameters, and checks each parameter's constraints."""

import sys
import typing
from typing import Any, NoReturn, TypeVar, TypeVarTuple

from .._fastsite import ValueType
from .arguments import UNIONS, classes_of, resolve, unwrap

BOXED_CLASSES = {"i": int, "u": int, "f": float, "b": bool}

# What a protocol class holds without asking it of anyone.
PROTOCOL_MACHINERY = {
    *vars(type("Empty", (), {})),
    *("__abstractmethods__", "__annotations__", "__class_getitem__", "__init__", "__orig_bases__", "__parameters__"),
    *("__slots__", "__subclasshook__", "_abc_impl", "_is_protocol", "_is_runtime_protocol"),
}


class ReferenceType:
    """The bound of a type variable that accepts reference types only. `ValueType` is its opposite."""

    __module__ = "fastsite"

    def __new__(cls) -> NoReturn:
        raise TypeError("ReferenceType is only a bound, as in TypeVar('T', bound=ReferenceType)")


def check_parameters(parameters: tuple[object, ...]) -> None:
    for position, parameter in enumerate(parameters, start=1):
        if is_variadic(parameter):
            if position != len(parameters):
                raise TypeError(f"the variadic parameter {parameter!r} must come last")
        elif not isinstance(parameter, TypeVar | str):
            raise TypeError(f"a type parameter must be a TypeVar, a TypeVarTuple or a name, not {parameter!r}")


def is_variadic(parameter: object) -> bool:
    if isinstance(parameter, str):
        return parameter.startswith("*")
    return isinstance(parameter, TypeVarTuple) or typing.get_origin(parameter) is typing.Unpack


def bind_arguments(name: str, parameters: tuple[Any, ...], arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """`arguments` with defaults added, once they have met every constraint."""
    variadic = is_variadic(parameters[-1])
    single = parameters[:-1] if variadic else parameters
    given = len(arguments)
    for parameter in single[given:]:
        if not getattr(parameter, "has_default", bool)():
            break
        default = parameter.__default__
        arguments += resolve((dict(zip(single, arguments, strict=False)).get(default, default),))
    if len(arguments) < len(single) or (len(arguments) > len(single) and not variadic):
        wanted = f"{'at least ' * variadic}{len(single)} type argument{'s' * (len(single) != 1)}"
        raise TypeError(f"{name} takes {wanted}, not {given}")
    for parameter, argument in zip(single, arguments, strict=False):
        if isinstance(parameter, TypeVar) and (broken := broken_constraint(parameter, argument)):
            raise TypeError(f"{name}: parameter {parameter.__name__} must be {broken}, but is {name_of(argument)}")
    return arguments


def broken_constraint(parameter: TypeVar, argument: object) -> str | None:
    """The constraint that `argument` violates, in words."""
    if parameter.__constraints__:
        choices = [evaluated(choice, parameter) for choice in parameter.__constraints__]
        met = any(satisfies(argument, choice) for choice in choices)
        return None if met else f"one of {', '.join(map(name_of, choices))}"
    if parameter.__bound__ is None:
        return None
    bound = evaluated(parameter.__bound__, parameter)
    return None if satisfies(argument, bound) else describe(bound)


def evaluated(bound: Any, parameter: TypeVar) -> Any:
    """`bound` with any quoted name looked up in the module that declared `parameter`."""
    holder = type("Holder", (), {"__annotations__": {"bound": bound}})
    names = vars(sys.modules[parameter.__module__]) if parameter.__module__ in sys.modules else {}
    return typing.get_type_hints(holder, names, {}, include_extras=True)["bound"]


def requirements(bound: Any) -> list[Any]:
    """`Annotated[Sized, ReferenceType]` asks for both."""
    marks = [mark for mark in getattr(bound, "__metadata__", ()) if mark is ValueType or mark is ReferenceType]
    return [*marks, unwrap(bound)]


def satisfies(argument: Any, bound: Any) -> bool:
    members = argument.__args__ if typing.get_origin(argument) in UNIONS else (argument,)
    for requirement in requirements(bound):
        if requirement is ValueType or requirement is ReferenceType:
            met = isinstance(argument, ValueType) == (requirement is ValueType)
        elif typing.get_origin(requirement) in UNIONS:
            met = all(any(satisfies(member, choice) for choice in requirement.__args__) for member in members)
        else:
            met = all(is_subtype(cls, classes_of(requirement)[0]) for cls in classes_of(argument))
        if not met:
            return False
    return True


def is_subtype(cls: type, bound: type) -> bool:
    if cls is bound:
        return True
    # A scalar meets what its boxed values do: int32 is Integral.
    if isinstance(cls, ValueType):
        cls = BOXED_CLASSES.get(cls.kind, cls)
    if getattr(bound, "_is_protocol", False) and bound not in cls.__mro__:
        # issubclass refuses protocols that have data members or are not runtime-checkable.
        return all(has_member(cls, member) for member in protocol_members(bound))
    return issubclass(cls, bound)


def protocol_members(protocol: type) -> set[str]:
    if hasattr(protocol, "__protocol_attrs__"):
        return set(protocol.__protocol_attrs__)
    bases = [base for base in protocol.__mro__ if base not in (object, typing.Generic, typing.Protocol)]
    return {name for base in bases for name in (*vars(base), *annotated_names(base))} - PROTOCOL_MACHINERY


def has_member(cls: type, name: str) -> bool:
    for base in cls.__mro__:
        if name in vars(base):
            # `__hash__ = None` takes a method away.
            return vars(base)[name] is not None or not name.startswith("__")
        if name in annotated_names(base):
            return True
    return False


def annotated_names(cls: type) -> list[str]:
    if sys.version_info >= (3, 14):
        import annotationlib

        return list(annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF))
    annotations = vars(cls).get("__annotations__")
    return list(annotations) if isinstance(annotations, dict) else []


def describe(bound: Any) -> str:
    words = {ValueType: "a value type", ReferenceType: "a reference type"}
    return " and ".join(words.get(part) or f"a subtype of {name_of(part)}" for part in requirements(bound))


def name_of(argument: object) -> str:
    return argument.__qualname__ if isinstance(argument, type) else repr(argument)
