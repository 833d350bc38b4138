"""Running the same thing again leaves as many references as there were. Only a debug build of CPython can tell."""

import gc
import sys

import pytest

import fastsite as fs
from fastsite.languages.python import translate
from tests.compiler.reference import TooLarge, make_function
from tests.compiler.test_against_reference import outcome, random_function
from tests.languages.python import random_programs
from tests.languages.python.support import output_of
from tests.languages.python.test_corpus import programs
from tests.soak import random_lox
from tests.soak.test_random_runs import configured

from .releases import RELEASES, TIERS, Program

pytestmark = pytest.mark.skipif(not hasattr(sys, "gettotalrefcount"), reason="needs a debug build; see `make leaks`")

MOST_ROUNDS = 120
in_each_tier = pytest.mark.parametrize("options", [{"tier": "interpret"}, {"threshold": 2}], ids=str)


@pytest.fixture(autouse=True)
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


def total_references():
    while gc.collect():
        pass
    sys._clear_type_cache()
    # Cython forgets to release the class of its functions when one dies. That class never does, so nothing is lost.
    return sys.gettotalrefcount() - sys.getrefcount(type(fs.Function.with_globals))


def leaked_by(work):
    """What the last rounds each gained or lost; or nothing, once the caches are full and two rounds are even."""
    changes = [None] * MOST_ROUNDS
    for count in range(MOST_ROUNDS):
        before = change = 0  # so that the variables hold as many references at both readings
        before = total_references()
        work()
        change = total_references() - before
        changes[count] = change
        if count and changes[count - 1] == change == 0:
            return []
    # A table that is swept now and then rises and falls.
    recent = changes[MOST_ROUNDS // 2 :]
    return recent if min(recent) > 0 or max(recent) < 0 else []


def test_one_lost_reference_is_seen():
    kept = []
    assert set(leaked_by(lambda: kept.append(None))) == {1}


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("release", RELEASES)
def test_releases(release, tier):
    program = Program(release, tier)

    def work():
        for mischief in None, *program.repeatable_mischief:
            program.run(1, mischief)
        program.log.clear()

    assert leaked_by(work) == []


@in_each_tier
@pytest.mark.parametrize("seed", range(60))
def test_random_trees(seed, options):
    world, tree, calls = random_function(seed)
    try:
        for args in calls:
            outcome(make_function(tree, {}), tree, args, world)
    except TooLarge:
        pytest.skip("its numbers grow too large")
    function = fs.compile(tree, **options)
    assert leaked_by(lambda: [outcome(function, tree, args, world) for args in calls]) == []


@in_each_tier
@pytest.mark.parametrize("seed", range(12))
def test_random_python_programs(seed, options):
    source = random_programs.program(seed)
    function = fs.compile(translate(source, "<program>"), **options)
    assert leaked_by(lambda: random_programs.transcript(source, lambda _, names: function.with_globals(names)())) == []


@pytest.mark.parametrize("source", list(programs()))
def test_translating_and_running_the_python_corpus(source):
    with configured(tier="interpret"):
        assert leaked_by(lambda: output_of(source, "program.py", as_guest=True)) == []


@in_each_tier
@pytest.mark.parametrize("seed", range(4))
def test_random_lox_programs(seed, options):
    with configured(**options):
        calls = random_lox.loaded(seed)
        assert leaked_by(calls) == []


def test_boxing_a_small_constant():
    tree = translate("x = 1", "<guest>")
    assert leaked_by(lambda: fs.compile(tree)()) == []


def test_a_small_constant_that_is_boxed_while_machine_code_has_it_in_the_frame():
    from tests.native.support import module, train  # which skips the test without llvmlite

    names = module("def hot(call):\n x = 2\n call(key=x)\n y = x\n x = None\n return y")
    hot = train(names["hot"], (dict,))
    assert leaked_by(lambda: hot(dict)) == []
