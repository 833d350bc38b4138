"""Threads that share everything, while another changes it. They matter most on a free-threaded build."""

import gc
import io
import random
import subprocess
import sys
import threading
from importlib.util import find_spec
from typing import TypeVar

import pytest

import fastsite as fs
from fastsite.hosting import ScriptRuntime
from fastsite.languages.python import translate
from fastsite.messages import GetMember, InvokeMember
from tests.native.functions import configured
from tests.support import FREE_THREADED, new_class, returning, run_threads

T = TypeVar("T")
TIERS = [{"tier": "interpret"}, *([{"threshold": 3}, {"threshold": 40}] if find_spec("llvmlite") else [])]

PROGRAM = """
class Counter:
    step = 1
    def __init__(self, start): self.value = start
    def method(self): return 1

def read_all(shared, items, table, cell_reader):
    total = 0
    for _ in range(30):
        counter = Counter(1.5)
        total += counter.value + shared.value + shared.step + shared.method() + factor + len(items[:1]) + cell_reader()
        for item in items:
            assert item in (1, 1.0)
        assert table.get("key", 1) == 1 and sum(each for each in (1, 2)) == 3
    return total

def make_cell():
    value = 1
    def write(new):
        nonlocal value
        value = new
    return (lambda: value), write
"""


def until_done(change, *jobs):
    """Runs the jobs, and `change` over and over beside them."""
    left = threading.Semaphore(0)

    def changing():
        rng, waiting = random.Random(0), len(jobs)
        while waiting:
            change(rng)
            waiting -= left.acquire(timeout=1e-4)

    def finishing(job):
        try:
            job()
        finally:
            left.release()

    run_threads(changing, *[lambda job=job: finishing(job) for job in jobs])


@pytest.mark.skipif(not FREE_THREADED, reason="needs a free-threaded build")
def test_no_layer_turns_the_gil_on():
    code = """if True:
        import sys, fastsite as fs, fastsite.cli, fastsite.hosting
        for name in dir(fs): getattr(fs, name)
        fastsite.hosting.ScriptRuntime().engine("lox").execute("1 + 2;")
        assert fs.compile(fs.expr.add(1, 2), tier="native")() == 3 and not sys._is_gil_enabled()
    """
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)


@pytest.mark.parametrize("tier", TIERS, ids=str)
def test_python_code_while_all_that_it_reads_is_replaced(tier):
    scope = {"factor": 1}
    fs.compile(translate(PROGRAM, "<threads>"), globals=scope, **tier)()
    cls, (read_cell, write_cell) = scope["Counter"], scope["make_cell"]()
    shared, items, table = cls(1), [1, 1], {}

    def change(rng):
        one = rng.choice([1, float("1")])
        scope["factor"] = shared.value = cls.step = table["key"] = one
        scope[f"filler{rng.randrange(200)}"] = cls.method = lambda self: one
        items[:] = [one] * rng.randrange(1, 50)
        write_cell(one)
        if rng.random() < 0.02:
            table.clear()
            gc.collect(0)

    def work():
        for _ in range(40):
            assert scope["read_all"](shared, items, table, read_cell) == 30 * 7.5

    until_done(change, work, work, work)


@pytest.mark.parametrize("tier", TIERS, ids=str)
def test_lox_instances_and_rules_are_shared(tier):
    with configured(**tier):
        engine, scope = ScriptRuntime(stdout=io.StringIO()).engine("lox"), {}
        engine.execute(
            """
            class Box { init(n) { this.n = n; } twice() { return this.n + this.n; } }
            var shared = Box(2);
            fun work() {
              var sum = 0;
              for (var i = 0; i < 50; i = i + 1) { sum = sum + Box(i).twice() + shared.twice(); shared.n = 2; }
              return sum;
            }""",
            scope,
        )

        def change(rng):
            name = f"field{rng.randrange(100)}"
            fs.Fields(scope["shared"])[name] = name
            if rng.random() < 0.1:
                engine.language.binder(GetMember("n")).cache_clear()

        def work():
            assert {scope["work"]() for _ in range(30)} == {50 * 49 + 200}

        until_done(change, work, work, work)


@pytest.mark.parametrize("tier", TIERS, ids=str)
def test_specializing_and_tiering_up_while_overloads_are_registered(tier):
    @fs.dispatch
    def weight(value: object):
        return 1

    @fs.generic(**tier)
    def total(xs: fs.Array[T], extra: object) -> T:
        result: T = xs[0]
        for x in xs:
            result += x * weight(extra)
        return result

    def change(rng):
        if len(registered) < 60:
            registered.append(other := new_class("Other"))

            @weight.register
            def _(value: other):
                return 2

        if rng.random() < 0.002:
            total.cache.cache_clear()

    def work():
        for item in [fs.int32, fs.float64, int, fs.uint8, object] * 10:
            assert total(fs.Array[item]([1, 2, 3] * 5), None) == 31

    registered = []
    until_done(change, work, work, work)


def test_a_shared_site_while_its_targets_are_freed():
    cls = new_class("Changing", method=returning(1))
    call, instance, language = fs.python.site(InvokeMember("method")), cls(), fs.Language()
    extended = language.site(InvokeMember("extra"))
    language.extend(str, "extra", returning(1))

    def change(rng):
        exec("def method(self): return 1", scope := {})
        cls.method = scope["method"]
        language.extend(str, "extra", scope["method"])
        if rng.random() < 0.05:
            gc.collect()

    def work():
        assert {call(instance) + extended("") for _ in range(20_000)} == {2}

    until_done(change, work, work)
