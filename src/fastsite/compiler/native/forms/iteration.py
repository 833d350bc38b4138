"""Making iterators, and advancing those of ranges, lists and tuples in place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..layout import L
from ..translator import Translator, Way, ways_of
from ..values import UNSET, Value, borrowed, owned
from .control import guard_trust
from .items import SEQUENCES, items_of
from .light import call_lightly

RANGE_ITERATOR: type = type(iter(range(0)))
_ITERATORS = {cls: type(iter(cls())) for cls in SEQUENCES}
_ITERABLES = {tuple, list, range, enumerate, dict, set, frozenset, str, bytes}
_SAMPLES: list[Any] = [(), [], "", "\u20ac", b"", set(), {}, {}.values(), {}.items(), zip(), enumerate(()), range(0)]
_LIGHT_ITERATORS = {type(iter(sample)) for sample in _SAMPLES} | {reversed, type(reversed([0]))}
_ITERATED = {iterator: cls for cls, iterator in _ITERATORS.items()}


def _is_light(cls: object) -> bool:
    return type(cls) is type and cls in _LIGHT_ITERATORS


@ways_of("iter")
def make_iterator(t: Translator, result: int, operand: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        t.finish(owned(t.allocate("iterator_of", f"ptr {t.expect(t.read(operand), cls)}"), _ITERATORS.get(cls)))

    def write_for_any() -> None:
        guard_trust(t)
        t.finish(owned(t.allocate("inherited_iterator", f"ptr {t.expect_pointer(t.read(operand))}")))

    value = t.peek(operand)
    classes = [value.cls] if value and value.cls else t.classes_met(0)
    yield from [partial(write, cls) for cls in classes if cls in _ITERABLES and SEQUENCES]
    if not (set(classes) <= _ITERABLES and t.may_guess and SEQUENCES):
        yield from [write_for_any] * bool(SEQUENCES)
        # The class of the iterator tells that of the iterable, where it is a subclass or a view.
        user = next((each for each in t.activation.profile.listing[t.activation.index :] if each.memos), None)
        if not (SEQUENCES and t.may_guess and user and _is_light(user.memos[0].cls)):
            yield None


def _unless_exhausted(
    t: Translator, has_more: str, target: int, close: Callable[[], None] | None = None, is_past: bool = False
) -> None:
    """`is_past` says that the iterator has been asked already, so that the interpreter must not ask again."""
    going_on = t.fork(t.negate(has_more), likely=False)
    state = t.state.copy()
    if t.is_expected(target) or is_past:
        if close is not None:
            close()
        t.update(t.consumed())
        t.take(target)
    else:
        t.leave(counted_at=target)
    t.block, t.state, t.is_open = going_on, state, True


def _next_number(t: Translator, iterator: str, target: int) -> Value:
    start, step, length = [t.load("i64", iterator, each) for each in (L.range_start, L.range_step, L.range_length)]
    if L.range_index:
        index = t.load("i64", iterator, L.range_index)
        _unless_exhausted(t, t.compare("slt", "i64", index, length), target)
        t.store("i64", t.op(f"add i64 {index}, 1"), iterator, L.range_index)
        return Value(None, int, t.op(f"add i64 {start}, {t.op(f'mul i64 {index}, {step}')}"))
    _unless_exhausted(t, t.compare("sgt", "i64", length, 0), target)
    t.store("i64", t.op(f"add i64 {start}, {step}"), iterator, L.range_start)
    t.store("i64", t.op(f"sub i64 {length}, 1"), iterator, L.range_length)
    return Value(None, int, start)


def _next_item(t: Translator, iterator: str, cls: type, target: int) -> Value:
    def close() -> None:
        t.forget_heap()
        t.call("void", "exhaust", f"ptr {iterator}")

    sequence, index = t.load("ptr", iterator, L.iterator_sequence), t.load("i64", iterator, L.iterator_index)
    t.guard(t.compare("ne", "ptr", sequence, "null"))
    _unless_exhausted(t, t.compare("ult", "i64", index, t.load("i64", sequence, L.object_size)), target, close)
    t.store("i64", t.op(f"add i64 {index}, 1"), iterator, L.iterator_index)
    return borrowed(t.load("ptr", t.op(f"getelementptr ptr, ptr {items_of(t, sequence, cls)}, i64 {index}")))


@ways_of("advance")
def advance(t: Translator, target: int, result: int, operand: int) -> Iterator[Way | None]:
    def write(cls: type) -> None:
        iterator = t.expect(t.read(operand), cls)
        is_range = cls is RANGE_ITERATOR
        t.finish(_next_number(t, iterator, target) if is_range else _next_item(t, iterator, _ITERATED[cls], target))

    def write_enumerated() -> None:
        """The pair that the next instruction would unpack is never made."""
        counter = t.expect(t.read(operand), enumerate)
        inner, count = t.load("ptr", counter, L.enumerate_iterator), t.load("i64", counter, L.enumerate_index)
        t.guard(t.op(f"and i1 {t.has_class(inner, _ITERATORS[list])}, {t.compare('ne', 'i64', count, 2**63 - 1)}"))
        item = _next_item(t, inner, list, target)
        t.store("i64", t.op(f"add i64 {count}, 1"), counter, L.enumerate_index)
        t.finish_both(Value(None, int, count), item)

    def write_lightly(cls: type) -> None:
        iterator = t.expect(t.read(operand), cls)
        item = call_lightly(t, "ptr", t.helper_address("next_or_unset"), f"ptr {iterator}")
        _unless_exhausted(t, t.compare("ne", "ptr", item, UNSET), target, is_past=True)
        t.finish(owned(item))

    value, user = t.peek(operand), t.next_consumer(result)
    unpacks_pair = user is not None and user.operation.name == "unpack" and user.operands[1:-2] == (0,)
    classes = [value.cls] if value and value.cls else [memo.cls for memo in t.instruction.memos]
    if classes and t.doubt() and not (value and value.cls):
        classes += [cls for cls in (RANGE_ITERATOR, *_ITERATED) if cls not in classes]
    for cls in classes if L.reads_layouts else ():
        if cls is enumerate and unpacks_pair:
            yield from (write_enumerated, partial(write_lightly, cls))
        elif cls is RANGE_ITERATOR or (_is_light(cls) and cls in _ITERATED):
            yield partial(write, cls)
        else:
            yield partial(write_lightly, cls) if _is_light(cls) else None
    if not (t.trusts_profile and L.reads_layouts):
        yield None
