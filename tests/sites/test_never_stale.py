import abc
import contextlib
import inspect
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsite as fs
from fastsite import Guard, Rule
from tests.support import Asking, new_class, returning, site_of, use_up_version_tags

MEMBERS = pytest.mark.parametrize("members", [None, ("size",)])
TAGS = pytest.mark.parametrize("prepare", [id, use_up_version_tags], ids=["tagged", "untagged"])


def size_site(members):
    return site_of(lambda x: Rule(Guard.exact_type(0, type(x), members=members), returning(type(x).size)))


@MEMBERS
@TAGS
def test_a_change_to_the_class_or_a_base_is_seen(members, prepare):
    base = new_class("Base", size=1)
    cls = new_class("Child", base)
    prepare(cls)
    site, x = size_site(members), cls()
    assert site(x) == 1
    base.size = 2
    assert site(x) == 2
    cls.size = 3
    assert site(x) == 3
    del cls.size
    assert (site(x), site.stats.rules <= 1) == (2, True)


@TAGS
@pytest.mark.parametrize("members", [None, ()])
def test_bases_reassigned_several_times_between_calls(members, prepare):
    site = site_of(lambda x: Rule(Guard.exact_type(0, type(x), members=members), returning(type(x).__base__.__name__)))
    root = new_class("Root")
    cls = new_class("Child", new_class("First", root))
    prepare(cls)
    for turn in range(100):
        for step in range(1 + turn % 3):
            cls.__bases__ = (new_class(f"Base{turn}.{step}", root),)
        assert site(cls()) == site(cls()) == cls.__base__.__name__


def test_an_instance_that_changes_class():
    site, x = size_site(None), new_class(size=1)()
    assert site(x) == 1
    x.__class__ = new_class(size=2)
    assert site(x) == 2


def method_with_super():
    class Holder:
        def size(self):
            return super()

    return Holder.size


MEMBER_KINDS = {
    "function": method_with_super,
    "number": lambda: 10**20 + id(object()),
    "property": lambda: property(lambda self: 1),
    "classmethod": lambda: classmethod(lambda cls: 1),
    "staticmethod": lambda: staticmethod(lambda: 1),
    "list": lambda: [lambda: 1],
    "slot": lambda: new_class(__slots__=("size",)).size,
}


@TAGS
@pytest.mark.parametrize("make_member", MEMBER_KINDS.values(), ids=MEMBER_KINDS)
def test_a_member_guard_survives_other_writes_but_not_its_own(make_member, prepare):
    cls = new_class(size=make_member(), count=0)
    prepare(cls)
    site = site_of(lambda x: Rule(Guard.exact_type(0, cls, members=("size", "absent")), returning(None)))
    for cls.count in range(1500):
        site(cls())
    assert site.stats.binds == 1
    for turn in range(20):
        del cls.size  # Frees the address for the next one.
        cls.size = make_member()
        site(cls())
        assert site.stats.binds == turn + 2
    cls.absent = None
    site(cls())
    assert site.stats.binds == 22


@MEMBERS
def test_a_base_that_only_a_custom_mro_names(members):
    extra = new_class("Extra", size=1)

    class Meta(type):
        def mro(cls):
            return [cls, extra, object]

    site, x = (
        site_of(lambda x: Rule(Guard.exact_type(0, type(x), members=members), returning(vars(extra)["size"]))),
        Meta("Odd", (), {})(),
    )
    for extra.size in range(5):
        assert site(x) == site(x) == extra.size


@MEMBERS
@TAGS
def test_a_class_that_changes_while_it_is_bound(members, prepare):
    cls = new_class(size=1)
    prepare(cls)

    def answer(x):
        size, cls.size = cls.size, 2
        return Rule(Guard.exact_type(0, cls, members=members), returning(size))

    site = site_of(answer)
    assert (site(cls()), site(cls())) == (1, 2)


def test_a_binder_that_writes_to_the_class_still_settles():
    cls = new_class(size=1, binds=0)

    def answer(x):
        cls.binds += 1
        return Rule(Guard.exact_type(0, cls, members=("size",)), returning(cls.size))

    site = site_of(answer)
    assert [site(cls()) for _ in range(50)] == [1] * 50
    assert cls.binds <= 2


def test_bases_that_change_while_they_are_bound():
    first, second = new_class("First"), new_class("Second")
    cls = new_class("Child", first)

    def answer(x):
        base, cls.__bases__ = cls.__base__, (second,)
        return Rule(Guard.exact_type(0, cls, members=()), returning(base))

    site = site_of(answer)
    assert (site(cls()), site(cls())) == (first, second)


def test_an_argument_that_changes_class_while_it_is_bound():
    first, second = new_class("First"), new_class("Second")

    def answer(x):
        x.__class__ = second
        return Rule(Guard.exact_type(0, second), returning("second"))

    assert site_of(answer)(first()) == "second"


def test_an_assumption_invalidated_while_it_is_bound():
    assumption, answers = fs.Assumption(), ["old", "new"]

    def answer():
        result = answers[0]
        if len(answers) > 1:
            del answers[0]
            assumption.invalidate()
        return Rule(Guard.assuming(assumption), returning(result))

    site = site_of(answer)
    assert (site(), site(), site(), site.stats.binds) == ("old", "new", "new", 2)


def test_an_abc_registration_made_while_it_is_bound():
    base, cls = abc.ABCMeta("Base", (), {}), new_class()

    def answer(x):
        known = issubclass(cls, base)
        base.register(cls)
        return Rule(Guard.same_abcs(), returning(known))

    site = site_of(answer)
    assert (site(0), site(0), site(0), site.stats.binds) == (False, True, True, 2)


