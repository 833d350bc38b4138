"""What can change the answer of `issubclass(cls, base)`, apart from the ancestry of `cls`."""

from __future__ import annotations

# Resolving a class is slow and its rule is small, so the sites of dispatch keep more than most.
MOST_RULES = 65_536

# Their metaclasses answer from the cache of ABCMeta, which only a registration resets.
_ABC_MODULES = ("abc", "typing", "typing_extensions")


def is_nominal(base: type) -> bool:
    """Whether the subclasses of `base` are just the classes that inherit from it."""
    return type(base).__subclasscheck__ is type.__subclasscheck__


def is_fickle(base: type) -> bool:
    """Whether the metaclass answers by code of its own, which no guard but asking again can cover."""
    return not is_nominal(base) and _module_of(type(base).__subclasscheck__) not in _ABC_MODULES


def judges_instances(base: type) -> bool:
    """Whether only `isinstance`, asked each time, can tell if a value is a `base`."""
    check = type(base).__instancecheck__
    return is_fickle(base) or (check is not type.__instancecheck__ and _module_of(check) not in _ABC_MODULES)


def _module_of(function: object) -> object:
    return getattr(function, "__module__", None)
