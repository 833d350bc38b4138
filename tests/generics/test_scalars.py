import math
import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsite as fs

INTEGERS = [fs.int8, fs.int16, fs.int32, fs.int64, fs.uint8, fs.uint16, fs.uint32, fs.uint64]
SCALARS = [*INTEGERS, fs.float32, fs.float64, fs.boolean]


@pytest.mark.parametrize("scalar", SCALARS)
def test_description_agrees_with_struct_and_numpy(scalar):
    dtype = np.dtype(scalar.format)
    assert isinstance(scalar, fs.ValueType)
    assert (scalar.itemsize, scalar.kind) == (struct.calcsize(scalar.format), dtype.kind)
    assert getattr(fs, repr(scalar)) is scalar is pickle.loads(pickle.dumps(scalar))
    assert scalar() == 0


@pytest.mark.parametrize("scalar", INTEGERS)
def test_both_sides_of_each_limit(scalar):
    limits = np.iinfo(scalar.format)
    assert (scalar(limits.min), scalar(limits.max)) == (scalar.min, scalar.max) == (limits.min, limits.max)
    for outside in (limits.min - 1, limits.max + 1, 10**5000, -(10**5000)):
        with pytest.raises(OverflowError, match=f"out of range for {scalar!r}"):
            scalar(outside)


@given(st.sampled_from(INTEGERS), st.integers(0, 66), st.integers(-2, 2), st.sampled_from([1, -1]))
def test_integers_are_kept_or_refused_and_wrap_on_request(scalar, bits, nudge, sign):
    number = sign * 2**bits + nudge
    wrapped = scalar.wrap(number)
    assert scalar(wrapped) == wrapped == int(str(wrapped))
    assert (wrapped - number) % 256**scalar.itemsize == 0
    if wrapped != number:
        with pytest.raises(OverflowError):
            scalar(number)


@given(st.floats(allow_nan=False) | st.integers(-(2**70), 2**70))
def test_float32_rounds_and_overflows_as_struct_does(number):
    try:
        (expected,) = struct.unpack("<f", struct.pack("<f", number))
    except OverflowError:
        with pytest.raises(OverflowError, match="float32"):
            fs.float32(number)
    else:
        assert fs.float32(number) == expected
    assert fs.float64(number) == float(number)


def test_results_are_plain_objects():
    results = [fs.int8(True), fs.int64(np.int8(3)), fs.float64(np.float32(2)), fs.boolean(np.True_)]
    assert [(type(result), result) for result in results] == [(int, 1), (int, 3), (float, 2.0), (bool, True)]
    assert math.isnan(fs.float32(math.nan))


@pytest.mark.parametrize(("scalar", "value"), [(fs.int32, 1.0), (fs.int32, "1"), (fs.float64, "1"), (fs.boolean, 1)])
def test_other_kinds_of_value_are_refused(scalar, value):
    with pytest.raises(TypeError, match=f"{scalar!r} takes .*, not '{type(value).__name__}'"):
        scalar(value)


def test_scalar_types_are_sealed():
    with pytest.raises(TypeError):
        type("Wider", (fs.int32,), {})
    with pytest.raises(TypeError):
        fs.int32.extra = 1
    with pytest.raises(TypeError, match="struct"):
        fs.ValueType("int128", (), {})
    assert not hasattr(fs.float64, "max")
