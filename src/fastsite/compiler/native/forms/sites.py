"""Call sites, by the rules that the interpreter has copied into them."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

from ...._fastsite import Code, Function
from ...ir import Memo
from ..layout import WORD, L
from ..text import FALSE, TRUE, address_of, pointer_literal
from ..translator import Translator, Way, ways_of
from ..values import Value, borrowed, fixed_class, owned
from .arithmetic import negative
from .calls import call_compiled, ways_to_call
from .control import is_same
from .inlining import can_call
from .members import MOST_CLASSES, MOST_WAYS, expect_tags, is_among
from .numbers import Pair, appends_in_place, operate, pairs_of
from .places import overwrite, reference_to

_BUILT_IN = {L.tags[cls]: cls for cls in (int, float, str, bool, type(None), Function)}


def _guard_rules(t: Translator) -> None:
    """That no binder of this code's sites has been cleared since the profile was read."""
    profile = t.activation.profile
    if t.is_unproven("rules", profile.body):
        epoch = t.load("i32", pointer_literal(profile.body), L.body_rules_epoch)
        t.guard(t.compare("eq", "i32", epoch, profile.rules_epoch))
        t.note("rules", profile.body)


def weakly_held(t: Translator, obj: Any) -> Value:
    """Guards that an object still lives."""
    pointer, reference = address_of(obj), weakref.ref(obj)
    if t.is_unproven("alive", pointer):
        t.kept.append(reference)
        t.guard(t.compare("eq", "ptr", t.load("ptr", address_of(reference), L.referent), pointer))
        # The count is zero while the rest of a deallocation is put off.
        t.guard(t.compare("ne", "i32", t.load("i32", pointer, L.count), 0))
        t.note("alive", pointer)
    return _part_of_live_object(obj)


def _part_of_live_object(obj: Any) -> Value:
    value = borrowed(address_of(obj), fixed_class(obj))
    value.guesses = (obj,)
    return value


def _expect_class(t: Translator, value: Value, tags: frozenset[int]) -> None:
    if len(tags) == 1 and min(tags) in _BUILT_IN:
        t.expect(value, _BUILT_IN[min(tags)])
    else:
        expect_tags(t, value, tags)


def _guard_test(t: Translator, memos: list[Memo], arguments: list[Value]) -> None:
    """The memos all have the same form, and the same class if that is not None."""
    memo, first = memos[0], arguments[0]
    _expect_class(t, first, frozenset([each.key for each in memos]))
    keys = frozenset([each.form_key for each in memos])
    if memo.form == "second_class":
        _expect_class(t, arguments[1], keys)
    elif memo.form == "identity":
        t.guard(t.compare("eq", "ptr", t.word(first), t.word(weakly_held(t, memo.cls))))
    elif memo.form == "shape":
        pointer = t.word(first)
        known = t.state.facts.get(("shapes", pointer))
        if known is not None and not known & keys:
            t.fail()
        if known is None or not known <= keys:
            keys &= known or keys
            t.guard(is_among(t, "i32", t.load("i32", pointer, L.shaped_id), keys))
            t.state.facts["shapes", pointer] = keys


def _field_place(t: Translator, owner: Value, memo: Memo) -> str:
    return t.place(t.load("ptr", t.word(owner), L.shaped_values), WORD * memo.offset)


def _add_field(t: Translator, owner: Value, value: Value, memo: Memo) -> None:
    pointer, longer = t.word(owner), t.word(weakly_held(t, memo.value))
    if memo.offset >= L.least_fields:
        with t.when(t.compare("ule", "i32", t.load("i32", pointer, L.shaped_capacity), memo.offset)):
            t.guard(t.ask("make_room_for_field", f"ptr {pointer}"))
    t.store("ptr", reference_to(t, value, is_kept=True), _field_place(t, owner, memo))
    t.incref(longer)
    t.decref(t.load("ptr", pointer, L.shaped_shape), may_free=False)  # the longer shape holds it
    t.store("ptr", longer, pointer, L.shaped_shape)
    t.store("i32", str(memo.value.id), pointer, L.shaped_id)
    # Another name may be of the same object.
    t.state.facts = {key: fact for key, fact in t.state.facts.items() if key[0] != "shapes"}
    t.state.facts["shapes", pointer] = frozenset([memo.value.id])
    t.finish(value)


