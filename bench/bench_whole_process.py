"""Whole processes, from start to exit, with imports and compilation included. These are long: pass `-m slow`."""

import os
import subprocess
import sys
from time import perf_counter

import pytest

from bench.programs import PYSTONE, TUNED, load, path_of

pytestmark = pytest.mark.slow

IN_FASTSITE = "from bench.programs import load; run = load({name!r}, {tier!r})"
# This side does not import fastsite.
IN_CPYTHON = "import runpy; run = eval('lambda: ' + {call!r}, runpy.run_path({path!r}))"


@pytest.fixture(params=PYSTONE | TUNED)
def name(request):
    if path_of(request.param) is None:
        pytest.skip(f"{request.param} is not installed")
    return request.param


def repeats_in(seconds, run):
    run()
    start, count = perf_counter(), 0
    while perf_counter() < start + 0.3:
        run()
        count += 1
    return max(1, round(seconds * count / (perf_counter() - start)))


def milliseconds(name, tier, repeats):
    setup = (IN_FASTSITE if tier else IN_CPYTHON).format(
        name=name, tier=tier, call=(PYSTONE | TUNED)[name], path=str(path_of(name))
    )
    # An installed package has its bytecode cached.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    start = perf_counter()
    command = [sys.executable, "-c", f"{setup}\nfor _ in range({repeats}): run()"]
    subprocess.run(command, check=True, env=environment)
    return (perf_counter() - start) * 1e3


def test_ten_seconds_of_cpython(record, name):
    repeats = repeats_in(10, load(name))
    sides = {"fastsite": "auto", "CPython": None}
    record(lambda: {side: milliseconds(name, tier, repeats) for side, tier in sides.items()}, {"CPython": 2}, "ms")


@pytest.mark.parametrize("seconds", [0.2, 1, 1.5, 2, 3])
def test_default_against_the_interpreter(record, name, seconds):
    """The worst case is a run that ends just after compiling has begun."""
    repeats = repeats_in(seconds, load(name, "interpret"))
    sides = {"fastsite": "auto", "interpreter": "interpret"}

    def measure():
        rounds = [{side: milliseconds(name, tier, repeats) for side, tier in sides.items()} for _ in range(2)]
        return {side: min(each[side] for each in rounds) for side in sides}

    record(measure, {"interpreter": 1 / 1.1}, "ms")
