"""`compile` as a decorator, and the static types of annotated variables."""

import asyncio
import functools
import inspect
import math
import pickle
import traceback
import tracemalloc
from typing import Annotated, Final

import pytest

import fastsite as fs
from fastsite import Array, Vector, float32, float64, int8, int32, int64, uint8, uint32, uint64
from fastsite.compiler.ir import instructions

from .support import defined, outcome


@fs.compile
def fib(n):
    """The nth Fibonacci number."""
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def operations_in_loops(function):
    """The operations that take or give an object, from the head of the first loop to the end of the last."""
    listing = instructions(function.code)
    edges = [(each.operands[0], index) for index, each in enumerate(listing) if each.operation.name == "loop"]
    inside = [each.operation for each in listing[min(edges)[0] : edges[-1][1]]]
    return {each.name for each in inside if set(each.operands) & set("Oo*")}


def test_a_function_keeps_its_identity():
    assert (fib(20), fib.__name__, fib.__doc__, fib.__module__) == (6765, "fib", "The nth Fibonacci number.", __name__)
    assert pickle.loads(pickle.dumps(fib)) is fib

    @fs.compile(tier="interpret")
    def f(a: int, /, b: "Later" = [], *c: int32, d=1, **e) -> str:  # noqa: B006, F821
        return a, b, c, d, e

    assert f("any", 2, "thing", z=3) == ("any", 2, ("thing",), 1, {"z": 3}) and f(1)[1] is f.__defaults__[0]
    assert str(inspect.signature(f)) == "(a: int, /, b: 'Later' = [], *c: fastsite.int32, d=1, **e) -> str"


def test_methods_of_every_kind():
    class Base:
        def name(self):
            return "base"

    class Derived(Base):
        __secret = 1

        @fs.compile
        def name(self):
            return super().name(), self.__secret, __class__

        @fs.compile
        @classmethod
        def make(cls):
            return cls()

        @staticmethod
        @fs.compile
        def twice(x: int8):
            return x * 2

        @property
        @fs.compile
        def size(self):
            return 3

    assert (Derived.make().name(), Derived().twice(4), Derived().size) == (("base", 1, Derived), 8, 3)


def test_generators_coroutines_and_wrappers():
    def logged(function):
        @fs.compile
        @functools.wraps(function)
        def wrapper(x):
            return "called", function(x)

        return wrapper

    @logged
    def inner(x: int8):
        return x

    @fs.compile
    def squares(n: int32):
        for i in range(n):
            yield i * i

    @fs.compile
    async def later(n: int32) -> int64:
        await asyncio.sleep(0)
        return n + 1

    assert (inner(1000), list(squares(3)), asyncio.run(later(1))) == (("called", 1000), [0, 1, 4], 2)


def test_a_traceback_shows_the_source():
    @fs.compile
    def divide(a: int32, b: int32):
        return 1 + a // b

    with pytest.raises(ZeroDivisionError) as caught:
        divide(1, 0)
    entry = traceback.extract_tb(caught.tb)[-1]
    assert (entry.name, entry.line, entry.end_colno - entry.colno) == ("divide", "return 1 + a // b", len("a // b"))


def test_declared_variables_are_checked():
    @fs.compile
    def f(a: int8, b: Annotated[int8, "note"], c=0) -> float32:
        d: Final[uint8] = c
        return a + b + d

    assert repr(f(1, True, 2)) == "4.0"
    for arguments, error in {(100, 100): OverflowError, (200, 0): OverflowError, (1.0, 0): TypeError}.items():
        assert outcome(f, *arguments) is error
    assert (outcome(f, 0, 0, -1), outcome(f, 0, 0, 1.5)) == (OverflowError, TypeError)


def test_other_variables_are_pythons():
    @fs.compile
    def f(n: int32, xs: Array[int8]):
        product, label = 1, "a"
        label: int
        for i in range(1, n):
            product *= i * n
        return product, xs[0] * xs[0], label, i

    assert f(30, Array[int8]([100])) == (math.factorial(29) * 30**29, 10_000, "a", 29)
    assert outcome(f, 0, Array[int8]([1])) is UnboundLocalError


@pytest.mark.parametrize("head", ["", "from __future__ import annotations\n"])
def test_annotations_are_found_wherever_python_would_find_them(head):
    source = """
def outer():
    from fastsite import int8 as small
    import fastsite
    @fastsite.compile
    def f(a: small, xs: "fastsite.Array[small]", names: fastsite.Vector[str | None], later: Missing if 0 else int):
        b: small = a
        c: print("not evaluated") = 1
        def g(d: "fastsite.uint8"):
            return d
        return g
    return f
"""
    f = defined(head + source)["outer"]()
    assert [each.type for each in f.tree.parameters] == [int8, Array[int8], Vector[str | None], object]
    assert f.tree.body.variables[0].type is int8
    assert f(1, Array[int8](), Vector[str | None](), 0).tree.parameters[0].type is uint8


