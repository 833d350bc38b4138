"""Stress tests. They matter most on a free-threaded build."""

import gc
import random
import sys

import pytest

import fastsite as fs
from fastsite import Guard, Rule
from tests.support import FREE_THREADED, Asking, new_class, returning, run_threads


@pytest.mark.skipif(not FREE_THREADED, reason="needs a free-threaded build")
def test_importing_leaves_the_gil_off():
    assert not sys._is_gil_enabled()


def test_registering_while_others_bind_loses_nothing():
    for _ in range(10):
        function = fs.singledispatch(returning("default"))
        bases = [new_class(f"C{i}") for i in range(40)]
        objects = [new_class("Child", base)() for base in bases]

        def register(indices, function=function, bases=bases, objects=objects):
            for i in indices:
                function.register(bases[i], returning(i))
                assert function(objects[i]) == i

        def call(function=function, objects=objects):
            for i, x in [*enumerate(objects)] * 5:
                assert function(x) in ("default", i)

        run_threads(lambda: register(range(0, 40, 2)), lambda: register(range(1, 40, 2)), call, call)
        assert [function(x) for x in objects] == list(range(40))


def test_an_invalidation_is_seen_by_the_next_call_in_any_thread():
    assumption, state = fs.Assumption(), {"value": 0, "announced": 0}
    site = fs.CallSite(Asking(lambda: Rule(Guard.assuming(assumption), returning(state["value"]))))

    def write():
        for state["value"] in range(5000):
            assumption.invalidate()
            state["announced"] = state["value"]

    def read():
        for _ in range(20_000):
            assert state["announced"] <= site()

    run_threads(write, read, read)


@pytest.mark.parametrize("maxsize", [2, 1000])
def test_tables_are_replaced_and_freed_under_readers(maxsize):
    classes = [new_class(f"C{i}", name=returning(i)) for i in range(30)]

    def answer(x):
        if type(x) is int:
            return Rule(Guard.equal(0, x) & Guard.test(returning(True)), returning(x))
        return Rule(Guard.exact_type(0, type(x), members=("name",)), type(x).name)

    binder = Asking(answer)
    binder.shared_maxsize = maxsize
    sites = [fs.CallSite(binder, maxsize=maxsize) for _ in range(2)]

    def call():
        for i in random.Random(1).choices(range(30), k=15_000):
            site = sites[i % 2]
            assert site(classes[i]()) == site.lookup(classes[i]())() == site(i) == i

    def disturb():
        for turn in range(1500):
            classes[turn % 30].name = returning(turn % 30)
            classes[turn % 7].count = turn
            assert fs.CallSite(binder)(3) == 3
            assert len(sites[0].target) <= 4
            assert sites[1].rules is not None
            (binder if turn % 2 else sites[0]).cache_clear()
            if turn % 100 == 0:
                gc.collect(0)

    run_threads(call, call, call, disturb)


def test_pinning_under_readers():
    site = fs.CallSite(Asking(lambda: Rule(Guard(), returning("rule"))))

    def pin():
        for _ in range(5000):
            site.pin(returning("pinned"))
            site.unpin()

    def call():
        assert {site() for _ in range(50_000)} <= {"rule", "pinned"}

    run_threads(pin, pin, call, call)
    assert site() == "rule"
