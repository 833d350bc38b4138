"""Compiling beside the rest of a process's life: its exit, its forks, its threads, its signals and numba."""

import os
import signal
from importlib.util import find_spec

import pytest

from ..support import SANITIZED, run_python, run_threads
from .functions import SUMMING, summing

pytest.importorskip("llvmlite")

BUSY_COMPILER = f"""
        import os, time, warnings
        {SUMMING}
        fs.configure(tier="auto")
        functions = [summing() for _ in range(6)]
        for function in functions:
            while function.code.heat < 0.002:
                function(20_000)
        fs.finish_compiling(timeout=0)
"""


@pytest.mark.parametrize("wait", ["pass", "while fs.stats()['compilations'] < 2: time.sleep(0.001)"])
def test_exit_during_a_compilation(wait):
    assert run_python(f"{BUSY_COMPILER}\n        {wait}\n        print('done')") == "done"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_during_a_compilation():
    source = f"""{BUSY_COMPILER}
        for _ in range(2):
            child = os.fork()
            fresh = summing(tier="native")
            assert (fresh(10), fresh.code.tier) == (45, "native")
            if not child:
                assert fs.finish_compiling()
                os._exit(not all(each.code.tier == "native" and each(10) == 45 for each in functions))
            assert os.waitpid(child, 0)[1] == 0
            fs.finish_compiling(timeout=0.01)
        print(fs.finish_compiling(), {{each.code.tier for each in functions}})
    """
    assert run_python(source) == "True {'native'}"


def test_threads_compile_and_run_the_same_functions():
    functions = [summing(threshold=threshold) for threshold in range(6)]

    def job():
        for _ in range(20):
            assert [function(100) for function in functions] == [4950] * 6

    run_threads(*[job] * 4)
    assert {function.code.tier for function in functions} == {"native"}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_a_signal_at_any_moment_of_a_compilation_reaches_the_program():
    source = f"""
        import random, signal, sys, time, warnings
        {SUMMING}
        warnings.simplefilter("error")
        def expire(*args):
            raise TimeoutError
        signal.signal(signal.SIGALRM, expire)
        # Python itself drops an error that is raised in a finalizer.
        dropped = []
        sys.unraisablehook = dropped.append
        summing(tier="native")(1)
        start = time.perf_counter()
        summing(tier="native")(1)
        length, dice, interrupted = time.perf_counter() - start, random.Random(0), 0
        for _ in range(15):
            function = summing(tier="native")
            try:
                signal.setitimer(signal.ITIMER_REAL, length * dice.random() + 1e-6)
                function(10)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except TimeoutError:
                interrupted += 1
            assert (function(10), function.code.tier) == (45, "native")
        print(interrupted > 0, fs.stats()["failures"], {{each.exc_type for each in dropped}} - {{TimeoutError}})
    """
    assert run_python(source) == "True 0 set()"


@pytest.mark.skipif(not find_spec("numba"), reason="needs numba")
def test_numba_compiles_in_the_same_process_at_the_same_time():
    source = f"""{BUSY_COMPILER}
        import numba
        for factor in range(3):
            assert numba.njit(lambda x: x * factor)(7) == 7 * factor
            assert summing(tier="native")(10) == 45
        print(fs.finish_compiling(), {{each(10) for each in functions}}, fs.stats()["native_functions"] >= 6)
    """
    assert run_python(source) == "True {45} True"


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="reads its size from /proc")
@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer holds on to freed memory")
@pytest.mark.parametrize("count", [100, pytest.param(10_000, marks=pytest.mark.slow)])
def test_functions_that_are_compiled_and_dropped_leave_little_behind(count):
    source = f"""
        import gc, mmap, pathlib
        {SUMMING}
        def size_after(steps):
            for step in steps:
                x = E.parameter("x", fs.int64)
                assert fs.compile(E.lambda_([x], E.add(x, step)), tier="native")(1) == step + 1
            gc.collect()
            assert fs.stats()["code_bytes"] == 0
            return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
        before = size_after(range(40))
        print(size_after(range(100, 100 + {count})) - before)
    """
    growth = int(run_python(source))
    print(f"{count} functions left {growth:,} bytes")
    # llvmlite loses 1.5 KB with each of the first 4,000 pass builders, and Python takes memory a megabyte at a time.
    assert growth < 2 * 2**20 + 1800 * min(count, 4000)
