"""Shows a call site learning, and times it beside functools.singledispatch."""

import functools
import operator
import random
import timeit
from collections.abc import Callable

import fastsite as fs


class Add(fs.Binder):
    def bind(self, call: fs.Call) -> fs.Rule:
        a, b = call.args
        print(f"    the binder is asked about {type(a).__name__} + {type(b).__name__}")
        guard = fs.Guard.exact_types(type(a), type(b), members=())
        if isinstance(a, str) != isinstance(b, str):
            return fs.Rule(guard, lambda a, b: f"{a}{b}")
        return fs.Rule(guard, operator.add)


def show_learning() -> None:
    site = fs.CallSite(Add())
    for a, b in [(1, 2), (3, 4), ("a", "b"), ("n = ", 7), (5, 6), ("c", "d")]:
        print(f"site({a!r}, {b!r})")
        print(f"    -> {site(a, b)!r}")
    print(f"\n{fs.explain(site)}\n")


def timer(singledispatch: Callable, values: list[object]) -> timeit.Timer:
    function = singledispatch(lambda value: None)
    for cls in {type(value) for value in values}:
        function.register(cls, lambda value: None)
    return timeit.Timer("for value in values: function(value)", globals={"function": function, "values": values})


def show_speed() -> None:
    values = random.choices([1, 1.5, "a", b"b", [], {}, (), None], k=10_000)
    ours, theirs = timer(fs.singledispatch, values), timer(functools.singledispatch, values)
    rounds = [(ours.timeit(5), theirs.timeit(5)) for _ in range(20)]
    our_ns, their_ns = (min(times) / 5 / len(values) * 1e9 for times in zip(*rounds, strict=True))
    print("A whole call, with 8 classes in random order:")
    print(f"    functools.singledispatch {their_ns:6.1f} ns")
    print(f"    fastsite.singledispatch  {our_ns:6.1f} ns, {their_ns / our_ns:.1f} times as fast")


if __name__ == "__main__":
    show_learning()
    show_speed()
