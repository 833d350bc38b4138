"""What can change the answer of `issubclass(cls, base)`, apart from the ancestry of `cls`."""

from __future__ import annotations

# Their metaclasses answer from the cache of ABCMeta, which only a registration resets.
_ABC_MODULES = ("abc", "typing", "typing_extensions")


def is_nominal(base: type) -> bool:
    """Whether the subclasses of `base` are just the classes that inherit from it."""
    return type(base).__subclasscheck__ is type.__subclasscheck__


def is_fickle(base: type) -> bool:
    """Whether the metaclass answers by code of its own, which no guard but asking again can cover."""
    return not is_nominal(base) and getattr(type(base).__subclasscheck__, "__module__", None) not in _ABC_MODULES
