"""Calls, methods, tables and the habits of a function."""

# ruff: noqa: F811

import asyncio
import dataclasses
import functools
import gc
import inspect
import pickle
import pydoc
import subprocess
import sys
import traceback
import weakref
from typing import Annotated, Literal, NamedTuple, Self

import cloudpickle
import pytest

import fastsite as fs
from tests.overloads.tables import table, takes
from tests.support import new_class, run_python, run_threads


@fs.dispatch
def area(radius: float, scale: int = 1) -> float:
    """Of a circle."""
    return 3 * radius**2 * scale


@fs.dispatch
def area(radius: str, scale: int = 1) -> str:
    return radius * scale


def test_arguments_by_name_defaults_and_keyword_only_parameters():
    @fs.dispatch
    def f(x: int, y: str = None, *, mode: Literal["fast"] = "default"):  # noqa: RUF013
        return "first", y, mode

    @fs.dispatch
    def f(x: str, y: int, *, mode: int):
        return "second", y, mode

    @fs.dispatch
    def f(side: float, /):
        return "third"

    for _ in range(2):
        assert f(1) == f(x=1) == ("first", None, "default")
        assert f(1, "a", mode="fast") == f(mode="fast", y="a", x=1) == ("first", "a", "fast")
        assert f(y=2, mode=3, x="a") == ("second", 2, 3)
        assert f(1.5) == "third"
    for args, kwargs, reason in [
        (("a", 1), {}, "it needs 'mode'"),
        ((1,), {"x": 1}, "it gets 'x' twice"),
        ((), {"side": 1.5}, "it takes no keyword 'side'"),
        ((1,), {"mode": "slow"}, r"'mode' is str, which does not match Literal\['fast'\]"),
    ]:
        with pytest.raises(fs.NoMatchError, match=reason):
            f(*args, **kwargs)


def test_stars_check_each_argument_and_lose_ties():
    @fs.dispatch
    def f(*numbers: int, **options: str):
        return "stars"

    @fs.dispatch
    def f(x: int, y: int = 0):
        return "default"

    @fs.dispatch
    def f(x: int):
        return "exact"

    assert [f(), f(1), f(1, 2), f(1, 2, 3), f(1, numbers="a")] == ["stars", "exact", "default", "stars", "stars"]
    assert not takes(f, 1, 2, "a")
    pytest.raises(fs.NoMatchError, f, key=1)


@dataclasses.dataclass(slots=True)
class Shape:
    size: int = 0

    @fs.dispatch
    def meet(self, other: "Shape"):
        return "shapes", self

    @fs.dispatch
    def meet(self: "Circle", other: int):
        return "circle", self

    @fs.dispatch
    def meet(self, other: list[Self]):
        return "list", self

    @fs.dispatch
    @classmethod
    def make(cls, size: int):
        return cls(size)

    @make.register
    @classmethod
    def make(cls, text: str):
        return cls.make(len(text))

    @staticmethod
    @fs.dispatch
    def kind(x: "Shape"):
        return "shape"

    @staticmethod
    @fs.dispatch
    def kind(x: int):
        return "int"

    @fs.dispatch
    def __hidden(self, x: int):
        return 1

    @fs.dispatch
    def __hidden(self, x: str):
        return self.__hidden(0) + 1


class Circle(Shape):
    @fs.dispatch
    def meet(self, other: str):
        return "text", self

    @fs.dispatch
    def meet(self, shape: Shape, extra=None):
        return "overridden", super().meet(shape)[0]

    @staticmethod
    @fs.dispatch
    def kind(x: str):
        return "str"


def test_methods_name_their_own_class_and_annotate_self():
    assert [Shape().meet(x)[0] for x in (Shape(), [Circle()])] == ["shapes", "list"]
    assert (Circle().meet(1)[0], takes(Shape().meet, 1)) == ("circle", False)
    assert Shape.meet(Shape(), other=Shape())[0] == "shapes"
    assert Shape()._Shape__hidden("a") == 2


