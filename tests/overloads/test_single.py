import abc
import collections.abc
import contextlib
import copy
import doctest
import functools
import gc
import importlib.util
import inspect
import pickle
import pydoc
import sys
import typing
import weakref
from unittest import mock

import cloudpickle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsite as fs
from tests.support import new_class, outcome, returning, run_python, use_up_version_tags

# What is asserted with these holds for the standard library too, so the two cannot drift apart.
BOTH = pytest.mark.parametrize("library", [functools, fs], ids=["functools", "fastsite"])


@fs.singledispatch
def show(value: object, width: int = 0) -> str:
    """Shows a value.

    >>> show(1)
    'int'
    """
    return "object"


@show.register
def _(value: int, width: int = 0) -> str:
    return "int"


@pytest.mark.skipif(not importlib.util.find_spec("test.test_functools"), reason="this Python ships without its tests")
def test_cpythons_own_tests_pass():
    source = """
        import functools, unittest, fastsite
        from test.test_functools import TestSingleDispatch
        functools.singledispatch = fastsite.singledispatch
        functools.singledispatchmethod = fastsite.singledispatchmethod
        del TestSingleDispatch.test_cache_invalidation  # It inspects the private cache.
        result = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(TestSingleDispatch))
        assert result.wasSuccessful()
        print(result.testsRun)
    """
    assert int(run_python(source)) > 20


def test_a_late_abc_registration_inside_a_union():
    base, cls = abc.ABCMeta("Base", (), {}), new_class()
    function = fs.singledispatch(returning("default"))
    function.register(base | int, returning("base"))
    assert function(cls()) == "default"
    base.register(cls)
    assert function(cls()) == function.dispatch(cls)() == "base"


def test_a_metaclass_that_changes_its_mind():
    claimed = set()

    class Meta(type):
        def __subclasscheck__(cls, other):
            return other in claimed

    function, cls = fs.singledispatch(returning("default")), new_class()
    function.register(Meta("Club", (), {}), returning("member"))
    assert function(cls()) == function(cls()) == "default"
    claimed.add(cls)
    assert function(cls()) == "member"


def test_writes_to_a_class_cause_no_binds():
    function, cls = fs.singledispatch(returning("default")), new_class()
    function.register(collections.abc.Sized, returning("sized"))
    for cls.count in range(3000):
        assert function(cls()) == "default"
    assert function.stats.binds == 1


@BOTH
def test_proxies_and_mocks_dispatch_on_what_they_report(library):
    class Proxy:
        def __init__(self, wrapped):
            self.wrapped = wrapped

        __class__ = property(lambda self: type(self.wrapped))

    cls = new_class()
    instance, function = cls(), library.singledispatch(returning(object))
    for registered in (int, str, cls):
        function.register(registered, returning(registered))
    values = [Proxy(1), Proxy("a"), mock.Mock(spec=int), mock.Mock(), weakref.proxy(instance), weakref.proxy(Proxy)]
    assert [function(x) for x in values * 2] == [int, str, int, object, cls, object] * 2


@BOTH
@pytest.mark.parametrize("members", [{}, {"__getattr__": returning(None)}])
def test_a_class_that_becomes_a_proxy(library, members):
    base = new_class("Base", **members)
    x, function = new_class("Child", base)(), library.singledispatch(returning(object))
    function.register(int, returning(int))
    assert function(x) is object
    base.__getattribute__ = returning(int)
    assert function(x) is int
    del base.__getattribute__
    assert function(x) is object


def test_a_dropped_class_is_collected():
    cls = new_class()
    assert show(cls()) == show.dispatch(cls)(None) == "object"
    ref = weakref.ref(cls)
    del cls
    gc.collect()
    assert ref() is None


@BOTH
def test_it_looks_like_a_function(library):
    def original(value: int, width=0) -> str:
        """Text."""

    original.note = "copied"
    function = library.singledispatch(original)
    function.stats = function.target = "mine"
    assert inspect.isfunction(function)
    assert (function.__name__, function.__doc__, function.__module__) == ("original", "Text.", __name__)
    assert inspect.signature(function) == inspect.signature(original)
    assert typing.get_type_hints(function) == function.__annotations__ == {"value": int, "return": str}
    assert sorted(vars(function)) == [
        *("__wrapped__", "_clear_cache", "dispatch", "note", "register", "registry", "stats", "target")
    ]
    assert (function.stats, function.registry, function.dispatch(cls=int)) == ("mine", {object: original}, original)
    assert "original(value: int, width=0) -> str\n    Text." in pydoc.render_doc(function, renderer=pydoc.plaintext)
    assert copy.copy(function) is copy.deepcopy(function) is weakref.ref(function)() is function
    assert functools.wraps(function)(lambda: None).register == function.register
    del function.note
    assert not hasattr(function, "note")
    with pytest.raises(TypeError, match="original requires at least 1 positional argument"):
        function(value=1)


@BOTH
def test_autospec_checks_the_signature(library):
    class Holder:
        @library.singledispatch
        def method(self, value):
            pass

    function = mock.create_autospec(library.singledispatch(lambda value, width=0: None))
    holder = mock.create_autospec(Holder)()
    for fake in (function, holder.method):
        fake(1)
        fake.assert_called_once_with(1)
        pytest.raises(TypeError, fake, 1, 2, 3)


