"""Jumps, loop edges, and the ends of a function."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..layout import L
from ..text import FALSE, TRUE, address_of, pointer_literal
from ..translator import Translator, Way, form_of, ways_of
from ..values import NUMBER_KINDS, UNKNOWN, Value, constant_value
from .arithmetic import compare_numbers
from .places import reference_to

# Where a result waits while its function's registers are released.
_RESULT = -1, 0
_OUTCOMES = {"jump_lt": 1, "jump_le": 3, "jump_eq": 2, "jump_ne": 5}
# Without a GIL, another thread may be changing a list or a dict.
LENGTHS: dict[type, int] = {tuple: L.object_size, str: L.str_length}
LENGTHS |= {list: L.object_size, dict: L.dict_length} if L.counts_in_line else {}


@form_of("jump")
def jump(t: Translator, target: int) -> None:
    t.go_to(target)


def is_limited(t: Translator) -> str:
    return t.compare("ne", "i32", t.op(f"load volatile i32, ptr {t.place(t.thread, L.thread_limited)}"), 0)


def needs_attention(t: Translator) -> str:
    kind = f"i{L.breaker_bits}"
    requests = t.op(f"and {kind} {t.op(f'load volatile {kind}, ptr {t.breaker}')}, {L.breaker_mask}")
    return t.op(f"or i1 {t.compare('ne', kind, requests, 0)}, {is_limited(t)}")


def take_step(t: Translator, is_needed: str) -> None:
    """Counts a step against the limits. The interpreter takes the step instead if it has more to do."""
    with t.when(is_needed, likely=False):
        t.leave_unless(t.ask("take_quiet_step", "ptr %machine"), is_failure=False)


@form_of("loop")
def loop(t: Translator, header: int) -> None:
    take_step(t, needs_attention(t))
    t.end_loop(header)
    t.is_open = False


@form_of("jump_table")
def jump_table(t: Translator, choice: int, count: int) -> None:
    number = t.number(choice)
    for skipped in range(count):
        other, state = t.fork(t.compare("eq", "i64", number, skipped)), t.state.copy()
        t.take(t.activation.index + 1 + skipped)
        t.block, t.state = other, state
    t.take(t.activation.index + 1 + count)


@form_of(*_OUTCOMES, "jump_uints", "jump_floats")
def jump_on_numbers(t: Translator, target: int, left: int, right: int, outcomes: int = 0) -> None:
    name = t.instruction.operation.name
    family = {"jump_uints": "u", "jump_floats": "f"}.get(name, "s")
    t.go_if(compare_numbers(t, family, _OUTCOMES.get(name, outcomes), t.number(left), t.number(right)), target)


def guard_trust(t: Translator) -> None:
    """A binder with extension members wants to see whatever has no inline form."""
    if (binder := t.instruction.binder) is not None:
        t.guard(t.compare("ne", "i32", t.load("i32", address_of(binder), L.binder_is_trusting), 0))


def truth_of(t: Translator, value: Value, cls: type | None) -> str:
    """With no class: of anything whose truth takes no other code to find."""
    if cls is None:
        word = t.word(value)

        def of_other() -> str:
            guard_trust(t)
            truth = t.call("i32", "quiet_truth", f"ptr {word}")
            t.guard(t.compare("sge", "i32", truth, 0))
            return t.compare("ne", "i32", truth, 0)

        is_true, is_false, is_none = [t.compare("eq", "ptr", word, address_of(each)) for each in (True, False, None)]
        is_plain = t.op(f"or i1 {t.op(f'or i1 {is_true}, {is_false}')}, {is_none}")
        return t.either(is_plain, "i1", lambda: is_true, of_other)
    operand = t.expect(value, cls)
    if cls is bool or cls is type(None):
        return t.condition(value) if cls is bool else FALSE
    if cls in NUMBER_KINDS:
        return compare_numbers(t, "s" if cls is int else "f", 13, operand, "0" if cls is int else "0.0")
    return t.compare("ne", "i64", t.load("i64", operand, LENGTHS[cls]), 0)


@ways_of("jump_if", "jump_unless")
def jump_on_truth(t: Translator, target: int, operand: int) -> Iterator[Way | None]:
    def go(truth: str) -> None:
        t.finish()
        t.go_if(truth if t.instruction.operation.name == "jump_if" else t.negate(truth), target)

    def write(cls: type | None) -> None:
        go(truth_of(t, t.read(operand), cls))

    value, plain = t.peek(operand), (int, float, *LENGTHS)
    if value is not None and value.cls in (bool, type(None), *plain):
        yield partial(write, value.cls)
        return
    yield from [partial(write, cls) for cls in t.classes_met(0)[:2] if cls in plain]
    yield partial(write, None)
    if not t.trusts_profile:
        yield None


def is_same(t: Translator, left: Value, right: Value) -> str:
    if left is right:
        return TRUE
    if left.constant is not UNKNOWN and right.constant is not UNKNOWN:
        return TRUE if left.constant is right.constant else FALSE
    if left.cls and right.cls and left.cls is not right.cls:
        return FALSE
    # No number, boxed or not, is the same as anything of another class.
    if any(each.cls and each.cls not in NUMBER_KINDS for each in (left, right)):
        return t.compare("eq", "ptr", t.word(left), t.word(right))
    return t.compare("eq", "ptr", t.box(left), t.box(right))


@form_of("jump_if_same", "jump_unless_same")
def jump_on_identity(t: Translator, target: int, left: int, right: int) -> None:
    same = is_same(t, t.read(left), t.read(right))
    t.finish()
    t.go_if(same if t.instruction.operation.name == "jump_if_same" else t.negate(same), target)


@form_of("return")
def return_(t: Translator, operand: int) -> None:
    activation, value = t.activation, t.read(operand)
    if activation.profile.is_resumable:
        return interpret(t)
    if activation.caller is None:
        with t.when(t.compare("ne", "ptr", t.load("ptr", "%frame", L.frame_shown), "null")):
            t.leave_unless(t.ask("close_unwatched", "ptr %frame"), is_failure=False)
    if instance := t.state.registers.get((activation.depth, L.frame_instance)):
        t.expect(value, type(None))
        value = instance
    t.state.bind(_RESULT, value)
    own = [key for key in t.state.registers if key[0] == activation.depth]
    t.update(sorted(own, key=lambda key: (key[1] < L.frame_size, key)))
    if activation.caller is None:
        word = t.full_word(value)
        t.own(value)
        t.emit(f"ret ptr {word}")
        t.is_open = False
    else:
        t.update([_RESULT], [(activation.result, value)])
        t.go_to(activation.caller.index + 1, activation.caller)


@form_of("yield")
def yield_(t: Translator, result: int, operand: int) -> None:
    t.require_frame()
    value = t.read(operand)
    is_resumed = t.compare("ne", "i32", t.load("i32", "%machine", L.machine_in_generator), 0)
    t.guard(t.op(f"and i1 {is_resumed}, {t.compare('eq', 'ptr', t.load('ptr', '%frame', L.frame_caller), 'null')}"))
    box = reference_to(t, value)
    t.update(t.consumed())
    t.synchronize()
    sink = t.load("ptr", "%machine", L.machine_sink)
    has_sink = t.compare("ne", "ptr", sink, "null")
    refused = t.fork(t.either(has_sink, "i1", lambda: t.ask("pour", f"ptr {sink}", f"ptr {box}"), lambda: FALSE))
    state = t.state.copy()
    t.update([], [(t.key(result), constant_value(None))])
    t.synchronize()
    t.go_to(t.activation.index + 1)
    t.block, t.state = refused, state
    t.store("ptr", t.activation.profile.pc(t.activation.index), "%frame", L.frame_pc)
    t.store("ptr", box, "%machine", L.machine_result)
    t.store("i32", "1", "%machine", L.machine_suspended)
    t.hand_over(pointer_literal(L.exit_instruction))


@form_of("start")
def interpret(t: Translator, *operands: int) -> None:
    t.prepare_to_call_out()
    t.hand_over(t.activation.profile.pc(t.activation.index))


@form_of("raise", "raise_from", "reraise")
def raise_(t: Translator, *operands: int) -> None:
    t.leave(is_failure=False)
    t.is_open = False


@form_of("catch")
def catch(t: Translator, error: int) -> None:
    """Unwinding goes to the next instruction, so this does nothing."""
