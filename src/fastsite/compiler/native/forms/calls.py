"""Calls, by what the callee is expected to be."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import is_
from types import MethodType
from typing import Any

from ...._fastsite import CallSite, Function, class_lookup
from ...ir import Memo
from ..layout import L, offset_of
from ..text import address_of, pointer_literal
from ..translator import Translator, Way, ways_of
from ..values import UNKNOWN, UNSET, Hold, Value, borrowed, owned
from .builtins import ways_to_call_builtin
from .control import needs_attention, take_step
from .dispatch import ways_to_dispatch
from .inlining import can_call, can_inline, code_of, in_order, inline_call, prepare_call
from .items import ways_to_get_item
from .light import way_to_call_lightly
from .members import expect_class_itself, expect_classes, member_of_class

MOST_CALLEES = 6


def call_compiled(
    t: Translator,
    function: Value,
    callee: Any,
    arguments: Sequence[Value | None],
    make_first: Callable[[], Value] | None = None,
    gives_first: bool = False,
) -> None:
    """Ends an instruction with a call of a function that `can_call` has accepted. See `inline_call`."""
    code = code_of(callee)
    if can_inline(t, callee, len(arguments)):
        inline_call(t, function, callee, arguments, make_first, gives_first)
    elif code is not None:
        t.require_frame()
        values, profile = prepare_call(t, function, callee, arguments), t.study.profile(code)
        _call_directly(t, function, pointer_literal(profile.body), profile.pc(0), values, make_first, gives_first)


def _call_unknown(t: Translator, function: Value, arguments: list[Value]) -> None:
    t.require_frame()
    body = t.load("ptr", t.expect(function, Function), L.function_body)
    t.guard(t.compare("eq", "i32", t.load("i32", body, L.body_arity), len(arguments)))
    _call_directly(t, function, body, t.load("ptr", body, L.body_start), arguments)


def _move_into(t: Translator, frame: str, places: dict[int, Value]) -> None:
    """Fills a callee's frame, and releases the instruction's temporaries."""
    for offset, value in places.items():
        t.state.bind((-1, offset), value)
    t.update(t.consumed())
    for offset, value in places.items():
        word = t.box(value) if len(value.keys) > 1 and value.constant is UNKNOWN else t.full_word(value)
        t.detach((-1, offset))
        if value.keys or value.hold != Hold.OWNED:
            t.add_reference(value)
        t.store("ptr", word, frame, offset)


def _call_directly(
    t: Translator,
    function: Value,
    body: str,
    start: str,
    arguments: list[Value],
    make_first: Callable[[], Value] | None = None,
    gives_first: bool = False,
) -> None:
    if make_first is not None:
        t.avoid_collection()
    t.leave_unless(t.compare("sgt", "i32", t.load("i32", t.frames_left), 0), is_failure=False)
    take_step(t, needs_attention(t))
    if make_first is not None:
        arguments[0] = make_first()

    def take_spare() -> str:
        t.store("ptr", t.load("ptr", spare, L.frame_caller), body, L.body_spare)
        return spare

    spare = t.load("ptr", body, L.body_spare)
    has_spare = t.compare("ne", "ptr", spare, "null")
    frame = t.either(has_spare, "ptr", take_spare, lambda: t.call("ptr", "sure_frame", f"ptr {body}"), likely=True)
    places = {L.frame_function: function} | {offset_of(n): each for n, each in enumerate(arguments)}
    _move_into(t, frame, places | ({L.frame_instance: arguments[0]} if gives_first else {}))
    t.prepare_to_call_out()
    entry = t.load("ptr", "%machine", L.machine_entry)
    t.store("ptr", t.activation.profile.pc(t.activation.index), "%frame", L.frame_pc)
    t.store("ptr", start, frame, L.frame_pc)
    t.store("ptr", "%frame", frame, L.frame_caller)
    _make_innermost(t, entry, frame, -1)
    native = t.load("ptr", body, L.body_native)
    can_run = t.op(f"and i1 {t.compare('ne', 'ptr', native, 'null')}, {t.has_stack_room()}")
    target = t.select(can_run, "ptr", native, t.helper_address("begin_interpreted"))
    result = t.op(f"call ptr {target}(ptr %machine, ptr {frame}, i32 0)")
    test = ("eq", "ptr", result, address_of(None)) if gives_first else ("ne", "ptr", result, UNSET)
    unfinished, state = t.fork(t.compare(*test), likely=True), t.state.copy()
    value = Value(result, hold=Hold.OWNED)
    if gives_first:
        value = owned(t.load("ptr", frame, L.frame_instance))
        t.store("ptr", "null", frame, L.frame_instance)
        t.decref(result, may_free=False)
    _make_innermost(t, entry, "%frame", 1)
    _release_emptied(t, frame, body)
    t.update([], [(t.key(t.instruction.operands[0]), value)])
    t.go_to(t.activation.index + 1)
    t.block, t.state = unfinished, state
    t.go_on_after(t.call("ptr", "finish_call", "ptr %machine", "ptr %frame", f"ptr {result}"))


def _make_innermost(t: Translator, entry: str, frame: str, frames_gained: int) -> None:
    t.store("ptr", frame, entry, L.frame_innermost)
    t.store("i32", t.op(f"add i32 {t.load('i32', t.frames_left)}, {frames_gained}"), t.frames_left)


def _release_emptied(t: Translator, frame: str, body: str) -> None:
    function = t.load("ptr", frame, L.frame_function)

    def keep() -> str:
        t.store("ptr", t.load("ptr", body, L.body_spare), frame, L.frame_caller)
        t.store("ptr", frame, body, L.body_spare)
        return function

    def free() -> str:
        t.call("void", "free_frame", f"ptr {frame}")
        return function

    t.either(t.compare("ne", "i32", t.load("i32", frame, L.frame_is_kept), 0), "ptr", keep, free, likely=True)
    t.decref(function)


def _construct(t: Translator, cls: Value, memo: Memo, arguments: list[Value | None]) -> None:
    def make_instance() -> Value:
        instance = t.allocate("new_instance", f"ptr {pointer}")
        t.state.facts["tags", instance], t.state.facts["filled", instance] = frozenset([memo.key]), frozenset()
        return owned(instance)

    pointer = expect_class_itself(t, cls, memo)
    t.guard(t.has_class(pointer, type) if type(memo.cls) is type else t.ask("constructs_plainly", f"ptr {pointer}"))
    if memo.value is None:
        t.finish(make_instance())
    else:
        call_compiled(t, member_of_class(t, memo.value), memo.value, [Value(), *arguments], make_instance, True)


def _starts_empty(cls: type) -> bool:
    """Whether a call with no arguments only allocates: the class has `__new__` and `__init__` from such a built-in."""
    methods = class_lookup(cls, "__new__"), class_lookup(cls, "__init__")
    return any(all(map(is_, methods, (base.__new__, base.__init__))) for base in (object, list, dict, set))


def _expected_callees(t: Translator, callee: Value) -> list[tuple[Any, bool]]:
    """Each with whether it comes as a bound method."""
    if callee.constant is not UNKNOWN or callee.guesses:
        known = callee.guesses or (callee.constant,)
        return [(each.__func__, True) if type(each) is MethodType else (each, False) for each in known]
    memos = t.instruction.memos
    return [
        (memo.value or memo.cls, memo.offset > 0) if memo.kind == "callee" else (memo.cls, False)
        for memo in memos
        if memo.kind == "callee" or memo.of_class
    ]


def ways_to_call(
    t: Translator, operand: int, listed: tuple[int, ...], compiled_only: bool = False
) -> Iterator[Way | None]:
    def write(target: Any, is_bound: bool) -> None:
        function, arguments = t.read(operand), [t.read(each) for each in listed]
        if is_bound:
            method = t.expect(function, MethodType)
            function = borrowed(t.load("ptr", method, L.method_function))
            arguments.insert(0, borrowed(t.load("ptr", method, L.method_receiver)))
        call_any(function, target, arguments)

    def call_any(function: Value, target: Any, arguments: list[Value]) -> None:
        if target is None:
            _call_unknown(t, function, arguments)
        else:
            call_compiled(t, function, target, arguments)

    def construct(memo: Memo) -> None:
        _construct(t, t.read(operand), memo, [t.read(each) for each in listed])

    callee = t.peek(operand)
    expected = _expected_callees(t, callee) if callee else []
    constructors = {
        id(memo.cls): memo
        for memo in t.instruction.memos
        if memo.kind == "constructor" or (memo.kind == "general" and memo.of_class and _starts_empty(memo.cls))
    }
    for target, is_bound in expected[:MOST_CALLEES]:
        memo = constructors.get(id(target))
        if can_call(target, len(listed) + is_bound) and not (is_bound and compiled_only):
            yield partial(write, target, is_bound)
        elif memo is not None and (can_call(memo.value, len(listed) + 1) if memo.value else not listed):
            yield partial(construct, memo)
        elif issubclass(type(target), CallSite) and not (is_bound or compiled_only):
            yield from ways_to_dispatch(t, operand, target, listed, call_any)
        else:
            yield from [None] if is_bound or compiled_only else ways_to_call_builtin(t, operand, target, listed)
    if not (0 < len(expected) <= MOST_CALLEES and t.may_guess):
        if L.counts_in_line and (not expected or code_of(expected[0][0])):
            yield partial(write, None, bool(expected and expected[0][1] and not compiled_only))
        if not (expected or compiled_only) and (way := way_to_call_lightly(t, operand, None, listed)):
            yield way
        yield None


def _ways_with_keywords(t: Translator, operand: int, listed: tuple[int, ...], names: object) -> Iterator[Way | None]:
    def write(target: Any, memo: Memo | None, order: list[int | None]) -> None:
        function, arguments = t.read(operand), [None if each is None else t.read(each) for each in order]
        if memo is None:
            call_compiled(t, function, target, arguments)
        else:
            _construct(t, function, memo, arguments)

    callee = t.peek(operand)
    expected = _expected_callees(t, callee) if callee and type(names) is tuple else []
    constructors = {id(memo.cls): memo for memo in t.instruction.memos if memo.kind == "constructor"}
    for target, is_bound in expected[:MOST_CALLEES]:
        assert type(names) is tuple
        memo = constructors.get(id(target))
        order = in_order(memo.value if memo else target, listed, names, before=int(memo is not None))
        yield partial(write, target, memo, order) if order is not None and not is_bound else None
    if not (0 < len(expected) <= MOST_CALLEES and t.may_guess):
        yield None


@ways_of("getitem")
def get_item(t: Translator, result: int, container: int, key: int) -> Iterator[Way | None]:
    def write(memo: Memo) -> None:
        owner, index = t.read(container), t.read(key)
        expect_classes(t, owner, [memo])
        if index.cls is None and t.instruction.binder is not None:
            with t.when(t.has_tag(t.word(index), 0)):
                t.guard(t.ask("is_plain", f"ptr {t.word(index)}"))
        call_compiled(t, member_of_class(t, memo.value), memo.value, [owner, index])

    memos = t.instruction.memos
    usable = [memo for memo in memos if memo.kind == "method" and can_call(memo.value, 2)][:MOST_CALLEES]
    yield from [partial(write, memo) for memo in usable]
    if not (usable and len(usable) == len(memos) and t.classes_met(0) == [object] and t.may_guess):
        yield from ways_to_get_item(t, container, key)


@ways_of("call", "call_method")
def call(t: Translator, result: int, operand: int, names: int, *listed: int) -> Iterable[Way | None]:
    receiver = t.peek(listed[0]) if t.instruction.operation.name == "call_method" else Value()
    listed, keywords = listed[receiver is None :], t.constant(names)
    ways = ways_to_call(t, operand, listed) if keywords is None else _ways_with_keywords(t, operand, listed, keywords)
    return [*ways, None] if receiver is not None and receiver.may_be_unset else ways
