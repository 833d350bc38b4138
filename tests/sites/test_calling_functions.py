"""A site lays out the frame of a Python target itself where it can. Each kind of function must not notice."""

import asyncio
import inspect
import itertools
import sys

import pytest

from fastsite import Guard, Rule
from tests.support import outcome, site_of


def through_site(target):
    return site_of(lambda *args, **kwargs: Rule(Guard.exact_types(*map(type, args)), target))


PARAMETERS = [
    "",
    "a",
    "a, b",
    "a, /, b=[]",
    "a=1, b=2, c=3",
    "a, *rest",
    "a, *, b=5",
    "a, *, b",
    "a, b, /",
    "a, b, *, c",
    "*, a, b",
    "a, b=2, **more",
]


@pytest.mark.parametrize("parameters", PARAMETERS)
def test_arguments_are_matched_as_in_a_direct_call(parameters):
    target = eval(f"lambda {parameters}: locals()")
    site = through_site(target)
    keywords = [names for count in range(4) for names in itertools.permutations("abc", count)]
    for nargs, names, _ in itertools.product(range(5), keywords, range(3)):
        args, kwargs = [[i] for i in range(nargs)], {name: name for name in names}
        assert outcome(site, *args, **kwargs) == outcome(target, *args, **kwargs)


def test_closures_generators_and_coroutines():
    offset = 10

    def closure(x):
        return (lambda: x + offset)()

    def generator(x):
        yield from range(x)

    async def coroutine(x):
        return x

    for target, finish, expected in [(closure, int, 12), (generator, list, [0, 1]), (coroutine, asyncio.run, 2)]:
        site = through_site(target)
        assert [finish(site(2)) for _ in range(30)] == [expected] * 30


def test_new_code_and_defaults_take_effect():
    def target(x, y=1):
        return x + y

    site = through_site(target)
    assert [site(1) for _ in range(30)] == [2] * 30
    target.__defaults__ = (0, 0, 5)
    assert site(1) == 6
    target.__defaults__ = None
    assert outcome(site, 1) == outcome(target, 1)
    target.__code__ = (lambda x: -x).__code__
    assert site(1) == -1


def test_the_frame_is_an_ordinary_one():
    site, events = through_site(lambda x: inspect.currentframe()), []
    for _ in range(30):
        frame = site("kept")
    assert (frame.f_locals["x"], frame.f_back) == ("kept", inspect.currentframe())
    previous = sys.getprofile()
    sys.setprofile(lambda frame, event, arg: events.append((event, frame.f_code.co_name)))
    site("traced")
    sys.setprofile(previous)
    assert {("call", "<lambda>"), ("return", "<lambda>")} <= set(events)


def test_recursion_crosses_frame_chunks_and_meets_the_limit():
    site = through_site(lambda n: n and 1 + site(n - 1))
    assert site(300) == 300
    with pytest.raises(RecursionError):
        site(10**6)
    assert site(300) == 300
