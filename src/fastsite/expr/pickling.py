"""Pickles a tree as a flat list, so that its depth does not matter."""

from __future__ import annotations

from typing import Any

from .base import Part, substitute
from .nodes import EMPTY, Deferred
from .visitor import children_of

FORMAT = 1


class Earlier(int):
    """In a pickle, stands for the part that was made at this index."""


def reduce_part(tree: Part) -> Any:
    if tree is EMPTY:
        return "EMPTY"
    if tree._is_leaf:
        return type(tree), tree.fields
    # Leaves are left to pickle, so that a variable is still one variable when several trees use it.
    places: dict[Part, Any] = {}
    records: list[tuple[type, Any]] = []
    pending = [tree]
    while pending:
        part = pending[-1]
        children = children_of(part)
        missing = [child for child in children if not child._is_leaf and child not in places]
        if missing:
            pending += missing
        elif pending.pop() not in places:
            if isinstance(part, Deferred):
                places[part] = places.get(children[0], children[0])
            else:
                places[part] = Earlier(len(records))
                records.append((type(part), substitute(part.fields, Part, lambda child: places.get(child, child))))
    return restore_tree, (FORMAT, records)


def restore_tree(version: int, records: list[tuple[type, Any]]) -> Part:
    """The name and the arguments of this function are a stored format."""
    if version != FORMAT:
        raise ValueError(f"this tree was pickled in format {version}, and this fastsite reads format {FORMAT}")
    parts: list[Part] = []
    for cls, fields in records:
        parts.append(cls(*substitute(fields, Earlier, parts.__getitem__)))
    return parts[-1]
