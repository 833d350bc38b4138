"""The built-in nodes that reduce to the core."""

from __future__ import annotations

import builtins
from types import CellType as Cell
from typing import TYPE_CHECKING, Any

from .._fastsite import dict_of, unpacked
from .base import Node, Reducible, node
from .nodes import (
    EMPTY,
    Advance,
    Assign,
    Binary,
    Block,
    Call,
    CellOf,
    Collection,
    Conditional,
    Constant,
    Convert,
    DoubleStar,
    Goto,
    Index,
    LabelTarget,
    Logical,
    Loop,
    Member,
    TypeIs,
    Unary,
    Variable,
    check_target,
)
from .operators import ARITHMETIC, COMPARISONS, IN_PLACE_FORM, WRAPPING, find_operator
from .scopes import free_variables
from .types import KIND_OF, check_storable, name_of, never, void
from .visitor import rewrite

if TYPE_CHECKING:
    from .nodes import Argument

_BREAK = Goto("break", None, EMPTY)


def temporary(name: str, value: Node) -> Variable:
    return Variable(name, object if value.type is void or value.type is never else value.type)


@node
class Update(Reducible):
    """`target op= value`, with the parts of the target evaluated once. With `post`, it gives the old value."""

    op: str
    target: Node
    value: Node
    post: bool = False

    def reduce(self) -> Node:
        if not isinstance(self.op, str) or self.op not in WRAPPING:
            find_operator(ARITHMETIC, self.op)
        target = self.target
        check_target(target, "assign to")
        saved: dict[Variable, Node] = {}

        def save(part: Node) -> Node:
            variable = temporary(".part", part)
            saved[variable] = part
            return variable

        if isinstance(target, (Member, Index)):
            target = target.with_children(save)
        old = save(target) if self.post else target
        update = Assign(target, Binary(IN_PLACE_FORM.get(self.op, self.op), old, self.value))
        if not saved:
            return update
        steps = [Assign(variable, part) for variable, part in saved.items()]
        return Block((*steps, update, old) if self.post else (*steps, update), tuple(saved))


@node
class In(Reducible):
    """`item in container`, evaluated in that order."""

    item: Node
    container: Node

    def reduce(self) -> Node:
        item = temporary(".item", self.item)
        container = Convert(self.container, object) if self.container.type in KIND_OF else self.container
        return Block((Assign(item, self.item), Binary("contains", container, item)), (item,))


@node
class Chain(Reducible):
    """Comparisons in a row, as in `a < b <= c`. If `as_test`, it gives the truth, and asks no result for it twice."""

    ops: tuple[str, ...]
    operands: tuple[Node, ...]
    as_test: bool = False

    def reduce(self) -> Node:
        if not self.ops or len(self.operands) != len(self.ops) + 1:
            raise ValueError("a chain needs one or more comparisons, and an operand on each side of each")
        kept = [temporary(".operand", operand) for operand in self.operands[:-1]]
        rights = [*map(Assign, kept[1:], self.operands[1:]), self.operands[-1]]
        for op in self.ops:
            find_operator(COMPARISONS, op)
        links: list[Node] = list(map(Binary, self.ops, kept, rights))
        tree = links.pop()
        while links:
            tree = Logical("and_also", links.pop(), tree)
        return Block((Assign(kept[0], self.operands[0]), Unary("truth", tree) if self.as_test else tree), tuple(kept))


@node
class While(Reducible):
    """Repeats `body` while `test` is true."""

    test: Node
    body: Node
    break_label: LabelTarget | None = None
    continue_label: LabelTarget | None = None

    def reduce(self) -> Node:
        return Loop(Conditional(self.test, self.body, _BREAK, void), self.break_label, self.continue_label)


@node
class For(Reducible):
    """Assigns each item to `variable`, which an enclosing block or lambda declares."""

    variable: Variable
    iterable: Node
    body: Node
    break_label: LabelTarget | None = None
    continue_label: LabelTarget | None = None

    def reduce(self) -> Node:
        iterator = Variable(".iterator")
        loop = While(Advance(iterator, self.variable), self.body, self.break_label, self.continue_label)
        return Block((Assign(iterator, Unary("iter", self.iterable)), loop), (iterator,))


