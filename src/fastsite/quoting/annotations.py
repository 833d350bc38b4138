"""Reads the annotations that name static types, and leaves all others alone."""

from __future__ import annotations

import ast
import typing
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, TypeVar

from .._fastsite import Array, ValueType, Vector
from ..expr.types import element_type
from ..generics.arguments import OpenGeneric, unwrap

UNKNOWN: Any = object()


def is_static(cls: object) -> bool:
    """Whether this is a value type, or an array or a vector of some type."""
    return isinstance(cls, ValueType) or (isinstance(cls, type) and element_type(cls) is not None)


def is_open(annotation: object) -> bool:
    """Whether this is `T`, or an array or a vector that has type variables."""
    is_sequence = isinstance(annotation, OpenGeneric) and annotation.__origin__ in (Array, Vector)
    return is_sequence or isinstance(annotation, TypeVar)


def variables_in(annotation: Any) -> Iterator[TypeVar]:
    found = [annotation] if isinstance(annotation, TypeVar) else getattr(annotation, "__parameters__", ())
    return (each for each in found if isinstance(each, TypeVar))


def substitute(annotation: Any, arguments: Mapping[Any, Any]) -> Any:
    if isinstance(annotation, TypeVar):
        return arguments.get(annotation, annotation)
    if not is_open(annotation) or not arguments.keys() >= set(annotation.__parameters__):
        return annotation
    return annotation[tuple([arguments[each] for each in annotation.__parameters__])]


class Reader:
    """Finds what names mean without running any of the program."""

    def __init__(self, names: Mapping[str, Any], is_hidden: Callable[[str], bool] = lambda name: False) -> None:
        self.names, self.is_hidden = names, is_hidden

    def look_up(self, node: ast.expr) -> Any:
        """The value of a name, or of an attribute of a module or of a value type; or else UNKNOWN."""
        if isinstance(node, ast.Name):
            return UNKNOWN if self.is_hidden(node.id) else self.names.get(node.id, UNKNOWN)
        owner = self.look_up(node.value) if isinstance(node, ast.Attribute) else None
        return getattr(owner, node.attr, UNKNOWN) if isinstance(owner, ModuleType | ValueType) else UNKNOWN  # type: ignore[attr-defined]

    def read(self, node: ast.expr | None) -> Any:
        """The annotation, if it is a static type or is open; or else `object`."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            try:
                return self.read(ast.parse(node.value.strip(), mode="eval").body)
            except (SyntaxError, ValueError):
                return object
        if not isinstance(node, ast.Subscript):
            return object if node is None else ours(self.look_up(node))
        head = self.look_up(node.value)
        if head is typing.Annotated or head is typing.Final:
            return self.read(
                node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
            )
        if head is not Array and head is not Vector and not is_open(ours(head)):
            return object
        arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        try:
            return ours(
                ours(head)[tuple(map(self.evaluate, arguments))]
                if is_open(ours(head))
                else head[self.evaluate(node.slice)]
            )
        except NameError:
            # An item type that is not defined yet is not a value type, which is all that matters to the code.
            return object

    def evaluate(self, node: ast.expr) -> Any:
        """A type argument, which may be any kind of type."""
        if (found := self.read(node)) is not object:
            return found
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node = ast.parse(node.value.strip(), mode="eval").body
        for each in ast.walk(node):
            if isinstance(each, ast.Name) and self.look_up(each) is UNKNOWN:
                raise NameError(each.id)
        return eval(compile(ast.Expression(node), "<annotation>", "eval"), {}, self.names)


def ours(annotation: Any) -> Any:
    """An evaluated annotation, if it is a static type or is open; or else `object`."""
    try:
        annotation = unwrap(annotation)
    except NameError:  # from a lazy alias
        return object
    return annotation if is_static(annotation) or is_open(annotation) else object