def test_class_and_static_methods():
    assert (Circle.make("abc"), Shape().make(2)) == (Circle(3), Shape(2))
    assert (Shape.kind(1), Shape().kind(1), Circle.kind("a"), Circle.kind(1)) == ("int", "int", "str", "int")
    with pytest.raises(TypeError, match="must all be of one kind"):

        class Mixed:
            @fs.dispatch
            def f(self, x: int): ...

            @fs.dispatch
            @staticmethod
            def f(x: str): ...


def test_a_static_method_names_its_own_class():
    class Node:
        @staticmethod
        @fs.dispatch
        def kind(x: "Node"):
            return "node"

    assert Node.kind(Node()) == "node"
    assert Shape.kind(Shape()) == "shape"


class Pair(NamedTuple):
    first: int

    @fs.dispatch
    def plus(self, other: "Pair"):
        return self.first + other.first


def test_a_named_tuple_names_its_own_class():
    assert Pair(1).plus(Pair(2)) == 3


def test_a_subclass_adds_overloads_without_changing_its_parent():
    assert (Circle().meet("a")[0], Circle().meet(Shape())) == ("text", ("overridden", "shapes"))
    assert not takes(Shape().meet, "a")
    assert not takes(Shape.kind, "a")


def test_inheritance_follows_the_mro_and_late_registrations():
    def with_overload(annotation, *bases):
        class Holder(*bases):
            @fs.dispatch
            def f(self, x: annotation):
                return annotation

        return Holder

    left, right = with_overload(int), with_overload(str)
    child = with_overload(float, left, right)()
    assert [child.f(x) for x in (1, "a", 1.5)] == [int, str, float]
    assert not takes(child.f, b"")

    @right.f.register
    def _(self, x: bytes):
        return bytes

    assert child.f(b"") is bytes
    assert not takes(with_overload(float, new_class("Plain", left, f=None))().f, 1)


def test_bound_methods_keep_their_receivers():
    first, second = Shape(), Shape()
    saved = first.meet, second.meet
    assert first == second
    assert [id(method(first)[1]) for method in saved] == [id(first), id(second)]
    assert list(inspect.signature(first.meet).parameters) == ["other"]


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def test_calling_the_next_overload():
    @fs.dispatch
    def f(x: object, suffix=""):
        return ["object" + suffix]

    @fs.dispatch
    def f(x: bool, suffix="!", *, call_next=fs.NEXT, note="bool"):
        return [note, *call_next(x, suffix=suffix)]

    @fs.dispatch
    @logged
    def f(x: int, suffix="", *, then=fs.NEXT):
        return ["int", *(lambda: then(x, suffix))()]

    @fs.dispatch(priority=1)
    def f(x: bool, *rest, call_next=fs.NEXT):
        return ["first", *call_next(x)]

    for _ in range(2):
        assert (f(True), f(1)) == (["first", "bool", "int", "object!"], ["int", "object"])
    assert f(True, note="noted")[0] == "noted"

    @f.register
    def _(x: int | str, suffix=""):
        return ["late"]

    assert f(1) == ["int", "late"]
    assert "call_next" not in f.__doc__
    pytest.raises(fs.NoMatchError, f, 1, then=abs)


def test_the_next_overload_of_a_method_may_be_its_parents_or_none():
    class Parent:
        @fs.dispatch
        def f(self, x: int, *, call_next=fs.NEXT):
            return "parent", call_next(self, x)

    class Child(Parent):
        @fs.dispatch
        def f(self, x: int, *, call_next=fs.NEXT):
            return "child", call_next(self, x)

        @fs.dispatch
        def f(self, x: object):
            return "object"

    assert Child().f(1) == ("child", ("parent", "object"))
    with pytest.raises(fs.NoMatchError, match="no next overload matches"):
        Parent().f(1)


