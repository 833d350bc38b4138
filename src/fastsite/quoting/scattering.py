"""Replaces a struct variable that is only assigned, and read field by field, with a variable for each such field."""

from __future__ import annotations

from functools import reduce
from typing import Any

from .. import expr as E
from .._fastsite import Field
from ..expr.structs import bare, fields_given_to, is_struct, leaf_of, path_to
from ..expr.types import KIND_OF
from ..languages.python.base import Steps


def _field_read_by(part: E.Part) -> tuple[E.Node, Field] | None:
    if not (isinstance(part, E.Member) and part.type in KIND_OF):
        return None
    owner, leaf = leaf_of(part)
    return bare(owner), leaf


def _fields_used(tree: E.Node) -> dict[Any, dict[Field, E.Variable]]:
    """For each variable that is never needed whole, a new one for each field that is read."""
    used: dict[Any, dict[Field, E.Variable]] = {}
    whole = set()
    pending: list[E.Part] = [tree]
    while pending:
        part = pending.pop()
        if (read := _field_read_by(part)) is not None and isinstance(owner := read[0], E.Variable):
            name = ".".join([owner.name, *path_to(owner.type, read[1])])
            used.setdefault(owner, {}).setdefault(read[1], E.Variable(name, read[1].type))
        elif isinstance(part, E.Variable):
            whole.add(part)
        elif isinstance(part, E.Block):
            pending += part.body
        else:
            pending += (
                [part.value] if isinstance(part, E.Assign) and isinstance(part.target, E.Variable) else part.children
            )
    return {variable: fields for variable, fields in used.items() if variable not in whole and is_struct(variable.type)}


class _Scatter(E.Visitor):
    def __init__(self, fields: dict[Any, dict[Field, E.Variable]]) -> None:
        self.fields = fields

    def visit_Member(self, node: E.Member) -> E.Node:
        read = _field_read_by(node)
        return self.fields[read[0]][read[1]] if read is not None and read[0] in self.fields else node

    def visit_Block(self, node: E.Block) -> E.Node:
        if self.fields.keys().isdisjoint(node.variables):
            return node
        groups = [self.fields[each].values() if each in self.fields else [each] for each in node.variables]
        return node.replace(variables=tuple([variable for group in groups for variable in group]))

    def visit_Assign(self, node: E.Assign) -> E.Node:
        if node.target not in self.fields:
            return node
        cls: Any = node.type
        steps, fields, value = Steps(), self.fields[node.target], bare(node.value)
        if given := fields_given_to(value, cls):
            values = dict(zip(cls.leaves, map(steps.copy, given), strict=True))
            return steps.finish(*[E.Assign(variable, values[leaf]) for leaf, variable in fields.items()], E.empty())
        source: E.Node
        if isinstance(value, E.Index):
            # The index may be one of the fields that are about to change.
            source = E.Index(steps.hold(value.target), steps.copy(value.index))
        else:
            source = steps.hold(node.value)
        for leaf, variable in fields.items():
            steps.add(E.Assign(variable, reduce(E.Member, path_to(cls, leaf), source)))
        tree = steps.finish(E.empty())
        return E.At(node.value.span, tree) if isinstance(node.value, E.At) else tree


def scattered(tree: E.Lambda) -> E.Lambda:
    """No assignment in the tree may be used for its value."""
    fields = _fields_used(tree)
    return _Scatter(fields).visit(tree) if fields else tree
