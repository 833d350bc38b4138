"""Pickles a tree as a flat list, so that its depth does not matter."""

from __future__ import annotations

from functools import partial
from types import CellType as Cell
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from .base import Part, substitute
from .factories import as_node
from .nodes import EMPTY, Deferred, Variable
from .visitor import children_of

FORMAT = 1


class Earlier(int):
    """In a pickle, stands for the part that was made at this index."""


class PickledCell:
    """Stands for a cell, which pickle refuses. A pickler's memo keeps this alive, so a shared cell stays shared."""

    _by_identity: ClassVar[WeakValueDictionary[int, PickledCell]] = WeakValueDictionary()

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    @classmethod
    def of(cls, cell: Cell) -> PickledCell:
        return cls._by_identity.setdefault(id(cell), cls(cell))

    def __reduce__(self) -> tuple[Any, ...]:
        # The content comes after the cell, since it may be a function that holds the cell.
        return empty_cell, (), None if self.cell == Cell() else (None, {"cell_contents": self.cell.cell_contents})


def empty_cell() -> Cell:
    """The name of this function is a stored format."""
    return Cell()


def reduce_part(tree: Part) -> Any:
    if tree is EMPTY:
        return "EMPTY"
    if isinstance(tree, Variable) and tree.cell is not None:
        return type(tree), substitute(tree.fields, Cell, PickledCell.of)
    if isinstance(tree, Deferred):
        return Deferred, (partial(as_node, tree.force()), tree.captures)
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
