import copy
import ctypes
import math
import pickle
import struct
import typing
import weakref
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsite as fs
from tests.generics.support import Point, Segment, collect
from tests.generics.test_scalars import SCALARS
from tests.support import run_python


def declare(name, /, **fields):
    return fs.struct(type(name, (), {"__annotations__": fields}))


def test_a_struct_is_an_immutable_record():
    point = Point(1, y=2)
    assert (point.x, point.y, repr(point)) == (1, 2.0, "Point(x=1, y=2.0)")
    assert Point(1) == Point(x=1, y=-0.0) != point != (1, 2.0)
    assert len({Point(1), Point(1, -0.0), point}) == 2
    assert Point.__new__(Point, 1, y=2) == point
    assert point.__replace__(x=5) == Point(5, 2)
    assert pickle.loads(pickle.dumps(point)) == copy.deepcopy(point) == point
    match Segment(True, point, 3):
        case Segment(_, Point(x, _), width=width):
            assert (x, width) == (1, 3)
        case _:
            pytest.fail("no match")
    for change in (lambda: setattr(point, "x", 2), lambda: setattr(point, "z", 2)):
        with pytest.raises(AttributeError):
            change()


def test_nan_is_unequal_but_hashes_steadily():
    point = Point(1, math.nan)
    assert point != point
    assert hash(point) == hash(point)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Point(), TypeError, "missing the field 'x'"),
        (lambda: Point(1, 2, 3), TypeError, "takes 2 fields"),
        (lambda: Point(1, x=1), TypeError, "two values for the field 'x'"),
        (lambda: Point(1, z=1), TypeError, "no field 'z'"),
        (lambda: Point(2**31), OverflowError, "in the field Point.x"),
        (lambda: Segment(True, (1, 2), 3), TypeError, "expected the struct Point, not 'tuple'"),
        (lambda: declare("Bad", name=str), TypeError, "field 'name' of struct Bad must have a value type"),
        (lambda: declare("Empty"), TypeError, "at least one"),
        (lambda: fs.struct(type("Sub", (Exception,), {})), TypeError, "base class"),
        (lambda: fs.struct(type("Init", (), {"__init__": print})), TypeError, "cannot define __init__"),
        (lambda: fs.struct(type("Wide", (), {"__annotations__": {"x": fs.int8}, "x": 300})), OverflowError, "int8"),
        (lambda: type("Sub", (Point,), {}), TypeError, "base type"),
        (lambda: Point.x.__get__(Segment(True, Point(1), 1)), TypeError, "does not belong"),
        (lambda: setattr(Point(1), "__class__", Segment), TypeError, "__class__"),
        (lambda: Point.__base__(), TypeError, "declare a struct"),
    ],
)
def test_mistakes_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_methods_class_variables_and_awkward_field_names():
    @fs.struct
    class Span:
        """Doc."""

        unit: ClassVar[str] = "m"
        min: "fs.int16"
        max: fs.int16
        format: fs.uint8 = 7

        def __repr__(self):
            return super().__repr__().rpartition(".")[2] + self.unit

        @property
        def width(self):
            return self.max - self.min

    assert (repr(Span(1, 4)), Span(1, 4).width, Span.__doc__) == ("Span(min=1, max=4, format=7)m", 3, "Doc.")
    assert Span.format == "hhB1x"


def test_a_struct_that_is_still_being_declared_is_safe_to_look_at():
    class Curious:
        def __set_name__(self, owner, name):
            if isinstance(owner, fs.ValueType):
                seen.append(owner.fields)
                for use in (owner, lambda: owner.format, lambda: owner.dtype):
                    with pytest.raises(TypeError):
                        use()

    seen = []
    fs.struct(type("Watched", (), {"__annotations__": {"x": fs.int8}, "curious": Curious()}))
    assert seen == [()]


def test_an_unused_struct_is_freed():
    record = declare("Record", x=fs.int8)
    record.origin = fs.Array[record]([record(0)])
    ref = weakref.ref(record)
    del record
    collect()
    assert ref() is None


VALUE_TYPES = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: st.lists(inner, min_size=1, max_size=4).map(
        lambda types: declare("Random", **{f"f{i}": field for i, field in enumerate(types)})
    ),
    max_leaves=8,
)


def as_ctype(value_type):
    if not value_type.fields:
        return np.ctypeslib.as_ctypes_type(np.dtype(value_type.format))
    return type("C", (ctypes.Structure,), {"_fields_": [(f.name, as_ctype(f.type)) for f in value_type.fields]})


@given(VALUE_TYPES)
def test_layout_is_the_c_compilers_and_converts_both_ways(value_type):
    ctype = as_ctype(value_type)
    assert (value_type.itemsize, value_type.alignment) == (ctypes.sizeof(ctype), ctypes.alignment(ctype))
    assert [field.offset for field in value_type.fields] == [getattr(ctype, f.name).offset for f in value_type.fields]
    assert struct.calcsize(value_type.format) == value_type.itemsize
    dtype = np.dtype(value_type)
    assert dtype == np.dtype(ctype) == fs.ValueType.from_dtype(dtype).dtype
    array = fs.Array[value_type].view(np.zeros(2, dtype))
    assert np.asarray(array).dtype == dtype
    assert fs.ValueType.from_format(memoryview(array).format).dtype == dtype


def test_bytes_are_what_struct_packs():
    assert bytes(Segment(True, Point(-1, 2.5), 9)) == struct.pack(Segment.format, True, -1, 2.5, 9)


@pytest.mark.parametrize("scalar", SCALARS)
def test_scalars_from_every_spelling(scalar):
    dtype = scalar.dtype
    assert {fs.ValueType.from_dtype(one) for one in (dtype, dtype.type, dtype.name, dtype.str, dtype.char)} == {scalar}
    assert fs.ValueType.from_format(scalar.format) is fs.ValueType.from_format("=" + scalar.format) is scalar


def test_a_format_of_several_codes_is_a_struct():
    record = fs.ValueType.from_format("b2d")
    assert record is fs.ValueType.from_format("b7xdd")
    assert repr(record(1, 2, 3)) == "Record(f0=1, f1=2.0, f2=3.0)"
    assert fs.ValueType.from_format("=l") is fs.int32


@pytest.mark.parametrize(
    "format", ["", "e", "3s", "P", "T{i", "}", "=bd", "i4x", np.dtype("i4").newbyteorder().str[0] + "i"]
)
def test_formats_with_no_value_type(format):
    with pytest.raises(ValueError, match=r"format|byte order|laid out"):
        fs.ValueType.from_format(format)


@pytest.mark.parametrize("dtype", ["f2", "c8", "O", "3i4", "i1,f8", np.dtype("i4").newbyteorder()])
def test_dtypes_with_no_value_type(dtype):
    with pytest.raises(ValueError, match=r"no value type|byte order|align=True"):
        fs.ValueType.from_dtype(np.dtype(dtype))


def test_numpy_is_never_imported():
    script = """
        import sys, fastsite as fs
        spec = fs.ValueType.from_format("id").dtype
        assert fs.ValueType.from_dtype(fs.int16.dtype) is fs.int16 and "numpy" not in sys.modules
        import numpy
        print(numpy.dtype(spec) == numpy.dtype("i4,f8", align=True))
    """
    assert run_python(script) == "True"


def test_a_class_variable_can_name_its_own_struct():
    @fs.struct
    class Origin:
        x: fs.int8
        ZERO: "typing.ClassVar[Origin]"

    assert [field.name for field in Origin.fields] == ["x"]
