"""Typed and generic kernels against numba, with bounds checked and integers wrapping on both sides."""

from time import perf_counter

import pytest

import fastsite as fs
from bench.kernels import CASES, arguments, function_of
from bench.workloads import CALLS, loop

numba = pytest.importorskip("numba")
numpy = pytest.importorskip("numpy")

each_case = pytest.mark.parametrize(("name", "item"), CASES)


def typed(name, item, wrapping=True):
    return fs.compile(function_of(name, item), tier="native", wrapping=wrapping)


def generic(name):
    return fs.generic(function_of(name), tier="native", wrapping=True)


def in_numba(name):
    return numba.njit(boundscheck=True)(function_of(name))


def for_numba(args):
    """Views of the same memory."""
    return [each if isinstance(each, int) else numpy.asarray(each) for each in args]


@each_case
@pytest.mark.parametrize("form", ["typed", "generic"])
def test_kernel(race, form, name, item):
    args = arguments(name, item)
    views = for_numba(args)
    ours, theirs = typed(name, item) if form == "typed" else generic(name), in_numba(name)
    checked = typed(name, item, wrapping=False)
    assert ours(*args) == checked(*args) == theirs(*views)
    sides = {"fastsite": lambda: ours(*args), "numba": lambda: theirs(*views), "(checked)": lambda: checked(*args)}
    race(sides, {"numba": 1 / 1.1})


@each_case
def test_compile_time(record, name, item):
    """From the Python function to the first result, once both libraries have compiled something."""
    args = arguments(name, item, length=8)
    args[3:] = [2] * len(args[3:])

    def milliseconds(make, args):
        start = perf_counter()
        make()(*args)
        return (perf_counter() - start) * 1e3

    sides = {"fastsite": (lambda: typed(name, item), args), "numba": (lambda: in_numba(name), for_numba(args))}
    record(lambda: {n: min(milliseconds(*side) for _ in range(3)) for n, side in sides.items()}, {"numba": 2}, "ms")


@pytest.mark.parametrize("form", ["typed", "generic"])
@pytest.mark.parametrize("name", ["sum", "dot"])
def test_cost_of_a_call(race, form, name):
    args = arguments(name, "int64", length=1)
    ours = typed(name, "int64") if form == "typed" else generic(name)
    call = f"f({', '.join('xy'[: len(args)])})"

    def side(function, args):
        return loop(call, range(CALLS), "_", f=function, **dict(zip("xy", args, strict=False)))

    race({"fastsite": side(ours, args), "numba": side(in_numba(name), for_numba(args))}, {"numba": 3}, per=CALLS)
