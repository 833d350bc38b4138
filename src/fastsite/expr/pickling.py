"""Pickles a tree as a flat list, so that its depth does not matter."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from types import CellType as Cell
from types import ModuleType
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from .._pickling import is_copied, stored
from .base import Part, substitute
from .factories import as_node
from .namespaces import Namespace
from .nodes import EMPTY, Deferred, Global, Member, Variable
from .visitor import children_of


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
        return stored("tree", type(tree), substitute(tree.fields, Cell, PickledCell.of))
    if isinstance(tree, Deferred):
        return stored("tree", Deferred, (partial(as_node, tree.force()), tree.captures))
    if tree._is_leaf:
        return stored("tree", type(tree), tree.fields)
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
    # `copy` takes no function that sets a state, and needs none.
    state = (used, None, None, add_globals) if (used := globals_used(places)) else ()
    return stored("tree", restore_tree, (records,), *state)


def restore_tree(records: list[tuple[type, Any]]) -> Part:
    parts: list[Part] = []
    for cls, fields in records:
        parts.append(cls(*substitute(fields, Earlier, parts.__getitem__)))
    return parts[-1]


class PickledGlobals:
    """Stands for a module's dict: by the module's name or, if that is copied, as a dict that starts empty.

    Each tree then adds the names that it uses. A pickler's memo keeps this alive, so shared globals stay shared.
    """

    _by_name: ClassVar[WeakValueDictionary[str, PickledGlobals]] = WeakValueDictionary()

    def __init__(self, name: str) -> None:
        self.name = name

    @classmethod
    def of(cls, mapping: Any) -> Any:
        """Any other mapping stands for itself."""
        name = mapping.get("__name__") if isinstance(mapping, dict) else None
        if not isinstance(name, str) or name not in sys.modules:
            return mapping
        # A spawned worker runs the main script under this name, and then gives its module a copy of the globals.
        is_module = name == "__mp_main__" or getattr(sys.modules[name], "__dict__", None) is mapping
        return cls._by_name.setdefault(name, cls(name)) if is_module else mapping

    def __reduce__(self) -> tuple[Any, ...]:
        if not is_copied(self.name):
            return stored("globals", globals_of_module, (self.name,))
        package = getattr(sys.modules[self.name], "__package__", None)
        return dict, ({"__name__": self.name, "__package__": package},)


def globals_of_module(name: str) -> dict[str, Any]:
    return vars(import_module(name))


def reduce_namespace(namespace: Namespace) -> tuple[Any, ...]:
    # The dicts come after the namespace, since they may hold a function whose tree holds it.
    state = {name: PickledGlobals.of(getattr(namespace, name)) for name in Namespace.__slots__}
    return stored("globals", Namespace, ({},), (None, state))


def globals_used(parts: Iterable[Part], *around: dict[str, Any]) -> list[tuple[Any, dict[str, Any], list[object]]]:
    """For each copied dict of globals that a tree can see: its stand-in, what to add to it, and submodules in use."""
    if not is_copied():
        return []
    names: set[str] = set()
    members: set[str] = set()
    mappings = {id(each): each for each in around}
    for part in parts:
        if isinstance(part, Global | Member):
            (names if isinstance(part, Global) else members).add(part.name)
        mappings |= {id(each.variables): each.variables for each in part.fields if type(each) is Namespace}
    found = []
    for mapping in mappings.values():
        stand_in = PickledGlobals.of(mapping)
        if stand_in is mapping or is_copied(stand_in.name):
            values = {name: dict.__getitem__(mapping, name) for name in sorted(names & dict.keys(mapping))}
            submodules = [each for value in values.values() for each in _below(value, members)]
            found.append((stand_in, {} if stand_in is mapping else values, submodules))
    return found


def _below(package: object, members: set[str]) -> Iterator[object]:
    """A worker must import `xml.dom` before `xml` has that member, and unpickling a module imports it."""
    if isinstance(package, ModuleType):
        for member in sorted(members):
            if (module := sys.modules.get(f"{package.__name__}.{member}")) not in (None, package):
                yield module
                yield from _below(module, members - {member})


def add_globals(_tree: object, used: list[tuple[dict[str, Any], dict[str, Any], object]]) -> None:
    for variables, values, _ in used:
        variables.update(values)
