import copy
import operator
import pickle
import sys
import weakref
from collections.abc import MutableSequence, Sequence, Sized
from typing import Any

import cloudpickle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsite as fs
from tests.generics.support import Point, Segment, collect
from tests.generics.test_scalars import INTEGERS
from tests.support import run_python

Ints, Texts = fs.Vector[fs.int32], fs.Vector[str]

ITEMS = {
    **{scalar: st.sampled_from([scalar.min, scalar.max, 0, 1, 2]) for scalar in INTEGERS},
    fs.float32: st.sampled_from([0.0, -0.0, 0.5, float("inf")]),
    fs.float64: st.sampled_from([0.0, -0.0, 0.1, 1e300]),
    fs.boolean: st.booleans(),
    Point: st.builds(Point, st.integers(0, 2)),
    str: st.text("ab", max_size=2),
    object: st.integers(0, 3),
    Sized: st.sampled_from(["a", "b", (), (1,)]),
}
INDEX = st.integers(-9, 9) | st.sampled_from([sys.maxsize, -sys.maxsize])
SLICE = st.builds(slice, st.none() | INDEX, st.none() | INDEX, st.sampled_from([None, 1, -1, 2, -3, sys.maxsize]))


def method(name):
    return lambda sequence, *args: getattr(sequence, name)(*args)


def operations(item):
    many = st.lists(item, max_size=6)
    return st.one_of(
        st.tuples(st.sampled_from([operator.getitem, operator.delitem]), INDEX | SLICE),
        st.tuples(st.sampled_from([operator.setitem, method("insert")]), INDEX, item),
        st.tuples(st.just(operator.setitem), SLICE, many),
        st.tuples(st.sampled_from([operator.contains, *map(method, ["append", "remove", "count", "index"])]), item),
        st.tuples(st.just(method("index")), item, INDEX, INDEX),
        st.tuples(st.just(method("pop")), INDEX),
        st.tuples(st.sampled_from([method("extend"), operator.iadd, lambda xs, ys: xs.extend(iter(ys))]), many),
        st.tuples(st.sampled_from([operator.mul, operator.imul, lambda xs, n: n * xs]), st.integers(-1, 3)),
        st.tuples(st.sampled_from([len, bool, copy.copy, *map(method, ["pop", "reverse", "clear", "copy"])])),
        st.tuples(st.sampled_from([lambda xs: xs + xs, lambda xs: xs.extend(xs), lambda xs: list(reversed(xs))])),
        st.tuples(st.just(lambda xs: xs.sort(key=repr, reverse=True))),
        st.tuples(st.just(lambda xs, where: operator.setitem(xs, where, xs)), SLICE),
    )


def outcome(function, *args):
    try:
        result = function(*args)
    except (IndexError, ValueError, TypeError) as error:
        return type(error)
    return repr(list(result) if isinstance(result, fs.Array | fs.Vector) else result)


@settings(max_examples=400)
@given(st.sampled_from(list(ITEMS)), st.data())
def test_a_vector_does_what_a_list_does(item_type, data):
    model = data.draw(st.lists(ITEMS[item_type], max_size=8))
    vector = fs.Vector[item_type](model)
    for function, *args in data.draw(st.lists(operations(ITEMS[item_type]), max_size=12)):
        references = sys.getrefcount(vector)
        assert outcome(function, vector, *args) == outcome(function, model, *args)
        assert sys.getrefcount(vector) == references
        assert repr(vector.tolist()) == repr(list(vector)) == repr(model)


@given(st.sampled_from(list(ITEMS)), st.data())
def test_an_array_does_the_same_or_refuses_to_change_length(item_type, data):
    model = data.draw(st.lists(ITEMS[item_type], max_size=8))
    array = fs.Array[item_type](model)
    where, items = data.draw(SLICE), data.draw(st.lists(ITEMS[item_type], max_size=3))
    assert type(array[where]) is type(array) and list(array[where]) == model[where]
    if len(model[where]) == len(items):
        array[where] = model[where] = items
    else:
        with pytest.raises(ValueError, match="cannot assign"):
            array[where] = items
    for key in (0, where):
        with pytest.raises(TypeError, match="fixed length"):
            del array[key]
    assert list(array) == model


@given(st.sampled_from(list(ITEMS)), st.sampled_from(list(ITEMS)), st.booleans(), st.data())
def test_comparison_is_by_items(left_type, right_type, same, data):
    right_type = left_type if same else right_type
    left, right = (data.draw(st.lists(ITEMS[one], max_size=3)) for one in (left_type, right_type))
    ours = fs.Array[left_type](left), fs.Vector[right_type](right)
    for compare in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge):
        assert outcome(compare, *ours) == outcome(compare, left, right)
    refs = [*map(weakref.ref, ours)]
    del ours
    assert [ref() for ref in refs] == [None, None]


