"""Small predicates give Python's answers, whether or not a call goes without a frame."""

import json
import operator

import pytest

import fastsite as fs
from fastsite import expr as E

from ..support import outcome


class Text(str):
    def __eq__(self, other):
        return True

    __hash__ = str.__hash__


def fresh(value):
    return json.loads(json.dumps(value))


# Each length that is compared in its own way, differing at each position.
TEXTS = [
    "",
    "é",
    "aé",
    "€",
    "😀a",
    *["a" * at + "b" + "a" * (size - at - 1) for size in (1, 3, 4, 8, 9, 17) for at in range(size)],
]
TEXTS += [fresh(each) for each in TEXTS]
ITEMS = ["", "b", "é", Text("z"), 0, 1, -(2**61), 2**61, True, 1.0, -0.0, -1e-320, float("nan"), None, ()]
CONTAINERS = [(), ("b", "é"), [1, 2**61], [1.0], [True], [Text("z")], ("a", 1), {"b": 0}, {1: 0}, "abé", "€b", b"b"]
a, b = E.parameter("a"), E.parameter("b")
CASES = {
    "eq": (E.eq(a, b), operator.eq, TEXTS, TEXTS),
    "ne": (E.ne(a, b), operator.ne, TEXTS, TEXTS),
    "lt": (E.lt(a, b), operator.lt, TEXTS, TEXTS),
    "startswith": (E.call(str.startswith, a, b), str.startswith, [*TEXTS, 1], [*TEXTS, ("a",)]),
    "method": (E.call_method(a, "startswith", b), lambda a, b: a.startswith(b), [*TEXTS[:9], b"b", 1], [*TEXTS, 1]),
    "endswith": (E.call(str.endswith, a, b), str.endswith, TEXTS, [*TEXTS, 1]),
    "contains": (E.contains(a, b), operator.contains, CONTAINERS + ITEMS, ITEMS),
    "abs": (E.call(abs, a), lambda a, b: abs(a), ITEMS, [0]),
    "abs of a sum": (E.call(abs, E.sub(a, b)), lambda a, b: abs(a - b), ITEMS[4:], ITEMS[4:]),
    "len": (E.call(len, a), lambda a, b: len(a), CONTAINERS + ITEMS, [0]),
    "not": (E.not_(a), lambda a, b: not a, CONTAINERS + ITEMS, [0]),
    "is": (E.is_(a, b), operator.is_, ITEMS, ITEMS),
    "type": (E.type_is(a, b, exact=True), lambda a, b: type(a) is b, ITEMS, [str, int]),
}


@pytest.mark.parametrize("case", CASES)
def test_it_agrees_with_python(case):
    tree, expected, firsts, seconds = CASES[case]
    for first in firsts:
        # A function that is given up too often stops being tried.
        function = fs.compile(E.lambda_([a, b], tree))
        for second in seconds * 3:
            assert repr(outcome(function, first, second)) == repr(outcome(expected, first, second)), (first, second)


def test_a_key_is_found_wherever_each_record_has_it():
    read = fs.compile(E.lambda_([a], E.index(a, "name")))
    holed, long = fresh({"gone": 0, "name": 4}), {str(n): n for n in range(300)} | fresh({"name": 5})
    del holed["gone"]
    shared = type("Record", (), {})()
    shared.name = 8
    records = [*fresh([{"name": 1}, {"nama": 0, "name": 2}, {"nama": 0, "name": 3}]), holed, long, {"name": 6}]
    records += [{0: 0, "name": 7}, vars(shared)]
    for _ in range(3):
        assert list(map(read, records)) == [1, 2, 3, 4, 5, 6, 7, 8]
        assert [outcome(read, each)[0] for each in ({}, {"nama": 0})] == [KeyError] * 2
