import abc
import collections
import dataclasses
import enum
import io
import sys
import types
import typing
from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Annotated, Any, AnyStr, Literal, Never, NewType, Optional, Protocol, TypeVar, runtime_checkable

import pytest

import fastsite as fs
from tests.overloads.tables import table, takes
from tests.support import new_class, returning

T, Number = TypeVar("T"), TypeVar("Number", bound=int | float)
UserId = NewType("UserId", int)
Json = typing.Union[int, str, list["Json"], dict[str, "Json"]]  # noqa: UP007
Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "ONE TWO")
Animal = new_class("Animal")
Dog = new_class("Dog", Animal)


@runtime_checkable
class Closeable(Protocol):
    def close(self): ...


@runtime_checkable
class Named(Protocol):
    name: str


class Even(type):
    def __instancecheck__(cls, value):
        return type(value) is int and value % 2 == 0


def positive(x):
    return x > 0


def plain(**attributes):
    x = Animal()
    vars(x).update(attributes)
    return x


CASES = [
    (Animal, [Animal(), Dog()], [Animal, 1]),
    (None, [None], [0]),
    (int | None, [1, True, None], ["a", 1.0]),
    (Optional[str], ["a", None], [1]),  # noqa: UP045
    (Any, [1, None], []),
    (Never, [], [1, None]),
    (Sized, [[], "a"], [1]),
    (Callable, [abs], [1]),
    (Callable[..., Any], [abs], [1]),
    (Closeable, [io.StringIO(), plain(close=print)], [1, plain(), plain(close=None), new_class(close=None)()]),
    (Named, [plain(name="a"), types.SimpleNamespace(name="b"), Colour.RED], [plain(), types.SimpleNamespace(), 1]),
    (Even("Even", (), {}), [2, 4], [1, 3, "a"]),
    (Literal[1], [1], [True, 1.0, 2, Level.ONE, "1"]),
    (Literal[1, "a", b"b", None], [1, "a", b"b", None], [2, "b", b"a"]),
    (Literal[True], [True], [False, 1]),
    (Literal[Colour.RED, Level.TWO], [Colour.RED, Level.TWO], [Colour.GREEN, Level.ONE, 2]),
    (type[Animal], [Animal, Dog], [Dog(), int, type]),
    (type[int | Sized], [bool, list], [float, []]),
    (type[Closeable], [io.StringIO], [int]),
    (type[Any], [int, abc.ABC], [1]),
    (UserId, [UserId(1), 2], ["a"]),
    (Number, [1, 1.5], ["a"]),
    (AnyStr, ["a", b"b"], [1]),
    (list[int], [[], [1, True]], [[1, "a"], ["a", 1], (1,)]),
    (typing.List[int], [[1]], [["a"]]),  # noqa: UP006
    (typing.Tuple, [(), (1,)], [[]]),  # noqa: UP006
    (list[T], [[1, "a"]], [()]),
    (list[AnyStr], [["a", "b"], [b"a"]], [["a", b"b"]]),
    (list[Literal[1] | None], [[1, None]], [[True], [2]]),
    (list[type[Animal]], [[Dog]], [[int], [Dog()]]),
    (list[Named], [[plain(name="a")]], [[plain(name="a"), plain()]]),
    (tuple[int, str], [(1, "a")], [(1,), (1, 2), (1, "a", 1), [1, "a"]]),
    (tuple[int, ...], [(), (1, 2, 3)], [(1, "a")]),
    (tuple[()], [()], [(1,)]),
    (set[Hashable], [{1, "a"}], [[1]]),
    (dict[str, T], [{}, {"a": 1, "b": None}], [{1: 1}, {"a": 1, 2: 1}]),
    (Mapping[str, list[int]], [types.MappingProxyType({"a": [1]})], [{"a": [1], "b": [None]}]),
    (ItemsView[str, int], [{"a": 1}.items()], [{"a": "b"}.items()]),
    (Iterable[float], [[1.5], (), {1.5: "a"}, collections.deque([0.5])], [[1], "a", 1.5]),
    (Iterable[Any], [iter([1]), []], [1]),
    (Sequence[str], ["ab", ["a"]], [b"a"]),
    (Annotated[int, "a note"], [1], ["a"]),
    (Annotated[int | float, fs.when(positive)], [1, 0.5], [0, -0.5, "a"]),
    (Annotated[list[int], fs.when(lambda xs: sum(xs) > 1), fs.when(lambda xs: xs[0])], [[2]], [[1], [0, 2], ["a"]]),
    (list[Annotated[int, fs.when(positive)]], [[1, 2]], [[1, -1], ["a"]]),
    (Json, [1, [{"a": [1, "b"]}]], [None, [{"a": [None]}], {1: 1}]),
    (fs.Array[fs.int32], [fs.Array[fs.int32]([1])], [fs.Array[fs.int64]([1]), [1]]),
]


