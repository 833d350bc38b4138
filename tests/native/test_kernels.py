"""Loops over typed arrays do in machine code what they do in the interpreter, at every edge of the arrays."""

import random
import traceback

import pytest

import fastsite as fs
from fastsite.compiler.native import kernel_translator, running_ahead

from .functions import summing
from .support import compile_code, failures

ITEMS = [fs.int64, fs.int64, fs.int32, fs.uint8, fs.float64]


class KernelMaker:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.pick = self.dice.choice

    def index(self, counters):
        i, j = counters[-1], self.pick(counters)
        rare = [f"{i} - 1", f"{i} * {j}", f"n - {i}", f"-{i}", f"{i} * big", "-1", f"({i} + big) - big", f"{i} % 3"]
        usual = [i, i, i, j, "0", f"{i} + 1", f"2 * {i} + {j}", f"{j} * n + {i}", f"n - 1 - {i}"]
        return self.pick(rare if self.dice.random() < 0.15 else usual)

    def item(self, counters):
        return f"{self.pick('ab')}[{self.index(counters)}]"

    def statement(self, counters):
        item, other, i = self.item(counters), self.item(counters), counters[-1]
        simple = [f"total += {item}", f"total += {item} * {other}", f"{item} = {other}", f"{item} += 1"]
        if self.dice.random() < 0.7:
            return [self.pick(simple)]
        test = self.pick([f"{item} > 7", f"{i} + 1 < len(a)", f"{i} == 5", f"{i} & 1"])
        return [f"if {test}:", "    " + self.pick([*simple, "break", "continue", f"return {other}", "a = b", "note()"])]

    def loop(self, counters):
        i = "ijk"[len(counters)]
        inner = [*counters, i]
        body = [line for _ in range(self.dice.randint(1, 2)) for line in self.statement(inner)]
        if len(inner) < 3 and self.dice.random() < 0.4:
            body += self.loop(inner) + self.statement(inner) * self.dice.randrange(2)
        start, stop = self.pick(["0", "0", "1", "-2", *counters]), self.pick(["n", "n", "len(a)", "n - 1"])
        if self.dice.random() < 0.25 and "    continue" not in body:
            step = self.pick(["1", "1", "gap"])
            head, body = [f"{i}w: int64 = {start}", f"while {i}w < {stop}:"], [f"{i} = {i}w", *body, f"{i}w += {step}"]
        else:
            head = [f"for {i} in range({start}, {stop}, {self.pick([1, 1, 1, 3])}):"]
        return head + ["    " + line for line in body]

    def source(self, container):
        lines = ["total: T = 0", "gap: int64 = n // 3 + 1", *self.loop([]), "return total + a[0]"]
        head = f"def kernel(a: {container}[T], b: {container}[T], n: int64, big: int64) -> T:"
        return "\n    ".join([head, *lines])


def outcome(function, cls, seed):
    dice = random.Random(seed)
    a, b = (cls([dice.randrange(10) for _ in range(dice.choice([0, 6, 9, 70, 70, 70]))]) for _ in "ab")
    b = dice.choice([b, b, b, a, type("Subclass", (cls,), {})(b)])
    try:
        with fs.limits(steps=dice.randrange(60)) if dice.random() < 0.2 else memoryview(b""):
            result = function(a, b, dice.choice([0, 1, 6, 7, 8, 8]), dice.choice([2**62, 2**63 - 3, 1]))
    except (ArithmeticError, IndexError, fs.LimitExceeded) as error:
        result = repr(error), traceback.extract_tb(error.__traceback__)[-1].lineno
    return result, list(a), list(b)


def compiled(source, item, **options):
    names = {"Array": fs.Array, "Vector": fs.Vector, "T": item, "int64": fs.int64, "note": lambda: None}
    wrapping = options.pop("wrapping", False)
    return fs.compile(fs.quote(source, globals=names, wrapping=wrapping), globals=names, **options)


