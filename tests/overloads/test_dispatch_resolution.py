"""The rules of docs/dispatch.md, by example and against a reference that caches nothing."""

import abc
import itertools
from collections.abc import Hashable, Iterable, Sequence, Sized
from typing import Annotated, Any, AnyStr, Literal, NewType, TypeVar, Union

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsite as fs
from tests.overloads.tables import table
from tests.support import new_class

T = TypeVar("T")
A, B = new_class("A"), new_class("B")
AB, BA, SubA = new_class("AB", A, B), new_class("BA", B, A), new_class("SubA", A)


def small(x):
    return x < 10


def even(x):
    return x % 2 == 0


Small, Even = Annotated[int, fs.when(small)], Annotated[int, fs.when(even)]


@pytest.mark.parametrize(
    ("order", "args"),
    [
        ([[bool], [int], [int | str], [object]], [True]),
        ([[int], [Hashable], [Any]], [1]),
        ([[Literal[1]], [Literal[1, 2]], [int]], [1]),
        ([[Literal[1, "a"]], [int]], [1]),
        ([[bool | str], [int]], [True]),
        ([[Annotated[Small, fs.when(even)]], [Small], [int]], [2]),
        ([[list[bool]], [list[int]], [Sequence[int]], [Iterable[int]], [Iterable]], [[True]]),
        ([[tuple[int, int]], [tuple[int, ...]], [tuple]], [(1, 2)]),
        ([[dict[str, int]], [Iterable[str]]], [{"a": 1}]),
        ([[str], [Iterable[str]]], ["a"]),
        ([[str], [AnyStr]], ["a"]),
        ([[type[AB]], [type[A]], [type[B]], [type], [object]], [AB]),
        ([[A], [B]], [AB()]),
        ([[B], [A]], [BA()]),
        ([[A, B], [B, B], [B, A], [object, object]], [AB(), BA()]),
        ([[int, int], [T, T], [object, object]], [1, 1]),
    ],
)
def test_the_first_wins_in_any_order_of_definition(order, args):
    for start in range(len(order)):
        for shuffled in itertools.permutations(order[start:]):
            assert shuffled[table(*shuffled)(*args)] == order[start]


@pytest.mark.parametrize(
    ("signatures", "args", "cure"),
    [
        ([[int, object], [object, int]], [1, 1], "a: int, b: int"),
        ([[A, A], [B, B]], [AB(), BA()], "a: AB, b: BA"),
        ([[Sized], [Iterable]], [[]], "a: list"),
        ([[int | str], [int | bytes]], [1], "a: int"),
        ([[Literal[1, 2]], [Literal[1, 3]]], [1], "a: Literal[1]"),
        ([[Literal[1]], [Small]], [1], "a: Annotated[Literal[1], when(small)]"),
        ([[Small], [Even]], [2], "a: Annotated[int, when(small), when(even)]"),
        ([[list], [Iterable[int]]], [[1]], "a: list[int]"),
        ([[tuple[int, object]], [tuple[object, int]]], [(1, 1)], "a: tuple[int, int]"),
        ([[type[Sized]], [type[Iterable]]], [list], "a: type[list]"),
    ],
)
def test_an_ambiguity_names_the_signature_that_settles_it(signatures, args, cure):
    with pytest.raises(fs.AmbiguityError) as raised:
        table(*signatures)(*args)
    assert f"define f({cure})," in str(raised.value)
    assert str(raised.value).count(" at <string>:1") == 2
    settling = eval(f"[{cure}]".replace("a: ", "").replace("b: ", ""), {**globals(), "when": fs.when})
    assert table(*signatures, settling)(*args) == 2
    assert table(*signatures, priorities=[0, 1])(*args) == 1


def test_priority_breaks_only_ties():
    assert table([int], [object], priorities=[0, 5])(1) == 0
    assert table([int], [int], priorities=[1, 0])(1) == 0


def test_a_new_type_does_not_silently_replace_its_class():
    with pytest.raises(fs.AmbiguityError, match="They ask for the same"):
        table([int], [NewType("UserId", int)])(1)


