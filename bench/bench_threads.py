"""How two threads on one warm site scale, against two that call its target. For a free-threaded build."""

import sys
import threading
from itertools import repeat
from time import perf_counter

import pytest

import fastsite as fs

pytestmark = pytest.mark.skipif(getattr(sys, "_is_gil_enabled", lambda: True)(), reason="needs a free-threaded build")

CALLS = 500_000


class Shape:
    pass


def target(value: Shape):
    pass


class ToTarget(fs.Binder):
    def bind(self, call):
        return fs.Rule(fs.Guard.exact_type(0, type(call.args[0])), target)


def seconds(function, thread_count):
    barrier = threading.Barrier(thread_count + 1)

    def work(function):
        value = Shape()
        barrier.wait()
        for _ in repeat(None, CALLS):
            function(value)

    threads = [threading.Thread(target=work, args=(function,)) for _ in range(thread_count)]
    for thread in threads:
        thread.start()
    barrier.wait()
    start = perf_counter()
    for thread in threads:
        thread.join()
    return perf_counter() - start


INTERFACES = {
    "CallSite": lambda: fs.CallSite(ToTarget()),
    "singledispatch": lambda: fs.singledispatch(target),
    "by_type": lambda: fs.by_type(lambda cls: target),
    "dispatch": lambda: fs.dispatch(target),
}


@pytest.mark.parametrize("interface", INTERFACES)
def test_two_threads_on_one_site(record, interface):
    sides = {"fastsite": INTERFACES[interface](), "direct calls": target}

    def measure():
        """The time that two threads take for twice the work of one, in percent."""
        rounds = [{(name, n): seconds(each, n) for name, each in sides.items() for n in (1, 2)} for _ in range(9)]
        best = {key: min(each[key] for each in rounds) for key in rounds[0]}
        return {name: 100 * best[name, 2] / best[name, 1] for name in sides}

    record(measure, {"direct calls": 0.9}, "%")
