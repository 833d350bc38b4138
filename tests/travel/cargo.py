"""One of everything that travels. Tests import this, and also run it as `__main__`, which no worker can import."""

import abc
import asyncio
import inspect
import threading
import xml.dom.minidom
from collections.abc import Callable
from types import SimpleNamespace
from typing import Annotated, TypeVar

import fastsite as fs
from fastsite import expr as E
from fastsite import messages as M
from fastsite import multipledispatch
from fastsite.hosting import Scope

T = TypeVar("T")
Total = fs.int64  # only an annotation of a variable names this
RATE = 3
items = threading.Lock()  # cannot be pickled, and has the name of a parameter


@fs.struct
class Point:
    x: fs.int32
    y: fs.float64 = 0.5

    def from_origin(self):
        return self.x - ORIGIN.x


@fs.struct
class Line:
    start: Point
    end: Point = Point(9)


ORIGIN = Point(1)


class Samples(fs.Vector[fs.float32]):
    def mean(self):
        return sum(self) / len(self)


class Solid(abc.ABC):
    @fs.dispatch
    def scale(self, by: int):
        return "whole"

    @fs.dispatch
    def scale(self, by: float):  # noqa: F811
        return "part"

    @fs.singledispatchmethod
    def kind(self, value):
        return "thing"

    @kind.register
    def _(self, value: str):
        return "text"

    @fs.compile
    def weight(self):
        return RATE * 2


def is_short(text):
    return len(text) < 3


@fs.dispatch
def size(value: list):
    """Counts leaves."""
    return sum(map(size, value))


@fs.dispatch
def size(value: Annotated[str, fs.when(is_short)] | Point):  # noqa: F811
    return 1


@fs.dispatch
def size(value: fs.Array[fs.int32]):  # noqa: F811
    return len(value)


size.unit = "leaves"


@fs.dispatch
async def later(value: int):
    return value + 1


@fs.singledispatch
def depth(value):
    return 0


@depth.register
def _(value: list):
    return 1 + max(map(depth, value))


@fs.by_type
def describe(cls):
    return (lambda value: [*map(describe, value)]) if cls is list else repr


@fs.compile
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@fs.compile
def tag_of(text, suffix=RATE):
    return f"{xml.dom.minidom.parseString(text).firstChild.tagName}{suffix}"


@fs.compile(threshold=2)
def sum_x(items: fs.Array[Point]) -> fs.int64:
    total: fs.int64 = 0
    for point in items:
        total += point.x * RATE
    return total


@fs.generic
def count_above(items: fs.Array[T], least: T) -> fs.int64:
    count: Total = 0
    for item in items:
        count += 1 if item > least else 0
    return count


@fs.generic
def nest(value: T, times: fs.int64):
    return nest((value,), times - 1) if times else value


def counter():
    count = 0

    @fs.compile
    def step():
        nonlocal count
        count += RATE
        return count

    return SimpleNamespace(step=step, read=fs.compile(lambda: count))


def plain(items: fs.Array[Point]):
    return fs.Vector[Point](items)


def check_size(copy):
    assert copy(["a", [Point(1), fs.Array[fs.int32]([1, 2])]]) == 4
    assert (copy.unit, copy.__name__) == ("leaves", "size") and "Counts leaves" in copy.__doc__


def check_counter(copy):
    assert copy.step() == copy.read() > 0


def check_sum(copy):
    assert [copy(fs.Array[Point]([Point(1), Point(2)])) for _ in range(4)] == [9] * 4


def bag():
    made = fs.Expando(a=1)
    made.me = made
    return made


def language():
    made = fs.Language("tongue")
    made.extend(str, "twice", twice)
    return made


def twice(text):
    return text * 2


def halve(value: int | list[int], by: int = 2):
    return value / by if isinstance(value, int) else sum(value)


def choose(key):
    return twice


def dispatcher():
    made = multipledispatch.Dispatcher("double")
    made.add((str,), twice)
    return made


