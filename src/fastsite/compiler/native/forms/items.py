"""Lists, tuples, strings and dicts: making them, and their items and slices."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..layout import WORD, L
from ..text import is_literal
from ..translator import Translator, Way, ways_of
from ..values import Hold, Value, borrowed, owned
from .numbers import Pair, ways_by_pairs
from .places import overwrite, reference_to

# Without a GIL another thread may resize a list, and nothing can be borrowed.
SEQUENCES: tuple[type, ...] = (tuple, list) if L.counts_in_line else ()
_DICT_PAIRS: list[Pair] = [(dict, str)] if L.reads_layouts else []
MOST_ITEMS_IN_LINE = 16


def checked_index(t: Translator, index: str, length: str) -> str:
    if not is_literal(index) or int(index) < 0:
        index = t.op(f"add i64 {index}, {t.select(t.compare('slt', 'i64', index, 0), 'i64', length, 0)}")
    t.guard(t.compare("ult", "i64", index, length))
    return index


def items_of(t: Translator, sequence: str, cls: type) -> str:
    return t.load("ptr", sequence, L.list_items) if cls is list else t.place(sequence, L.tuple_items)


def item_place(t: Translator, sequence: Value, cls: type, index: Value) -> str:
    pointer, number = t.expect(sequence, cls), t.expect(index, int)
    position = checked_index(t, number, t.load("i64", pointer, L.object_size))
    return t.op(f"getelementptr ptr, ptr {items_of(t, pointer, cls)}, i64 {position}")


def ways_to_get_item(t: Translator, container: int, key: int) -> Iterator[Way | None]:
    def write(pair: Pair) -> None:
        owner, index = t.read(container), t.read(key)
        if pair[0] is str:
            t.finish(owned(t.obtain("character_at", f"ptr {t.expect(owner, str)}", f"i64 {t.expect(index, int)}"), str))
        elif pair[0] is bytes:
            data = t.expect(owner, bytes)
            place = t.place(data, checked_index(t, t.expect(index, int), t.load("i64", data, L.object_size)))
            t.finish_number(int, t.op(f"zext i8 {t.load('i8', place, L.bytes_data)} to i64"))
        elif pair[0] is dict:
            t.finish(borrowed(t.obtain("item_in_dict", f"ptr {t.expect(owner, dict)}", f"ptr {t.expect(index, str)}")))
        else:
            t.finish(borrowed(t.load("ptr", item_place(t, owner, pair[0], index))))

    pairs = [*[(cls, int) for cls in (*SEQUENCES[::-1], str, bytes)], *_DICT_PAIRS * t.may_guess]
    return ways_by_pairs(t, container, key, pairs, lambda pair: partial(write, pair))


@ways_of("setitem")
def set_item(t: Translator, container: int, key: int, source: int) -> Iterator[Way | None]:
    def write() -> None:
        overwrite(t, item_place(t, t.read(container), list, t.read(key)), t.read(source))

    return ways_by_pairs(t, container, key, [(list, int)] if SEQUENCES else [], lambda pair: write)


@ways_of("unpack")
def unpack(t: Translator, source: int, star: int, *targets: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        sequence = t.expect(t.read(source), cls)
        t.guard(t.compare("eq", "i64", t.load("i64", sequence, L.object_size), len(targets)))
        items = items_of(t, sequence, cls)
        t.finish(*[borrowed(t.load("ptr", items, WORD * index)) for index in range(len(targets))])

    value = t.peek(source)
    yield from [partial(write, cls) for cls in SEQUENCES if not star and value and value.cls in (None, cls)]
    if star or not SEQUENCES or not t.trusts_profile or set(t.classes_met(0)) - set(SEQUENCES):
        yield None


@ways_of("make_tuple", "make_list")
def make_sequence(t: Translator, result: int, *items: int) -> Iterator[Way | None]:
    cls = list if t.instruction.operation.name == "make_list" else tuple

    def write() -> None:
        values = [t.read(item) for item in items]
        sequence = t.allocate(f"new_{cls.__name__}", f"i64 {len(items)}")
        places = items_of(t, sequence, cls)
        for index, value in enumerate(values):
            t.store("ptr", reference_to(t, value), places, WORD * index)
        t.finish(owned(sequence, cls))

    yield write if len(items) <= MOST_ITEMS_IN_LINE and L.counts_in_line else None


def append_to_list(t: Translator, items: Value, item: Value) -> None:
    """Or to an instance of a subclass."""
    pointer = t.expect_pointer(items)
    if items.cls is not list:
        flags = t.op(f"and i64 {t.load('i64', t.class_of(pointer), L.class_flags)}, {L.list_flag}")
        t.guard(t.compare("ne", "i64", flags, 0))
    size = t.load("i64", pointer, L.object_size)
    with t.when(t.compare("sge", "i64", size, t.load("i64", pointer, L.list_capacity)), likely=False):
        t.guard(t.ask("make_room_in_list", f"ptr {pointer}"))
    place = t.op(f"getelementptr ptr, ptr {items_of(t, pointer, list)}, i64 {size}")
    t.store("ptr", reference_to(t, item), place)
    t.store("i64", t.op(f"add i64 {size}, 1"), pointer, L.object_size)


@ways_of("append")
def append(t: Translator, items: int, item: int) -> Iterator[Way | None]:
    def write() -> None:
        t.expect(t.read(items), list)
        append_to_list(t, t.read(items), t.read(item))
        t.finish()

    yield write if SEQUENCES else None


@ways_of("make_slice")
def make_slice(t: Translator, result: int, *bounds: int) -> Iterator[Way | None]:
    """A slice that the next instruction applies to a list is never made."""
    user = t.next_consumer(result)
    name = user and user.operation.name
    operands = () if user is None else user.operands[name == "getitem" :]
    is_fused = name in ("getitem", "setitem") and operands[1] == result | 1 and operands.count(result | 1) == 1

    def write() -> None:
        arguments = [f"ptr {t.expect(t.read(operands[0]), list)}"]
        arguments += [f"ptr {t.full_word(t.read(bound))}" for bound in bounds]
        if name == "getitem":
            t.finish_both(owned(t.allocate("slice_of_list", *arguments), list))
            return
        source = t.read(operands[2])
        if len(source.keys) != 1:
            t.fail()
        # So that its count shows whether anything else has it.
        t.own(source)
        t.own_borrowed(Hold.EXPOSED)
        t.guard(t.ask("swap_into_slice", *arguments, f"ptr {t.expect(source, list)}"))
        t.finish_both()

    is_fused = is_fused and (name == "getitem" or operands[2] & 1) and SEQUENCES and t.trusts_profile
    if is_fused and t.classes_met(0, t.activation.index + 1) == [list] and t.may_guess:
        yield write
    else:
        yield lambda: t.finish(
            owned(t.allocate("new_slice", *[f"ptr {t.box(t.read(each))}" for each in bounds]), slice)
        )