def test_a_declared_variable_can_be_unset():
    @fs.compile
    def f(how):
        x: int32

        def read():
            return x

        if how > 1:
            x = 5
        return read() if how % 2 else x

    assert [outcome(f, how) for how in range(4)] == [UnboundLocalError, NameError, (int, "5"), (int, "5")]


def test_a_closure_shares_a_declared_variable():
    @fs.compile
    def counter(count: int8):
        def step():
            nonlocal count
            count += 100
            return count

        return step

    step = counter(0)
    assert (step(), outcome(step)) == (100, OverflowError)


@pytest.mark.parametrize(
    ("body", "words"),
    [("del a", "cannot delete 'a': it has a value type"), ("a: int64 = 1", "the parameter 'a' is int8, not int64")],
)
def test_refusals_give_the_line(body, words):
    with pytest.raises(SyntaxError, match=words) as caught:
        fs.compile(defined(f"def f(a: int8):\n    {body}", int8=int8, int64=int64)["f"])
    assert caught.value.lineno == 2


@pytest.mark.parametrize(
    ("subject", "words"), [("x + 1", "quote"), (len, "written in Python"), (int, "written in Python")]
)
def test_what_cannot_be_compiled(subject, words):
    with pytest.raises(TypeError, match=words):
        fs.compile(subject)


def multiply(a: Array[float64], b: Array[float64], c: Array[float64], n: int32):
    for i in range(n):
        for j in range(n):
            for k in range(n - 1, -1, -1):
                c[i * n + j] += a[i * n + k] * b[k * n + j]
    return c


def smooth(xs: Vector[float32], out: Array[float64]):
    n, best = len(xs), 0.0
    for i in range(1, n - 1):
        mean = (xs[i - 1] + xs[i] + xs[i + 1]) / 3
        best = max(best, abs(mean))
        out[i] = mean if mean > 0 else 0.0
    return best, out


def histogram(data: Array[uint8], counts: Array[int32]):
    for byte in data:
        if byte == 255:
            break
        if byte % 2 == 0:
            continue
        counts[byte >> 4] += 1
    else:
        return None
    return counts


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (multiply, lambda: (Array[float64](range(9)), Array[float64](range(9)), Array[float64].zeros(9), 3)),
        (smooth, lambda: (Vector[float32]([0.1, -5, 0.3, 7, 1]), Array[float64].zeros(5))),
        (histogram, lambda: (Array[uint8](range(256)), Array[int32].zeros(16))),
        (histogram, lambda: (Array[uint8](range(9)), Array[int32].zeros(16))),
    ],
)
def test_kernels_box_nothing(function, arguments):
    compiled = fs.compile(function)
    assert compiled(*arguments()) == function(*arguments())
    assert operations_in_loops(compiled) <= {"load_int", "load_float", "store_int", "store_float", "return", "clear"}


def test_a_call_in_a_kernel_gives_a_static_result():
    @fs.compile
    def norm(xs: Array[float64]):
        total = 0.0
        for x in xs:
            total += math.sqrt(x)
        return total

    assert norm(Array[float64]([4, 9])) == 5.0 and norm.tree.body.variables[0].type is float64


def test_ranges_count_as_pythons_do():
    def f(start: int64, stop: int64, step: int64):
        found = []
        for i in range(start, stop, step):
            found.append(i)
            if len(found) == 4:
                break
            i = stop = 0
        return found

    compiled, ends = fs.compile(f), [int64.min, int64.min + 1, -5, -1, 0, 1, 2, 7, 2**62, int64.max]
    for arguments in [(a, b, c) for a in ends for b in ends for c in ends]:
        assert outcome(compiled, *arguments) == outcome(f, *arguments)


def test_loops_over_sequences_follow_changes_and_subclasses():
    @fs.compile
    def drain(xs: Vector[int32]):
        seen = []
        for x in xs:
            seen.append(x)
            xs.pop()
        return seen

    class Backwards(Vector[int32]):
        def __iter__(self):
            return iter(self.tolist()[::-1][:1])

    assert (drain(Vector[int32](range(4))), drain(Backwards(range(4)))) == ([0, 1], [3])