@pytest.mark.parametrize(("annotation", "matching", "others"), CASES, ids=[str(case[0]) for case in CASES])
def test_what_an_annotation_matches(annotation, matching, others):
    function = table([annotation], scope=globals())
    for _ in range(2):
        assert [takes(function, x) for x in matching + others] == [True] * len(matching) + [False] * len(others)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the type statement")
def test_type_aliases():
    names = {}
    source = """if True:
        type Numbers = list[int]
        type Pair[T] = tuple[T, T]
        type Tree[T] = T | list[Tree[T] | None]
        type Later = list[Defined]
        type Itself = Itself | int
        type Endless[T] = list[Endless[list[T]]]
    """
    exec(source, names)
    for annotation, match, other in [
        (names["Numbers"], [1], ["a"]),
        (names["Pair"][int], (1, True), (1, "a")),
        (names["Pair"], (1, "a"), (1,)),
        (names["Tree"][str], ["a", [None, ["b"]]], ["a", [[1]]]),
    ]:
        assert (takes(table([annotation]), match), takes(table([annotation]), other)) == (True, False)
    function = table([names["Later"]])
    names["Defined"] = str
    assert takes(function, ["a"])
    with pytest.raises(TypeError, match=r"Itself.*is defined as itself"):
        table([names["Itself"]])
    with pytest.raises(TypeError, match=r"Endless.*expands to more than"):
        table([names["Endless"][int]])


class Box(typing.Generic[T]):
    pass


@pytest.mark.parametrize(
    ("annotation", "named"),
    [
        (Callable[[int], str], "Callable"),
        (Box[int], "Box"),
        (list[Box[int]], "Box"),
        (typing.TypedDict("Movie", {"title": str}), "Movie"),
        (types.new_class("Quiet", (Protocol,)), "Quiet"),
        (typing.LiteralString, "LiteralString"),
        (typing.ClassVar[int], "ClassVar"),
        (typing.TextIO, "TextIO"),
        (Literal[1.5], "1.5"),
        (type[list[int]], r"type\[list"),
        (fs.when(positive), r"when\(positive\)"),
        (3, "3"),
        (list[fs.int32], "int32"),
        ("two words", "two words"),
    ],
)
def test_what_cannot_be_checked_is_refused_by_name(annotation, named):
    with pytest.raises(TypeError, match=f"cannot dispatch on .*{named}.*, in parameter 'a' of f "):
        table([annotation])


def test_the_return_annotation_plays_no_part():
    @fs.dispatch
    def f(x: int) -> "Undefined[3]":  # noqa: F821
        return "int"

    assert f(1) == "int"


@pytest.mark.parametrize(
    ("annotations", "matching", "others"),
    [
        ((T, T), [(1, 2), ("a", "b")], [(1, "a"), (1, True)]),
        ((Number, Number), [(1, 2), (0.5, 0.5)], [(1, 0.5), ("a", "a")]),
        ((AnyStr, AnyStr), [("a", new_class("Text", str)()), (b"", b"")], [("a", b"b")]),
        ((T, T | None), [(1, 2), (1, None)], [(1, "a")]),
        ((list[T], T), [([], 1), ([1, 2], 3)], [([1, 2], "a"), ([1, "a"], 1)]),
        ((dict[str, T], tuple[T, int]), [({"a": 0.5}, (1.5, 1))], [({"a": 0.5}, (1, 1))]),
        ((type[T], T), [(Animal, Dog()), (int, 1)], [(Dog, Animal()), (1, 1)]),
    ],
)
def test_a_type_variable_ties_its_uses_together(annotations, matching, others):
    function = table(annotations)
    for _ in range(2):
        assert [takes(function, *args) for args in matching + others] == [True] * len(matching) + [False] * len(others)


def test_every_element_counts():
    function = table([list], [list[float]], [list[bytes]])
    values = [[0.5, b"x"], [b"x", 0.5], [0.5] * 1000 + [b"x"], [0.5], [b"x"]]
    assert [function(x) for x in values * 2] == [0, 0, 0, 1, 2] * 2


def test_an_empty_container_matches_every_element_type():
    assert table([list], [list[float]])([]) == 1
    with pytest.raises(fs.AmbiguityError, match=r"define f\(a: list\[Never\]\)"):
        table([list[float]], [list[bytes]])([])
    assert table([list[float]], [list[bytes]], [list[Never]])([]) == 2


