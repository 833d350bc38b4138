import copy
import operator
import pickle
import random
import sys
import tracemalloc

import pytest

import fastsite as fs
from fastsite import Guard, Rule
from tests.support import FREE_THREADED, Asking, new_class, returning, run_python, site_of


class Add(fs.Binder):
    def bind(self, call):
        return Rule(Guard.exact_types(*map(type, call.args), members=()), operator.add)


def by_name(x):
    return Rule(Guard.exact_type(0, type(x)), returning(type(x).__name__))


def instances(count):
    return [new_class(f"C{i}")() for i in range(count)]


def test_a_site_binds_once_for_each_kind_of_call():
    site = fs.CallSite(Add())
    assert [site(1, 2), site(3, 4), site("a", "b"), site(5, 6)] == [3, 7, "ab", 11]
    assert (site.stats.binds, site.stats.rules, site.stats.misses) == (2, 2, 2)


@pytest.mark.skipif(FREE_THREADED, reason="hits are estimated")
def test_hits_are_counted_exactly():
    site = fs.CallSite(Add())
    for calls in range(3000):
        assert site.stats.hits == max(0, calls - 1)
        site(1, 2)


def test_the_binder_sees_the_call():
    seen = []

    class Spy(fs.Binder):
        def bind(self, call):
            seen.append((call.args, call.kwargs, call.static_types, call.unstable))
            return Rule(Guard(), lambda *args, **kwargs: (args, kwargs))

    assert fs.CallSite(Spy())(1, self=2) == ((1,), {"self": 2})
    assert seen == [((1,), {"self": 2}, (object,), False)]


def test_a_rule_holds_only_for_its_call_shape():
    site = site_of(lambda *args, **kwargs: Rule(Guard(), returning((len(args), tuple(kwargs)))))
    for _ in range(2):
        assert site() == (0, ())
        assert site(1, 2) == (2, ())
        assert site(1, a=2) == (1, ("a",))
        assert site(1, b=2) == (1, ("b",))
        assert site(a=1, b=2) == (0, ("a", "b"))
        assert site(b=1, a=2) == (0, ("b", "a"))
        assert site(1, **{"".join(["lo", "ng"]): 2}) == (1, ("long",))
    assert site.stats.binds == 7


def test_a_call_with_many_arguments_guards_them_all():
    site = site_of(lambda *args: Rule(Guard.exact_types(*map(type, args)), returning(type(args[-1]))))
    assert [site(*[0] * 99, last) for last in (1, "a", 1, "a")] == [int, str, int, str]
    assert site.stats.binds == 2


def test_thousands_of_rules_stay_bound():
    site, objects = site_of(by_name), instances(3000)
    for _ in range(2):
        assert [site(x) for x in objects] == [type(x).__name__ for x in objects]
    assert (site.stats.binds, site.stats.unstable) == (3000, False)


def test_the_chain_follows_use():
    site, objects = site_of(by_name), instances(8)
    for order in ([0, 1], [7, 5], [1, 0]):
        for index in random.Random(1).choices([*order, 3, 4, 6], [7500, 2500, 1, 1, 1], k=100_000):
            site(objects[index])
        assert [rule.target() for rule in site.target][:2] == [f"C{i}" for i in order]
        assert list(site.target.shares) == sorted(site.target.shares, reverse=True)
    assert site.target(objects[3]) == "C3"


@pytest.mark.parametrize("maxsize", [0, 1, 2, 5, 50])
def test_both_levels_are_bounded(maxsize):
    binder = Asking(by_name)
    binder.shared_maxsize = 2 * maxsize
    site = fs.CallSite(binder, maxsize=maxsize)
    for x in instances(300) * 2:
        assert site(x) == type(x).__name__
    assert (len(site.rules), len(site.shared_rules)) == (maxsize, 2 * maxsize)


def test_eviction_spares_the_hot_rule():
    site, (hot, *cold) = site_of(by_name, maxsize=8), instances(100)
    for x in cold:
        for _ in range(1000):
            site(hot)
        site(x)
    assert site.stats.misses == 100


def test_a_second_site_finds_the_rule_in_l2():
    binder = Add()
    first, second = fs.CallSite(binder), fs.CallSite(binder)
    assert first(1, 2) == second(1, 2) == second(2, 1) == 3
    assert (second.stats.binds, second.stats.shared_hits) == (0, 1)


def test_an_evicted_rule_comes_back_from_l2():
    site, objects = site_of(by_name, maxsize=1), instances(2)
    assert [site(x) for x in objects * 2] == ["C0", "C1", "C0", "C1"]
    assert (site.stats.binds, site.stats.shared_hits, site.stats.evictions) == (2, 2, 3)