def test_searching_values_gives_pythons_answer():
    nan = float("nan")
    assert 0.1 not in fs.Array[fs.float32]([0.1]) and 1 in fs.Array[fs.float32]([1])
    assert 2**53 + 1 not in fs.Array[fs.float64]([2.0**53])
    assert -1 not in fs.Array[fs.uint64]([2**64 - 1]) and 1.0 in Ints([1]) and "1" not in Ints([1])
    assert fs.Array[fs.boolean]([True, False]).count(1) == 1
    assert nan in fs.Array[float]([nan]) and nan not in fs.Array[fs.float64]([nan])
    assert fs.Array[fs.float64]([nan]) != fs.Array[fs.float64]([nan])
    assert Ints([1]) != [1]


def test_they_are_real_classes_made_through_the_cache():
    cls = fs.Array[str]
    assert cls is fs.Array[str] and issubclass(cls, fs.Array) and not issubclass(cls, fs.Array[object])
    assert cls.variant is fs.Array[bytes].variant is fs.Array[cls].variant is not fs.Array[fs.int64].variant
    assert (cls.definition, cls.type_args, cls.item_type, cls().item_type) == (fs.Array, (str,), str, str)
    assert isinstance(cls(), Sequence) and isinstance(Ints(), MutableSequence)
    assert repr(fs.Array[Ints]([Ints([1])])) == "Array[Vector[int32]]([Vector[int32]([1])])"
    match Ints([1, 2, 3]):
        case [first, *rest]:
            assert (first, rest) == (1, [2, 3])
        case _:
            pytest.fail("no match")


@pytest.mark.parametrize(
    ("item_type", "good", "bad"),
    [
        (int, True, 1.0),
        (str, "a", None),
        (float, 1.0, type("Forged", (), {"__class__": float})()),
        (int | None, None, "a"),
        (Point | None, Point(1), 1),
        (list[int], ["unchecked"], ()),
        (Sized, "a", 1),
        (Ints, Ints(), fs.Vector[fs.int64]()),
        (Point, Point(1), Segment(True, Point(1), 1)),
        (fs.int8, 1, 1.0),
        (fs.int8, 1, 128),
    ],
)
def test_a_wrong_item_is_refused_and_changes_nothing(item_type, good, bad):
    vector = fs.Vector[item_type]([good, good])
    references = sys.getrefcount(good)
    for store in (
        lambda: vector.append(bad),
        lambda: vector.insert(0, bad),
        lambda: vector.fill(bad),
        lambda: vector.extend([good, bad]),
        lambda: vector.extend(iter([good, bad])),
        lambda: vector.extend(fs.Array[Any]([good, bad])),
        lambda: vector + fs.Array[object]([bad]),
        lambda: vector.__init__([bad]),
        lambda: operator.setitem(vector, 0, bad),
        lambda: operator.setitem(vector, slice(1), [good, bad]),
        lambda: fs.Array[item_type]([good, bad]),
        lambda: fs.Array[item_type].filled(0, bad),
    ):
        with pytest.raises((TypeError, OverflowError)):
            store()
        assert list(vector) == [good, good]
    if isinstance(good, list | Point | Ints):
        assert sys.getrefcount(good) == references


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Texts([1]), TypeError, r"Vector\[str\] holds str, not 'int'"),
        (lambda: fs.Array([1]), TypeError, "needs an item type"),
        (lambda: fs.Array.filled(1, 1), TypeError, "needs an item type"),
        (lambda: Ints[str], TypeError, "takes no item type"),
        (lambda: fs.Array[int, int], TypeError, "takes 1 type argument, not 2"),
        (lambda: Ints(3), TypeError, "zeros"),
        (lambda: Ints([], []), TypeError, "one iterable"),
        (lambda: Ints.zeros(-1), ValueError, "negative"),
        (lambda: Texts.zeros(1), TypeError, "cannot hold None"),
        (lambda: Ints()["a"], TypeError, "integers or slices"),
        (lambda: Ints([1])[10**30], IndexError, "out of range"),
        (lambda: hash(Ints()), TypeError, "unhashable"),
        (lambda: Ints([1, 2]) * sys.maxsize, MemoryError, None),
        (lambda: Texts.filled(sys.maxsize, ""), MemoryError, None),
        (lambda: Ints.zeros(sys.maxsize), MemoryError, None),
        (lambda: Ints().reserve(sys.maxsize), MemoryError, None),
        (lambda: type("Both", (Ints, Texts), {}), TypeError, "only one instantiation"),
        (lambda: setattr(Ints, "append", None), TypeError, "immutable"),
        (lambda: iter(fs.Array), TypeError, "not iterable"),
    ],
)
def test_mistakes_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_zeros_filled_fill_and_reserve():
    assert list(fs.Array[Point].zeros(2)) == [Point(0)] * 2
    assert list(fs.Array[str | None].zeros(2)) == [None] * 2
    for vector, item in ((Ints.filled(5, 1), 2), (Texts.filled(5, "a"), "b")):
        vector.fill(item)
        vector.reserve(100)
        assert (list(vector), vector.capacity) == ([item] * 5, 100)


def test_values_take_their_own_size_and_a_vector_gives_memory_back():
    header = sys.getsizeof(fs.Array[fs.int32]())
    assert sys.getsizeof(fs.Array[fs.int32](n for n in range(1000))) == header + 4000
    vector = Ints(range(1000))
    del vector[10:]
    assert vector.capacity < 100


