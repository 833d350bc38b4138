"""The `race` fixture, which times several sides of one case in alternation."""

import gc
import time

import pytest

ROUNDS = 15
LEAST_SECONDS = 0.002


def _seconds(run, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        run()
    return (time.perf_counter() - start) / repeats


@pytest.fixture
def race(benchmark):
    """race(sides, targets, per=1, rounds=15) records each side's best time for one of `per` operations.

    `sides` maps names to functions of no arguments; ours is "fastsite". `targets` maps a side's name, or "fastest"
    for the fastest side whose name is not in (parentheses), to the least ratio of its time to ours.
    """

    def run(sides, targets, per=1, rounds=ROUNDS):
        repeats = {name: max(1, int(LEAST_SECONDS / min(_seconds(s, 1), _seconds(s, 1)))) for name, s in sides.items()}
        best = dict.fromkeys(sides, float("inf"))

        def time_every_side():
            for name, side in sides.items():
                best[name] = min(best[name], _seconds(side, repeats[name]))

        gc.collect()
        benchmark.pedantic(sides["fastsite"], setup=time_every_side, rounds=rounds)
        benchmark.extra_info.update(values={n: s / per * 1e9 for n, s in best.items()}, unit="ns", targets=targets)

    return run


@pytest.fixture
def record(benchmark):
    """record(measure, targets, unit) is for a case that takes its own figures: `measure()` returns one per side."""

    def run(measure, targets, unit):
        benchmark.extra_info.update(values=benchmark.pedantic(measure, rounds=1), unit=unit, targets=targets)

    return run