def _construct(t: Translator, memo: Memo, arguments: list[Value]) -> None:
    cls, shape, function = memo.value.meaning[3]
    weakly_held(t, memo.value)

    def make_instance() -> Value:
        instance = t.allocate("new_shaped", f"ptr {address_of(cls)}", f"ptr {address_of(shape)}")
        t.state.facts["shapes", instance] = frozenset([shape.id])
        return owned(instance)

    if function is None:
        t.finish(make_instance())
    else:
        call_compiled(t, _part_of_live_object(function), function, [Value(), *arguments[1:]], make_instance)


def _run(t: Translator, memo: Memo, arguments: list[Value]) -> None:
    first = arguments[0]
    if memo.kind == "get_field":
        t.finish(borrowed(t.load("ptr", _field_place(t, first, memo))))
    elif memo.kind == "set_field":
        overwrite(t, _field_place(t, first, memo), arguments[1], gives_value=True)
    elif memo.kind == "add_field":
        _add_field(t, first, arguments[1], memo)
    elif memo.kind == "call":
        call_compiled(t, weakly_held(t, memo.value), memo.value, arguments[memo.offset :])
    elif memo.kind == "call_first":
        call_compiled(t, first, memo.cls, arguments[1:])
    elif memo.kind == "construct":
        _construct(t, memo, arguments)
    elif memo.kind == "truth":
        t.finish(t.boolean(TRUE if memo.offset else FALSE))
    elif memo.kind == "same":
        same = is_same(t, first, arguments[1])
        t.finish(t.boolean(same if memo.offset else t.negate(same)))
    elif memo.kind == "negate":
        cls = _BUILT_IN[memo.key]
        t.finish_number(cls, negative(t, cls, t.expect(first, cls)))
    else:
        t.finish(first)


def _is_usable(memo: Memo, count: int) -> bool:
    if memo.form == "code":
        is_function = memo.key == L.tags[Function] and isinstance(memo.cls, Code)
        return memo.kind == "call_first" and is_function and can_call(memo.cls, count - 1)
    if memo.kind == "call":
        return can_call(memo.value, count - memo.offset)
    if memo.kind == "construct":
        return not memo.offset or can_call(memo.value.meaning[3][2], count)
    return memo.kind in ("get_field", "set_field", "add_field", "truth", "same", "negate", "first_argument") or (
        memo.kind == "call_first" and memo.form is None and memo.key == L.tags[Function]
    )


def _way_of(memo: Memo) -> Hashable:
    """The same for memos that one guard can cover, and that then do the same."""
    test = None if memo.form is None and memo.key not in _BUILT_IN else memo.key
    subject = id(memo.cls) if memo.form in ("identity", "code") else memo.form_key in _BUILT_IN and memo.form_key
    return memo.form, test, memo.form != "shape" and subject, memo.kind, memo.offset, id(memo.value)


def _rules_out(value: Value | None, tag: int) -> bool:
    return value is not None and value.cls in L.tags and L.tags[value.cls] != tag


@ways_of("site")
def site(t: Translator, result: int, site: int, names: int, *operands: int) -> Iterator[Way | None]:
    instruction, count = t.instruction, len(operands)
    name = instruction.operator.name if instruction.operator else None

    def with_rules(way: Way) -> None:
        _guard_rules(t)
        way()

    def write_operator(pair: Pair) -> None:
        t.finish(operate(t, str(name).removeprefix("i"), pair, *map(t.read, operands)))

    def write(memos: list[Memo]) -> None:
        arguments = [t.read(operand) for operand in operands]
        _guard_test(t, memos, arguments)
        _run(t, memos[0], arguments)

    ways: list[Way | None] = []
    for pair in instruction.seen if name and L.counts_in_line else ():
        is_inline = pair in pairs_of(str(name)) and not appends_in_place(str(name), pair, result, operands[0])
        ways.append(partial(write_operator, pair) if is_inline else None)
    groups: dict[Hashable, list[Memo]] = {}
    rules = [memo for memo in instruction.memos if memo.kind != "callee"]
    for memo in sorted(rules, key=lambda memo: (memo.key, memo.form_key)):
        if not _rules_out(t.peek(operands[0]), memo.key):
            groups.setdefault(_is_usable(memo, count) and _way_of(memo), []).append(memo)
    unusable = groups.pop(False, None)
    fits = len(groups) <= MOST_WAYS and len(rules) <= MOST_CLASSES
    for memos in groups.values() if fits else ():
        if memos[0].kind == "call_first" and memos[0].form is None:
            ways += ways_to_call(t, operands[0], operands[1:], compiled_only=True)
        else:
            ways.append(partial(write, memos))
    yield from [way and partial(with_rules, way) for way in ways]
    if unusable or not (ways and fits and t.trusts_profile):
        yield None
