"""Members and methods, by the memos of their instructions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from ...._fastsite import Function
from ...ir import Memo
from ..layout import WORD, L, basic_size_of, flags_of
from ..text import FALSE, address_of, pointer_literal
from ..translator import Translator, Way, ways_of
from ..values import NUMBER_KINDS, Value, borrowed, fixed_class
from .global_names import is_harmless_to_keep, read_entry
from .inlining import can_inline, inline_call
from .places import overwrite, read_place, reference_to

MOST_WAYS = 6
MOST_CLASSES = 12
_YIELDING = "attribute", "constant", "method", "class_method", "static_method"  # to an attribute of the instance
_NO_ATTRIBUTES = -1


def is_among(t: Translator, kind: str, operand: str, numbers: frozenset[int]) -> str:
    found = FALSE
    for number in sorted(numbers):
        test = t.compare("eq", kind, operand, number)
        found = test if found == FALSE else t.op(f"or i1 {found}, {test}")
    return found


def expect_classes(t: Translator, owner: Value, memos: list[Memo]) -> str:
    """Guards that a value is an instance of one of the memos' classes, as they were then."""
    cls = memos[0].cls
    if len(memos) == 1 and not flags_of(cls) & L.heap_type_flag and cls is not ModuleType:
        t.expect(owner, cls)
        return t.box(owner)
    return expect_tags(t, owner, frozenset([memo.key for memo in memos]))


def expect_tags(t: Translator, owner: Value, tags: frozenset[int]) -> str:
    pointer = t.box(owner) if owner.cls in NUMBER_KINDS else t.expect_pointer(owner)
    known = t.state.facts.get(("tags", pointer))
    if known is not None and not known & tags:
        t.fail()
    if known is None or not known <= tags:
        tags &= known or tags
        t.guard(is_among(t, "i32", t.load("i32", t.class_of(pointer), L.class_tag), tags))
        t.state.facts["tags", pointer] = tags
    return pointer


def expect_class_itself(t: Translator, value: Value, memo: Memo) -> str:
    """Guards that a value is the memo's class, as it was then."""
    pointer = t.expect_pointer(value)
    if t.is_unproven("class", pointer, memo.key) and value.constant is not memo.cls:
        flags = t.op(f"and i64 {t.load('i64', t.class_of(pointer), L.class_flags)}, {L.metaclass_flag}")
        t.guard(t.compare("ne", "i64", flags, 0))
        t.guard(t.compare("eq", "i32", t.load("i32", pointer, L.class_tag), memo.key))
        t.note("class", pointer, memo.key)
    return pointer


def _values_of(t: Translator, owner: str, cls: type, writing: bool = False) -> str:
    """Guards that an instance still keeps its attributes in an array."""
    if t.is_unproven("values", owner):
        if L.values_are_inline:
            t.guard(t.compare("ne", "i8", t.load("i8", owner, basic_size_of(cls) + L.values_valid), 0))
            values = t.place(owner, basic_size_of(cls) + WORD)
        else:
            values = t.load("ptr", owner, L.values_pointer)
            if L.values_are_tagged:
                t.guard(t.op(f"trunc i64 {t.bits(values)} to i1"))
                values = t.place(values, 1)
            else:
                t.guard(t.compare("ne", "ptr", values, "null"))
        t.state.facts["values", owner] = values
    if writing and L.values_are_inline and t.is_unproven("no dict", owner):
        t.guard(t.compare("eq", "ptr", t.load("ptr", owner, L.managed_dict), "null"))
        t.note("no dict", owner)
    return t.state.facts["values", owner]  # type: ignore[no-any-return]


def _guard_no_such_attribute(t: Translator, owner: str, memos: list[Memo]) -> None:
    """For a name that no instance had: the class has gained no names since."""
    _values_of(t, owner, memos[0].cls)
    expected = frozenset([memo.key << 8 | memo.key_count for memo in memos])
    known = t.state.facts.get(("names", owner))
    if known is None or not known <= expected:
        cls = t.class_of(owner)
        state = t.load("i64", t.load("ptr", cls, L.class_keys), L.keys_count)
        if len(memos) == 1:
            t.guard(t.compare("eq", "i64", state, memos[0].key_count))
        else:
            tag = t.op(f"zext i32 {t.load('i32', cls, L.class_tag)} to i64")
            t.guard(is_among(t, "i64", t.op(f"or i64 {t.op(f'shl i64 {tag}, 8')}, {state}"), expected))
        t.state.facts["names", owner] = expected


