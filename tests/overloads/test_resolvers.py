import abc
import copy
import pickle

import cloudpickle
import pytest

import fastsite as fs
from tests.support import new_class, returning, use_up_version_tags


def echo(*args, **kwargs):
    return args, kwargs


class Counting:
    """A resolver whose target returns the keys."""

    def __init__(self):
        self.asked = []

    def __call__(self, *keys):
        self.asked.append(keys)
        return returning(keys)


@fs.by_type(on=0)
def named(cls):
    """Says what it is."""
    return returning(cls.__name__)


def find_echo(cls):
    return echo


def test_the_resolver_is_asked_once_for_calls_and_lookups():
    resolver = Counting()
    function = fs.by_type(resolver)
    assert function(1) == function(2, "more", key=3) == function.dispatch(int)() == (int,)
    assert function.dispatch(str)() == function("a") == (str,)
    assert resolver.asked == [(int,), (str,)]


def test_the_target_gets_all_the_arguments():
    assert fs.by_type(find_echo)(1, 2, key=3) == ((1, 2), {"key": 3})


def test_on_chooses_the_keys():
    assert fs.by_type(Counting(), on=(2, 0))(1, None, "a") == (str, int)
    assert fs.by_value(Counting(), on=1)(None, "json") == ("json",)
    assert fs.by_value(on="form")(Counting())(None, other=1, form="json") == ("json",)


def test_values_of_different_classes_are_different_keys():
    function = fs.by_value(Counting())
    assert [repr(function(x)[0]) for x in (1, True, 1.0, 1)] == ["1", "True", "1.0", "1"]


def test_an_unhashable_key_is_resolved_each_time():
    function, key = fs.by_value(lambda key: returning(len(key))), []
    for size in range(50):
        assert function(key) == size
        key.append(0)


def test_it_binds_as_a_method():
    cls = new_class(visit=fs.by_type(Counting(), on=(0, 1)))
    bound = cls().visit
    assert cls().visit(1) == bound(1) == cls.visit(cls(), 1) == (cls, int)


def test_the_resolver_may_clear_the_cache():
    table = {}

    def resolve(cls):
        if not table:
            table[int] = returning("registered late")
            function.cache_clear()
        return table[cls]

    function = fs.by_type(resolve)
    assert [function(1), function(1), function(1)] == ["registered late"] * 3
    table[int] = returning("replaced")
    function.cache_clear()
    assert function(1) == function.dispatch(int)() == "replaced"


def test_a_late_abc_registration_is_seen():
    base, cls = abc.ABCMeta("Base", (), {}), new_class()
    function = fs.by_type(lambda cls: returning(issubclass(cls, base)))
    assert function(cls()) is False
    base.register(cls)
    assert function(cls()) is function.dispatch(cls)() is True


@pytest.mark.parametrize("prepare", [id, use_up_version_tags])
def test_a_class_that_is_always_written_is_right_and_seldom_bound(prepare):
    cls = new_class(size=0)
    prepare(cls)
    function = fs.by_type(lambda cls: returning(cls.size))
    for cls.size in range(10_000):
        assert function(cls()) == function.dispatch(cls)() == cls.size
    assert function.stats.binds < 150


def test_a_site_that_has_settled_caches_again():
    resolver, cls, quiet = Counting(), new_class(), new_class()
    function = fs.by_type(resolver)
    for cls.count in range(100):
        function(cls())
    for _ in range(150_000):
        function(quiet())
    resolver.asked.clear()
    assert (function(quiet()), resolver.asked) == ((quiet,), [])


def test_members_keeps_the_answer_through_other_writes():
    resolver, cls = Counting(), new_class()
    function = fs.by_type(resolver, members=("encode",))
    for cls.count in range(2000):
        function(cls())
    cls.encode = None
    function(cls())
    assert len(resolver.asked) == 2


def test_endless_keys_stay_bounded():
    function = fs.by_value(Counting(), maxsize=16)
    assert all(function(n) == (n,) for n in range(20_000))
    assert (function.stats.rules <= 16, function.stats.binds < 500) == (True, True)


def test_it_is_named_after_its_resolver_and_travels():
    assert (named.__name__, named.__doc__) == ("named", "Says what it is.")
    assert pickle.loads(pickle.dumps(named)) is copy.deepcopy(named) is named
    assert pickle.loads(pickle.dumps(fs.by_type(find_echo, on=1)))(1, 2) == ((1, 2), {})
    local = cloudpickle.loads(cloudpickle.dumps(fs.by_value(lambda key: lambda key: key * 2)))
    assert local(4) == local.dispatch(4)(4) == 8


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: fs.by_type(3), "needs a resolver"),
        (lambda: fs.by_type(find_echo, on=()), "from 1 to 16 arguments"),
        (lambda: fs.by_type(find_echo, on=-1), "counts positions from 0"),
        (lambda: fs.by_type(find_echo, members="size"), "collection of names"),
        (lambda: fs.by_type(find_echo, on=1)(0, key=1), r"find_echo\(\) dispatches on positional argument 1"),
        (lambda: fs.by_type(find_echo).dispatch(int, int), "takes 1 positional"),
        (lambda: fs.by_type(repr)(0), r"repr\(<class 'int'>\) returned .*, which is not callable"),
    ],
)
def test_misuse_names_its_cause(use, message):
    with pytest.raises((TypeError, ValueError), match=message):
        use()
