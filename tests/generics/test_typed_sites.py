import copy
import operator
import pickle
import typing
import weakref
from collections.abc import Callable, Sized

import cloudpickle
import numpy as np
import pytest

import fastsite as fs
from tests.generics.support import Point, collect
from tests.support import Asking, new_class, run_threads

Repeat = fs.CallSite[Callable[[fs.int8, str], str]]


class Always(fs.Binder):
    def __init__(self, target):
        self.target, self.seen = target, []

    def bind(self, call):
        self.seen.append([getattr(one, "__name__", one) for one in call.static_types])
        return fs.Rule(fs.Guard(), self.target)


def test_the_class_comes_from_the_generic_cache():
    assert Repeat is fs.CallSite[typing.Callable[[fs.int8, str], str]] is fs.CallSite[fs.int8, str, str]
    assert issubclass(Repeat, fs.CallSite) and Repeat.definition is fs.CallSite
    assert Repeat.type_args == (fs.int8, str, str)
    assert Repeat.variant is fs.CallSite[Callable[[fs.int8, bytes], None]].variant
    assert Repeat.variant is not fs.CallSite[Callable[[fs.int16, str], str]].variant
    assert "variant [int8, object, object], shared by" in fs.explain(Repeat)
    assert fs.CallSite[Callable[[fs.int8, typing.AnyStr], typing.AnyStr]][str] is Repeat


def test_a_value_argument_needs_no_guard():
    seen = []
    signature = Callable[[fs.int8, fs.float64, fs.float32, fs.boolean, Point], None]
    site = fs.CallSite[signature](Always(lambda *args: seen.append([(type(arg), arg) for arg in args])))
    site(1, 2.0, 0.1, True, Point(1))
    site(True, 2, np.float32(0.1), np.True_, Point(1))
    assert seen == [[(int, 1), (float, 2.0), (float, fs.float32(0.1)), (bool, True), (Point, Point(1))]] * 2
    assert site.stats.binds == 1
    assert site.binder.seen == [["int8", "float64", "float32", "boolean", "Point"]]


@pytest.mark.parametrize("enter", [lambda site: site, lambda site: site.lookup, lambda site: site.target])
def test_arguments_are_checked_cold_and_warm(enter):
    site = Repeat(Always(operator.mul))
    for _ in range(2):
        for args, kwargs, error, message in [
            ((128, "a"), {}, OverflowError, r"in argument 0 of a CallSite\[int8, str, str\]"),
            ((1.0, "a"), {}, TypeError, "int8 takes an integer"),
            ((1, b"a"), {}, TypeError, "argument 1 of .* must be str, not 'bytes'"),
            ((1,), {}, TypeError, "takes 2 arguments, not 1"),
            ((1, "a"), {"c": 1}, TypeError, "no keyword"),
        ]:
            with pytest.raises(error, match=message):
                enter(site)(*args, **kwargs)
        assert site(2, "a") == "aa"
    assert site.lookup(np.int8(1), "a") is operator.mul


def test_results_are_checked_and_converted_even_when_pinned():
    site = fs.CallSite[Callable[[Sized], fs.uint8]](Always(lambda items: np.int64(len(items))))
    assert type(site("abc")) is int
    with pytest.raises(OverflowError, match="in the result of"):
        site(bytes(256))
    site.pin(repr)
    with pytest.raises(TypeError, match="uint8 takes an integer"):
        site("a")
    with pytest.raises(TypeError, match="must be Sized"):
        site(1)
    site.unpin()
    assert site([]) == 0


def test_guards_still_choose_among_rules():
    binder = Asking(
        lambda n, x: fs.Rule(fs.Guard.equal(0, n) & fs.Guard.exact_type(1, type(x)), lambda *_: (n, type(x)))
    )
    site = fs.CallSite[Callable[[fs.int64, object], tuple]](binder)
    calls = [(1, "a"), (2, "a"), (1, b"a"), (True, "b")] * 2
    assert [site(*call) for call in calls] == [(n, type(x)) for n, x in calls]
    assert site.stats.binds == 3


def test_rules_are_shared_only_within_a_signature():
    binder = Always(operator.mul)
    for cls in (Repeat, Repeat, fs.CallSite[Callable[[fs.int16, str], str]], fs.CallSite):
        site = cls(binder)
        assert site(2, "a") == "aa"
        vars(binder).setdefault("sites", []).append(site)
    assert binder.seen == [["int8", "str"], ["int16", "str"], ["object", "object"]]


def test_shared_rules_keep_no_class_of_a_signature_alive():
    binder, cls = Always(id), new_class()
    survivor = fs.CallSite(binder)
    survivor(1)
    fs.CallSite[Callable[[cls], int]](binder)(cls())
    ref = weakref.ref(cls)
    del cls
    collect()
    assert ref() is None
    assert sorted(rule.ended for rule in survivor.shared_rules) == [False, True]


def test_a_weak_target_that_dies_is_bound_again():
    targets = []
    site = Repeat(
        Asking(lambda n, text: targets.append(lambda *_: text) or fs.Rule(fs.Guard(), targets[-1], weak=True))
    )
    assert site(1, "a") == site(1, "b") == "a"
    targets.clear()
    collect()
    assert site(1, "c") == "c"


class Labelled(Repeat):
    pass


@pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps])
@pytest.mark.parametrize("cls", [Repeat, Labelled])
def test_pickles_and_copies_keep_the_signature(cls, dumps):
    site = cls(Always(operator.mul), maxsize=3)
    for made in (pickle.loads(dumps(site)), copy.copy(site)):
        assert (type(made), made.maxsize, made(2, "a")) == (cls, 3, "aa")
        with pytest.raises(OverflowError):
            made(200, "a")
    assert pickle.loads(pickle.dumps(cls)) is cls


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fs.CallSite[int], "is written Callable"),
        (lambda: fs.CallSite[Callable[..., int]], "is written Callable"),
        (lambda: fs.CallSite[Callable[[3], int]], "type argument"),
        (lambda: fs.CallSite[()], "has a result"),
        (lambda: fs.CallSite[Callable[[int] * 65, int]], "at most 64"),
        (lambda: Repeat[Callable[[], int]], "takes no signature"),
        (lambda: Repeat.__base__(Always(id)), "expected a class such as"),
        (lambda: Repeat.__new__(Repeat)(1, "a"), "no binder"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(TypeError, match=message):
        make()


@pytest.mark.parametrize("count", [0, 64])
def test_fewest_and_most_parameters(count):
    site = fs.CallSite[Callable[[fs.float32] * count, fs.float64]](Always(lambda *args: sum(args)))
    assert site(*[1] * count) == site(*[1.0] * count) == count


def test_threads_call_while_others_pin_and_clear():
    site = Repeat(Always(operator.mul))

    def call():
        assert all(site(n % 3, "a") == "a" * (n % 3) for n in range(5000))

    def disturb():
        for _ in range(500):
            site.pin(lambda n, text: text * n)
            site.cache_clear()
            site.unpin()

    run_threads(call, call, disturb)