def test_clearing_a_site_or_its_binder():
    answers = iter("abcd")
    binder = Asking(lambda: Rule(Guard(), returning(next(answers))))
    first, second = fs.CallSite(binder), fs.CallSite(binder)
    assert (first(), second()) == ("a", "a")
    first.cache_clear()
    assert (first(), second()) == ("b", "a")
    binder.cache_clear()
    assert (first(), second()) == ("c", "c")


def test_a_site_that_keeps_missing_tells_its_binder():
    class Adaptive(fs.Binder):
        def bind(self, call):
            return Rule(Guard() if call.unstable else Guard.equal(0, call.args[0]), abs)

    site = fs.CallSite(Adaptive(), maxsize=8)
    assert [site(-n) for n in range(1000)] == list(range(1000))
    assert site.stats.binds < 100


def test_pin_overrides_the_rules_until_unpin():
    site = fs.CallSite(Add())
    site.pin(operator.sub)
    assert site(5, 3) == 2
    site.unpin()
    assert site(5, 3) == 8
    site.pin(operator.mul)
    site.cache_clear()
    assert (site(5, 3), site.target, site.lookup(5, 3)) == (15, operator.mul, operator.mul)
    assert "pinned to mul" in fs.explain(site)


def test_lookup_does_not_call():
    site = site_of(lambda x: Rule(Guard(), pytest.fail))
    assert site.lookup(1) is site.lookup(2) is pytest.fail
    assert site.stats.binds == 1


def test_a_failed_bind_can_be_a_rule():
    site = site_of(lambda x: Rule(Guard.exact_type(0, type(x)), fs.raising(TypeError, "no such operation")))
    errors = [pytest.raises(TypeError, site, 1).value for _ in range(2)]
    assert errors[0] is not errors[1]
    assert (str(errors[1]), site.stats.binds) == ("no such operation", 1)


def test_a_subclass_is_callable_and_can_override_the_call():
    class Plain(fs.CallSite):
        pass

    class Doubling(fs.CallSite):
        def __call__(self, *args):
            return 2 * super().__call__(*args)

    assert (Plain(Add())(1, 2), Doubling(Add())(1, 2)) == (3, 6)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda site: pickle.loads(pickle.dumps(site))])
def test_a_copy_has_the_binder_and_no_rules(duplicate):
    site = fs.CallSite(Add(), maxsize=7)
    site.binder.note = "kept"
    site(1, 2)
    other = duplicate(site)
    assert (other.rules, other.maxsize, other.binder.note, other(1, 2)) == ([], 7, "kept", 3)


def test_explain_shows_each_level():
    site = fs.CallSite(Add())
    site(1, 2)
    lines = fs.explain(site).splitlines()
    rule = "(_, _) if type(args[0]) is int (members=()) & type(args[1]) is int (members=()) -> add"
    assert lines[1:] == [
        "L0, by share of recent calls:",
        f"  100%  {rule}",
        "L1, 1 of at most 8192 rules:",
        f"  {rule}",
        "L2, 1 of at most 16384 rules:",
        f"  {rule}",
    ]
    assert fs.explain(site, "a", "b") == "this call runs add"
    with pytest.raises(TypeError, match="cannot explain a 'int' object"):
        fs.explain(3)


def test_a_hit_allocates_nothing():
    def target(x, key=None):
        return None

    site = site_of(lambda x, **_: Rule(Guard.exact_type(0, type(x)) & Guard.same_abcs(), target))
    objects = instances(50) * 20

    def peak_of_calls(function):
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        for x in objects:
            function(x)
            function(x, key=x)
        return tracemalloc.get_traced_memory()[1] - before

    tracemalloc.start()
    try:
        peaks = [peak_of_calls(function) for function in (site, target, site, target)]
    finally:
        tracemalloc.stop()
    assert peaks[2] <= peaks[3]


def test_an_uncalled_site_is_small():
    assert sys.getsizeof(fs.CallSite(Add())) <= 200


def test_dispatch_loads_no_other_layer():
    loaded = run_python("import sys; from fastsite import singledispatch; print(*sys.modules)").split()
    assert not {"fastsite.expr", "fastsite.compiler", "inspect"} & set(loaded)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fs.CallSite(Add), "instance of a Binder subclass"),
        (lambda: fs.CallSite(Add(), maxsize=-1), "cannot be negative"),
        (lambda: fs.CallSite(Add()).__init__(Add()), "keeps the binder"),
        (lambda: fs.CallSite.__new__(fs.CallSite)(1), "has no binder"),
        (lambda: fs.CallSite(Add()).pin(3), "only to a callable"),
        (lambda: fs.CallSite(fs.Binder())(), "does not override bind"),
        (lambda: Rule(Guard(), 3), "must be callable"),
        (lambda: Rule(Guard(), str.upper, weak=True), "takes weak references"),
    ],
)
def test_misuse_names_its_cause(make, message):
    with pytest.raises((TypeError, ValueError, NotImplementedError), match=message):
        make()
