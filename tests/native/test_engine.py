import ctypes
import gc
import os
from pathlib import Path

import pytest

from fastsite.compiler.native import engine
from fastsite.compiler.tiering.settings import settings

pytest.importorskip("llvmlite")

Unary = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


def adder(amount, **options):
    text = f"define i64 @f(i64 %x) {{\n %y = add i64 %x, {amount}\n ret i64 %y\n}}"
    return engine.link(text, exports=["f"], **options)


def bytes_in_use():
    gc.collect()
    engine.memory.sweep()
    return engine.memory.used


def test_symbols_come_from_the_caller_and_from_the_process():
    double = Unary(lambda x: 2 * x)
    text = """
    declare i64 @double(i64)
    declare i64 @PyLong_AsLongLong(ptr)
    @number = external global i8
    define i64 @f(i64 %x) {
      %y = call i64 @double(i64 %x)
      %n = call i64 @PyLong_AsLongLong(ptr @number)
      %z = add i64 %y, %n
      ret i64 %z
    }"""
    code = engine.link(text, {"double": ctypes.cast(double, ctypes.c_void_p).value, "number": id(7)}, ["f"])
    assert ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(code["f"])(10) == 27


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("define i64 @f( {", "parsing error"),
        ("define i64 @f() {\n %a = add i64 %b, 1\n %b = add i64 1, 1\n ret i64 %a }", "dominate"),
        ("declare void @nowhere()\ndefine void @f() { call void @nowhere()\n ret void }", "f"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(engine.LinkError, match=message):
        engine.link(text, exports=["f"])


def test_code_outlives_its_neighbours_and_is_freed_with_its_owner():
    before = bytes_in_use()
    kept = [adder(amount) for amount in range(70)][::33]
    assert bytes_in_use() == before + sum(code.size for code in kept)
    assert [Unary(code["f"])(1) for code in kept] == [1, 34, 67]
    del kept
    assert bytes_in_use() == before


def test_a_finalizer_can_call_code_that_is_garbage_with_it():
    results = []

    class Owner:
        def __del__(self):
            engine.memory.sweep()
            results.append(Unary(self.code["f"])(1))

    code, owner = adder(1), Owner()
    owner.code, owner.cycle = code, owner
    del code, owner
    gc.collect()
    assert results == [2]


def test_memory_is_capped(monkeypatch):
    first = adder(1)
    monkeypatch.setattr(settings, "code_memory", bytes_in_use())
    with pytest.raises(engine.OutOfCodeMemory, match="are in use"):
        adder(2)
    del first
    assert Unary(adder(2)["f"])(1) == 3


def test_listings():
    code = adder(12345)
    assert "12345" in code.optimized()
    assert "f:" in code.assembly()


@pytest.mark.skipif(os.name != "posix", reason="perf reads its maps from /tmp")
def test_perf_map(monkeypatch):
    monkeypatch.setenv("FASTSITE_PERF", "1")
    code = adder(1, name="two\nlines")
    path = Path(f"/tmp/perf-{os.getpid()}.map")
    start, size, name = path.read_text().splitlines()[-1].split(maxsplit=2)
    path.unlink()
    assert int(start, 16) <= code["f"] < int(start, 16) + int(size, 16)
    assert name == "fastsite::two lines::f"
