import enum
import gc
import sys
import weakref

import pytest

import fastsite as fs
from fastsite import Guard, Rule
from tests.support import Asking, new_class, returning, run_python, site_of


def is_collected(ref):
    gc.collect()
    return ref() is None


class Base:
    def show(self):
        return "base"

    @classmethod
    def describe(cls, x):
        return "base"


def class_that_its_members_refer_to():
    class Child(Base):
        __slots__ = ("slot",)

        def show(self):
            return "child of " + super().show()

        @classmethod
        def describe(cls, x):
            return "child of " + super().describe(x)

        @staticmethod
        def plain(x):
            return "child of " + Child.__base__.__name__.lower()

        @property
        def size(self):
            return super()

    Child.family = [Child]
    return Child


@pytest.mark.parametrize("name", ["show", "describe", "plain"])
def test_a_class_is_collected_though_its_target_is_its_own_member(name):
    show = fs.by_type(lambda cls: getattr(cls, name), members=(name, "size", "slot", "family"))
    cls = class_that_its_members_refer_to()
    for _ in range(3):
        assert show(cls()) == show.dispatch(cls)(cls()) == "child of base"
        gc.collect()
    assert show.stats.binds == 1
    ref = weakref.ref(cls)
    del cls
    assert is_collected(ref)


def test_a_class_is_collected_though_it_is_its_own_target():
    clone = fs.by_type(lambda cls: cls)
    cls = new_class(__init__=lambda self, other=None: None)
    assert type(clone(cls())) is cls
    ref = weakref.ref(cls)
    del cls
    assert is_collected(ref)


@pytest.mark.parametrize(
    ("guard_of", "make"),
    [
        (lambda x: Guard.exact_type(0, type(x)), lambda: new_class()()),
        (lambda x: Guard.identical(0, x), lambda: new_class()()),
        (lambda x: Guard.equal(0, x), lambda: new_class()()),
        (lambda x: Guard.equal(0, x), lambda: enum.IntEnum("Level", "ONE").ONE),
    ],
)
def test_guards_hold_classes_and_instances_weakly(guard_of, make):
    site, x = site_of(lambda x: Rule(guard_of(x), id)), make()
    guard, ref = guard_of(x), weakref.ref(type(x))
    site(x)
    del x
    assert is_collected(ref), guard


def test_a_class_inside_a_tuple_key_is_collected():
    load, cls = fs.by_value(lambda key: len), new_class()
    assert load((cls, "name")) == 2
    ref = weakref.ref(cls)
    del cls
    assert is_collected(ref)


@pytest.mark.parametrize("members", [None, ()])
def test_a_new_class_at_an_old_address_meets_no_old_rule(members):
    site = site_of(lambda x: Rule(Guard.exact_type(0, type(x), members=members), returning(type(x).__name__)))
    addresses = set()
    for turn in range(60):
        cls = new_class(f"C{turn}")
        addresses.add(id(cls))
        assert site(cls()) == f"C{turn}"
        del cls
        gc.collect(0)
    if len(addresses) == 60:
        pytest.skip("the allocator used no address twice")


def test_a_new_instance_at_an_old_address_meets_no_old_rule():
    cls = new_class()
    site = site_of(lambda x: Rule(Guard.identical(0, x), returning(getattr(x, "turn", None))))
    for turn in range(100):
        x = cls()
        x.turn = turn
        assert site(x) == turn
        del x
        assert site(None) is None


def test_rules_of_dead_classes_do_not_pile_up():
    site = site_of(lambda x: Rule(Guard.exact_type(0, type(x)), id))
    for turn in range(3000):
        site(new_class()())
        if turn % 100 == 0:
            gc.collect()
    assert max(len(site.rules), len(site.shared_rules)) < 600


def site_with_a_fresh_target(weak=False, **options):
    refs = []

    def answer(x):
        target = returning(x)
        refs.append(weakref.ref(target))
        return Rule(Guard.equal(0, x), target, weak=weak)

    binder = Asking(answer)
    binder.shared_maxsize = options.get("maxsize", 100)
    return fs.CallSite(binder, **options), refs


def test_a_target_is_held_until_it_is_evicted_or_cleared():
    site, refs = site_with_a_fresh_target(maxsize=1)
    site(1)
    assert not is_collected(refs[0])
    site(2)
    assert is_collected(refs[0])
    site.cache_clear()
    assert is_collected(refs[1])


def test_a_dropped_site_frees_its_rules_though_its_binder_lives():
    site, refs = site_with_a_fresh_target()
    binder = site.binder
    site(1)
    del site
    assert refs[0]() is None
    assert fs.CallSite(binder)(1) == 1


def test_a_weak_target_that_died_is_bound_again():
    site, refs = site_with_a_fresh_target(weak=True)
    assert (site(1), is_collected(refs[0]), site(1), site.stats.binds) == (1, True, 1, 2)


def test_a_weak_bound_method_lasts_as_long_as_its_receiver():
    receivers = [new_class(echo=lambda self, *args, **kwargs: (args, kwargs))()]
    site = site_of(lambda *args, **kwargs: Rule(Guard(), receivers[0].echo if receivers else dict, weak=True))
    for _ in range(2):
        assert site(*range(20), key=1) == (tuple(range(20)), {"key": 1})
        assert site(key=1) == ((), {"key": 1})
    receivers.clear()
    assert (site(key=1), site.stats.binds) == ({"key": 1}, 3)


@pytest.mark.parametrize("route", ["target", "predicate", "pin"])
def test_a_cycle_through_a_site_is_collected(route):
    holder = []
    site = site_of(
        lambda: Rule(Guard.test(holder[0].__repr__) if route == "predicate" else Guard(), holder[0].__repr__)
    )
    holder.append(site)
    site()
    if route == "pin":
        site.pin(site)
    ref = weakref.ref(site)
    holder.clear()
    del site
    assert is_collected(ref)


def test_hits_misses_and_errors_leak_no_reference():
    x, target = new_class()(), returning(None)
    sites = [
        site_of(lambda x: Rule(Guard.exact_type(0, type(x), members=("a",)) & Guard.test(bool), target)),
        site_of(lambda x: Rule(Guard.identical(0, x), target, weak=True), maxsize=0),
        site_of(lambda x: Rule(Guard.identical(0, None), target)),
    ]

    def counts_after_calls():
        for _ in range(500):
            type(x).other = 1
            sites[0](x), sites[1](x), sites[0].lookup(x), sites[0].target, sites[0].rules
            pytest.raises(fs.BindingError, sites[2], x)
        gc.collect()
        return [sys.getrefcount(obj) for obj in (x, type(x), target)]

    assert counts_after_calls() == counts_after_calls()


@pytest.mark.parametrize("link", ["site.pin(chain); chain = site", "chain = fs.raising(chain)"])
def test_a_million_long_chain_is_freed(link):
    source = f"""
        import fastsite as fs
        binder, chain = fs.Binder(), id
        for _ in range(1_000_000):
            site = fs.CallSite(binder)
            {link}
        del chain, site
        print("freed")
    """
    assert run_python(source) == "freed"
