import dataclasses
import enum
import functools
import itertools
import operator
from collections import namedtuple
from decimal import Decimal

import numpy
import pytest

import fastsite as fs
from fastsite import Guard, Rule
from tests.support import new_class, returning, site_of


@dataclasses.dataclass(frozen=True)
class Point:
    x: int


class Level(enum.IntEnum):
    ONE = 1


class Word(enum.StrEnum):
    A = "a"


class Colour(enum.Enum):
    RED = 1


def distinct_values():
    """Made afresh, so that equal values are not also identical."""
    text = "".join(["a", "b"])
    return [
        *(0, 1, True, False, 1.0, 0.0, -0.0, float("nan"), 10**30 + len(text), -1, -2, complex(0, 0), complex(0, -0.0)),
        *(Decimal("0"), Decimal("-0"), numpy.float32(0), numpy.float32(-0.0), numpy.float64(0), numpy.float64(-0.0)),
        *("a", text, b"a", text.encode(), None, ..., int, Level.ONE, Word.A, Colour.RED, Point(1), Point(2)),
        *((), (1,), (True,), (0.0,), (-0.0,), (1, (text, None)), (1, (text, int)), Single(1), frozenset([text])),
    ]


Single = namedtuple("Single", "x")


def test_equal_tells_apart_all_but_the_same_value():
    site = site_of(lambda x: Rule(Guard.equal(0, x), returning(repr(x))))
    for _ in range(3):
        assert [site(value) for value in distinct_values()] == [repr(value) for value in distinct_values()]
    assert site.stats.binds == len(distinct_values())


@pytest.mark.parametrize("make", [int, float, str, lambda n: (n, "x"), Point])
def test_values_are_found_among_thousands(make):
    site = site_of(lambda x: Rule(Guard.equal(0, x), returning(x)))
    for _ in range(2):
        assert all(site(make(n)) == make(n) for n in range(2000))
    assert site.stats.binds == 2000


def test_equal_never_compares_with_another_class():
    class Touchy:
        __hash__ = None

        def __eq__(self, other):
            pytest.fail("compared")

    def answer(x):
        return Rule(Guard.exact_type(0, Touchy) if type(x) is Touchy else Guard.equal(0, x), returning(type(x)))

    site = site_of(answer)
    assert [site(x) for x in (1, Point(1), (1,), Touchy(), Touchy())] == [int, Point, tuple, Touchy, Touchy]


def test_a_tuple_nested_too_deeply_is_an_error():
    value = ()
    for _ in range(300_000):
        value = (value,)
    with pytest.raises(RecursionError):
        Guard.equal(0, value)


@pytest.mark.parametrize("make", [list, new_class(), lambda: Point(1), new_class])
def test_identical_tells_equal_objects_apart(make):
    site = site_of(lambda x: Rule(Guard.identical(0, x), returning(id(x))))
    objects = [make() for _ in range(100)] + [None]
    assert [site(x) for x in objects * 2] == [id(x) for x in objects * 2]
    assert site.stats.binds == len(objects)


def test_a_guard_can_name_a_keyword():
    site = site_of(lambda *_, key, **__: Rule(Guard.exact_type("key", type(key)), returning(type(key))))
    for _ in range(2):
        assert [site(0, key=1), site(0, key="a"), site(other="a", key=1.0)] == [int, str, float]
    assert site.stats.binds == 3


def test_a_predicate_runs_after_the_other_guards():
    def answer(x, *, limit):
        if type(x) is not int:
            return Rule(Guard.exact_type(0, type(x)), returning("other"))
        small = x < limit
        return Rule(Guard.test(lambda x, limit: (x < limit) == small) & Guard.exact_type(0, int), returning(small))

    site = site_of(answer)
    for _ in range(2):
        assert [site(x, limit=5) for x in (1, 9, "a", 2)] == [True, False, "other", True]
    assert site.stats.binds == 3


def test_many_predicates_on_one_class_all_stay_bound():
    site = site_of(lambda n: Rule(Guard.test(lambda m: m == n), returning(n)))
    assert [site(n) for n in [*range(100)] * 2] == [*range(100)] * 2
    assert site.stats.binds == 100


def test_the_most_used_predicate_runs_first():
    tested = []
    site = site_of(lambda n: Rule(Guard.test(lambda m: tested.append(n) or m == n), returning(n)))
    for n in [*range(10), *[7] * 5000]:
        site(n)
    tested.clear()
    assert (site(7), tested) == (7, [7])


def test_exact_class_guards_the_argument_as_a_class():
    site = site_of(lambda cls: Rule(Guard.exact_class(0, cls, members=("size",)), returning(cls.size)))
    first, second = new_class(size=1), new_class(size=2)
    assert (site(first), site(second)) == (1, 2)
    first.size, second.other = 3, 0
    assert (site(first), site(second), site.stats.binds) == (3, 2, 3)


def test_an_assumption_ends_only_its_own_rules_and_can_be_used_again():
    rate, assumption = [1], fs.Assumption("rate")
    guard = Guard.exact_type(0, int) & Guard.assuming(assumption)
    site = site_of(lambda x: Rule(guard if type(x) is int else Guard.exact_type(0, str), returning(rate[0])))
    for new_rate in (1, 2, 3):
        rate[0] = new_rate
        assumption.invalidate()
        assert (site(0), site(0), site("")) == (new_rate, new_rate, 1)
    assert (site.stats.binds, site.stats.rules) == (4, 2)


def test_once_keeps_nothing():
    site = site_of(lambda x: Rule(Guard.once(), returning(x)))
    assert (site(1), site(2), site.rules) == (1, 2, [])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Guard.exact_type(0, 3), "needs a class"),
        (lambda: Guard.exact_type(-1, int), "counts positions from 0"),
        (lambda: Guard.identical(1.0, int), "by position or keyword"),
        (lambda: Guard.exact_types(int, members="area"), r"members=\('area',\)"),
        (lambda: Guard.equal(0, (1, [])), "unhashable"),
        (lambda: Guard.test(None), "must be callable"),
        (lambda: Guard() and Guard(), "join guards with &"),
        (lambda: Guard() & True, "unsupported operand"),
    ],
)
def test_a_bad_guard_names_its_cause(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize(
    "positions", [(0,), (1,), (0, 1), (1, 0), (0, 0, 2), (0, 1, 2), (0, 1, 2, 3), (1, 2, 4), (0, 5)]
)
def test_each_guarded_position_counts_and_no_other(positions):
    def classes(*args):
        return [type(args[i]) for i in positions if i < len(args)]

    def answer(*args):
        guards = [Guard.exact_type(i, type(args[i])) for i in positions if i < len(args)]
        return Rule(functools.reduce(operator.and_, guards, Guard()), returning(classes(*args)))

    site = site_of(answer)
    for args in [*itertools.product([1, "a", None], repeat=6)] * 2:
        assert site(*args) == classes(*args)
    assert site.stats.binds == 3 ** len(set(positions))
    assert [site(*args[:count]) for count in range(6)] == [classes(*args[:count]) for count in range(6)]
