"""Registers and cells."""

from __future__ import annotations

from collections.abc import Iterator
from types import CellType

from ...._fastsite import Code, Function
from ..layout import WORD, L
from ..text import address_of
from ..translator import Translator, Way, form_of, ways_of
from ..values import Value, borrowed, owned
from .places import overwrite, read_place, reference_to


@form_of("move")
def move(t: Translator, result: int, source: int) -> None:
    t.finish(t.read(source))


@form_of("clear")
def clear(t: Translator, first: int, count: int) -> None:
    t.update([t.key(first + 2 * number) for number in range(count)])


@form_of("check_set")
def check_set(t: Translator, operand: int) -> None:
    t.read(operand)


def function_of(t: Translator) -> Value:
    """The function that is running, which lives as long as its frame."""
    if t.activation.depth:
        return t.state.registers[t.activation.depth, L.frame_function]
    return Value(t.function, Function, is_pointer=True)


@form_of("current_function")
def current_function(t: Translator, result: int) -> None:
    t.finish(function_of(t))


def _free_cell(t: Translator, index: int) -> str:
    closure = t.load("ptr", t.word(function_of(t)), L.function_closure)
    return t.load("ptr", closure, L.tuple_items + WORD * index)


@form_of("free_cell")
def free_cell(t: Translator, result: int, index: int) -> None:
    cell = _free_cell(t, index)
    t.finish(borrowed(cell, CellType) if t.activation.depth else Value(cell, CellType, is_pointer=True))


@form_of("make_cell")
def make_cell(t: Translator, result: int) -> None:
    t.finish(owned(t.allocate("new_empty_cell"), CellType))


@ways_of("make_function")
def make_function(t: Translator, result: int, source: int, *cells: int) -> Iterator[Way | None]:
    known = t.peek(source)
    code = known and known.constant

    def write() -> None:
        values = [t.read(cell) for cell in cells]
        for value in values:
            t.expect(value, CellType)
        function = t.allocate("new_closure", f"ptr {t.word(function_of(t))}", f"ptr {address_of(code)}")
        closure = t.load("ptr", function, L.function_closure)
        for index, value in enumerate(values):
            t.store("ptr", reference_to(t, value), closure, L.tuple_items + WORD * index)
        t.finish(owned(function, Function))

    yield write if L.counts_in_line and isinstance(code, Code) and code.free_count == len(cells) else None


@ways_of("load_free", "load_cell")
def load_cell(t: Translator, result: int, source: int) -> Iterator[Way | None]:
    def write() -> None:
        is_free = t.instruction.operation.name == "load_free"
        cell = _free_cell(t, source) if is_free else t.expect(t.read(source), CellType)
        t.finish(read_place(t, cell, L.cell_content))

    yield write if L.counts_in_line else None


@ways_of("store_cell")
def store_cell(t: Translator, cell: int, source: int) -> Iterator[Way | None]:
    def write() -> None:
        overwrite(t, t.place(t.expect(t.read(cell), CellType), L.cell_content), t.read(source), lambda: None)

    yield write if L.counts_in_line else None
