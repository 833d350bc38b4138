"""Reads and writes the places in objects that hold a reference: items, members, cells and globals."""

from __future__ import annotations

from collections.abc import Callable

from ..layout import L
from ..text import Block
from ..translator import Translator
from ..values import UNKNOWN, Hold, Value, borrowed


def read_place(t: Translator, base: str, offset: int = 0) -> Value:
    """Guards that it is not empty."""
    content = t.load("ptr", base, offset)
    t.guard(t.compare("ne", "ptr", content, "null"))
    return borrowed(content)


def reference_to(t: Translator, value: Value, is_kept: bool = False) -> str:
    """A new reference to an operand, for a place to keep. No guard may follow. `is_kept` if it is the result too."""
    box = t.box(value)
    if is_kept:
        t.add_reference(value)
        return box
    if t.is_given_up(value):
        t.detach(min(value.keys))
    if not value.keys and value.hold == Hold.OWNED:
        value.hold = Hold.STATIC
    else:
        t.add_reference(value)
    return box


def overwrite(
    t: Translator, place: str, value: Value, on_empty: Callable[[], None] | None = None, gives_value: bool = False
) -> None:
    """Ends an instruction that stores a value. `on_empty` writes what more to do if the place may be empty, and is."""
    old = t.load("ptr", place)
    is_discarded = gives_value and t.next_discards_result()
    gives_value = gives_value and not is_discarded
    is_fresh = value.word is None and not value.stored and value.constant is UNKNOWN
    reuses_box = value.cls is float and is_fresh and t.is_given_up(value) and not gives_value
    # A number or a bool mostly takes the place of another, whose release runs no code.
    is_quiet = value.cls in (int, float, bool) and t.may_guess
    new = "" if reuses_box else t.box(value)
    if is_quiet:
        _guard_quiet_release(t, old, value.cls, may_be_empty=on_empty is not None)
    # What was borrowed only to find the place need not outlast the release.
    others = [(key, t.state.registers.get(key)) for key in t.consumed()]
    t.update([key for key, each in others if each and each is not value and not each.stored and each.hold < Hold.OWNED])
    if not is_quiet:
        t.forget_heap()
    elif value.cls is not bool:
        t.own_borrowed()
    after = t.new_block()
    if reuses_box:
        _try_to_reuse_box(t, old, value, on_empty is not None, after)
        new = t.call("ptr", "box_float", f"double {value.number}")
    else:
        reference_to(t, value, gives_value)
    t.store("ptr", new, place)
    t.note_overwrite()
    if on_empty is not None:
        filled = t.fork(t.compare("eq", "ptr", old, "null"), likely=False)
        on_empty()
        t.jump(after)
        t.block = filled
    t.decref(old, may_free=value.cls is not bool or not is_quiet)
    t.jump(after)
    t.block = after
    t.finish(*[value] * gives_value, *[None] * is_discarded)


def _is_unshared(t: Translator, pointer: str) -> str:
    return t.compare("eq", "i32", t.load("i32", pointer, L.count), 1)


def _guard_quiet_release(t: Translator, old: str, cls: type | None, may_be_empty: bool) -> None:
    def check() -> None:
        is_shared = t.negate(_is_unshared(t, old))
        if cls is bool:
            t.guard(is_shared)
        else:
            is_number = t.op(f"or i1 {t.has_class(old, float)}, {t.has_class(old, int)}")
            t.guard(t.op(f"or i1 {is_shared}, {is_number}"))

    if may_be_empty:
        with t.when(t.compare("ne", "ptr", old, "null"), likely=True):
            check()
    else:
        check()


def _try_to_reuse_box(t: Translator, old: str, value: Value, may_be_empty: bool, after: Block) -> None:
    """Goes on only if that cannot be done."""
    other = t.new_block()
    if may_be_empty:
        filled = t.new_block()
        t.branch(t.compare("ne", "ptr", old, "null"), filled, other, likely=True)
        t.block = filled
    reusable = t.new_block()
    t.branch(t.op(f"and i1 {_is_unshared(t, old)}, {t.has_class(old, float)}"), reusable, other, likely=True)
    t.block = reusable
    t.store("double", value.number or "", old, L.float_value)
    t.jump(after)
    t.block = other