def test_iterators_follow_changes_as_a_lists_do():
    vector = Ints([1, 2, 3])
    forward, backward = iter(vector), reversed(vector)
    assert (next(forward), next(backward), operator.length_hint(forward)) == (1, 3, 2)
    assert [list(pickle.loads(pickle.dumps(one))) for one in (forward, backward)] == [[2, 3], [2, 1]]
    vector.append(4)
    assert list(forward) == [2, 3, 4]
    vector.append(5)
    assert list(forward) == []
    vector.clear()
    assert list(backward) == []


@given(st.lists(st.tuples(st.integers(0, 62), st.integers(-1, 1), st.sampled_from([1, -1]), st.booleans())))
def test_an_int_that_is_kept_is_never_reused(steps):
    numbers = [sign * 2**bits + nudge for bits, nudge, sign, _ in steps]
    kept = {}
    for position, number in enumerate(fs.Array[fs.int64](numbers)):
        assert number == numbers[position] == int(str(number))
        if steps[position][-1]:
            kept[position] = number
    assert all(number == numbers[position] for position, number in kept.items())


class Samples(fs.Vector[fs.float64]):
    def __init__(self, unit, values=()):
        super().__init__(values)
        self.unit = unit


class Row(fs.Array[str]):
    __slots__ = ("label",)


def round_trips():
    yield copy.deepcopy
    yield lambda obj: pickle.loads(cloudpickle.dumps(obj))
    for protocol in (0, 2, 5):
        yield lambda obj, protocol=protocol: pickle.loads(pickle.dumps(obj, protocol))


@pytest.mark.parametrize("duplicate", [copy.copy, *round_trips()])
def test_copies_and_pickles(duplicate):
    samples, row = Samples("m", [1.5]), Row("ab")
    row.label = "r"
    views = fs.Array[fs.uint8].view(b"ab")
    for original in (Ints(), Texts(), fs.Array[Point]([Point(1, 2)]), fs.Array[Ints]([Ints([1])]), views, samples, row):
        made = duplicate(original)
        assert type(made) is type(original) and made == original and made is not original
    assert (duplicate(samples).unit, duplicate(row).label, duplicate(views).readonly) == ("m", "r", False)


@pytest.mark.parametrize("duplicate", list(round_trips()))
@pytest.mark.parametrize("definition", [fs.Array, fs.Vector])
def test_a_sequence_that_holds_itself(definition, duplicate):
    looped = definition[object]([None])
    looped[0] = looped
    made = duplicate(looped)
    assert made[0] is made is not looped
    assert repr(made).endswith("[object]([...])])")
    with pytest.raises(RecursionError):
        operator.eq(made, looped)
    with pytest.raises(TypeError, match="already has its items"):
        made.__setstate__(([1], None))


def test_classes_pickle():
    for cls in (fs.Array, Ints, fs.Array[fs.Array[Point]], fs.Vector[int | None], Samples):
        assert pickle.loads(pickle.dumps(cls)) is cls


def test_the_stored_format_is_read_in_either_byte_order():
    stored = (
        b"cfastsite._fastsite\n_rebuild_sequence\n("
        b"coperator\ngetitem\n(cfastsite\nArray\ncfastsite\nint16\ntR"
        b"(V%s\nV%s\nC\x02\x01\x00ttR."
    )
    assert list(pickle.loads(stored % (b"little", b"h"))) == [1]
    assert list(pickle.loads(stored % (b"big", b"h"))) == [256]
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(stored % (b"big", b"H"))


@pytest.mark.parametrize("cls", ["fs.Vector", f"type(pickle.loads({pickle.dumps(Ints())!r}))"], ids=["name", "pickle"])
def test_the_abcs_know_them_however_they_are_first_reached(cls):
    script = f"import collections.abc as abc, pickle, fastsite as fs; print(issubclass({cls}, abc.MutableSequence))"
    assert run_python(script) == "True"


def test_cycles_are_collected():
    class Node:
        pass

    node, samples = Node(), Samples("m", [1.0])
    node.children = fs.Array[Node]([node])
    node.iterator = iter(node.children)
    samples.view = fs.Array[fs.float64].view(samples)
    refs = [weakref.ref(one) for one in (node, node.children, Node, samples)]
    del node, Node, samples
    collect()
    assert [ref() for ref in refs] == [None] * 4


def test_every_operation_gives_its_references_back():
    item = object()
    before = sys.getrefcount(item)
    vector = fs.Vector[object].filled(9, item) * 3
    vector[::2] = vector[::-2]
    vector[2:9] = [item]
    vector[0] = item
    del vector[::3], vector[0]
    vector += vector + vector.copy()
    vector *= 2
    vector.fill(item)
    vector.sort(key=id)
    vector.insert(3, vector.pop(1))
    vector.remove(item)
    assert vector.count(item) == len(vector.tolist())
    assert sys.getrefcount(item) == before + len(vector)
    del vector
    assert sys.getrefcount(item) == before
