"""A dispatched call between compiled functions, against a direct call in CPython. Both include the loop."""

import pytest

import fastsite as fs
from bench.programs import warm
from bench.workloads import CALLS, define, instances_of, new_classes

OVERLOAD = """
@fs.dispatch
@fs.compile
def f({parameters}):
    return {number}
"""
LOOP = """
def run():
    total = 0
    for x in inputs:
        total += f({arguments})
    return total
"""


@pytest.mark.parametrize(("count", "arity"), [(1, 1), (4, 1), (4, 2), (64, 1)])
def test_dispatched_call(race, count, arity):
    classes = new_classes(count)
    names, loop = "ab"[:arity], LOOP.format(arguments=", ".join("x" * arity))
    overloads = [
        OVERLOAD.format(parameters=", ".join(f"{name}: {cls.__name__}" for name in names), number=number)
        for number, cls in enumerate(classes)
    ]
    inputs = instances_of(classes)
    ours = define("".join(overloads) + loop, fs=fs, inputs=inputs, **{cls.__name__: cls for cls in classes})
    direct = define(f"def f({', '.join(names)}): return 1{loop}", inputs=inputs)
    run = warm(fs.compile(ours["run"]), 0.3)
    assert run() == sum(classes.index(type(each)) for each in inputs)
    race({"fastsite": run, "CPython, direct": direct["run"]}, {"CPython, direct": 1}, per=CALLS)
