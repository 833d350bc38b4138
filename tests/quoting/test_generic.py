"""Generic functions."""

import gc
import inspect
import pickle
import sys
import threading
import weakref
from collections.abc import Sized
from fractions import Fraction
from typing import TypeVar

import pytest

import fastsite as fs
from fastsite import Array, Vector, float64, int8, int32, int64

from .support import defined, outcome
from .test_compile import Point, operations_in_loops

T, U = TypeVar("T"), TypeVar("U")


@fs.generic
def largest(xs: Array[T]) -> T:
    """The greatest item."""
    best: T = xs[0]
    for x in xs:
        if x > best:
            best = x
    return best


@fs.generic
def repeated(item: T, count=2):
    return Vector[T]([item] * count)


def test_type_arguments_are_given_or_inferred():
    xs = Array[int32]([3, 9, 4])
    assert largest(xs) == largest[int32](xs) == largest(xs=xs) == 9
    assert largest.lookup(xs) is largest[int32] and largest[int32].type_args == (int32,)
    assert (largest(Array[str]("abc")), largest(Array[float64]([1, 2]))) == ("c", 2.0)
    assert operations_in_loops(largest[int32]) == {"load_int"}


def test_reference_types_share_one_body_and_keep_their_own_arguments():
    assert repeated[str].code is repeated[Fraction].code is not repeated[int32].code is not repeated[int8].code
    made = repeated("a"), repeated(1), repeated[int8](1), repeated(Point(1, 2)), repeated[str | None](None)
    assert [type(each) for each in made] == [Vector[each] for each in (str, int, int8, Point, str | None)]
    assert "variant [object], shared by" in fs.explain(repeated)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: largest([1]), r"the argument 'xs' of largest\(\) must be a fastsite.Array, not 'list'"),
        (lambda: largest[int32](Array[int8]([1])), r"expected Array\[int32\]"),
        (lambda: largest[str](Array[bytes]([b""])), r"'xs' of largest\(\) must be Array\[str\], not 'Array\[bytes\]'"),
        (lambda: repeated[str](1), r"'item' of repeated\(\) must be str, not 'int'"),
        (lambda: largest(), "missing 1 required positional argument: 'xs'"),
        (lambda: largest[int32, int32], "takes 1 type argument, not 2"),
        (lambda: largest[T], "type variables left"),
        (lambda: largest[1], "must be a class"),
        (lambda: fs.generic(lambda x: x), "is not generic"),
        (lambda: fs.generic(len), "written in Python"),
        (lambda: iter(largest), "not iterable"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(TypeError, match=words):
        call()


def test_an_array_decides_and_plain_values_follow():
    @fs.generic
    def fill(xs: Array[T], value: T, *more: Array[T]):
        for i in range(len(xs)):
            xs[i] = value
        return xs.tolist()

    assert repr(fill(Array[float64].zeros(1), 1)) == "[1.0]"
    assert outcome(fill, Array[int8].zeros(1), 1000) is OverflowError
    with pytest.raises(TypeError, match="make T both int8 and int32"):
        fill(Array[int8](), 1, Array[int32]())


def test_inference_from_values_and_nested_arrays():
    @fs.generic
    def kinds(a: T, b: T, rows: Vector[Array[U]] = Vector[Array[int8]]()):  # noqa: B008
        return T, U

    assert kinds(True, 1, Vector[Array[str]]()) == (int, str)
    assert kinds(1, 2) == (int, int8)
    with pytest.raises(TypeError, match="cannot infer T from int and str"):
        kinds(1, "a")


def test_other_annotations_use_the_shared_body():
    @fs.generic
    def copied(xs: "list[T]"):
        return Vector[T](xs)

    assert (type(copied([1])), type(copied[int8]([1]))) == (Vector[object], Vector[int8])


def test_type_parameters_can_be_named_in_order():
    @fs.generic(U, T, wrapping=True)
    def cast(xs: Array[T]):
        out: Array[U] = Array[U].zeros(len(xs))
        for i in range(len(xs)):
            out[i] = xs[i]
        return out

    assert cast[int8, int32](Array[int32]([300])) == Array[int8]([44])
    with pytest.raises(TypeError, match="cannot infer U"):
        cast(Array[int32]())


def test_constraints_are_checked():
    S, V, N = TypeVar("S", bound=Sized), TypeVar("V", bound=fs.ValueType), TypeVar("N", int8, int32, float64)

    @fs.generic
    def f(s: S, v: V, n: N):
        return S, V, N

    assert f("a", 1, 2) == (str, int64, int32) and f([], 1.0, 2.0) == (list, float64, float64)
    for arguments, words in [
        ((1, 1, 1), "S must be a subtype of Sized, but is int"),
        (("", "", 1), "V must be a value type, but is str"),
        (("", 1, ""), "N must be one of int8, int32, float64, but is str"),
    ]:
        with pytest.raises(TypeError, match=words):
            f(*arguments)


def test_generics_call_each_other_and_themselves():
    @fs.generic
    def power(x: T, n) -> T:
        return T(1) if n == 0 else x * power[T](x, n - 1)

    assert (power[int32](2, 30), power(Fraction(1, 2), 2), outcome(power[int32], 2, 31)) == (2**30, 0.25, OverflowError)


def test_methods():
    class Scaler:
        factor = 2

        @fs.generic
        def scale(self, x: T) -> T:
            return x * self.factor

        @fs.generic
        @staticmethod
        def same(x: T):
            return x

    scaler = Scaler()
    assert (scaler.scale("a"), scaler.scale[float64](1), Scaler.scale[int8](scaler, 3)) == ("aa", 2.0, 6)
    assert scaler.scale == scaler.scale and scaler.scale.__self__ is scaler and Scaler.same[int8](1) == 1
    assert list(inspect.signature(scaler.scale).parameters) == ["x"]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax of type parameters")
def test_the_syntax_of_type_parameters():
    source = "@fs.generic\ndef first[R, T: fs.ValueType](xs: fs.Array[T]) -> R:\n    return R(xs[0])"
    first = defined(source, fs=fs)["first"]
    assert (first[str, int8](Array[int8]([7])), outcome(first.__getitem__, (str, str))) == ("7", TypeError)


def test_it_looks_like_the_function():
    assert (largest.__name__, largest.__doc__, list(inspect.signature(largest).parameters)) == (
        "largest",
        "The greatest item.",
        ["xs"],
    )
    assert pickle.loads(pickle.dumps(largest)) is largest
    assert pickle.loads(pickle.dumps(largest[int32]))(Array[int32]([1])) == 1


def test_no_class_is_kept_alive():
    cls = type("Temporary", (), {})
    assert len(repeated(cls())) == 2
    watched = weakref.ref(cls)
    del cls
    for _ in range(4):
        gc.collect()
    assert watched() is None


def test_threads_that_race_share_one_body():
    @fs.generic
    def same(x: T):
        return x

    found = []
    threads = [threading.Thread(target=lambda: found.append(same[int32])) for _ in range(4)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert found == [same[int32]] * 4
