"""`compile` and `generic` on Python functions, in the interpreter, and the cost of a guest's Python frames."""

import array
import sys
import tracemalloc
from typing import TypeVar

import pytest

import fastsite as fs

T = TypeVar("T")
ITEMS, CALLS = 10_000_000, 1000
interpreted = fs.compile(tier="interpret")


def total(xs: fs.Array[T]):
    result: fs.int64 = 0
    for x in xs:
        result += x
    return result


def first(xs: fs.Array[T]):
    return xs[0]


def test_generic_sum(race):
    ours, theirs = fs.Array[fs.int32](range(ITEMS)), array.array("i", range(ITEMS))
    generic = fs.generic(total, tier="interpret")
    assert generic(ours) == sum(theirs)
    sides = {"fastsite": lambda: generic(ours), "CPython": lambda: total(theirs), "sum": lambda: sum(theirs)}
    race(sides, {"fastest": 1}, per=ITEMS, rounds=3)


def test_generic_sum_allocates_nothing_per_item(record):
    generic, few, many = fs.generic(total, tier="interpret"), *(fs.Array[fs.int32](range(n)) for n in (100_000, ITEMS))

    def peak(xs):
        tracemalloc.start()
        try:
            generic(xs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    generic(few)
    record(lambda: {"fastsite": peak(many), "a hundredth of the items": peak(few)}, {"fastest": 1}, "bytes")


def test_generic_call_with_inference(race):
    generic, xs = fs.generic(first, tier="interpret"), fs.Array[fs.int32]([1])

    def calling(function):
        return lambda: [function(xs) for _ in range(CALLS)]

    sides = {"fastsite": calling(generic), "(instantiated)": calling(generic[fs.int32]), "CPython": calling(first)}
    race({**sides, "(subscripted each time)": lambda: [generic[fs.int32](xs) for _ in range(CALLS)]}, {}, per=CALLS)


def test_compiled_recursion(race):
    def make(decorate):
        @decorate
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)

        return lambda: fib(20)

    race({"fastsite": make(interpreted), "CPython": make(lambda function: function)}, {"CPython": 1})


def test_decorating(race):
    race({"fastsite": lambda: interpreted(total).prepare(), "(quote alone)": lambda: fs.quote(total)}, {})


def host(x):
    return x


def looker(x):
    return sys._getframe(1).f_lineno


def in_a_loop(callee):
    for i in range(CALLS):
        callee(i)


def once_a_frame(callee):
    def leaf(i):
        return callee(i)

    for i in range(CALLS):
        leaf(i)


def through_an_exception(callee):
    def leaf(i):
        raise KeyError(i)

    for i in range(CALLS):
        try:
            leaf(i)
        except KeyError:
            callee(i)


@pytest.mark.parametrize("callee", [id, host, looker], ids=lambda each: each.__name__)
@pytest.mark.parametrize("caller", [in_a_loop, once_a_frame, through_an_exception], ids=lambda each: each.__name__)
def test_calling_the_host(race, caller, callee):
    compiled = interpreted(caller)
    race({"fastsite": lambda: compiled(callee), "CPython": lambda: caller(callee)}, {}, per=CALLS)


@fs.struct
class Particle:
    x: fs.float64
    speed: fs.float32


def advance(particles: fs.Array[Particle], seconds: fs.float64):
    for i in range(len(particles)):
        particle = particles[i]
        particles[i] = Particle(particle.x + particle.speed * seconds, particle.speed)


def test_updating_an_array_of_structs(race):
    particles = fs.Array[Particle].filled(CALLS, Particle(0, 1))
    ours, native = interpreted(advance), fs.compile(advance, tier="native")
    sides = {"fastsite": lambda: ours(particles, 0.5), "CPython": lambda: advance(particles, 0.5)}
    race({**sides, "(native)": lambda: native(particles, 0.5)}, {"CPython": 1}, per=CALLS)
