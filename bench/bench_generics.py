"""Looking up an instantiation, warm and cold, and what short-lived ones leave behind."""

import functools
import gc
import itertools
import sys
import time
import types

import pytest

import fastsite as fs
from bench.workloads import loop

LOOKUPS = 1024
ARGUMENTS = {
    "value": [fs.int32],
    "builtin": [str],
    "1_class": [type("C", (), {})],
    "1024_classes": [type("C", (), {}) for _ in range(LOOKUPS)],
}


def lookups(statement, keys, **names):
    """Eight to an iteration, so that the loop's own cost is small."""
    return loop("; ".join([statement] * 8), list(itertools.islice(itertools.cycle(keys), LOOKUPS)), "key", **names)


@pytest.mark.parametrize("arguments", ARGUMENTS)
@pytest.mark.parametrize("definition", ["GenericCache", "Array"])
def test_lookup(race, definition, arguments):
    generic = fs.Array if definition == "Array" else fs.GenericCache(lambda item: item, "T")
    keys = ARGUMENTS[arguments]
    table = {key: generic[key] for key in keys}
    sides = {
        "fastsite": lookups("G[key]", keys, G=generic),
        "dict": lookups("G[key]", keys, G=table),
        "functools.cache": lookups("G(key)", keys, G=functools.cache(table.get)),
    }
    race(sides, {"dict": 1, "functools.cache": 2.5}, per=8 * LOOKUPS)


@pytest.mark.parametrize("arguments", ["builtin", "1024_classes"])
@pytest.mark.parametrize("count", [2, 4])
def test_lookup_several(race, count, arguments):
    generic = fs.GenericCache(lambda *types: types, *"ABCD"[:count])
    keys = ARGUMENTS[arguments]
    table = {(key, *[fs.int32] * (count - 1)): generic[key, *[fs.int32] * (count - 1)] for key in keys}
    statement = f"G[key{', other' * (count - 1)}]"
    sides = {
        "fastsite": lookups(statement, keys, G=generic, other=fs.int32),
        "dict": lookups(statement, keys, G=table, other=fs.int32),
    }
    race(sides, {"dict": 1}, per=8 * LOOKUPS)


@pytest.mark.parametrize("written", ["as_an_alias", "in_place"])
@pytest.mark.parametrize("source", ["list[int]", "int | None"])
def test_lookup_annotation(race, source, written):
    generic, alias = fs.GenericCache(lambda item: item, "T"), eval(source)
    statement = f"G[{source}]" if written == "in_place" else "G[key]"
    sides = {
        "fastsite": lookups(statement, [alias], G=generic),
        "dict": lookups(statement, [alias], G={alias: generic[alias]}),
    }
    race(sides, {"dict": 1}, per=8 * LOOKUPS)


@pytest.mark.parametrize("definition", ["GenericCache", "Array"])
def test_first_lookup(record, definition):
    generic = fs.Array if definition == "Array" else fs.GenericCache(lambda item: item, "T")

    def each(instantiate):
        classes = [type("C", (), {}) for _ in range(2000)]
        start = time.perf_counter()
        made = list(map(instantiate, classes))
        return (time.perf_counter() - start) / len(made) * 1e9

    sides = {"fastsite": lambda cls: generic[cls], "(a new class)": lambda cls: types.new_class("G", (list,))}
    record(lambda: {name: min(each(side) for _ in range(3)) for name, side in sides.items()}, {}, "ns")


@pytest.mark.parametrize("definition", ["GenericCache", "Array"])
def test_left_by_100000_classes(record, definition):
    generic = fs.Array if definition == "Array" else fs.GenericCache(lambda item: item, "T")

    def blocks_left(use):
        use(type("Warm", (), {}))
        gc.collect()
        before = sys.getallocatedblocks()
        for _ in range(100_000):
            use(type("Brief", (), {}))
        gc.collect()
        return sys.getallocatedblocks() - before

    record(lambda: {"(classes alone)": blocks_left(id), "fastsite": blocks_left(lambda c: generic[c])}, {}, "blocks")
