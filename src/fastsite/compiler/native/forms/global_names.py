"""Global variables, read where a sample of the function's scope has them."""

from __future__ import annotations

from collections.abc import Iterator
from types import BuiltinFunctionType, MethodDescriptorType, ModuleType
from typing import Any

from ...._fastsite import absence_checks, dict_hint, global_hint, is_rebound
from ..layout import WORD, L, flags_of
from ..text import address_of
from ..translator import Translator, Way, ways_of
from ..values import Value, borrowed
from .places import overwrite
from .variables import function_of


def is_harmless_to_keep(obj: object) -> bool:
    """Whether machine code may hold an object for good, without keeping any user's class or instance alive."""
    if type(obj) is BuiltinFunctionType:
        return type(obj.__self__) is ModuleType or obj.__self__ is None
    if type(obj) is MethodDescriptorType:
        return is_harmless_to_keep(obj.__objclass__)
    if type(obj) is type:
        return not flags_of(obj) & L.heap_type_flag
    return type(obj) in (int, float, bool, type(None)) or (type(obj) is str and len(obj) < 1000)


def _keys_of(t: Translator, table: str, layout: int) -> str:
    """Guards the size and the kind of a dict's keys."""
    if t.is_unproven("keys", table, layout):
        keys = t.load("ptr", table, L.dict_keys)
        t.guard(t.compare("eq", "i16", t.op(f"load i16, ptr {t.place(keys, L.keys_layout)}, align 1"), layout))
        t.state.facts["keys", table, layout] = keys
    return t.state.facts["keys", table, layout]  # type: ignore[no-any-return]


def _has_key(t: Translator, keys: str, offset: int, name: str) -> str:
    t.kept.append(name)
    return t.compare("eq", "ptr", t.load("ptr", keys, offset), address_of(name))


def read_entry(t: Translator, table: str, sample: dict[str, Any], name: str) -> Value:
    """The item of a dict that is laid out as the sample is. It is taken to be the same too, if that seems likely."""
    hint, content = dict_hint(sample, name), sample.get(name)
    if not hint:
        t.fail()
    keys = _keys_of(t, table, hint[0])
    is_constant = is_harmless_to_keep(content) and t.may_guess and not is_rebound(name)
    if t.is_unproven("entry", table, name):
        holds, word = _has_key(t, keys, hint[1], name), t.load("ptr", keys, hint[1] + WORD)
        if is_constant:
            holds = t.op(f"and i1 {holds}, {t.compare('eq', 'ptr', word, address_of(content))}")
        t.guard(holds)
        t.state.facts["entry", table, name] = address_of(content) if is_constant else word
    word = t.state.facts["entry", table, name]
    if word == address_of(content) and is_harmless_to_keep(content):
        return t.lasting(content)
    value = borrowed(word)
    value.guesses = (content,)
    return value


def _guard_absence(t: Translator, table: str, sample: dict[str, Any], name: str) -> None:
    found = absence_checks(sample, name)
    if found is None:
        t.fail()
    layout, checks = found
    keys = _keys_of(t, table, layout)
    if t.is_unproven("absent", table, name):
        holds = "true"
        for offset, bits, index, key_offset, key in checks:
            holds = t.op(f"and i1 {holds}, {t.compare('eq', f'i{bits}', t.load(f'i{bits}', keys, offset), index)}")
            if key is not None:
                holds = t.op(f"and i1 {holds}, {_has_key(t, keys, key_offset, key)}")
        t.guard(holds)
        t.note("absent", table, name)


def _sample_scope(t: Translator, name: object) -> tuple[dict[str, Any], Any] | None:
    function = t.activation.sample
    if function is None or type(name) is not str or type(function.__globals__) is not dict or not L.reads_layouts:
        return None
    return function.__globals__, function.__builtins__


def _interpreters_hint(t: Translator) -> tuple[int, int] | None:
    """For when there is no sample: a script's function dies with each run, and may be compiled between two."""
    return global_hint(t.activation.profile.code, t.activation.index) if L.reads_layouts else None


def _hinted_place(t: Translator, hint: tuple[int, int], name: str) -> str:
    keys = _keys_of(t, t.activation.namespace, hint[0])
    t.guard(_has_key(t, keys, hint[1], name))
    return t.place(keys, hint[1] + WORD)


@ways_of("load_global")
def load_global(t: Translator, result: int, operand: int) -> Iterator[Way | None]:
    name = t.constant(operand)
    scope = _sample_scope(t, name)

    def write_builtin() -> None:
        assert scope is not None
        _guard_absence(t, t.activation.namespace, scope[0], name)
        builtins = t.load("ptr", t.word(function_of(t)), L.function_builtins)
        t.finish(read_entry(t, builtins, scope[1], name))

    if scope is not None and name in scope[0]:
        yield lambda: t.finish(read_entry(t, t.activation.namespace, scope[0], name))
    elif scope is not None and type(scope[1]) is dict and name in scope[1]:
        yield write_builtin
    else:
        if hint := _interpreters_hint(t):
            yield lambda: t.finish(borrowed(t.load("ptr", _hinted_place(t, hint, name))))
        yield None


@ways_of("store_global")
def store_global(t: Translator, operand: int, source: int) -> Iterator[Way | None]:
    name = t.constant(operand)
    scope = _sample_scope(t, name)
    hint = dict_hint(scope[0], name) if scope else _interpreters_hint(t)

    def write() -> None:
        assert hint
        place = _hinted_place(t, hint, name)
        t.guard(t.compare("eq", "i8", t.load("i8", t.activation.namespace, L.dict_watchers), 0))
        # Two names for a dict may be the same dict.
        t.state.facts = {key: fact for key, fact in t.state.facts.items() if key[::2] != ("entry", name)}
        overwrite(t, place, t.read(source))

    yield write if hint and L.dict_watchers else None
    if scope is None:
        yield None
