"""Writes a small callee in the place of its call. It gets a frame only if it leaves for the interpreter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ...._fastsite import Code, Function, keyword_position, plain_arity
from ..layout import WORD, L, offset_of
from ..profile import Activation, Profile
from ..study import calling_out
from ..text import address_of, pointer_literal
from ..translator import Translator
from ..values import Value, borrowed
from .control import is_limited, take_step

_T = TypeVar("_T")

MOST_DEPTH = 5
LONGEST_CALLEE = 120
# Past so many instructions in all, only the smallest callees are inlined.
LONGEST_WHOLE = 500
SMALLEST_CALLEE = 12
# What inlining saves in a few times so many calls is what it costs to compile one instruction again.
CALLS_PER_INSTRUCTION = 30_000


def code_of(callee: Any) -> Code | None:
    """A memo has the code alone of a closure."""
    code = callee.code if type(callee) is Function else callee
    return code if issubclass(type(code), Code) and code.is_prepared else None


def can_call(callee: Any, count: int) -> bool:
    """Whether this is compiled, and takes so many positional arguments."""
    code = code_of(callee)
    if code is None or not L.counts_in_line:
        return False
    defaults = callee.__defaults__ if type(callee) is Function else None
    return 0 <= plain_arity(code) - count <= len(defaults or ())


def in_order(callee: Any, operands: Sequence[_T], names: tuple[Any, ...], before: int) -> list[_T | None] | None:
    """A call's operands in the order of the parameters, of which `before` are filled, with None for each default.

    None if they do not fit.
    """
    code, count = code_of(callee), len(operands) - len(names)
    if code is None or count < 0 or not all(type(name) is str for name in names):
        return None
    given = dict(enumerate(operands[:count], before))
    given |= {keyword_position(code, name): operand for name, operand in zip(names, operands[count:], strict=True)}
    end = max(given, default=before - 1) + 1
    first_gap = next((position for position in range(before, end) if position not in given), end)
    if len(given) < len(operands) or min(given, default=before) < before:
        return None
    fits = can_call(callee, end) and can_call(callee, first_gap)
    return [given.get(position) for position in range(before, end)] if fits else None


def _repays_inlining(profile: Profile) -> bool:
    code = profile.code
    instructions = code.length - (0 if profile.headers else SMALLEST_CALLEE)
    return code not in calling_out and code.sampled_calls >= CALLS_PER_INSTRUCTION * instructions


def can_inline(t: Translator, callee: Any, count: int) -> bool:
    code, study, caller = code_of(callee), t.study, t.activation
    if code is None or not can_call(callee, count) or not study.speculates:
        return False
    if code.length > LONGEST_CALLEE or code.trace is not None or caller.path_to(code) in study.not_inlined:
        return False
    profile = study.profile(code)
    if not profile.has_run or profile.is_resumable or profile.has_caught:
        return False
    if study.is_thrifty and not _repays_inlining(profile):
        return False
    is_recursive = any(each.profile is profile for each in caller.chain())
    if is_recursive or caller.depth >= MOST_DEPTH or (t.size >= LONGEST_WHOLE and code.length > SMALLEST_CALLEE):
        study.has_reached_limit = True
        return False
    return True


def prepare_call(t: Translator, function: Value, callee: Any, arguments: Sequence[Value | None]) -> list[Value]:
    """Guards that a function has the callee's code, and gives the arguments with the defaults that they lack."""
    code, pointer = code_of(callee), t.expect(function, Function)
    assert code is not None
    if pointer != address_of(callee):
        body = pointer_literal(t.study.profile(code).body)
        t.guard(t.compare("eq", "ptr", t.load("ptr", pointer, L.function_body), body))
    t.kept.append(code)
    filled = [*arguments, *[None] * (plain_arity(code) - len(arguments))]
    if None not in filled:
        return [each for each in filled if each]
    count = max(len(callee.__defaults__ or ()), len(filled) - filled.index(None))
    defaults = t.load("ptr", pointer, L.function_defaults)
    t.guard(t.compare("ne", "ptr", defaults, address_of(None)))
    t.guard(t.compare("eq", "i64", t.load("i64", defaults, L.object_size), count))
    positions = enumerate(filled, count - len(filled))
    return [each or borrowed(t.load("ptr", defaults, L.tuple_items + WORD * place)) for place, each in positions]


def inline_call(
    t: Translator,
    function: Value,
    callee: Any,
    arguments: Sequence[Value | None],
    make_first: Callable[[], Value] | None = None,
    gives_first: bool = False,
) -> None:
    """Ends an instruction. `make_first` makes a new first argument, and `gives_first` is for an `__init__`."""
    caller, code = t.activation, code_of(callee)
    assert code is not None
    values = prepare_call(t, function, callee, arguments)
    activation = Activation(t.study.profile(code), caller)
    activation.result = t.key(t.instruction.operands[0])
    activation.sample = callee if type(callee) is Function else activation.sample or caller.sample
    if activation.profile.uses_globals:
        activation.namespace = t.load("ptr", t.word(function), L.function_globals)
        if caller.namespace and activation.shares_globals_with(caller):
            t.guard(t.compare("eq", "ptr", activation.namespace, caller.namespace))
            activation.namespace = caller.namespace
    if make_first is not None:
        t.avoid_collection()
    take_step(t, is_limited(t))
    depth = activation.depth
    if make_first is not None:
        values[0] = make_first()
    if gives_first:
        t.state.bind((depth, L.frame_instance), values[0])
    t.state.bind((depth, L.frame_function), function)
    for number, argument in enumerate(values):
        t.state.bind((depth, offset_of(number)), argument)
    t.update(t.consumed())
    t.go_to(0, activation)
    t.activation, t.deepest = activation, max(t.deepest, depth)
    t.walk()
    t.activation, t.is_open = caller, False