def test_elements_are_read_only_where_they_can_decide():
    untouchable = new_class("Untouchable", list, __iter__=lambda self: pytest.fail("read"))()
    assert table([list[int], int], [list, str])(untouchable, "a") == 1
    assert table([list[Any]])(untouchable) == 0
    assert table([Sequence[int]], [list], priorities=[0, 1])(untouchable) == 1


def test_an_iterator_is_never_consumed():
    numbers = iter([1.5])
    for function in (table([Iterable[float]], [object]), table([Iterator[float]]), table([Iterable[T], T])):
        with pytest.raises(TypeError, match="never consumes") as raised:
            function(*[numbers, 1.5][: len(function.__signature__.parameters)])
        assert raised.type is TypeError
    with pytest.raises(TypeError, match="never consumes"):
        table([list[Iterable[float]]])([numbers])
    assert table([list[Iterable[float]]], [list])([numbers, ["a"]]) == 1
    assert table([Iterable[float], int], [Iterable, str])(numbers, "a") == 1
    assert list(numbers) == [1.5]


def test_a_collection_that_contains_itself():
    good, bad, shared = [1], [], [1]
    good.append(good)
    bad += [{"a": bad}, None]
    for _ in range(200):
        shared = [shared, shared]
    function = table([Json], [object], scope=globals())
    assert [function(x) for x in (good, bad, shared)] == [0, 1, 0]
    assert table([list[list[int]]], [list])(good) == 1
    assert table(["Nested"], scope={"Nested": Sequence["Nested"]})("añ中") == 0  # noqa: F821


def test_a_nesting_too_deep_for_the_stack_is_an_error():
    deep = []
    for _ in range(200_000):
        deep = [deep]
    with pytest.raises(RecursionError):
        table([Json], scope=globals())(deep)


def test_matching_calls_no_unrelated_eq_or_hash():
    def fail(*args):
        pytest.fail("called")

    function = table([Literal[1, "a", Colour.RED]], [list[Literal[1]]], [object])
    for base in (object, int, str):
        touchy = new_class("Touchy", base, __eq__=fail, __hash__=fail)()
        assert function(touchy) == function([touchy]) == 2


def test_a_class_that_comes_to_match():
    base, cls = abc.ABCMeta("Base", (), {}), new_class(__slots__=())
    function = table([base], [Closeable], [type[base]], [object])
    assert (function(cls()), function(cls)) == (3, 3)
    cls.close = returning(None)
    assert function(cls()) == 1
    del cls.close
    other = new_class()
    assert function(other()) == 3
    base.register(other)
    assert (function(other()), function(other)) == (0, 2)


def test_a_class_beats_a_protocol_that_it_declares():
    person = dataclasses.make_dataclass("Person", ["name"])
    assert table([Named], [person])(person("a")) == 1


def test_forward_references_are_resolved_when_first_needed():
    @fs.dispatch
    def f(x: "Later", y: int):
        return "later"

    @fs.dispatch
    def f(x: list["Later"], y: str):  # noqa: F811
        return "list"

    @fs.dispatch
    def f(x, y: None):  # noqa: F811
        return "none"

    assert f(1, None) == "none"
    for _ in range(2):
        with pytest.raises(NameError, match=r"in the annotation of 'x', .*Later"):
            f(1, 1)

    class Later:
        pass

    assert (f(Later(), 1), f([Later()], "a"), takes(f, 1, 1)) == ("later", "list", False)


@pytest.mark.parametrize(
    "header",
    [
        "from __future__ import annotations",
        pytest.param("", marks=pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are eager")),
    ],
)
def test_deferred_annotations_see_local_names(header):
    source = f"""{header}
import fastsite as fs
def make(wanted):
    @fs.dispatch
    def f(x: wanted): return "wanted"
    @fs.dispatch
    def f(x: list[Local] | None): return "local"
    for cls in (float, bytes):
        @f.register
        def _(x: cls, result=cls): return result
    class Local:
        @fs.dispatch
        def same(self, other: Local | wanted): return True
    return f, Local
"""
    names = {"__name__": "example"}
    exec(source, names)
    (first, local), (second, other) = names["make"](int), names["make"](str)
    assert (first(1), second("a"), first([local()]), first(1.5), first(b"")) == (
        "wanted",
        "wanted",
        "local",
        float,
        bytes,
    )
    assert (takes(first, "a"), takes(second, [local()]), takes(local().same, other())) == (False, False, False)
    assert local().same(local()) is local().same(1) is True
