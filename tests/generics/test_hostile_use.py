"""Code that runs in the middle of an operation, other threads, and very deep data."""

import contextlib
import gc
import operator

import pytest

import fastsite as fs
from tests.generics.support import Point, outcomes_in_threads
from tests.support import run_python


class Meddler:
    """Acts as the integer 1, and calls `meddle` whenever it is asked anything."""

    def __init__(self, meddle):
        self.meddle = meddle

    def __index__(self):
        self.meddle()
        return 1

    def __eq__(self, other):
        self.meddle()
        return False


def test_a_conversion_that_empties_the_vector():
    vector = fs.Vector[fs.int64]()
    meddler = Meddler(vector.clear)
    for change, expected in (
        (lambda: operator.setitem(vector, 50, meddler), IndexError),
        (lambda: vector[meddler], IndexError),
        (lambda: vector.pop(meddler), IndexError),
        (lambda: operator.setitem(vector, slice(0, 4, 2), [meddler, 2]), ValueError),
        (lambda: vector.sort(key=lambda item: vector.clear() or 0), ValueError),
        (lambda: vector.index(meddler), ValueError),
        (lambda: operator.setitem(vector, slice(50, 60), [meddler]), [1]),
        (lambda: vector.insert(50, meddler), [1]),
        (lambda: vector.extend([2, meddler]), [2, 1]),
        (lambda: operator.delitem(vector, slice(meddler, None)), []),
        (lambda: operator.imul(vector, meddler), []),
        (lambda: vector.fill(meddler), []),
    ):
        vector[:] = range(100)
        with contextlib.nullcontext() if isinstance(expected, list) else pytest.raises(expected):
            change()
        assert list(vector) == (expected if isinstance(expected, list) else [])


def test_a_conversion_that_exports_the_buffer():
    vector, views = fs.Vector[fs.int8](), []
    with pytest.raises(BufferError):
        vector.append(Meddler(lambda: views.append(memoryview(vector))))


def test_a_conversion_that_changes_the_source():
    source = [0, Meddler(lambda: source.clear()), 2, 3]
    assert list(fs.Array[fs.int8](source)) == [0, 1]
    source = [Meddler(lambda: source.extend([5] * 1000))]
    assert list(fs.Array[fs.int16](source)) == [1] + [5] * 1000


def test_an_eq_that_empties_both_sides():
    left, right = fs.Vector[object](), fs.Vector[object]()
    for sequence in (left, right):
        sequence.extend(Meddler(lambda: (left.clear(), right.clear())) for _ in range(3))
    assert left != right or len(left) == len(right) == 0
    assert len(left) == 0


@pytest.mark.parametrize(
    "release",
    [
        lambda vector: operator.setitem(vector, 0, None),
        lambda vector: operator.setitem(vector, slice(5), []),
        lambda vector: operator.setitem(vector, slice(2), [None, None]),
        lambda vector: operator.delitem(vector, slice(None, None, 2)),
        lambda vector: operator.delitem(vector, 0),
        lambda vector: vector.fill(None),
        lambda vector: vector.clear(),
    ],
)
def test_a_finalizer_finds_the_vector_whole(release):
    class Refills:
        def __del__(self):
            if "refilled" not in vector:
                vector[:] = ["refilled"] * 100

    vector = fs.Vector[object]()
    vector.extend(Refills() for _ in range(10))
    release(vector)
    assert list(vector) == ["refilled"] * 100


@pytest.mark.parametrize(("item_type", "item"), [(Point, Point(1, 2)), (fs.int64, 2**40), (str, "a")])
def test_a_collection_that_resizes_the_vector_at_each_allocation(item_type, item):
    vector = fs.Vector[item_type]([item])
    lengths = iter([1, 300, 0, 40] * 10_000)

    def resize(phase, info):
        vector[:] = [item] * next(lengths)

    thresholds = gc.get_threshold()
    gc.callbacks.append(resize)
    gc.set_threshold(1)
    try:
        reads = (vector.tolist, vector.copy, lambda: vector[::-1], lambda: vector + vector, lambda: [vector.pop()])
        kept = []
        for read in reads * 100:
            with contextlib.suppress(IndexError):
                kept.append(read())
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(resize)
    assert {one for part in kept for one in part} == {item}


@pytest.mark.parametrize(("item_type", "make"), [(fs.int64, int), (str, str), (Point, lambda n: Point(n, n))])
def test_threads_share_a_vector(item_type, make):
    vector = fs.Vector[item_type]()
    valid = {make(n) for n in range(100, 110)}

    def write():
        for n in range(100, 110):
            for _ in range(300):
                vector.extend([make(n), make(n)])
                vector[-1] = make(n)
                vector.insert(0, vector.pop())
                vector.reverse()
                del vector[:1]

    def read():
        for _ in range(200):
            assert {*vector, *vector[::-1], *vector.tolist()} <= valid

    assert outcomes_in_threads(write, write, write, read) == [None] * 4
    assert len(vector) == 9000


def test_deep_chains_in_a_small_stack():
    script = """
        import sys, threading, fastsite as fs
        def work():
            for link, length in (lambda inner: fs.Array[object]([inner]), 10**6), (fs.Array[fs.uint8].view, 10**5):
                chain = b"x"
                for _ in range(length):
                    chain = link(chain)
            del chain
            left = right = None
            for _ in range(100_000):
                left, right = fs.Vector[object]([left]), fs.Vector[object]([iter(fs.Array[object]([right]))])
            for deep in (lambda: repr(left), lambda: left == left[0]):
                try:
                    deep()
                except RecursionError:
                    print("refused")
        sys.setrecursionlimit(10**7)
        threading.stack_size(256 * 1024)
        threading.Thread(target=work).start()
    """
    assert run_python(script).split() == ["refused"] * 2


def test_classes_put_together_oddly_raise():
    class Early(fs.Array[str]):
        def __init_subclass__(cls):
            made.append((cls("ab"), cls.type_args))

    made = []
    type("Later", (Early,), {})
    assert made == [(fs.Array[str]("ab"), (str,))]
    with pytest.raises(TypeError, match="fixed length"):
        type("Mixed", (fs.Array[str], fs.Vector), {})().append("a")
    with pytest.raises(BufferError):
        memoryview(type("Exporting", (fs.Array[str], fs.Array[fs.int8].__bases__[1]), {})("a"))
    assert list(type(iter(fs.Array[str]()))()) == []


def test_a_finalizer_of_an_instance_that_could_not_be_made():
    def finalize(self):
        seen.append((list(self), self[:]))

    seen = []
    for base, arguments in ((fs.Array, []), (fs.Array[fs.int8], [["wrong"]]), (Point.__base__, [])):
        with pytest.raises(TypeError):
            type("Unmade", (base,), {"__del__": finalize})(*arguments)
    gc.collect()
    assert seen == [([], fs.Array[object]())] * 2
