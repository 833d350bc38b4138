import gc
import os
import threading
import time
import tracemalloc
import typing
import weakref
from typing import Annotated, Any, NewType, TypeVar, TypeVarTuple

import pytest

import fastsite as fs
from tests.generics.support import Point, collect, outcomes_in_threads
from tests.generics.test_structs import declare
from tests.support import run_python

T, K, V = TypeVar("T"), TypeVar("K"), TypeVar("V")


def recording_cache(*parameters):
    calls = []
    return fs.GenericCache(lambda *types: calls.append(types) or [types], *parameters, name="G"), calls


def test_references_share_a_variant_and_each_value_type_has_its_own():
    cache, calls = recording_cache(K, V)
    assert calls == []
    assert cache[str, fs.int32].variant is cache[bytes, fs.int32].variant is not cache[str, fs.int64].variant
    assert cache[int, Point].variant is cache[float, Point].variant
    assert calls == [(object, fs.int32), (object, fs.int64), (object, Point)]
    one = cache[str, fs.int32]
    assert one is cache[str, fs.int32] is not cache[fs.int32, str]
    assert (one.definition, one.type_args, one.canonical_args) == (cache, (str, fs.int32), (object, fs.int32))
    assert (repr(cache), repr(one)) == ("G[K, V]", "G[str, int32]")


def test_instantiations_are_reference_arguments():
    cache, calls = recording_cache(T)
    assert cache[cache[fs.int32]].type_args == (cache[fs.int32],)
    assert cache[fs.Array[fs.int32]].variant is cache[cache[fs.int32]].variant
    assert calls == [(fs.int32,), (object,)]


def test_equal_annotations_give_one_instantiation():
    cache, _ = recording_cache(T)
    assert cache[list[int]] is cache[list[int]] is not cache[list[str]]
    assert cache[int | None] is cache[None | int] is cache[typing.Optional[int]]  # noqa: UP045
    assert cache[Annotated[fs.int8, "small"]] is cache[NewType("Small", fs.int8)] is cache[(fs.int8,)]
    assert cache[list[int] | str | dict[str, int | None]] is cache[dict[str, None | int] | list[int] | str]  # noqa: RUF036
    assert cache[tuple[list[int], int]] is not cache[tuple[list[int, int]]]
    assert cache[None].type_args == (type(None),)
    assert cache[Any].variant is cache[list[int]].variant


@pytest.mark.parametrize("argument", [3, "int32", [int], typing.Literal[1], fs.int32 | None, (int, int), ()])
def test_what_is_not_a_type_argument(argument):
    cache, calls = recording_cache(T)
    with pytest.raises(TypeError, match=r"type argument|reference type"):
        cache[argument]
    assert calls == []


@pytest.mark.parametrize("arguments", [(3, T), (list,), (list, 3), (list, "*Ts", T)])
def test_bad_definitions(arguments):
    with pytest.raises(TypeError, match=r"callable|parameter"):
        fs.GenericCache(*arguments)


def test_type_variables_leave_it_open():
    cache, calls = recording_cache(K, V)
    opened = cache[str, fs.Array[T]]
    assert (typing.get_origin(opened), opened.__parameters__, calls) == (cache, (T,), [])
    assert opened[fs.int8] is cache[str, fs.Array[fs.int8]]
    with pytest.raises(TypeError, match="type variables"):
        fs.Array[T]()


@pytest.mark.parametrize("rest", ["*Ts", TypeVarTuple("Ts"), *TypeVarTuple("Ts")])
def test_variadic_parameters(rest):
    cache, _ = recording_cache(T, rest)
    assert cache[str].canonical_args == (object,)
    assert cache[str, fs.int8, int].canonical_args == (object, fs.int8, object)
    with pytest.raises(TypeError, match="at least 1 type argument"):
        cache[()]


def test_one_definition_has_one_cache():
    class Owner:
        def specialize(self, item):
            return object()

    owner = Owner()
    cache = fs.GenericCache(owner.specialize, T)
    assert fs.GenericCache(owner.specialize, T) is cache
    assert cache is not fs.GenericCache(Owner().specialize, T)
    assert cache is not fs.GenericCache(owner.specialize, K)


def test_a_failure_caches_nothing_and_specializers_may_nest():
    attempts = []

    def specialize(item):
        attempts.append(item)
        if item is fs.int8:
            return cache[fs.int16].variant + 1
        if len(attempts) == 2:
            raise ZeroDivisionError
        return 1

    cache = fs.GenericCache(specialize, T)
    with pytest.raises(ZeroDivisionError):
        cache[fs.int8]
    assert cache.variant_args() == cache.live_instantiations() == []
    assert cache[fs.int8].variant == 2
    assert attempts == [fs.int8, fs.int16] * 2


def test_a_failure_in_a_specializer_written_in_c():
    with pytest.raises(TypeError, match="len"):
        fs.GenericCache(len, T)[str]


def test_a_variant_that_needs_itself():
    cache = fs.GenericCache(lambda item: cache[bytes], T, name="G")
    with pytest.raises(RecursionError, match=r"G\[object\] needs that same variant"):
        cache[str]


