"""Calls, by what the callee is expected to be."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from types import MethodType
from typing import Any

from ...ir import Memo
from ..layout import L, offset_of
from ..text import pointer_literal
from ..translator import Translator, Way, ways_of
from ..values import UNKNOWN, UNSET, Hold, Value, borrowed, owned
from .builtins import ways_to_call_builtin
from .control import needs_attention, take_step
from .inlining import can_call, can_inline, code_of, inline_call, prepare_call
from .members import expect_class_itself, member_of_class

MOST_CALLEES = 6


def call_compiled(t: Translator, function: Value, callee: Any, arguments: list[Value]) -> None:
    """Ends an instruction with a call of a function that `can_call` has accepted."""
    if can_inline(t, callee, len(arguments)):
        inline_call(t, function, callee, arguments)
    else:
        _call_directly(t, function, callee, arguments)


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


def _call_directly(t: Translator, function: Value, callee: Any, arguments: list[Value]) -> None:
    t.require_frame()
    code = code_of(callee)
    assert code is not None
    profile, pc = t.study.profile(code), t.activation.profile.pc(t.activation.index)
    arguments, body = prepare_call(t, function, callee, arguments), pointer_literal(profile.body)
    t.leave_unless(t.compare("sgt", "i32", t.load("i32", t.frames_left), 0), is_failure=False)
    take_step(t, needs_attention(t))

    def take_spare() -> str:
        t.store("ptr", t.load("ptr", spare, L.frame_caller), body, L.body_spare)
        return spare

    spare = t.load("ptr", body, L.body_spare)
    has_spare = t.compare("ne", "ptr", spare, "null")
    frame = t.either(has_spare, "ptr", take_spare, lambda: t.call("ptr", "sure_frame", f"ptr {body}"), likely=True)
    _move_into(t, frame, {L.frame_function: function} | {offset_of(n): each for n, each in enumerate(arguments)})
    t.prepare_to_call_out()
    entry = t.load("ptr", "%machine", L.machine_entry)
    t.store("ptr", pc, "%frame", L.frame_pc)
    t.store("ptr", profile.pc(0), frame, L.frame_pc)
    t.store("ptr", "%frame", frame, L.frame_caller)
    _make_innermost(t, entry, frame, -1)
    native = t.load("ptr", body, L.body_native)
    can_run = t.op(f"and i1 {t.compare('ne', 'ptr', native, 'null')}, {t.has_stack_room()}")
    target = t.select(can_run, "ptr", native, t.helper_address("begin_interpreted"))
    result = t.op(f"call ptr {target}(ptr %machine, ptr {frame}, i32 0)")
    unfinished, state = t.fork(t.compare("ne", "ptr", result, UNSET), likely=True), t.state.copy()
    _make_innermost(t, entry, "%frame", 1)
    _release_emptied(t, frame, body)
    t.update([], [(t.key(t.instruction.operands[0]), Value(result, hold=Hold.OWNED))])
    t.go_to(t.activation.index + 1)
    t.block, t.state = unfinished, state
    t.go_on_after(t.call("ptr", "finish_call", "ptr %machine", "ptr %frame"))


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


def _construct(t: Translator, cls: Value, memo: Memo, arguments: list[Value]) -> None:
    def make_instance() -> Value:
        instance = t.allocate("new_instance", f"ptr {pointer}")
        t.state.facts["tags", instance], t.state.facts["filled", instance] = frozenset([memo.key]), frozenset()
        return owned(instance)

    pointer = expect_class_itself(t, cls, memo)
    t.guard(t.has_class(pointer, type) if type(memo.cls) is type else t.ask("constructs_plainly", f"ptr {pointer}"))
    inline_call(t, member_of_class(t, memo.value), memo.value, [Value(), *arguments], make_instance)


def _expected_callees(t: Translator, callee: Value) -> list[tuple[Any, bool]]:
    """Each with whether it comes as a bound method."""
    if callee.constant is not UNKNOWN or callee.guesses:
        known = callee.guesses or (callee.constant,)
        return [(each.__func__, True) if type(each) is MethodType else (each, False) for each in known]
    memos = t.instruction.memos
    return [(memo.cls, memo.kind == "callee" and memo.offset > 0) for memo in memos]


@ways_of("call", "call_method")
def call(t: Translator, result: int, operand: int, names: int, *listed: int) -> Iterator[Way | None]:
    callee, maybe_receiver = t.peek(operand), None
    if t.instruction.operation.name == "call_method":
        maybe_receiver = t.peek(listed[0])
        listed = listed[maybe_receiver is None :]
    if callee is None or t.constant(names) is not None or (maybe_receiver and maybe_receiver.may_be_unset):
        yield None
        return

    def write(target: Any, is_bound: bool) -> None:
        function, arguments = t.read(operand), [t.read(each) for each in listed]
        if is_bound:
            method = t.expect(function, MethodType)
            function = borrowed(t.load("ptr", method, L.method_function))
            arguments.insert(0, borrowed(t.load("ptr", method, L.method_receiver)))
        call_compiled(t, function, target, arguments)

    def construct(memo: Memo) -> None:
        _construct(t, t.read(operand), memo, [t.read(each) for each in listed])

    expected = _expected_callees(t, callee)
    constructors = {id(memo.cls): memo for memo in t.instruction.memos if memo.kind == "constructor"}
    for target, is_bound in expected[:MOST_CALLEES]:
        memo = constructors.get(id(target))
        if can_call(target, len(listed) + is_bound):
            yield partial(write, target, is_bound)
        elif memo is not None and can_inline(t, memo.value, len(listed) + 1):
            yield partial(construct, memo)
        else:
            yield from [None] if is_bound else ways_to_call_builtin(t, operand, target, listed)
    if not 0 < len(expected) <= MOST_CALLEES or not t.trusts_profile:
        yield None
