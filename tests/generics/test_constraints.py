import sys
from collections.abc import Hashable, Sized
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Protocol, SupportsFloat, TypeVar

import pytest

import fastsite as fs
from tests.generics.support import Point


class Named(Protocol):
    name: str

    def greet(self): ...


@dataclass
class Person:
    name: str

    def greet(self): ...


class Nameless:
    def greet(self): ...


CASES = [
    (TypeVar("T", bound=Exception), [KeyError, KeyError | OSError], [str, KeyError | None], "a subtype of Exception"),
    (TypeVar("T", bound=Sized), [str, list[int], fs.Array[fs.int8]], [int, fs.int8, Point], "a subtype of Sized"),
    (TypeVar("T", bound=Hashable), [Point, fs.int8], [list, Person], "a subtype of Hashable"),
    (TypeVar("T", bound=Integral), [int, fs.uint8], [fs.float32], "a subtype of Integral"),
    (TypeVar("T", bound=SupportsFloat), [float, fs.float32], [str], "a subtype of SupportsFloat"),
    (TypeVar("T", bound=Named), [Person], [Nameless, type], "a subtype of Named"),
    (TypeVar("T", bound="Person"), [Person], [str], "a subtype of Person"),
    (TypeVar("T", bound=str | bytes), [str, bytes | str], [int], "a subtype of str | bytes"),
    (TypeVar("T", fs.int32, str), [fs.int32, type("Text", (str,), {})], [fs.int64, int], "one of int32, str"),
    (TypeVar("T", bound=fs.ValueType), [fs.int8, Point], [int, fs.ValueType, fs.Array[Point]], "a value type"),
    (TypeVar("T", bound=fs.ReferenceType), [int, Point | None], [fs.int8, Point], "a reference type"),
    (
        TypeVar("T", bound=Annotated[Integral, fs.ValueType]),
        [fs.int8],
        [int, fs.float32],
        "a value type and a subtype of Integral",
    ),
]


@pytest.mark.parametrize(("parameter", "accepted", "refused", "constraint"), CASES, ids=[case[3] for case in CASES])
def test_constraints(parameter, accepted, refused, constraint):
    cache = fs.GenericCache(lambda *types: types, "K", parameter, name="G")
    for argument in accepted:
        assert cache[int, argument].type_args == (int, argument)
    for argument in refused:
        with pytest.raises(TypeError) as error:
            cache[int, argument]
        shown = getattr(argument, "__qualname__", None) if isinstance(argument, type) else argument
        assert str(error.value) == f"G: parameter T must be {constraint}, but is {shown}"


def test_a_refusal_is_not_remembered():
    cache = fs.GenericCache(lambda item: item, TypeVar("T", bound=Sized))
    late = type("Late", (), {})
    with pytest.raises(TypeError):
        cache[late]
    assert cache.variant_args() == []
    Sized.register(late)
    assert cache[late].type_args == (late,)


@pytest.mark.skipif(sys.version_info < (3, 13), reason="TypeVar has no default")
def test_defaults():
    first = TypeVar("K")
    cache = fs.GenericCache(lambda *types: types, first, TypeVar("V", default=fs.int8), TypeVar("W", default=first))
    assert cache[str] is cache[str, fs.int8, str]