@pytest.mark.parametrize("failures", [0, 1])
def test_racing_threads_get_one_variant(failures):
    calls = []

    def specialize(item):
        calls.append(item)
        time.sleep(0.01)
        return 1 / (len(calls) > failures) and object()

    cache = fs.GenericCache(specialize, T)
    outcomes = outcomes_in_threads(*[lambda cls=cls: cache[cls] for cls in [str, bytes] * 4])
    made = [one for one in outcomes if not isinstance(one, ZeroDivisionError)]
    assert (len(calls), len(made)) == (1 + failures, 8 - failures)
    assert (len(set(made)), len({one.variant for one in made})) == (2, 1)


def test_a_slow_specializer_blocks_no_other_variant():
    other_done = threading.Event()
    cache = fs.GenericCache(lambda item: other_done.wait(30) if item is fs.int8 else True, T)
    assert outcomes_in_threads(lambda: cache[fs.int8].variant, lambda: cache[str].variant and other_done.set()) == [
        True,
        None,
    ]


def test_threads_that_need_each_others_variant_do_not_deadlock():
    started = {fs.int8: threading.Event(), fs.int16: threading.Event()}

    def specialize(item):
        other = fs.int8 if item is fs.int16 else fs.int16
        started[item].set()
        started[other].wait(30)
        return cache[other]

    cache = fs.GenericCache(specialize, T)
    assert [type(one) for one in outcomes_in_threads(lambda: cache[fs.int8], lambda: cache[fs.int16])] == [
        RecursionError
    ] * 2


def test_lookups_stay_right_while_the_table_grows_and_shrinks():
    cache, calls = recording_cache(T)
    held = {cls: cache[cls] for cls in [type("Held", (), {}) for _ in range(20)]}

    def churn():
        for _ in range(3):
            classes = [type("Brief", (), {}) for _ in range(500)]
            assert all(cache[cls].type_args == (cls,) for cls in classes)
            gc.collect()

    def look():
        assert all(cache[cls] is one for _ in range(1000) for cls, one in held.items())

    assert outcomes_in_threads(churn, churn, look, look) == [None] * 4
    assert len(calls) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_does_not_wait_for_a_thread_it_lacks():
    script = """
        import os, threading, warnings, fastsite as fs
        warnings.simplefilter("ignore")
        parent, started, forked = os.getpid(), threading.Event(), threading.Event()
        cache = fs.GenericCache(lambda item: "child" if os.getpid() != parent else started.set() or forked.wait(), "T")
        threading.Thread(target=lambda: cache[str]).start()
        started.wait()
        if os.fork() == 0:
            print(cache[str].variant, flush=True)
            os._exit(0)
        os.wait()
        forked.set()
    """
    assert run_python(script) == "child"


@pytest.mark.parametrize("wrap", [lambda cls: cls, lambda cls: list[cls], lambda cls: fs.Array[cls]])
def test_an_instantiation_holds_its_arguments_and_the_cache_holds_neither(wrap):
    cache, calls = recording_cache(T)
    cls = type("Brief", (), {})
    one = cls.cycle = cache[wrap(cls)]
    refs = [weakref.ref(cls), weakref.ref(one)]
    del cls
    collect()
    assert cache[wrap(refs[0]())] is one
    del one
    collect()
    assert [ref() for ref in refs] == [None, None]
    assert cache[str].variant and len(calls) == 1


def test_a_structs_variant_lives_as_long_as_both_the_struct_and_the_cache():
    class Made:
        def __init__(self, *types):
            self.types = types

    cache = fs.GenericCache(Made, K, V)
    brief = declare("Brief", x=fs.int8)
    variants = [weakref.ref(cache[Point, brief].variant), weakref.ref(cache[Point, str].variant)]
    collect()
    assert all(ref() for ref in variants)
    del brief
    collect()
    assert [ref() is None for ref in variants] == [True, False]
    del cache
    collect()
    assert variants[1]() is None


@pytest.mark.parametrize("definition", [recording_cache(T)[0], fs.Array], ids=repr)
def test_short_lived_classes_leave_nothing_behind(definition):
    def churn(count):
        variants = {id(definition[type("Brief", (), {})].variant) for _ in range(count)}
        collect()
        assert len(variants) == 1
        # Blocks and not bytes, because CPython's tables of classes keep their largest size.
        return len(tracemalloc.take_snapshot().traces)

    tracemalloc.start()
    try:
        before = churn(2000)
        assert churn(10_000) - before < 500
    finally:
        tracemalloc.stop()
    assert "Brief" not in fs.explain(definition)


def test_cache_clear():
    cache, calls = recording_cache(T)
    old = cache[fs.int8], cache[Point]
    cache.cache_clear()
    assert cache[fs.int8] not in old and cache[Point] not in old
    assert old[0].variant == [(fs.int8,)] and len(calls) == 4


def test_explain_lists_variants_and_sharers():
    cache, _ = recording_cache(T)
    cache[str], cache[bytes], cache[fs.int32]
    collect()
    assert fs.explain(cache).splitlines() == [
        "G[T] has 2 variants",
        "  variant [int32], used by G[int32]",
        "  variant [object], shared by G[bytes], G[str]",
    ]
    assert fs.explain(cache[str]).endswith("G[T]\n  variant [object], shared by G[bytes], G[str]")
    assert "variant [int8], used by Vector[int8]" in fs.explain(fs.Vector[fs.int8])