def member_of_class(t: Translator, member: Any) -> Value:
    """One that the guard of a class's tag has just proved to be there."""
    if is_harmless_to_keep(member):
        return t.lasting(member)
    pointer = address_of(member)
    if not L.members_outlive_tags and flags_of(type(member)) & L.collected_flag:
        t.guard(t.compare("ne", "i64", t.load("i64", pointer, -2 * WORD), 0))  # the collector still tracks it
    value = borrowed(pointer, fixed_class(member))
    value.guesses = (member,)
    return value


def _wrapped_function(t: Translator, descriptor: Any) -> Value:
    """Calling its `__init__` again changes a property or a classmethod, and leaves the tag alone."""
    value = read_place(t, t.word(member_of_class(t, descriptor)), L.wrapped_function)
    value.guesses = (descriptor.fget if type(descriptor) is property else descriptor.__func__,)
    t.expect(value, Function if type(value.guesses[0]) is Function else FunctionType)
    return value


def _from_class(t: Translator, memo: Memo, cls: Callable[[], Value]) -> tuple[Value, Value | None]:
    if memo.kind in ("class_method", "static_method"):
        return _wrapped_function(t, memo.value), cls() if memo.kind == "class_method" else None
    member = member_of_class(t, memo.value)
    if memo.kind == "constant" and fixed_class(memo.value) is None:
        # Its own class may have gained a `__get__`.
        t.guard(t.compare("eq", "ptr", t.load("ptr", t.class_of(t.word(member)), L.class_get), "null"))
    return member, None


def _read(t: Translator, owner: Value, name: str, memos: list[Memo], meta: list[Memo]) -> tuple[Value, Value | None]:
    """A member, and the receiver that it wants."""
    memo = memos[0]
    if memo.of_class:
        expect_classes(t, owner, [each for each in meta if each.cls is type(memo.cls)])
        expect_class_itself(t, owner, memo)
        return _from_class(t, memo, lambda: owner)
    samples = [each for each in owner.guesses if type(each) is ModuleType]
    pointer = expect_classes(t, owner, memos)
    if memo.kind == "module":
        if not samples:
            t.fail()
        return read_entry(t, t.load("ptr", pointer, ModuleType.__dictoffset__), vars(samples[0]), name), None
    if memo.kind == "slot":
        return read_place(t, pointer, WORD * memo.offset), None
    if memo.offset >= 0:
        return read_place(t, _values_of(t, pointer, memo.cls), WORD * memo.offset), None
    if memo.key_count != _NO_ATTRIBUTES:
        _guard_no_such_attribute(t, pointer, memos)
    member, receiver = _from_class(t, memo, lambda: borrowed(t.class_of(pointer)))
    return member, owner if memo.kind == "method" else receiver


def _way_of(memo: Memo) -> Hashable:
    """The same for memos that differ only in their class."""
    if memo.of_class or memo.kind == "module":
        return memo.key, memo.of_class
    if memo.offset >= 0:
        return memo.kind == "slot", memo.offset, memo.kind == "slot" or basic_size_of(memo.cls)
    return memo.kind, id(memo.value), memo.key_count >= 0 and basic_size_of(memo.cls)


def _ways(
    t: Translator, write: Callable[[list[Memo]], None], is_usable: Callable[[Memo], bool], by_table: Way | None = None
) -> Iterator[Way | None]:
    memos = [memo for memo in t.instruction.memos if memo.kind != "class"]
    groups: dict[Hashable, list[Memo]] = {}
    for memo in sorted(filter(is_usable, memos), key=lambda memo: memo.key):
        groups.setdefault(_way_of(memo), []).append(memo)
    fits = len(groups) <= MOST_WAYS and len(memos) <= MOST_CLASSES
    others = [memo for memo in memos if not (fits and is_usable(memo))]
    yield from [partial(write, group) for group in groups.values() if fits]
    if by_table is not None and (others or t.doubt()):
        yield by_table
        others = [memo for memo in others if not _gives_value(memo, t.instruction.operation.name == "load_method")]
    if others or not (memos and t.trusts_profile):
        yield None


def _gives_value(memo: Memo, binds: bool) -> bool:
    if memo.kind in ("method", "class_method"):
        return binds or (memo.of_class and memo.kind == "method")
    return memo.kind not in ("general", "property")


def _starts_with_dict(cls: type) -> bool:
    """Before 3.13 only `object.__new__` gives an instance the array that its class has keys for."""
    return not L.values_are_inline and issubclass(cls, (list, dict, set, tuple, BaseException))


