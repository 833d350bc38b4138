"""The other tests' generators, at length and from new seeds. The same `--tier-seed` repeats a run."""

import random
from importlib.util import find_spec

import hypothesis
import pytest
from hypothesis import strategies as st

import fastsite as fs
from tests.binding import test_against_python as messages
from tests.binding.support import from_python, from_tree
from tests.compiler.reference import TooLarge, make_function
from tests.compiler.test_against_reference import outcome, random_function
from tests.languages.python.random_programs import disagreement
from tests.native.functions import configured
from tests.sites import test_never_stale as sites

from . import random_lox

BATCHES = 100
SITE_OPERATIONS, TREES, PROGRAMS, LOX_PROGRAMS = 1_000_000, 100_000, 20_000, 2000
# The first batch is cut down to a few cases, so that every run of the suite shows that these tests still work.
batches = pytest.mark.parametrize("batch", [0, *[pytest.param(n + 1, marks=pytest.mark.slow) for n in range(BATCHES)]])


@pytest.fixture
def seeds(request, batch):
    """Gives this batch's share of so many seeds."""
    first = random.Random(f"{request.config.getoption('tier_seed')} {batch}").randrange(10**9)
    return lambda total: range(first, first + (total // BATCHES if batch else 1 + total // 10_000))


def tiers_for(seed, one_in):
    """Each case is interpreted. Compiling costs far more than running, so only some go on to machine code."""
    yield {"tier": "interpret"}
    dice = random.Random(seed)
    if dice.randrange(one_in) == 0 and find_spec("llvmlite"):
        yield {"threshold": dice.choice([0, 1, 1, 2, 2, 3, 5, 9])}


def run_examples(check, seeds, **strategies):
    """Runs `check`, which returns how many operations it made, until there has been one for each seed."""
    counts = []

    @hypothesis.settings(max_examples=1 + len(seeds) // 1000, derandomize=False)
    @hypothesis.given(st.fixed_dictionaries(strategies))
    def run(arguments):
        counts.append(check(**arguments))

    while sum(counts) < len(seeds):
        hypothesis.seed(seeds[len(counts)])(run)()


@batches
def test_sites_agree_with_their_binder_under_mutation(seeds):
    def check(calls, rounds, **sizes):
        sites.test_a_site_agrees_with_its_binder_asked_afresh.hypothesis.inner_test(calls, rounds, **sizes)
        return 2 * len(calls) * len(rounds)

    run_examples(
        check,
        seeds(SITE_OPERATIONS),
        calls=st.lists(sites.CALL, min_size=4, max_size=16),
        rounds=st.lists(st.lists(sites.CHANGE, max_size=2), min_size=30, max_size=60),
        maxsize=st.sampled_from([0, 1, 2, 3, 1000]),
        shared_maxsize=st.sampled_from([0, 2, 1000]),
    )


@batches
def test_messages_agree_with_python_under_mutation(seeds):
    def check(send, options, layout, chosen, script):
        with configured(**options):
            messages.compare(send, fs.python, layout, chosen, script)
        return len(chosen) * len(script) * (messages.OBJECTS + 1)

    options = st.sampled_from([each for seed in range(8) for each in tiers_for(seed, one_in=4)])
    send = st.sampled_from([from_python, from_tree])
    run_examples(check, seeds(SITE_OPERATIONS), send=send, options=options, **messages.scripts)


def tree_differs(seed):
    """The options under which a tree does not do what the reference evaluator does, or None."""
    world, tree, calls = random_function(seed)
    try:
        expected = [outcome(make_function(tree, {}), tree, args, world) for args in calls]
    except TooLarge:
        return None
    for options in tiers_for(seed, one_in=20):
        function = fs.compile(tree, **options)
        for _ in range(2 + options.get("threshold", 0) // len(calls)):
            if [outcome(function, tree, args, world) for args in calls] != expected:
                return options
    return None


def program_differs(seed):
    """The options under which a program does not do what it does in CPython, and the first difference, or None."""
    return next(((each, found) for each in tiers_for(seed, one_in=20) if (found := disagreement(seed, **each))), None)


@batches
def test_trees_agree_with_the_reference(seeds):
    assert {seed: found for seed in seeds(TREES) if (found := tree_differs(seed))} == {}


@batches
def test_programs_agree_with_cpython(seeds):
    assert {seed: found for seed in seeds(PROGRAMS) if (found := program_differs(seed))} == {}


def lox_differs(seed):
    """The first line of output that depends on the tier, or None."""
    transcripts = []
    for options in {"tier": "interpret"}, {"threshold": random.Random(seed).choice([0, 1, 3, 10, 30, 60])}:
        with configured(**options):
            transcripts.append([*random_lox.transcript(seed), "the end"])
    return next((pair for pair in zip(*transcripts, strict=False) if pair[0] != pair[1]), None)


@batches
def test_lox_programs_agree_in_both_tiers(seeds):
    pytest.importorskip("llvmlite")
    assert {seed: found for seed in seeds(LOX_PROGRAMS) if (found := lox_differs(seed))} == {}


def test_most_calls_in_lox_programs_succeed():
    with configured(tier="interpret"):
        errors = [line for seed in range(10) for line in random_lox.transcript(seed) if line.startswith("error:")]
    assert 10 < len(errors) < 10 * 40 * 0.6