@node
class ForRange(Reducible):
    """Counts `variable` from `start` up to `stop`, with no iterator. Assigning to it does not change the count."""

    variable: Variable
    start: Node
    stop: Node
    body: Node
    break_label: LabelTarget | None = None
    continue_label: LabelTarget | None = None

    def reduce(self) -> Node:
        if not isinstance(self.variable, Variable):
            raise TypeError(f"for_range counts in a variable, not in {self.variable!r}")
        cls = self.variable.type
        if KIND_OF.get(cls, "?") not in "iu":
            raise TypeError(f"for_range counts in an integer value type, not in {name_of(cls)}: use for_ with a range")
        count, stop = Variable(".count", cls), Variable(".stop", cls)
        step = Assign(self.variable, count), Assign(count, Binary("add", count, Constant(1, cls))), self.body
        loop = While(Binary("lt", count, stop), Block(step), self.break_label, self.continue_label)
        return Block((Assign(count, self.start), Assign(stop, self.stop), loop), (count, stop))


@node
class Unpack(Reducible):
    """Assigns the items of an iterable to as many variables. The one at the index `star` gets a list of the rest."""

    iterable: Node
    variables: tuple[Variable, ...]
    star: int | None = None

    def reduce(self) -> Node:
        if type(self.variables) is not tuple or not all(isinstance(each, Variable) for each in self.variables):
            raise TypeError(f"unpack assigns to a tuple of variables, not to {self.variables!r}")
        if self.star is not None and self.star not in range(len(self.variables)):
            raise ValueError(f"star must be the index of one of the {len(self.variables)} variables, not {self.star!r}")
        items = Variable(".items")
        call = Call(Constant(unpacked), (self.iterable, Constant(len(self.variables)), Constant(self.star)))
        stores = [
            Assign(variable, _as(variable.type, Index(items, Constant(i)))) for i, variable in enumerate(self.variables)
        ]
        return Block((Assign(items, call), *stores, EMPTY), (items,))


def _as(cls: type, value: Node) -> Node:
    return value if cls is object else Convert(value, cls)


@node
class New(Reducible):
    """A call of a class, with that class as its type."""

    cls: builtins.type
    arguments: tuple[Argument, ...] = ()

    def reduce(self) -> Node:
        check_storable(self.cls, "a new object")
        return Convert(Call(Constant(self.cls), self.arguments), self.cls)


@node
class Dict(Reducible):
    """A new dict. Each entry is a key and a value, or a mapping to merge in."""

    entries: tuple[tuple[Node, Node] | DoubleStar, ...]

    def reduce(self) -> Node:
        parts = [(entry.value,) if isinstance(entry, DoubleStar) else entry for entry in self.entries]
        return Convert(Call(Constant(dict_of), tuple([Collection(tuple, part) for part in parts])), dict)


@node
class TypeAs(Reducible):
    """The operand if it is an instance of `cls`, and otherwise None."""

    operand: Node
    cls: builtins.type

    def reduce(self) -> Node:
        value = Variable(".value")
        test = TypeIs(Assign(value, self.operand), Constant(self.cls))
        return Block((Conditional(test, value, Constant(None)),), (value,))


@node
class Quote(Reducible):
    """Evaluates to `tree` itself, in which each variable from outside is replaced by one that shares its cell."""

    tree: Node

    def reduce(self) -> Node:
        outside = free_variables(self.tree)
        if not outside:
            return Constant(self.tree)
        return Call(Constant(bind_cells), (Constant(self.tree), Constant(outside), *map(CellOf, outside)))


def bind_cells(tree: Node, variables: tuple[Variable, ...], *cells: Cell) -> Node:
    bound = {variable: variable.replace(cell=cell) for variable, cell in zip(variables, cells, strict=True)}
    foreign = False

    def bind(part: Any) -> Any:
        nonlocal foreign
        foreign |= _is_foreign(part)
        return bound.get(part, part)

    tree = rewrite(tree, bind)
    # A front end's node may use a variable that is not among its children. Only its reduced form shows that one.
    while foreign and not bound.keys().isdisjoint(free_variables(tree)):
        foreign = False
        tree = rewrite(rewrite(tree, lambda part: part.reduced if _is_foreign(part) else part), bind)
    return tree


def _is_foreign(part: object) -> bool:
    return isinstance(part, Reducible) and type(part).__module__ != __name__
