"""Shaped objects, from outside a bind and in trees."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import Any

from .. import expr as E
from .._fastsite import FieldView, Primitive, Shape, Shaped


class Fields(FieldView, MutableMapping[str, Any]):
    """The fields of a `Shaped` object as a mapping, much as `vars` gives the attributes of an ordinary one."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Fields({dict(self)!r})"


def new_instance(cls: type[Shaped], shape: Shape) -> E.Node:
    """A node that makes an instance with an empty shape. It is faster than `cls(shape)`, and calls no `__init__`."""
    return E.call(Primitive.new_shaped(cls, shape))
