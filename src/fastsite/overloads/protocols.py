"""Structural classes: what a protocol asks for, and which class is a subclass of which."""

import typing
from typing import Any

MISSING: Any = object()


def is_protocol(cls: type) -> bool:
    return bool(vars(cls).get("_is_protocol"))


def protocol_members(cls: type) -> list[str]:
    """Empty for a class that is not a protocol."""
    if not is_protocol(cls):
        return []
    members = vars(cls).get("__protocol_attrs__")  # From 3.12.
    return sorted(typing._get_protocol_attrs(cls) if members is None else members)  # type: ignore[attr-defined]


def class_member(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), MISSING)


def inherits(cls: type, base: type) -> bool:
    return type.__subclasscheck__(base, cls)


def claims(base: type, cls: type) -> bool:
    """`issubclass`, with a no where it refuses to say, as it does for a protocol with data members."""
    try:
        return issubclass(cls, base)
    except TypeError:
        return False


def missing_members(cls: type, protocol: type) -> list[str] | None:
    """What an instance of `cls` must have for itself to follow the protocol, or None if the class opts out."""
    if inherits(cls, protocol) or claims(protocol, cls):
        return []
    found = {name: class_member(cls, name) for name in protocol_members(protocol)}
    if any(member is None and callable(getattr(protocol, name, None)) for name, member in found.items()):
        return None
    return [name for name, member in found.items() if member is MISSING]


def is_narrower_class(cls: type, base: type) -> bool:
    """Whether an annotation of `cls` asks for at least what one of `base` does."""
    if inherits(cls, base):
        return True
    if cls is object:  # It has __hash__, but Hashable is the narrower of the two.
        return False
    if not is_protocol(base):
        return claims(base, cls)
    missing = missing_members(cls, base)
    return missing is not None and all(_declares(cls, name) for name in missing)


def _declares(cls: type, name: str) -> bool:
    return name in protocol_members(cls) or any(name in _annotated_names(base) for base in cls.__mro__)


def _annotated_names(cls: type) -> Any:
    try:
        return getattr(cls, "__annotations__", ())
    except NameError:  # From 3.14 they are evaluated now, and one may be a forward reference.
        import annotationlib  # type: ignore[import-not-found, unused-ignore]

        return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
