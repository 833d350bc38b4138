"""`@struct`: reads a class statement, and has the core make a value type of it."""

import sys
import typing
from typing import TypeVar, dataclass_transform

from .._class_cells import redirect_class_cell
from .._fastsite import _declare_struct
from .arguments import unwrap

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def struct(cls: type[T], /) -> type[T]:
    """Turn a class with annotated fields into an immutable record, which is a value type itself."""
    if not isinstance(cls, type):
        raise TypeError(f"@struct decorates a class, not {cls!r}")
    if cls.__bases__ != (object,) or type(cls) is not type:
        raise TypeError(f"struct {cls.__qualname__} cannot have a base class or a metaclass")
    for name in ("__new__", "__init__", "__del__", "__slots__"):
        if name in vars(cls):
            raise TypeError(f"struct {cls.__qualname__} cannot define {name}: its values are stored as plain bytes")
    # The caller's locals are where a quoted name may find a struct that was declared in a function.
    hints = typing.get_type_hints(cls, localns={**sys._getframe(1).f_locals, cls.__name__: cls})
    fields = {name: unwrap(hint) for name, hint in hints.items() if not is_class_variable(hint)}
    namespace = {name: value for name, value in vars(cls).items() if name not in ("__dict__", "__weakref__")}
    declared = _declare_struct(cls.__name__, fields, {**namespace, "__qualname__": cls.__qualname__})
    for member in namespace.values():
        redirect_class_cell(member, cls, declared)
    return typing.cast(type[T], declared)


def is_class_variable(hint: object) -> bool:
    return (typing.get_origin(hint) or hint) is typing.ClassVar
