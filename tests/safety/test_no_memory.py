"""An allocation that fails gives MemoryError or the right answer, and leaves everything in working order."""

import sys
from importlib.util import find_spec

import pytest

from ..support import FREE_THREADED, SANITIZED, run_python
from .releases import RELEASES, TIERS, Program

FAILURES_IN_A_ROW = 1, 3


def with_failures(function, first, count):
    """The result, or None for MemoryError, which machine code may raise as late as the next loop edge."""
    from _testcapi import remove_mem_hooks, set_nomemory

    try:
        try:
            set_nomemory(first, first + count)
            result = function()
        finally:
            remove_mem_hooks()
        for _ in "edge":
            pass
    except MemoryError:
        return None
    return result


def fail_each_allocation(release, tier):
    """Returns how many runs raised MemoryError."""
    sys.unraisablehook = lambda unraisable: None
    program, raised = Program(release, tier), 0
    expected = program.run(1000)
    for count in FAILURES_IN_A_ROW:
        for first in range(60):
            program.refill(1000)
            if tier == "interpret":
                program.names["Thing"].scratch = first  # so that the instructions learn again
            result = with_failures(lambda: program.hot(1000), first, count)
            assert result is None or result[1:] == expected[1:], (release, first)
            raised += result is None
            program.names["generator"] = program.names["started"](program.names["receiver"](None))
            assert program.run(1000)[1:] == expected[1:], (release, first)
    return raised


@pytest.mark.skipif(not find_spec("_testcapi"), reason="needs CPython's test module")
@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("share", [0, *[pytest.param(n, marks=pytest.mark.slow) for n in range(1, 4)]])
def test_each_allocation_may_fail(share, tier):
    if tier == "native":
        pytest.importorskip("llvmlite")
    source = f"""
        from tests.safety.test_no_memory import fail_each_allocation
        print(all([fail_each_allocation(release, {tier!r}) for release in {list(RELEASES)[share::4]}]))
    """
    assert run_python(source) == "True"


@pytest.mark.skipif(
    sys.platform != "linux" or SANITIZED or FREE_THREADED, reason="needs an allocator that obeys RLIMIT_AS"
)
def test_machine_code_may_run_out_of_memory_again_and_again():
    pytest.importorskip("llvmlite")
    source = '''
        import resource
        from tests.native.support import module, train
        fill = module("""def fill(places):
            for i in range(len(places)):
                places[i] = i + 0.5
        """)["fill"]
        train(fill, ([None] * 10,))
        places = [None] * 1_000_000
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + (8 << 20), resource.RLIM_INFINITY))
        raised = 0
        for _ in range(20):
            try:
                fill(places)
            except MemoryError:
                raised += 1
            for i in range(len(places)):
                if places[i] is None:
                    break
                places[i] = None
        print(raised, fill.code.is_native)
    '''
    assert run_python(source) == "20 True"
