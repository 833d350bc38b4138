"""Random trees give the same result, error and order of effects in the interpreter as in the reference evaluator."""

import os
import pickle

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler.ir import frame_states, instructions

from .random_trees import TreeMaker, World, describe
from .reference import TooLarge, make_function

BATCHES = 200 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 8
BATCH = 150


def random_function(seed):
    world = World()
    maker = TreeMaker(seed, world)
    parameters = [E.parameter("x"), E.parameter("y"), E.parameter("n", fs.int64)]
    tree = maker.function(2 + seed % 3, parameters, generator=seed % 5 == 0)
    return world, tree, [[maker.plain(each.type) for each in parameters] for _ in range(3)]


def drive(generator, log):
    """Sends values and exceptions in turn, until it ends."""
    try:
        log.append(describe(next(generator)))
        for count in range(1000):
            log.append(describe(generator.throw(ValueError()) if count % 4 == 2 else generator.send(count)))
    except StopIteration as stop:
        return stop.value


def outcome(function, tree, args, world):
    world.reset()
    try:
        result = function(*args)
        result = "returned", describe(drive(result, world.log) if tree.generator else result)
    except Exception as error:
        result = "raised", describe(error)
    return result, world.log, describe([world.field, world.items, list(world.numbers)])


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_trees(batch):
    returned = 0
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        world, tree, calls = random_function(seed)
        compiled = fs.compile(tree, trace=(lambda *event: None) if seed % 7 == 0 else None)
        for args in calls:
            try:
                expected = outcome(make_function(tree, {}), tree, args, world)
            except TooLarge:
                continue
            assert outcome(compiled, tree, args, world) == expected, f"seed {seed}, {args}:\n{tree}"
            returned += expected[0][0] == "returned"
    assert returned > BATCH // 2


def test_whatever_is_consumed_is_owned_and_no_typed_register_is_read_unwritten():
    checked = 0
    for seed in range(300):
        code = fs.compile(random_function(seed)[1]).code
        listing = instructions(code)
        # Which way a finally block goes on is not known statically.
        if not any(instruction.operation.name == "jump_table" for instruction in listing):
            checked += 1
            states = frame_states(code)
            assert all(register >= 0 for register in states[0].live), f"seed {seed}"
            for instruction, state in zip(listing, states, strict=True):
                if state is not None and instruction.operation.name != "clear":
                    assert instruction.emptied() <= state.owned, f"seed {seed}"
    assert checked > 100


def test_random_trees_survive_printing_rewriting_and_pickling():
    for seed in range(60):
        tree = random_function(seed)[1]
        assert E.Visitor().visit(tree) is tree
        renamed = E.rewrite(tree, lambda part: part.replace() if isinstance(part, E.Variable) else part)
        assert renamed is not tree
        assert str(renamed) == str(tree) == str(pickle.loads(pickle.dumps(tree)))
