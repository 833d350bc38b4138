"""Finds the scalar fields that chains of members lead to."""

from __future__ import annotations

from typing import Any

from .._fastsite import Field, ValueType
from .base import Node
from .nodes import At, Member
from .reducible import New


def is_struct(cls: type) -> bool:
    return isinstance(cls, ValueType) and cls.kind == "V"


def is_flat(cls: Any) -> bool:
    """Whether this is a struct of scalars alone."""
    return is_struct(cls) and not any(is_struct(field.type) for field in cls.fields)


def bare(node: Node) -> Node:
    while isinstance(node, At):
        node = node.body
    return node


def fields_given_to(node: Node, cls: Any) -> tuple[Node, ...]:
    """The value of each field, if this makes a flat struct from values of just their types. Otherwise nothing."""
    made = bare(node)
    if not (isinstance(made, New) and made.cls is cls and is_flat(cls)):
        return ()
    given: Any = made.arguments
    types = [field.type for field in made.cls.fields]
    return given if [getattr(each, "type", None) for each in given] == types else ()


def leaf_of(node: Member) -> tuple[Node, Field]:
    """For a member of a scalar type, such as `p.position.x`: the outermost struct, `p`, and that field of it."""
    owner: Any = node
    offset = 0
    while isinstance(member := bare(owner), Member) and is_struct(member.target.type):
        owner = member.target
        offset += next(field.offset for field in owner.type.fields if field.name == member.name)
    return owner, next(leaf for leaf in owner.type.leaves if leaf.offset == offset)


def path_to(cls: Any, leaf: Field) -> list[str]:
    """The names that lead from a struct to one of its leaves."""
    names, offset = [], leaf.offset
    while is_struct(cls):
        field = next(each for each in reversed(cls.fields) if each.offset <= offset)
        names.append(field.name)
        cls, offset = field.type, offset - field.offset
    return names