@pytest.mark.parametrize("batch", [0, *[pytest.param(each, marks=pytest.mark.slow) for each in range(1, 20)]])
def test_random_kernels(batch, monkeypatch):
    for module in kernel_translator, running_ahead:
        monkeypatch.setattr(module, "FUEL", 5 if batch % 2 == 0 else 65536)
    for seed in range(30 * batch, 30 * batch + 30):
        item, container = ITEMS[seed % 5], "Vector" if seed % 7 == 0 else "Array"
        source, cls = KernelMaker(seed).source(container), getattr(fs, container)[item]
        ours = compiled(source, item, wrapping=seed % 3 > 0, threshold=[0, 0, 2, 9][seed % 4])
        reference = compiled(source, item, wrapping=seed % 3 > 0, tier="interpret")
        for call in range(40):
            assert outcome(ours, cls, call) == outcome(reference, cls, call), f"seed {seed}, call {call}:\n{source}"
        assert ours.code.compilations


SCALE = """
def scale(xs: Array[T], ys: Array[T]):
    for i in range(len(xs)):
        ys[i] = xs[i] * 3
"""


def test_a_simple_loop_is_vectorized_and_never_leaves():
    scale = compiled(SCALE, fs.int64, wrapping=True, tier="native")
    xs, ys = fs.Array[fs.int64](range(10_001)), fs.Array[fs.int64](range(10_001))
    scale(xs, ys)
    assert list(ys) == list(range(0, 30_003, 3))
    assert (failures(scale), " x i64>" in scale.code.machine_code.optimized()) == (0, True)


@pytest.mark.parametrize(("step", "count"), [(3, 4), (2**40, 1), (2**63 - 1, OverflowError), (-1, IndexError)])
def test_a_loop_may_step_by_a_variable(step, count):
    source = (
        "def mark(xs: Array[T], step: int64):\n i: int64 = 1\n n: int64 = len(xs)\n while i < n: xs[i] = 1; i += step"
    )
    mark, xs = compiled(source, fs.uint8, tier="native"), fs.Array[fs.uint8]([0] * 12)
    if isinstance(count, int):
        mark(xs, step)
        assert sum(xs) == count
    else:
        pytest.raises(count, mark, xs, step)


def test_a_draft_has_the_loops_that_are_vectorized_later():
    scale = compiled(SCALE, fs.int64, wrapping=True, tier="interpret")
    xs, ys = fs.Array[fs.int64](range(70_000)), fs.Array[fs.int64](range(70_000))
    compile_code(scale.code, draft=True)
    scale(xs, ys)
    scale.code.native_versions[-1].refine(scale.code)
    scale(ys, xs)
    assert list(xs) == list(range(0, 630_000, 9))
    assert (failures(scale), " x i64>" in scale.code.machine_code.optimized()) == (0, True)


def test_only_kernels_get_passes_once_llvmlite_has_lost_enough_memory(monkeypatch):
    from fastsite.compiler.native import llvm

    builders, create = [], llvm.binding.create_pass_builder
    monkeypatch.setattr(llvm, "MOST_PASS_BUILDERS", 0)
    monkeypatch.setattr(llvm.binding, "create_pass_builder", lambda *args: builders.append(1) or create(*args))
    assert (summing(tier="native")(10), builders) == (45, [])
    test_a_simple_loop_is_vectorized_and_never_leaves()


def test_a_read_only_array_is_not_written():
    scale, memory = compiled(SCALE, fs.uint8, wrapping=True, tier="native"), bytes([1] * 100)
    with pytest.raises(TypeError, match="read-only"):
        scale(fs.Array[fs.uint8](memory), fs.Array[fs.uint8].view(memory))
    assert set(memory) == {1}


def test_a_kernel_that_keeps_using_negative_indexes_is_compiled_again_for_them():
    source = "def last(xs: Array[T]) -> T:\n total: T = 0\n for i in range(len(xs)): total += xs[~i]\n return total"
    last, xs = compiled(source, fs.int64, tier="native"), fs.Array[fs.int64](range(3000))
    assert {last(xs) for _ in range(20)} == {sum(xs)}
    assert (last.code.tier, failures(last)) == ("native", 0)