def test_no_match_says_why_each_candidate_failed():
    with pytest.raises(fs.NoMatchError) as raised:
        table([int], [str, str], [int, int], [int, list[int]], [T, T])(1, ["a"])
    assert isinstance(raised.value, TypeError)
    assert str(raised.value).replace(" at <string>:1", "").splitlines() == [
        "no overload matches f(int, list)",
        "  f(a: int, b: list[int]): 'b' is list, which does not match list[int]",
        "  f(a: int, b: int): 'b' is list, which does not match int",
        "  f(a: ~T, b: ~T): the arguments do not agree on T",
        "  f(a: str, b: str): 'a' is int, which does not match str",
        "  f(a: int): it takes at most 1 positional argument",
    ]


def test_a_cached_error_names_the_classes_of_its_own_call():
    function = table([int, object])
    for other in (1.5, b""):
        with pytest.raises(fs.NoMatchError, match=rf"f\(str, {type(other).__name__}\)"):
            function("a", other)


def test_explain_shows_the_choice():
    function = table([int], [Small], [str])
    assert fs.explain(function, 1).replace(" at <string>:1", "").splitlines() == [
        "f(int) runs",
        "  f(a: Annotated[int, when(small)])",
        "and not",
        "  f(a: int): it matches, but is less specific",
        "  f(a: str): 'a' is int, which does not match str",
    ]
    assert fs.explain(function, None).startswith("NoMatchError: no overload matches f(None)")
    assert function.stats.binds == 0
    assert "overloads:\n  f(a: int) at" in fs.explain(function)


def test_each_predicate_runs_at_most_once_a_call():
    runs = []
    ranges = [Annotated[int, fs.when(lambda x, n=n: runs.append(n) or x == n)] for n in range(200)]
    function = table(*([each] for each in ranges), [int])
    for x in [*range(201)] * 2:
        runs.clear()
        assert (function(x), sorted(runs)) == (x, list(range(200)))


# The reference. A type is a list of alternatives, each (class, kind, detail); a set of samples stands in for "subset".

Marker = abc.ABCMeta("Marker", (), {})
Marker.register(B)
CLASSES = [object, A, B, AB, SubA, int, bool, str, list, Marker]
SAMPLES = [None, A(), B(), AB(), BA(), SubA(), 1, 2, 3, 12, 13, True, "a", A, AB, B, [], [1], [True], ["a"], [1, "a"]]
PLAIN = [(cls, None, None) for cls in CLASSES]
ALTERNATIVES = [
    *PLAIN,
    *((type(value), "literal", value) for value in (1, 2, True, "a")),
    *((int, "when", predicate) for predicate in (small, even)),
    *((list, "each", cls) for cls in (int, bool, str)),
    *((type, "subclass", cls) for cls in (A, B, AB)),
]


def annotation(alternatives):
    forms = {
        None: lambda cls, _: cls,
        "literal": lambda _, value: Literal[value],
        "when": lambda cls, predicate: Annotated[cls, fs.when(predicate)],
        "each": lambda _, element: list[element],
        "subclass": lambda _, base: type[base],
    }
    return Union[tuple(forms[kind](cls, detail) for cls, kind, detail in alternatives)]  # noqa: UP007


def could_match(alternative, x):
    cls, kind, detail = alternative
    if not isinstance(x, cls):
        return False
    return (type(x), x) == (cls, detail) if kind == "literal" else kind != "subclass" or issubclass(x, detail)


def matches(alternative, x):
    _, kind, detail = alternative
    if not could_match(alternative, x):
        return False
    return detail(x) if kind == "when" else kind != "each" or all(isinstance(element, detail) for element in x)


def within(a, b):
    if not issubclass(a[0], b[0]) or b[1] not in (None, a[1]):
        return False
    return b[1] is None or (issubclass(a[2], b[2]) if b[1] in ("each", "subclass") else a[0] is b[0] and a[2] == b[2])


def as_close(a, b, x):
    first, second, mro = (a[2], b[2], x.__mro__) if a[1] == b[1] == "subclass" else (a[0], b[0], type(x).__mro__)
    unrelated = not issubclass(first, second) and not issubclass(second, first)
    return within(a, b) or (unrelated and first in mro and second in mro[mro.index(first) :])


