import array
import ctypes
import io
import mmap
import operator

import numpy as np
import pytest

import fastsite as fs
from tests.generics.support import Point, Segment
from tests.generics.test_scalars import SCALARS

Ints = fs.Array[fs.int32]


@pytest.mark.parametrize("definition", [fs.Array, fs.Vector])
@pytest.mark.parametrize("item_type", [*SCALARS, Point, Segment])
def test_numpy_sees_the_same_memory(definition, item_type):
    sequence = definition[item_type].zeros(3)
    shared = np.asarray(sequence)
    shared[1] = np.ones((), item_type)
    assert (shared.dtype, shared.shape, sequence.nbytes) == (item_type.dtype, (3,), shared.nbytes)
    assert sequence[0] == sequence[2] != sequence[1]
    assert definition[item_type].frombytes(sequence.tobytes()) == definition[item_type](shared) == sequence
    assert memoryview(definition[item_type]()).nbytes == 0


def test_references_have_no_buffer():
    with pytest.raises(TypeError):
        memoryview(fs.Array[int]([1]))
    with pytest.raises(TypeError, match="holds references"):
        fs.Array[int].view(b"12345678")
    assert not hasattr(fs.Vector[int], "__buffer__")


def test_a_view_shares_memory_and_keeps_its_source():
    source = np.arange(6, dtype=np.int32).reshape(2, 3)
    view = Ints.view(source)
    view[4] = -1
    source[0, 0] = 9
    assert source[1, 1] == -1
    del source
    assert list(view) == [9, 1, 2, 3, -1, 5]
    view[:2][0] = 0
    assert view[0] == 9


def test_a_view_of_an_mmap(tmp_path):
    path = tmp_path / "points"
    path.write_bytes(bytes(Point(1, 2)) * 2)
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        points = fs.Array[Point].view(mapped)
        points[1] = Point(3, 4)
        with pytest.raises(BufferError):
            mapped.close()
        del points
    assert list(fs.Array[Point].frombytes(path.read_bytes())) == [Point(1, 2), Point(3, 4)]


@pytest.mark.parametrize("source", [array.array("i", [7]), (ctypes.c_int32 * 1)(7), fs.Vector[fs.int32]([7])])
def test_other_exporters(source):
    assert list(Ints.view(source)) == list(Ints(source)) == [7]


@pytest.mark.parametrize(
    ("item_type", "source", "error", "message"),
    [
        (fs.int32, np.zeros(2, np.float32), TypeError, "format 'f' .* does not hold int32"),
        (fs.int32, np.zeros(2, np.uint32), TypeError, "does not hold"),
        (fs.int32, np.zeros(2, np.int64), TypeError, "does not hold"),
        (fs.int32, np.zeros(4, np.uint8), TypeError, "does not hold"),
        (fs.int64, np.zeros(2, object), TypeError, "does not hold"),
        (Point, np.zeros(2, [("x", "i4"), ("y", "f8")]), TypeError, "does not hold"),
        (Point, np.zeros(2, np.dtype([("y", "i4"), ("x", "f8")], align=True)), TypeError, "does not hold"),
        (fs.int32, np.zeros(2, np.dtype("i4").newbyteorder()), ValueError, "byte order"),
        (fs.int32, np.zeros(4, np.int32)[::2], ValueError, "contiguous"),
        (fs.int32, np.zeros((2, 2), np.int32).T, ValueError, "contiguous"),
        (fs.int32, memoryview(bytearray(9))[1:], ValueError, "aligned to 4"),
        (fs.int32, bytearray(7), ValueError, "whole number"),
        (fs.int32, [1], TypeError, "bytes-like"),
    ],
)
def test_a_view_checks_its_source(item_type, source, error, message):
    with pytest.raises(error, match=message):
        fs.Array[item_type].view(source)


@pytest.mark.parametrize("view", [Ints.view(bytes(8)), Ints.view(bytearray(8), readonly=True)])
def test_read_only_views(view):
    for write in (
        lambda: operator.setitem(view, 0, 1),
        lambda: operator.setitem(view, slice(1), [1]),
        lambda: view.fill(1),
        lambda: io.BytesIO(b"1234").readinto(view),
        view.reverse,
        view.sort,
    ):
        with pytest.raises(TypeError, match=r"read-only|read-write"):
            write()
    assert view.readonly and Ints.view(view).readonly and not np.asarray(view).flags.writeable
    assert list(view) == [0, 0] and not view.copy().readonly


def test_constructing_from_a_buffer_gives_what_iterating_would():
    numbers = np.arange(4, dtype=np.int32)
    assert list(Ints(numbers[::-2])) == [3, 1]
    assert list(Ints(numbers.astype(numbers.dtype.newbyteorder()))) == list(Ints(bytes(range(4)))) == [0, 1, 2, 3]
    for source in (numbers.reshape(2, 2), numbers.astype(float), np.array([1], "M8[s]")):
        with pytest.raises(TypeError):
            Ints(source)
    with pytest.raises(TypeError):
        Ints(np.ma.masked_equal(numbers, 1))


def test_any_byte_is_a_boolean():
    assert fs.Array[fs.boolean].view(b"\0\2") == fs.Array[fs.boolean]([False, True])


def test_a_vector_cannot_be_resized_under_its_buffer():
    vector = fs.Vector[fs.int32]([1, 2])
    vector.reserve(10)
    with memoryview(vector) as shared:
        for resize in (
            lambda: vector.append(1),
            lambda: vector.extend([1]),
            lambda: vector.extend(vector),
            lambda: vector.remove(1),
            lambda: vector.reserve(11),
            lambda: operator.imul(vector, 2),
            lambda: operator.delitem(vector, slice(1)),
            lambda: operator.setitem(vector, slice(1), []),
            vector.pop,
            vector.clear,
        ):
            with pytest.raises(BufferError, match="exported"):
                resize()
        vector.extend([])
        vector[:] = [4, 3]
        vector.sort()
        assert shared.tolist() == [3, 4]
    vector.append(5)
    assert list(vector) == [3, 4, 5]


def test_a_numpy_scalar_class_is_not_shown_as_ours():
    with pytest.raises(TypeError, match=r"Array\[numpy\.int32\] holds numpy\.int32, not 'int'"):
        fs.Array[np.int32]([1])
