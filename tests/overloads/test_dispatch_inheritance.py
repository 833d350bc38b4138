# ruff: noqa: F811

import abc
import dataclasses
import gc
import pickle
import weakref
from typing import Self

import cloudpickle
import pytest

import fastsite as fs
from tests.overloads.tables import takes
from tests.support import new_class


def with_overload(annotation, *bases, kind=lambda function: function):
    class Holder(*bases):
        @kind
        @fs.dispatch
        def f(self, x: annotation):
            return annotation

    return Holder


@pytest.mark.parametrize("most_combinations", [0, 8192])
@pytest.mark.parametrize("kind", [lambda function: function, classmethod])
def test_a_class_that_only_joins_mixins_has_the_overloads_of_all(kind, most_combinations, monkeypatch):
    monkeypatch.setattr("fastsite.overloads.binder._MOST_COMBINATIONS", most_combinations)
    base = with_overload(object, kind=kind)
    ints, strs = with_overload(int, base, kind=kind), with_overload(str, base, kind=kind)
    both = new_class("Both", ints, strs)
    for _ in range(3):
        assert [ints().f("a"), both().f("a"), both().f(1), both().f(None)] == [object, str, int, object]
        gc.collect(0)
    assert "runs\n  f(self, x: str)" in fs.explain(both().f, "a")
    assert pickle.loads(cloudpickle.dumps(both))().f("a") is str

    @strs.f.register
    def _(self, x: None):
        return None

    assert both().f(None) is None
    both.__bases__ = (ints,)
    assert both().f("a") is object


def test_a_mixin_does_not_keep_the_others_alive():
    ints, strs = with_overload(int), with_overload(str)
    assert new_class("Both", ints, strs)().f("a") is str
    ref = weakref.ref(strs)
    del strs
    gc.collect()
    assert (ref(), takes(ints().f, "a")) == (None, False)


def test_an_annotated_self_does_not_outrank_an_override():
    class Parent:
        @fs.dispatch
        def f(self: "Parent", x: int):
            return "parent"

        @fs.dispatch
        def f(self: Self, x: bool):
            return "bool"

    class Child(Parent):
        @fs.dispatch
        def f(self, x: int):
            return "child"

    assert (Child().f(1), Child().f(True), takes(Parent.f, None, 1)) == ("child", "bool", False)


def test_an_abstract_overload_makes_the_class_abstract():
    class Shape(abc.ABC):
        @fs.dispatch
        @abc.abstractmethod
        def f(self, x: int): ...

    pytest.raises(TypeError, Shape)
    assert with_overload(int, Shape)().f(1) is int


def test_super_in_a_class_that_a_decorator_makes_again():
    @dataclasses.dataclass(slots=True)
    class Child(with_overload(int)):
        @fs.dispatch
        def f(self, x: int):
            return "child", super().f(x)

    assert Child().f(1) == ("child", int)


def test_implicit_class_methods():
    class Box:
        @fs.dispatch
        def __class_getitem__(cls, key: int):
            return cls, "int"

        @fs.dispatch
        def __init_subclass__(cls, *, size: int):
            cls.size = size

    class Small(Box, size=1):
        pass

    assert (Small[0], Small.size) == ((Small, "int"), 1)
