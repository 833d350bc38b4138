"""When functions change tier, and what is said of it."""

import gc
import os
import threading

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler import native
from fastsite.compiler.tiering.tiered_code import MOST_COMPILATIONS

from ..support import run_python
from .functions import SUMMING, configured, increment, summing

pytest.importorskip("llvmlite")


def tiers_of_calls(function, count, *args):
    tiers = []
    for _ in range(count):
        function(*args)
        tiers.append(function.code.tier)
    return tiers


@pytest.mark.parametrize("threshold", [0, 1, 3, 300])
def test_a_threshold_interprets_so_many_calls(threshold):
    tiers = tiers_of_calls(increment(threshold=threshold), threshold + 2, 1)
    assert tiers == ["interpret"] * threshold + ["native"] * 2


def test_calls_from_compiled_code_count_too():
    callee, x = increment(threshold=3), E.parameter("x")
    caller = fs.compile(E.lambda_([x], E.call(callee, x)), tier="interpret")
    assert [(caller(1), callee.code.tier)[1] for _ in range(4)] == ["interpret"] * 3 + ["native"]


def test_a_loop_switches_while_it_runs():
    tiers, i = [], E.variable("i", fs.int64)
    look = E.call(lambda: tiers.append(function.code.tier))
    function = fs.compile(E.block(E.for_range(i, 0, 8, look), variables=[i]), threshold=4)
    function()
    assert tiers == ["interpret"] * 5 + ["native"] * 3


def test_the_native_tier_compiles_at_the_first_call_and_inner_lambdas_follow():
    outer = fs.compile(E.lambda_([], E.lambda_([], 7)), tier="native")
    assert outer.code.tier == "interpret"
    inner = outer()
    assert (outer.code.tier, inner.code.tier) == ("native", "interpret")
    assert (inner(), inner.code.tier) == (7, "native")


def test_the_process_chooses_for_functions_that_did_not():
    with configured(tier="native"):
        assert tiers_of_calls(increment(), 1, 1) == ["native"]
        assert tiers_of_calls(increment(tier="interpret"), 1, 1) == ["interpret"]
    with configured(threshold=1):
        assert tiers_of_calls(increment(), 2, 1) == ["interpret", "native"]


@pytest.mark.parametrize(("tier", "expected"), [("auto", "native"), ("interpret", "interpret")])
def test_finish_compiling_takes_the_warm_functions(tier, expected):
    with configured(tier=tier):
        warm, cold = summing(), summing()
        assert (warm(1_000_000), cold(10)) == (499_999_500_000, 45)
        assert fs.finish_compiling()
    assert (warm.code.tier, cold.code.tier) == (expected, "interpret")
    assert warm(1000) == 499_500


def test_a_hot_loop_is_compiled_in_the_background_and_a_short_run_loads_nothing():
    source = f"""
        import sys, threading, time
        {SUMMING}
        summing()(100_000)
        assert not any(name.startswith("llvmlite") or name.endswith("scheduler") for name in sys.modules)
        assert threading.active_count() == 1
        def is_native():
            return outer.code.tier == "native"
        i = E.variable("i", fs.int64)
        body = E.while_(E.not_(E.call(is_native)), E.for_range(i, 0, 1000, E.empty()))
        outer = fs.compile(E.block(body, variables=[i]))
        with fs.limits(seconds=200):
            outer()
        fs.finish_compiling()  # The history is written after the code is installed.
        print(outer.code.history[0])
        assert outer.code.history[1].startswith("refined") and outer() is None
    """
    assert run_python(source, env={**os.environ, "FASTSITE_TIER": "auto"}).endswith("ms in the interpreter")


def test_a_large_function_stays_interpreted():
    with configured(size_limit=3):
        function = summing(tier="native")
        assert function(10) == 45
    assert function.code.tier == "interpret"
    assert "size_limit is 3" in fs.explain(function)


def test_at_the_cap_on_memory_functions_stay_interpreted():
    with configured(code_memory=0):
        function = increment(tier="native")
        assert function(1) == 2
    assert function.code.tier == "interpret"
    assert "machine code may take 0 bytes" in fs.explain(function)