def cargo():
    """Each thing, with a function of its copy that returns True or None if that works."""
    x, add = E.parameter("x"), fs.python.binder(M.Binary("+"))
    tree = E.lambda_([x], E.dynamic(add, x, E.index(E.array(fs.int32, 5), 0)))
    return {
        "struct": (Line(Point(3)), lambda it: it == Line(Point(3, 0.5), Point(9)) and it.start.from_origin() == 2),
        "struct class": (Line, lambda it: it(Point(1)).end.x == 9 and it.itemsize == 32),
        "array": (fs.Array[fs.int16]([1, -2]), lambda it: type(it) is fs.Array[fs.int16] and list(it) == [1, -2]),
        "array of structs": (fs.Array[Point]([Point(4)]), lambda it: it[0].from_origin() == 3),
        "array of arrays": (fs.Vector[fs.Array[str]]([fs.Array[str]("ab")]), lambda it: it[0][1] == "b"),
        "array class": (fs.Array[Point], lambda it: it is fs.Array[Point]),
        "array subclass": (Samples([1, 2]), lambda it: it.mean() == 1.5),
        "annotated function": (plain, lambda it: it([Point(1)])[0].x == 1),
        "methods": (Solid(), lambda it: (it.scale(1.5), it.kind(""), it.weight()) == ("part", "text", 6)),
        "dispatch": (size, check_size),
        "coroutines": (later, lambda it: inspect.iscoroutinefunction(it) and asyncio.run(it(1)) == 2),
        "singledispatch": (depth, lambda it: it([[0], 1]) == 2 and it.dispatch(list) is it.registry[list]),
        "unnamed singledispatch": (fs.singledispatch(twice), lambda it: it(2) == 4),
        "unnamed dispatch": (fs.dispatch(halve), lambda it: it(4) == it([4]) / 2 == 2),
        "unnamed by_value": (fs.by_value(choose), lambda it: it("a") == "aa"),
        "by_type": (describe, lambda it: it([1, ["a"]]) == ["1", ["'a'"]]),
        "multipledispatch": (dispatcher(), lambda it: it("a") == "aa"),
        "site": (fs.python.site(M.GetMember("real")), lambda it: it(2) == 2),
        "typed site": (fs.CallSite[Callable[[fs.int8, fs.int8], fs.int8]](add), lambda it: it(1, 2) == 3),
        "language": (language().site(M.InvokeMember("twice")), lambda it: it("a") == "aa"),
        "expando": (bag(), lambda it: it.me is it and it.a == 1),
        "scope": (Scope({"a": 1}), lambda it: it["a"] == 1),
        "tree": (tree, lambda it: fs.compile(it)(1) == 6),
        "quoted tree": (fs.quote(lambda n: fibonacci(n) * RATE), lambda it: fs.compile(it)(6) == 24),
        "compiled tree": (fs.compile(tree), lambda it: it(1) == 6),
        "compiled with globals": (fs.compile(E.global_("RATE"), globals=globals()), lambda it: it() == 3),
        "recursive function": (fibonacci, lambda it: it(10) == 55),
        "function with a submodule": (tag_of, lambda it: it("<a/>") == "a3"),
        "typed function": (sum_x, check_sum),
        "closures": (counter(), check_counter),
        "generic": (count_above, lambda it: it(fs.Array[fs.int8]([1, 5]), 2) == it[str](fs.Array[str]("az"), "m") == 1),
        "recursive generic": (nest, lambda it: it(1, 2) == ((1,),)),
        "unnamed generic": (fs.generic(first), lambda it: it(fs.Array[fs.int8]([7])) == 7),
        "instantiation": (count_above[fs.int8], lambda it: it(fs.Array[fs.int8]([1, 5]), 2) == 1),
    }


def first(items: fs.Array[T]) -> T:
    return items[0]


def inspect_on_arrival(thing, check, kind):
    """Runs in the worker, and sends the thing back."""
    assert type(thing).__name__ == kind
    assert check(thing) in (True, None)
    return thing