def as_specific(ours, theirs, x):
    def subset(narrow, wide):
        return all(any(within(a, b) for b in wide) for a in narrow)

    def in_play(union):
        possible = [a for a in union if could_match(a, x)]
        sure = [a for a in possible if a[1] not in ("when", "each")]
        return [a for a in possible if not any(as_close(b, a, x) and not as_close(a, b, x) for b in sure)]

    if subset(ours, theirs) or subset(theirs, ours):
        return subset(ours, theirs)
    return all(any(as_close(a, b, x) for b in in_play(theirs)) for a in in_play(ours))


def reference(overloads, args):
    def covers(i, j):
        return all(map(as_specific, overloads[i][0], overloads[j][0], args))

    def beats(i, j):
        return covers(i, j) and (not covers(j, i) or overloads[i][1] > overloads[j][1])

    def identity(i):
        return [{(cls, kind, repr(detail)) for cls, kind, detail in union} for union in overloads[i][0]], overloads[i][
            1
        ]

    matching = [
        i
        for i, (unions, _) in enumerate(overloads)
        if all(identity(i) != identity(later) for later in range(i + 1, len(overloads)))
        and len(unions) == len(args)
        and all(any(matches(a, x) for a in union) for union, x in zip(unions, args, strict=True))
    ]
    if not matching:
        return fs.NoMatchError
    unbeaten = [i for i in matching if not any(beats(j, i) for j in matching)] or matching
    best = [i for i in unbeaten if overloads[i][1] == max(overloads[j][1] for j in unbeaten)]
    return best[0] if len(best) == 1 else fs.AmbiguityError


UNIONS = st.lists(st.sampled_from(ALTERNATIVES), min_size=1, max_size=3)
OVERLOADS = st.tuples(st.lists(UNIONS, min_size=1, max_size=2), st.sampled_from([0, 0, 1]))


@pytest.fixture(params=["a rule for each combination", "the general rule"])
def either_kind_of_rule(request, monkeypatch):
    if request.param == "the general rule":
        monkeypatch.setattr("fastsite.overloads.binder._MOST_COMBINATIONS", 0)


@pytest.mark.usefixtures("either_kind_of_rule")
def test_changes_to_the_hierarchy_are_followed():
    root, marker = new_class("Root"), abc.ABCMeta("Marker", (), {})
    first = new_class("First", root)
    second = new_class("Second", first)
    x, y = new_class("Child", second, first)(), new_class("Other")()
    function = table([first, int], [second, int], [marker, int], [object, object])
    assert (function(x, 1), function(y, 1)) == (1, 3)
    second.__bases__ = (root,)
    type(x).__bases__ = (first, second)
    assert function(x, 1) == 0
    marker.register(type(y))
    assert function(y, 1) == 2


@pytest.mark.usefixtures("either_kind_of_rule")
@pytest.mark.parametrize("count", [63, 64, 100])
def test_more_overloads_than_a_word_has_bits(count):
    objects = [new_class()() for _ in range(count)]
    function = table(*([type(x), type(x)] for x in objects), [object, object])
    assert [function(x, x) for x in objects] == list(range(count))
    assert {function(a, b) for a, b in itertools.pairwise(objects)} == {count}


def test_endless_combinations_of_classes_need_few_rules():
    objects = [new_class("Child", [A, B][i % 2])() for i in range(200)]
    function = table([A, A], [A, B], [B, object])
    for a, b in itertools.product(objects, repeat=2):
        assert function(a, b) == (2 if isinstance(a, B) else isinstance(b, B))
    assert (function.stats.binds, function.stats.rules) == (8194, 1)


@pytest.mark.usefixtures("either_kind_of_rule")
@given(st.lists(OVERLOADS, min_size=1, max_size=10), st.randoms(use_true_random=False))
def test_random_tables_agree_with_the_reference(overloads, random):
    signatures = [[annotation(union) for union in unions] for unions, _ in overloads]
    function = table(*signatures, priorities=[priority for _, priority in overloads])
    pairs = [*itertools.product(random.sample(SAMPLES, 6), SAMPLES)]
    for args in [(x,) for x in SAMPLES] * 2 + pairs:
        try:
            chosen = function(*args)
        except (fs.NoMatchError, fs.AmbiguityError) as error:
            chosen = type(error)
        assert chosen == reference(overloads, args), args
