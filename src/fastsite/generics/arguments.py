"""Reads type arguments that are more than a class: `list[int]`, `int | None`, `T`."""

import types
import typing
from typing import Any, NoReturn

from .._fastsite import Instantiation, ValueType

UNIONS = (typing.Union, types.UnionType)


class OpenGeneric(types.GenericAlias):
    """`Array[T]` while `T` is still a type variable. Subscript it to get an instantiation."""

    def __getitem__(self, arguments: Any, /) -> Any:
        definition: Any = self.__origin__
        return definition[super().__getitem__(arguments).__args__]

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"{self!r} has type variables left, so it has no instances")

    def __mro_entries__(self, bases: object, /) -> NoReturn:
        raise TypeError(f"{self!r} has type variables left; inherit from an instantiation")


def is_open(arguments: tuple[object, ...]) -> bool:
    """Whether a type variable occurs anywhere in `arguments`."""
    return bool(types.GenericAlias(tuple, arguments).__parameters__)


def resolve(arguments: tuple[object, ...]) -> tuple[object, ...]:
    """Check each argument, and strip what only names or annotates another type."""
    resolved = tuple(map(unwrap, arguments))
    for argument in resolved:
        classes_of(argument)
    return resolved


def unwrap(argument: Any) -> Any:
    if argument is None:
        return types.NoneType
    if typing.get_origin(argument) is typing.Annotated:
        return unwrap(argument.__origin__)
    if isinstance(argument, typing.NewType):
        return unwrap(argument.__supertype__)
    if type(argument).__name__ == "TypeAliasType":
        return unwrap(argument.__value__)
    return argument


def classes_of(argument: Any) -> tuple[type, ...]:
    """The classes that a value of this type may have. The arguments of `list[int]` are not checked."""
    argument = unwrap(argument)
    origin = typing.get_origin(argument)
    if argument is Any:
        return (object,)
    if origin in UNIONS:
        classes = tuple(cls for member in argument.__args__ for cls in classes_of(member))
        if any(isinstance(cls, ValueType) and not cls.fields for cls in classes):
            raise TypeError(f"{argument!r} is a reference type, so it cannot include a scalar; use int, float or bool")
        return classes
    if isinstance(argument, Instantiation):
        return (argument.variant if isinstance(argument.variant, type) else object,)
    if isinstance(origin or argument, type):
        return (origin or argument,)
    raise TypeError(f"a type argument must be a class, a value type, a union or an instantiation, not {argument!r}")