@pytest.mark.parametrize(
    ("source", "is_kind", "finish"),
    [
        ("async def f(x: {}): return x", inspect.iscoroutinefunction, asyncio.run),
        ("def f(x: {}): yield x", inspect.isgeneratorfunction, next),
        ("async def f(x: {}): yield x", inspect.isasyncgenfunction, lambda items: asyncio.run(collect(items))[0]),
    ],
)
def test_async_functions_and_generators(source, is_kind, finish):
    names = {"fs": fs, "__name__": "example"}
    for annotation in ("int", "str"):
        exec("@fs.dispatch\n" + source.format(annotation), names)
    for function in (names["f"], cloudpickle.loads(cloudpickle.dumps(names["f"]))):
        assert (is_kind(function), finish(function(1)), finish(function("a"))) == (True, 1, "a")
    exec("@fs.dispatch\ndef f(x: float): return x", names)
    assert (is_kind(names["f"]), names["f"](1.5)) == (False, 1.5)


async def collect(items):
    return [item async for item in items]


def test_one_name_in_two_modules_or_two_calls_of_a_factory():
    def factory(annotation):
        @fs.dispatch
        def f(x: annotation):
            return annotation

        return f

    first, second = factory(int), factory(str)
    assert (takes(first, "a"), takes(second, 1), second("a")) == (False, False, str)
    other = {"__name__": "other", "fs": fs, "area": area}
    exec("@fs.dispatch\ndef area(x: bytes): return 0", other)
    assert (takes(area, b""), takes(other["area"], 1.0)) == (False, False)


def test_running_a_definition_again_replaces_it():
    cell = """
from typing import Annotated
def is_small(x): return x < {n}
class Node:
    @fs.dispatch
    def join(self, other: "Node"): return {n}
@fs.dispatch
def f(x: Annotated[int, fs.when(is_small)]): return "small {n}"
@fs.dispatch
def f(x: Annotated[str, fs.when(lambda text: text.islower())]): return "lower {n}"
@fs.dispatch
def f(x: list[int] | None): return "list {n}"
"""
    names = {"fs": fs, "__name__": "notebook"}
    for n in (5, 50):
        exec("\n" * n + cell.format(n=n), names)
        assert [names["f"](x) for x in (n - 1, "a", None)] == [f"small {n}", f"lower {n}", f"list {n}"]
        assert names["Node"]().join(names["Node"]()) == n
    assert names["f"].__doc__.count("f(x") == 3


def test_predicates_from_one_factory_stay_apart():
    def above(limit):
        return Annotated[int, fs.when(lambda x: limit < x < limit + 10)]

    assert [table([above(0)], [above(10)])(x) for x in (5, 15)] == [0, 1]


def test_help_and_signature():
    assert str(inspect.signature(area)).replace("Union[float, str]", "float | str") == (
        "(radius: float | str, scale: int = 1) -> float | str"
    )
    text = pydoc.render_doc(area, renderer=pydoc.plaintext)
    assert "area(radius: float, scale: int = 1)\n        Of a circle." in text
    assert "area(radius: str, scale: int = 1)" in text
    assert str(inspect.signature(table([int], [int, str]))) == "(a: int, *args, **kwargs)"


def test_pickling_by_name_and_by_value():
    assert pickle.loads(pickle.dumps(area)) is cloudpickle.loads(cloudpickle.dumps(area)) is area
    assert pickle.loads(pickle.dumps(Circle(2).meet))("a") == ("text", Circle(2))
    script = """
        import sys, cloudpickle, fastsite as fs
        from typing import Annotated
        @fs.dispatch
        def size(x: "Leaf"): return 1
        @fs.dispatch
        def size(x: Annotated[list, fs.when(lambda x: x)], *, call_next=fs.NEXT): return size(x[0]) + call_next(x)
        @fs.dispatch
        def size(x: list): return 10
        class Base:
            @fs.dispatch
            def kind(self, x: int): return "int"
        class Leaf(Base):
            @fs.dispatch
            def kind(self, x: "Leaf"): return "leaf"
        size([Leaf()])
        print(cloudpickle.dumps((size, Leaf)).hex())
    """
    size, leaf = pickle.loads(bytes.fromhex(run_python(script)))
    assert (size([[leaf()]]), leaf().kind(1), leaf().kind(leaf())) == (21, "int", "leaf")