def test_doctest_finds_it():
    tests = doctest.DocTestFinder().find(sys.modules[__name__])
    assert [test.name.rpartition(".")[2] for test in tests if test.examples] == ["show"]


def test_it_pickles_by_name_and_with_cloudpickle_by_value():
    assert pickle.loads(pickle.dumps(show)) is cloudpickle.loads(cloudpickle.dumps(show)) is show

    @fs.singledispatch
    def depth(value):
        return 0

    depth.register(list, lambda value: 1 + depth(value[0]))
    copied = cloudpickle.loads(cloudpickle.dumps(depth))
    copied.register(int, lambda value: 10)
    assert (copied([[1]]), depth([[1]])) == (12, 2)


def class_with_methods(library):
    class Holder:
        @library.singledispatchmethod
        def plain(self, value, extra=None):
            """Text."""
            return "default", type(self).__name__, extra

        @plain.register
        def _(self, value: int, extra=None):
            return "int", type(self).__name__, extra

        plain.register(str, staticmethod(lambda value, extra=None: ("static", extra)))
        plain.register(bytes, classmethod(lambda cls, value, extra=None: ("class", cls.__name__, extra)))
        plain.register(list, len)

        @library.singledispatchmethod
        @classmethod
        def of_class(cls, value):
            return "default", cls.__name__

        of_class.register(int, classmethod(lambda cls, value: ("int", cls.__name__)))

    return Holder


@pytest.mark.parametrize("value", [1, "a", b"b", [1], 1.5, mock.Mock(spec=int)], ids=lambda value: type(value).__name__)
@pytest.mark.parametrize(
    "use",
    [
        lambda cls, x: cls().plain(x),
        lambda cls, x: cls().plain(x, extra=1),
        lambda cls, x: cls().plain(*[x, 2]),
        lambda cls, x: cls().plain(value=x),
        lambda cls, x: cls.plain(cls(), x),
        lambda cls, x: cls.plain(x),
        lambda cls, x: cls.of_class(x),
        lambda cls, x: new_class("Child", cls)().of_class(x),
        lambda cls, x: super(child := new_class("Child", cls), child()).plain(x),
    ],
)
def test_methods_agree_with_functools(use, value):
    ours, theirs = class_with_methods(fs), class_with_methods(functools)
    for _ in range(30):  # Long enough for CPython to specialise the call.
        assert outcome(use, ours, value) == outcome(use, theirs, value)


@BOTH
def test_a_method_has_the_usual_surface(library):
    cls = class_with_methods(library)
    descriptor, holder = vars(cls)["plain"], cls()
    holder.plain.register(float, returning("late"))
    assert holder.plain(1.5) == descriptor.dispatcher.dispatch(float)() == "late"
    assert (holder.plain.__name__, holder.plain.__doc__, holder.plain.__wrapped__) == (
        "plain",
        "Text.",
        descriptor.func,
    )
    assert list(inspect.signature(cls.plain).parameters) == ["self", "value", "extra"]
    assert isinstance(descriptor, functools.singledispatchmethod)
    assert copy.copy(descriptor).dispatcher is descriptor.dispatcher


@BOTH
def test_a_method_can_be_abstract_or_subclassed(library):
    class Tagged(library.singledispatchmethod):
        def __get__(self, instance, owner=None):
            return functools.partial(super().__get__(instance, owner), tag="tagged")

    class Holder(abc.ABC):
        abstract = library.singledispatchmethod(abc.abstractmethod(lambda self, value: None))
        method = Tagged(lambda self, value, tag: tag)

    assert Holder.__abstractmethods__ == {"abstract"}
    assert new_class("Child", Holder, abstract=None)().method(1) == "tagged"


INDEX = st.integers(0, 7)
STEPS = st.tuples(st.sampled_from(["register", "union", "abc", "bases", "write", "class", "tags"]), INDEX, INDEX)


@given(st.lists(st.lists(STEPS, min_size=1, max_size=3), max_size=10))
def test_it_agrees_with_functools_with_an_empty_cache(rounds):
    root = new_class("Root")
    classes = [(abc.ABCMeta if i > 2 else type)(f"C{i}", (root,), {}) for i in range(5)]
    abcs = [abc.ABCMeta("A0", (), {}), abc.ABCMeta("A1", (), {}), collections.abc.Sized]
    objects, every = [cls() for cls in classes], classes + abcs
    ours, theirs = fs.singledispatch(returning(None)), functools.singledispatch(returning(None))
    for steps in rounds:
        for kind, i, j in steps:
            cls, other = classes[i % 5], classes[j % 5]
            if kind in ("register", "union"):
                for function in (ours, theirs):
                    function.register(every[i] if kind == "register" else every[i] | every[j], returning((i, j)))
            elif kind == "abc":
                abcs[j % 2].register(cls)
            elif kind == "bases" and not issubclass(other, cls):
                with contextlib.suppress(TypeError):
                    cls.__bases__ = (other,)
            elif kind == "write":
                cls.__len__ = returning(0)
            elif kind == "class":
                objects[i % 5].__class__ = other
            elif kind == "tags":
                use_up_version_tags(cls)
        for x in objects:
            theirs._clear_cache()
            assert outcome(ours, x) == outcome(theirs, x)