def _can_read(t: Translator, memo: Memo, owner: Value | None, binds: bool) -> bool:
    if memo.kind == "module":
        return owner is not None and any(type(each) is ModuleType for each in owner.guesses)
    if memo.kind == "property":
        return not binds and can_inline(t, memo.value.fget, 1)
    if memo.of_class and not any(each.kind == "class" and each.cls is type(memo.cls) for each in t.instruction.memos):
        return False
    if memo.kind != "slot" and not memo.of_class and memo.key_count >= 0 and _starts_with_dict(memo.cls):
        return False
    if memo.kind == "slot" or (memo.kind in _YIELDING and memo.offset >= 0):
        return True
    if memo.kind not in _YIELDING[1:] or memo.key_count < _NO_ATTRIBUTES:
        return False
    return _gives_value(memo, binds)


def _ways_to_read(t: Translator, operand: int, name: int, binds: bool) -> Iterator[Way | None]:
    meta = [memo for memo in t.instruction.memos if memo.kind == "class"]

    def write(memos: list[Memo]) -> None:
        owner = t.read(operand)
        if memos[0].kind == "property":
            expect_classes(t, owner, memos)
            getter = _wrapped_function(t, memos[0].value)
            inline_call(t, getter, getter.guesses[0], [owner])
        else:
            t.finish(*_read(t, owner, t.constant(name), memos, meta))

    def write_by_table() -> None:
        """For too many classes, and for instances with a dict. Methods are taken to want the owner, or else none to."""
        owner, profile = t.read(operand), t.activation.profile
        methods = [memo.value for memo in t.instruction.memos if memo.kind == "method" and not memo.of_class]
        place = f"ptr {pointer_literal(profile.body)}", f"i64 {t.activation.index}"
        wanted = f"ptr {t.box(owner)}", f"ptr {address_of(t.constant(name))}", f"i32 {int(binds and bool(methods))}"
        member = borrowed(t.obtain("member_by_memo", *place, *wanted))
        member.guesses = tuple({id(each): each for each in methods if binds}.values())
        t.finish(member, owner if member.guesses else None)

    by_table = write_by_table if t.instruction.memos else None
    return _ways(t, write, lambda memo: _can_read(t, memo, t.peek(operand), binds), by_table)


@ways_of("getattr")
def get_member(t: Translator, result: int, owner: int, name: int) -> Iterator[Way | None]:
    return _ways_to_read(t, owner, name, binds=False)


@ways_of("load_method")
def load_method(t: Translator, result: int, receiver: int, owner: int, name: int) -> Iterator[Way | None]:
    return _ways_to_read(t, owner, name, binds=True)


def _note_new_value(t: Translator, values: str, index: int) -> None:
    """Records the order in which the places of the array were filled."""
    size_place = t.place(values, L.values_size)
    size = t.op(f"add i8 {t.load('i8', size_place)}, 1")
    t.store("i8", size, size_place)
    count = t.op(f"zext i8 {size} to i64")
    if L.values_are_inline:
        capacity = t.op(f"zext i8 {t.load('i8', values, L.values_capacity)} to i64")
        t.store("i8", str(index), t.place(t.op(f"getelementptr ptr, ptr {values}, i64 {capacity}"), count), -1)
    else:
        t.store("i8", str(index), t.place(size_place, t.op(f"sub i64 0, {count}")))


@ways_of("setattr")
def set_member(t: Translator, operand: int, name: int, source: int) -> Iterator[Way | None]:
    def write(memos: list[Memo]) -> None:
        memo, value = memos[0], t.read(source)
        owner = expect_classes(t, t.read(operand), memos)
        base = owner if memo.kind == "slot" else _values_of(t, owner, memo.cls, writing=True)

        def on_empty() -> None:
            if memo.kind != "slot":
                _note_new_value(t, base, memo.offset)

        place, field = t.place(base, WORD * memo.offset), (memo.kind, memo.offset)
        filled = t.state.facts.get(("filled", owner))
        # A new instance may be known by another name too.
        for key in [key for key in t.state.facts if key[0] == "filled"]:
            t.state.facts[key] |= {field}
        if filled is None or field in filled:
            overwrite(t, place, value, on_empty)
        else:
            t.store("ptr", reference_to(t, value), place)
            on_empty()
            t.finish()

    return _ways(t, write, lambda memo: memo.kind in ("slot", "attribute"))
