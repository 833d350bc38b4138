"""`Variadic[int]`: the class that stands for `[int]`, any number of ints, at the end of a signature."""

import copyreg
from typing import TypeGuard

from .utils import typename


class VariadicSignatureType(type):
    variadic_type: tuple[type, ...]

    def __subclasscheck__(cls, other: type) -> bool:
        return all(issubclass(each, cls.variadic_type) for each in members_of(other))

    def __eq__(cls, other: object) -> bool:
        return isvariadic(other) and set(cls.variadic_type) == set(other.variadic_type)

    def __hash__(cls) -> int:
        return hash(frozenset(cls.variadic_type))


class Variadic:
    def __class_getitem__(cls, classes: type | tuple[type, ...]) -> VariadicSignatureType:
        members = classes if isinstance(classes, tuple) else (classes,)
        return VariadicSignatureType(f"Variadic[{typename(members)}]", (), {"variadic_type": members, "__slots__": ()})


copyreg.pickle(VariadicSignatureType, lambda cls: (Variadic.__class_getitem__, (cls.variadic_type,)))


def isvariadic(obj: object) -> TypeGuard[VariadicSignatureType]:
    return isinstance(obj, VariadicSignatureType)


def members_of(cls: type) -> tuple[type, ...]:
    return cls.variadic_type if isvariadic(cls) else (cls,)
