"""Makes `__annotations__`, and gives annotations in the formats of `annotationlib`."""

from __future__ import annotations

import ast
from collections.abc import Container, MutableMapping
from importlib import import_module
from types import CellType
from typing import Any

from . import MISSING, look_up

__guest_helpers__ = True


def set_up_annotations(namespace: MutableMapping[str, object]) -> None:
    if look_up(namespace, "__annotations__") is MISSING:
        namespace["__annotations__"] = {}


def describe_annotations(
    format: int,
    evaluator: Any,
    entries: list[tuple[str, ast.expr, int | None]],
    cells: dict[str, CellType],
    executed: Container[int] = (),
) -> dict[str, object]:
    """The annotations as text, or with forward references in place of what is not yet defined."""
    library = import_module("annotationlib")
    Format, ForwardRef = library.Format, library.ForwardRef

    texts = {name: _text_of(node) for name, node, number in entries if number is None or number in executed}
    if format == Format.STRING:
        return dict(texts)
    if format != Format.FORWARDREF:
        raise NotImplementedError
    try:
        return evaluator(Format.VALUE)  # type: ignore[no-any-return]
    except Exception:
        pass
    visible = {name: cell.cell_contents for name, cell in cells.items() if cell != CellType()}
    visible |= visible.pop("__classdict__", {})
    literals = {name: node.value for name, node, _ in entries if isinstance(node, ast.Constant)}
    return {
        name: literals[name]
        if name in literals
        else ForwardRef(text).evaluate(globals=evaluator.__globals__, locals=visible, format=Format.FORWARDREF)
        for name, text in texts.items()
    }


def _text_of(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ast.unparse(node)
