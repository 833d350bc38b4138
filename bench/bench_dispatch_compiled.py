"""A dispatched call between compiled functions, against a direct call in CPython. Both include the loop."""

import pytest

import fastsite as fs
from bench.programs import warm
from bench.workloads import CALLS, define, in_random_order, new_classes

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


def direct_calls(count, parameters, targets):
    """CPython's loop when it calls as many different functions, in the same order, with no dispatch to find them."""
    functions = [define(f"def f({parameters}): return {number}")["f"] for number in range(count)]
    source = LOOP.format(arguments=", ".join("f" * len(parameters.split()))).replace("for x in", "for f in")
    return define(source, inputs=[functions[target] for target in targets])["run"]


@pytest.mark.parametrize(
    ("count", "arity", "order"),
    [(1, 1, "repeating"), *[(*case, order) for case in [(4, 1), (4, 2), (64, 1)] for order in ("repeating", "random")]],
)
def test_dispatched_call(race, count, arity, order):
    classes = new_classes(count)
    names, loop = "ab"[:arity], LOOP.format(arguments=", ".join("x" * arity))
    overloads = [
        OVERLOAD.format(parameters=", ".join(f"{name}: {cls.__name__}" for name in names), number=number)
        for number, cls in enumerate(classes)
    ]
    targets = in_random_order(range(count)) if order == "random" else [number % count for number in range(CALLS)]
    instances = [cls() for cls in classes]
    inputs = [instances[target] for target in targets]
    ours = define("".join(overloads) + loop, fs=fs, inputs=inputs, **{cls.__name__: cls for cls in classes})
    run = warm(fs.compile(ours["run"]), 0.6)
    assert run() == sum(targets)
    sides = {
        "fastsite": run,
        "a direct call": define(f"def f({', '.join(names)}): return 1{loop}", inputs=inputs)["run"],
        "(direct calls in that order)": direct_calls(count, ", ".join(names), targets),
    }
    race(sides, {"a direct call": 1}, per=CALLS)
