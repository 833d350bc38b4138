"""Arrays and vectors against array.array, list and a bare C subscript slot."""

import array
import random
import sys

import pytest

import fastsite as fs
from bench.workloads import compiled, loop

SIZES = [10, 1000, 200_000]


def side(statement, times, **names):
    return loop(statement, range(times), "_", **names)


def times_for(size):
    return max(1, 10_000 // size)


def numbers(size, spread):
    rng = random.Random(size)
    return [rng.randrange(-spread, spread) for _ in range(size)]


VALUE_CASES = {
    "fill": ("make(items)", 3),
    "read": ("for i in indices: xs[i]", 1),
    "write": ("for i, item in pairs: xs[i] = item", 1),
    "append": ("ys = make(())\n        for item in items: ys.append(item)", 1),
    "iterate": ("for item in xs: pass", 1),
    "iterate_and_keep": ("list(xs)", 1),
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("spread", [5, 2**20, 2**31], ids=["tiny", "medium", "full"])
@pytest.mark.parametrize("case", VALUE_CASES)
def test_int32(race, case, spread, size):
    statement, target = VALUE_CASES[case]
    items = numbers(size, spread)
    cls = (fs.Vector if case == "append" else fs.Array)[fs.int32]
    names = {"items": items, "indices": list(range(size)), "pairs": list(enumerate(items))}
    theirs = statement.replace("make(", "make('i', ").replace(", ())", ")")
    sides = {
        "fastsite": side(statement.replace("(())", "()"), times_for(size), make=cls, xs=cls(items), **names),
        "array": side(theirs, times_for(size), make=array.array, xs=array.array("i", items), **names),
    }
    race(sides, {"array": target}, per=size * times_for(size), rounds=7)


BULK_CASES = {
    "construct": "make(items)",
    "copy": "xs.copy()",
    "slice": "xs[1:-1]",
    "stride": "xs[::2]",
    "assign_slice": "xs[:] = items",
    "concatenate": "xs + ys",
    "repeat": "xs * 4",
    "extend": "make().extend(items)",
    "tolist": "xs.copy() if make is list else xs.tolist()",
    "iterate_into_list": "list(xs)",
    "iterate": "for item in xs: pass",
    "compare": "xs == ys",
    "search": "'absent' in xs",
    "count": "xs.count('absent')",
    "reverse": "xs.reverse()",
    "sort": "make(items).sort()",
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("case", BULK_CASES)
def test_references(race, case, size):
    items = [str(number) for number in numbers(size, 10**6)]
    sides = {
        name: side(BULK_CASES[case], times_for(size), make=make, xs=make(items), ys=make(items), items=items)
        for name, make in (("fastsite", fs.Vector[str]), ("list", list))
    }
    if case == "iterate_into_list":
        # The least for anything but a list or a tuple, which CPython copies without an iterator.
        sides["(a list's iterator)"] = side("list(iter(xs))", times_for(size), xs=items)
    race(sides, {"list": 1 / 1.5}, per=size * times_for(size), rounds=3 if case == "sort" else 7)


@pytest.mark.parametrize("size", SIZES)
def test_reference_index(race, size):
    items = [str(number) for number in numbers(size, 10**6)]
    floors = compiled("bare_slot.pyx")
    sequences = {
        "fastsite": fs.Array[str](items),
        "bare slot": floors.BareSlot(items),
        "empty slot": floors.EmptySlot(),
        "(list)": items,
    }
    sides = {
        name: side("for i in indices: xs[i]", times_for(size), xs=xs, indices=list(range(size)))
        for name, xs in sequences.items()
    }
    race(sides, {"bare slot": 1 / 1.15, "empty slot": 1 / 1.15}, per=size * times_for(size))


@pytest.mark.parametrize("size", [0, 1_000_000])
def test_int32_bytes(record, size):
    made = {"fastsite": fs.Array[fs.int32](range(size)), "array": array.array("i", list(range(size)))}
    record(lambda: {name: sys.getsizeof(xs) for name, xs in made.items()}, {}, "bytes")
