"""Random trees give the same result, error and order of effects in machine code as in the reference evaluator."""

import gc
import sys
from contextlib import nullcontext

import pytest

import fastsite as fs

from ..compiler.reference import TooLarge, make_function
from ..compiler.test_against_reference import outcome, random_function
from ..languages.python.random_programs import disagreement
from .support import codes_in, compile_code, leaving_at_random

BATCH = 20


def is_small(value):
    return type(value) is int and abs(value) < 300


def check(seed):
    world, tree, calls = random_function(seed)
    try:
        expected = [outcome(make_function(tree, {}), tree, args, world) for args in calls]
    except TooLarge:
        return
    function = fs.compile(tree, tier="interpret", trace=(lambda *event: None) if seed % 17 == 0 else None)
    function.prepare()
    watched = [world, function, *[each for args in calls for each in args], *function.code.values]
    # The interpreter and the tests themselves use some of these too.
    watched = [each for each in watched if type(each) not in (bool, type(None), str, type) and not is_small(each)]
    # With no profile, with one that the other calls go against, or with a full one.
    for args in calls[: (0, 1, 1, 3)[seed // 3 % 4]]:
        outcome(function, tree, args, world)
    for attempt in range(1 + seed % 2):
        with leaving_at_random(seed) if seed % 7 < 3 else nullcontext():
            for code in codes_in(function.code):
                compile_code(code, speculate=seed % 11 != 0)
        assert function.code.is_native
        for _ in range(1 if attempt else 9 if seed % 2 else 1):
            actual = [outcome(function, tree, args, world) for args in calls]
            assert actual == expected, f"seed {seed}:\n{tree}"
    counts = []
    for _ in range(2):
        for args in calls:
            outcome(function, tree, args, world)
        world.reset()
        gc.collect()
        counts.append([sys.getrefcount(each) for each in watched])
    assert counts[0] == counts[1], f"seed {seed} leaks"


@pytest.fixture
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("quick_collections")
@pytest.mark.parametrize("batch", [*range(4), *[pytest.param(n, marks=pytest.mark.slow) for n in range(4, 200)]])
def test_random_trees(batch):
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        check(seed)


@pytest.mark.parametrize("seed", [*range(6), *[pytest.param(n, marks=pytest.mark.slow) for n in range(6, 300)]])
def test_random_programs_that_leave_at_odd_places(seed):
    with leaving_at_random(seed, 0.05):
        assert disagreement(seed, threshold=1 + seed % 4) is None
