import importlib
import sys
import tracemalloc
import typing
from pathlib import Path

import pytest

import fastsite as fs
from tests.capi.building import build_clients
from tests.generics.support import Point
from tests.support import Asking

AddLength = fs.CallSite[fs.int32, object, fs.int32]
MovePoint = fs.CallSite[Point, fs.float32, Point]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    build_clients([Path(__file__).with_name("generics_client.pyx")], folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("generics_client")


def answering(target, guard=lambda *args: fs.Guard()):
    return Asking(lambda *args: fs.Rule(guard(*args), target))


def test_the_headers_kinds_are_the_cores(client):
    for name, kind in client.KINDS.items():
        assert client.type_of_kind(kind) is getattr(fs, name) and client.kind_of(getattr(fs, name)) == kind
    assert (client.kind_of(Point), client.kind_of(int)) == (client.STRUCT, client.REFERENCE)
    with pytest.raises(ValueError, match="not the kind of a scalar"):
        client.type_of_kind(client.STRUCT)


def test_variant_lookup(client):
    cache = fs.GenericCache(lambda *types: [types], "K", "V")
    assert client.variant(cache, str, fs.int8) is cache[bytes, fs.int8].variant
    assert client.instantiate(cache, list[int], str) is cache[list[int], str]
    assert client.instantiate(fs.Array, str) is fs.Array[str]
    assert client.variant(fs.CallSite, fs.int32, str, fs.int32) is AddLength.variant
    for args in ((cache, str), (list, str), (fs.Array[str], str), (fs.Array, typing.AnyStr)):
        with pytest.raises(TypeError, match=r"type arguments|expected a GenericCache|no variant"):
            client.variant(*args)


def test_array_data(client):
    array, vector = client.new_sequences(fs.int32, 3)
    client.number(array, list)
    with pytest.raises(BufferError):
        client.number(vector, vector.clear)
    vector.append(0)
    client.number(vector, list)
    assert (array, vector) == (fs.Array[fs.int32]([0, 1, 2]), fs.Vector[fs.int32]([0, 1, 2, 3]))
    assert client.describe(fs.Array[Point].zeros(2), True) == (2, Point.itemsize, client.STRUCT, False, None)
    assert client.describe(fs.Vector[str]("ab"), False)[2:] == (client.REFERENCE, True, "a")
    for wrong, message in (([1], "an Array"), (fs.Array[fs.int8](), "items of int32"), (type(array).view(b""), "only")):
        with pytest.raises(TypeError, match=message):
            client.number(wrong, list)
    with pytest.raises(TypeError, match="holds references"):
        client.describe(fs.Array[str]("a"), True)


def test_a_boxed_call_from_c_is_checked_too(client):
    site = client.new_site(client.static_types_binder(), fs.int8, tuple)
    assert client.call(site, 1) == client.call(site, 2) == (fs.int8,)
    with pytest.raises(OverflowError):
        client.call(site, 128)


@pytest.mark.parametrize(
    "guard",
    [
        lambda n, x: fs.Guard.exact_type(1, type(x)),
        lambda n, x: fs.Guard.equal(0, n),
        lambda n, x: fs.Guard.exact_types(int, type(x)),
        lambda n, x: fs.Guard.test(lambda n, x: type(n) is int),
    ],
)
@pytest.mark.parametrize("written_for", [AddLength, fs.CallSite[fs.int64, object, fs.int64], None])
def test_unboxed_calls_agree_with_boxed_ones(client, written_for, guard):
    target = client.new_target(written_for, "add_length") if written_for else lambda n, x: n + len(x)
    site = AddLength(answering(target, guard))
    for n, x in [(1000, "ab"), (-5, [1]), (1000, "")] * 3:
        assert client.call_with_integer(site, n, x) == site(n, x) == target(n, x) == n + len(x)
    for n, x, error in ((2**31, "", OverflowError), (2**31 - 1, "a", OverflowError), (0, None, TypeError)):
        with pytest.raises(error):
            client.call_with_integer(site, n, x)
    site.pin(lambda n, x: 7)
    assert client.call_with_integer(site, 1000, "ab") == 7


def test_a_guard_on_a_value_is_honoured(client):
    targets = {1: client.new_target(AddLength, "add_length"), 2: lambda n, x: -1}
    site = AddLength(Asking(lambda n, x: fs.Rule(fs.Guard.equal(0, n), targets[n])))
    assert [client.call_with_integer(site, n, "a") for n in (1, 1, 2, 2, 1)] == [2, 2, -1, -1, 2]


def test_an_unboxed_hit_makes_no_box(client):
    def peak(site):
        client.call_with_integer(site, -(2**30), "")
        tracemalloc.start()
        with pytest.raises(ZeroDivisionError):
            client.call_with_integer(site, -(2**30), Probe())
        tracemalloc.stop()
        return Probe.traced

    class Probe:
        """Sees what is allocated while the target runs."""

        def __len__(self):
            Probe.traced = tracemalloc.get_traced_memory()[0]
            return 1 // 0

    target = client.new_target(AddLength, "add_length")
    unboxed, boxed = AddLength(answering(target)), AddLength(answering(target, lambda n, x: fs.Guard.equal(0, n)))
    assert min(peak(unboxed) for _ in range(3)) < min(peak(boxed) for _ in range(3))
    assert unboxed.stats.binds == 1


@pytest.mark.parametrize("in_c", [True, False])
def test_structs_and_float32(client, in_c):
    target = client.new_target(MovePoint, "move_point") if in_c else lambda p, step: Point(p.x + 1, p.y + step)
    site = MovePoint(answering(target))
    for _ in range(2):
        assert client.call_with_point(site, 1, 0.0, 0.1) == (2, fs.float32(0.1))
        assert site(Point(1), 0.1) == Point(2, fs.float32(0.1))
    with pytest.raises(OverflowError):
        client.call_with_point(site, 1, 0.0, 1e300)


def test_object_results_are_checked_and_counted(client):
    data = ["result"]
    good, bad = (
        cls(answering(client.new_target(cls, "give_data", data))) for cls in (fs.CallSite[list,], fs.CallSite[str,])
    )
    references = sys.getrefcount(data)
    for _ in range(3):
        assert client.call_for_object(good) is good() is data
        with pytest.raises(TypeError, match="the result of"):
            client.call_for_object(bad)
    assert sys.getrefcount(data) == references


def test_misuse_is_refused(client):
    with pytest.raises(TypeError, match="only a typed site"):
        client.call_for_object(fs.CallSite(answering(list)))
    with pytest.raises(TypeError, match="takes 2 arguments, not 0"):
        client.call_for_object(AddLength(answering(list)))
    with pytest.raises(TypeError, match="expected a class such as"):
        client.new_target(fs.CallSite, "give_data")
    with pytest.raises(TypeError, match="must be Point"):
        client.new_target(MovePoint, "move_point")("a", 1.0)