def test_a_builtin_that_the_module_replaces_is_left_alone():
    source = "@fs.compile\ndef f(xs: fs.Array[fs.int8]):\n    return len(xs)\ndef len(xs):\n    return 'mine'"
    assert defined(source, fs=fs)["f"](Array[int8]()) == "mine"


def test_wrapping():
    @fs.compile(wrapping=True)
    def fnv(data: Array[uint8], seed=2166136261) -> uint32:
        state: uint32 = seed
        for byte in data:
            state = (state ^ byte) * 16777619
        return state

    @fs.compile(wrapping=True)
    def xorshift(x: uint64):
        x ^= x << 13
        x ^= x >> 7
        return x ^ x << 17, -x, ~x

    assert fnv(Array[uint8](b"hello")) == fnv(Array[uint8](b"hello"), 2166136261 - 2**32) == 0x4F9F2CAB
    middle = uint64.wrap(2**63 + 1 ^ 1 << 13) ^ uint64.wrap(2**63 + 1 ^ 1 << 13) >> 7
    assert xorshift(2**63 + 1) == tuple(map(uint64.wrap, (middle ^ middle << 17, -middle, ~middle)))


def test_conversions_are_static():
    def f(x: float64, n: int64):
        return uint8.wrap(n) + int8(n % 100) * 1000, float32(x), float(n), int(x), outcome(int32, x)

    assert fs.compile(f)(0.1, 999) == f(0.1, 999)


@fs.struct
class Point:
    x: float64
    y: int8


def test_structs():
    @fs.compile
    def farthest(points: Array[Point], origin: Point) -> Point:
        best: Point = origin
        for point in points:
            if point.x * point.y > best.x * best.y:
                best = point
        points[0] = best
        return best

    points = Array[Point]([Point(1, 1), Point(3, 100), Point(2, 2)])
    assert farthest(points, Point(0, 0)) == points[0] == Point(3, 100)
    assert outcome(farthest, points, (0, 0)) is TypeError


@fs.struct
class Body:
    at: Point
    mass: float32
    following: int64
    is_fixed: fs.boolean


def move(points: Vector[Point], by: float64):
    for i in range(len(points)):
        point = points[i]
        point = Point(point.x + by * point.y, point.y // 2)
        points[i] = Point(point.x, point.y + 1)
    return points


def weigh(bodies: Array[Body], start: Body):
    total, body = 0.0, start
    for _ in range(5):
        body = bodies[body.following]
        total += body.mass * body.at.x + bodies[-1].at.y * body.is_fixed - start.at.x
    return total


class Shifted(Vector[Point]):
    def __getitem__(self, index):
        return super().__getitem__(index - 1)

    def __setitem__(self, index, item):
        super().__setitem__(index, Point(-item.x, item.y))


def bodies(last):
    return Array[Body]([Body(Point(i, -i), 0.1, following, i > 0) for i, following in enumerate([2, 0, last])])


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (move, lambda: (Vector[Point]([Point(1, 100), Point(0.5, -3)]), 2.0)),
        (move, lambda: (Shifted([Point(1, 100), Point(0.5, -3)]), 2.0)),
        (weigh, lambda: (bodies(1), bodies(1)[1])),
        (weigh, lambda: (bodies(3), bodies(1)[1])),
    ],
)
def test_structs_in_kernels_have_no_box(function, arguments):
    compiled = fs.compile(function)
    for _ in range(3):
        assert outcome(compiled, *arguments()) == outcome(function, *arguments())
    assert not operations_in_loops(compiled) & {"call", "getattr", "getitem", "setitem"}


def test_a_store_of_a_struct_that_fails_changes_nothing():
    @fs.compile
    def store(points: Array[Point], index: int32, y):
        points[index] = Point(9, y)

    points = Array[Point]([Point(1, 2)])
    frozen = Array[Point].view(bytes(points))
    failures = outcome(store, points, 1, 0), outcome(store, points, 0, 128), outcome(store, frozen, 0, 0)
    assert failures == (IndexError, OverflowError, TypeError) and points[0] == frozen[0] == Point(1, 2)


def test_a_typed_loop_allocates_nothing():
    @fs.compile(tier="interpret")
    def total(xs: Array[int32]) -> int64:
        result: int64 = 0
        for x in xs:
            result += x
        return result

    xs = Array[int32].filled(100_000, 2**30)
    total(xs)
    tracemalloc.start()
    try:
        assert total(xs) == 100_000 * 2**30 and tracemalloc.get_traced_memory()[1] < 1000
    finally:
        tracemalloc.stop()
    assert operations_in_loops(total) == {"load_int"}