TYPED = """
from fastsite import overload, overloaded

@overload
def double(x: int) -> int:
    return 2 * x
@overload
def double(x: str) -> list[str]:
    return [x, x]
@overloaded
def double(x: object) -> object:
    "Twice."
"""


def test_the_typed_spelling_runs_and_mypy_sees_each_overload(tmp_path):
    names = {"__name__": "typed"}
    exec(TYPED, names)
    assert (names["double"](1), names["double"]("a"), takes(names["double"], 1.5)) == (2, ["a", "a"], False)
    assert names["double"].__doc__.startswith("Twice.\n\ndouble(x: int)")
    (tmp_path / "typed.py").write_text(TYPED + "reveal_type(double(1))\nreveal_type(double('a'))\n")
    checked = subprocess.run([sys.executable, "-m", "mypy", "typed.py"], cwd=tmp_path, capture_output=True, text=True)
    assert [line.rpartition(" ")[2] for line in checked.stdout.replace("builtins.", "").splitlines()[:2]] == [
        '"int"',
        '"list[str]"',
    ]
    assert checked.returncode == 0


@pytest.mark.parametrize("use", [lambda: fs.dispatch(int), lambda: fs.dispatch(int, str), lambda: area.register(int)])
def test_the_other_spelling_gets_a_hint(use):
    with pytest.raises(TypeError, match=r"import it from fastsite\.multipledispatch"):
        use()


def test_importing_patches_nothing():
    script = """
        import abc, builtins, collections, functools, inspect, sys, types, typing
        def state():
            modules = (abc, builtins, functools, inspect, types, typing)
            return [dict(vars(m)) for m in modules], list(sys.meta_path)
        import dataclasses, enum, textwrap, threading, weakref, pkgutil
        typing.ForwardRef  # From 3.14 the module adds it on first use.
        before = state()
        import fastsite, fastsite.multipledispatch
        fastsite.dispatch
        print(before == state())
    """
    assert run_python(script) == "True"


def test_errors_show_no_frame_of_ours():
    function = table([Literal[1]], [Annotated[str, fs.when(lambda x: 1 / 0)]], ["Undefined", int])
    for args, frames in [((2,), []), ((None,), []), (("a",), ["<lambda>"]), ((1, 1), [])] * 2:
        error = pytest.raises((TypeError, NameError, ZeroDivisionError), lambda args=args: function(*args)).value
        assert [frame.name for frame in traceback.extract_tb(error.__traceback__)][2:] == frames


def test_arguments_and_their_classes_are_not_kept_alive():
    base = new_class()
    function = table([base], [Annotated[base, fs.when(bool)]], [type[base]], [int, int])
    cls = new_class("Child", base)
    x = cls()
    assert (function(x), function(cls), takes(function, x, x)) == (1, 2, False)
    instance, ref = weakref.ref(x), weakref.ref(cls)
    del x, cls
    assert instance() is None
    gc.collect()
    assert ref() is None


def test_registering_while_others_call_loses_nothing():
    function, classes = table([object]), [new_class(f"C{i}") for i in range(60)]

    def register(numbers):
        for number in numbers:
            cls = classes[number]

            @function.register
            def _(a: cls, number=number):
                return -number

            assert function(cls()) == -number

    def call():
        assert all(function(cls()) in (0, -number) for number, cls in [*enumerate(classes)] * 10)

    run_threads(lambda: register(range(1, 60, 2)), lambda: register(range(2, 60, 2)), call)
    assert [function(cls()) for cls in classes] == [-number for number in range(60)]