def test_code_that_keeps_leaving_is_compiled_a_bounded_number_of_times():
    x = E.parameter("x")
    cases = [(number, E.add(x, number)) for number in range(12)]
    function = fs.compile(E.lambda_([x], E.switch(x, *cases, default=None)), threshold=5)
    for number in range(12):
        assert {function(number) for _ in range(3000)} == {2 * number}
    assert 1 < function.code.compilations <= MOST_COMPILATIONS
    assert function.code.tier == "native"


def test_a_fault_in_the_compiler_is_a_warning(monkeypatch):
    monkeypatch.setattr(native, "compile_code", lambda *args, **options: 1 / 0)
    function, failures = increment(tier="native"), fs.stats()["failures"]
    with pytest.warns(RuntimeWarning, match="stays interpreted: ZeroDivisionError"):
        assert function(1) == 2
    assert (function(2), fs.stats()["failures"]) == (3, failures + 1)


def test_an_interrupted_compilation_is_tried_again(monkeypatch):
    def interrupt(*args, **options):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(native, "compile_code", interrupt)
    function = increment(tier="native")
    with pytest.raises(KeyboardInterrupt):
        function(1)
    assert (function(1), function.code.tier) == (2, "native")


def test_a_thread_with_a_small_stack_leaves_compiling_to_another():
    function, results = increment(tier="native"), []
    previous = threading.stack_size(256 * 1024)
    try:
        thread = threading.Thread(target=lambda: results.append(function(1)))
        thread.start()
        thread.join()
    finally:
        assert threading.stack_size(previous) == 256 * 1024
    assert fs.finish_compiling()
    assert (results, function.code.tier) == ([2], "native")


def test_explain_shows_the_tier_its_reason_and_the_code():
    function = increment(threshold=1)
    function(1)
    assert "interpret\n  counting calls and iterations, for threshold=1" in fs.explain(function)
    function(1)
    text = fs.explain(function)
    assert all(part in text for part in ["native\n  compiled in", "LLVM IR of", "define ", "assembly of"])


def test_machine_code_is_freed_with_its_function():
    def in_use():
        gc.collect()
        stats = fs.stats()
        return stats["native_functions"], stats["code_bytes"]

    fs.finish_compiling()
    before = in_use()
    function = summing(tier="native")
    function(3)
    assert in_use() == (before[0] + 1, before[1] + function.code.machine_code.size)
    del function
    assert in_use() == before


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"tier": "fast"}, ValueError, "no tier 'fast'"),
        ({"threshold": -1}, ValueError, "zero or more"),
        ({"threshold": 1.5}, TypeError, "must be an int"),
        ({"threshold": 1, "tier": "interpret"}, ValueError, "cannot go with"),
    ],
)
def test_bad_options(options, error, message):
    before = fs.configure()
    for use in fs.configure, increment:
        with pytest.raises(error, match=message):
            use(**options)
    with pytest.raises(TypeError, match="code_memory"):
        fs.configure(tier="native", code_memory="1M")
    assert fs.configure() == before


def test_the_environment_sets_the_defaults():
    source = "import fastsite as fs; print(*fs.configure().values())"
    variables = {"FASTSITE_TIER": "threshold=3", "FASTSITE_CODE_MEMORY": "2k"}
    assert run_python(source, env=os.environ | variables).startswith("auto 3 2048")
    for name in variables:
        with pytest.raises(AssertionError, match=f"ValueError: {name} must be"):
            run_python(source, env=os.environ | {name: "plenty"})


def test_without_llvmlite_everything_is_interpreted():
    source = f"""
        import sys
        sys.modules["llvmlite"] = None
        {SUMMING}
        for function in summing(), summing(threshold=1):
            assert function(1_000_000) == 499_999_500_000
            assert fs.finish_compiling() and "fastsite[jit]" in fs.explain(function)
        try:
            summing(tier="native")
        except ImportError as error:
            print(error)
    """
    assert "pip install 'fastsite[jit]'" in run_python(source, env={**os.environ, "FASTSITE_TIER": "auto"})