@MEMBERS
def test_a_call_from_the_finalizer_of_a_replaced_member_leaves_no_stale_rule(members):
    site = site_of(
        lambda x: Rule(Guard.exact_type(0, cls, members=members), returning(type(cls.size).__name__)),
    )

    class Old:
        def __del__(self):
            site(cls())

    cls = new_class()
    cls.size = Old()
    assert isinstance(cls.size, Old)
    cls.size = 1
    assert site(cls()) == "int"


def test_explain_says_why_a_site_binds_again():
    cls, site = new_class(size=0), size_site(None)
    for cls.size in range(40):
        site(cls())
    assert "unstable: a rule ended, because its class changed" in fs.explain(site)
    if sys.version_info >= (3, 13):
        use_up_version_tags(cls)
        site(cls())
        assert "no version tag" in fs.explain(site)


class World:
    """Classes, instances and settings that change, and a binder whose guards cover what it reads of them."""

    def __init__(self):
        root = new_class("Root")
        self.classes = []
        for i in range(5):
            self.classes.append(new_class(f"C{i}", self.classes[i // 2] if i % 2 else root))
        self.objects = [cls() for cls in self.classes]
        self.values = [*self.objects, *self.classes[:2], 0, 1, True, 0.0, -0.0, "a", (1,), (True,), None]
        self.marker = abc.ABCMeta("Marker", (), {})
        self.setting, self.assumption = 0, fs.Assumption()

    def read(self, argument, x, style):
        cls = type(x)
        if isinstance(x, type):
            return Guard.exact_class(argument, x, members=("size",)), (x.__mro__, getattr(x, "size", None))
        if cls not in self.classes:
            return Guard.equal(argument, x), repr(x)
        size = inspect.getattr_static(cls, "size", None)
        return [
            (Guard.exact_type(argument, cls), (cls.__mro__, size, getattr(cls, "other", None))),
            (Guard.exact_type(argument, cls, members=("size",)), (cls.__mro__, size)),
            (Guard.exact_type(argument, cls, members=()) & Guard.same_abcs(), (cls, issubclass(cls, self.marker))),
            (Guard.exact_type(argument, cls, members=()) & Guard.assuming(self.assumption), (cls, self.setting)),
            (Guard.identical(argument, x) & Guard.test(lambda *_, **__: type(x) is cls), (id(x), cls)),
        ][style]

    def answer(self, style, *args, **kwargs):
        guard, facts = Guard.equal(0, style), []
        for argument, x in [*enumerate(args, 1), *kwargs.items()]:
            part, fact = self.read(argument, x, style)
            guard &= part
            facts.append((argument, fact))
        return Rule(guard, returning(facts))

    def change(self, kind, i, j):
        cls, other = self.classes[i], self.classes[j]
        if kind in ("size", "other"):
            setattr(cls, kind, j)
        elif kind == "delete" and "size" in vars(cls):
            del cls.size
        elif kind == "bases" and not issubclass(other, cls):
            with contextlib.suppress(TypeError):
                cls.__bases__ = (other,)
        elif kind == "class":
            self.objects[i].__class__ = other
        elif kind == "register":
            self.marker.register(cls)
        elif kind == "setting":
            self.setting = j
            self.assumption.invalidate()
        elif kind == "tags":
            use_up_version_tags(cls)


SMALL = st.integers(0, 4)
VALUE = SMALL | st.integers(0, 15)
CALL = st.tuples(SMALL, st.lists(VALUE, max_size=2), st.dictionaries(st.sampled_from("ab"), VALUE, max_size=2))
CHANGE = st.tuples(
    st.sampled_from(["size", "other", "delete", "bases", "class", "register", "setting", "tags"]), SMALL, SMALL
)


@given(
    st.lists(CALL, min_size=1, max_size=12),
    st.lists(st.lists(CHANGE, max_size=3), min_size=2, max_size=12),
    st.sampled_from([0, 1, 2, 3, 1000]),
    st.sampled_from([0, 2, 1000]),
)
def test_a_site_agrees_with_its_binder_asked_afresh(calls, rounds, maxsize, shared_maxsize):
    world = World()
    binder = Asking(world.answer)
    binder.shared_maxsize = shared_maxsize
    sites = [fs.CallSite(binder, maxsize=maxsize), fs.CallSite(binder)]
    for changes in rounds:
        for change in changes:
            world.change(*change)
        for style, positional, keywords in calls:
            args = [style, *(world.values[i] for i in positional)]
            kwargs = {name: world.values[i] for name, i in keywords.items()}
            for site in sites:
                assert site(*args, **kwargs) == world.answer(*args, **kwargs).target()
        assert len(sites[0].rules) <= maxsize


@pytest.mark.parametrize("name", ["__name__", "__qualname__", "__doc__", "__module__"])
def test_a_default_guard_sees_a_new_name(name):
    function, cls = fs.by_type(lambda cls: returning(getattr(cls, name))), new_class()
    for text in ("first", "second", "third"):
        setattr(cls, name, text)
        assert function(cls()) == function(cls()) == function.dispatch(cls)() == text
    assert (function.stats.binds, function.stats.rules) == (3, 1)


def test_a_default_guard_sees_a_change_to_the_metaclass():
    meta = new_class("Meta", type)
    site, cls = size_site(None), meta("Class", (), {})
    for meta.size in range(3):
        assert site(cls()) == site(cls()) == meta.size
    assert site.stats.binds == 3
