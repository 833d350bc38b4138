"""Lox and Python use each other's functions and objects, and each keeps its own semantics."""

import datetime
import gc
import inspect
import math
import traceback
import types
import weakref
from decimal import Decimal
from enum import IntEnum

import pytest

import fastsite as fs
from fastsite.hosting import ScriptError, ScriptRuntime, ScriptTimeout, Source
from fastsite.languages.lox import LoxError, LoxInstance

from .support import printed, run

SHAPES = """
class Square {
  init(side) { this.side = side; }
  area() { return this.side * this.side; }
}
fun add(a, b) { return a + b; }
fun test(value) { if (value) return "yes"; return "no"; }
"""


@pytest.fixture
def runtime():
    return ScriptRuntime()


@pytest.fixture
def lox(runtime):
    return runtime.engine("lox")


@pytest.fixture
def shapes(runtime, lox):
    scope = runtime.create_scope()
    lox.execute(SHAPES, scope)
    return scope


def test_a_script_has_the_value_of_a_last_expression(lox):
    assert lox.execute("rate * 100;", {"rate": 0.5}) == 50
    for script in "", "var a = 1;", "{ 1; }", "fun f() {}", "class C {}", "if (true) 1;", "for (; false;) 1;":
        assert lox.execute(script) is None
    assert lox.execute("1 < 2;") is True


def test_python_uses_classes_and_instances(shapes):
    square = shapes.Square(3)
    assert (square.area(), repr(square), isinstance(square, LoxInstance)) == (9, "Square instance", True)
    square.side, square.colour = 4, "red"
    assert (square.area(), shapes.Square(side=2).area(), dict(fs.Fields(square))) == (
        16,
        4,
        {"side": 4, "colour": "red"},
    )
    assert not hasattr(square, "radius")
    assert {"area", "side", "colour"} <= set(dir(square))
    del square.colour
    assert not hasattr(square, "colour")
    with pytest.raises(AttributeError):
        del square.colour
    assert {square: 1}[square] and square != shapes.Square(4)
    assert (str(inspect.signature(shapes.Square)), str(inspect.signature(square.area))) == ("(side)", "()")
    with pytest.raises(TypeError):
        square + 1


def test_a_function_keeps_its_semantics_when_python_calls_it(shapes):
    assert [shapes.test(value) for value in (0, "", [], None, False)] == ["yes", "yes", "yes", "no", "no"]
    assert repr(shapes.add(1, 2)) == repr(shapes.add(b=1, a=2.0)) == "3.0"
    assert repr(shapes.add(IntEnum("Level", "LOW").LOW, 1)) == "2.0"
    for operands in ([1], [2]), (True, 1), (Decimal(1), Decimal(2)):
        with pytest.raises(LoxError, match=r"Operands must be two numbers or two strings\."):
            shapes.add(*operands)
    with pytest.raises(LoxError, match=r"Expected 2 arguments but got 1\."):
        shapes.add(1)
    with pytest.raises(TypeError, match="unexpected keyword argument 'c'"):
        shapes.add(1, c=2)


def test_numbers_from_python():
    script = "print n; print n / 2; print n == 7; print -zero; print n / zero; print n == true; print big < n;"
    assert printed(script, n=7, zero=0, big=10**400) == ["7", "3.5", "true", "-0", "Infinity", "false", "false"]


def test_lox_uses_pythons_objects():
    order = types.SimpleNamespace(items=["tea", "jam"], total=5)
    script = """
        order.items.append("pie");
        print order.items.pop(0).x;
    """
    assert run(script, order=order).errors[0] == "Only instances have properties."
    script = """
        order.total = order.total + math.sqrt(len(order.items) + 2);
        print order.items;
        print date(2020, 2, 28).replace(2024).isoformat();
        print date.fromordinal(1).year;
        print len;
        print math.copysign(1, -0);
    """
    output = printed(script, order=order, math=math, len=len, date=datetime.date)
    assert (output, order.total) == (["['jam', 'pie']", "2024-02-28", "1", "<native fn>", "-1"], 7)


def test_python_functions_get_floats_and_built_in_ones_get_whole_numbers():
    assert printed("print show(2); print repr(2); print repr(2.5);", show=lambda x: repr(x), repr=repr) == [
        "2.0",
        "2",
        "2.5",
    ]


def test_missing_and_private_members():
    secretive = types.SimpleNamespace(_key=1)
    for script, message in [
        ("it.nothing;", "Undefined property 'nothing'."),
        ("it.nothing();", "Undefined property 'nothing'."),
        ("it._key;", "Undefined property '_key'."),
        ("it.__class__;", "Undefined property '__class__'."),
        ("it._key = 2;", "Can't set property '_key'."),
        ("it();", "Can only call functions and classes."),
        ("class C < cls {}", "Superclass must be a class."),
    ]:
        assert run(script, it=secretive, cls=dict).errors[0] == message
    assert ScriptRuntime(private_members=True).engine("lox").execute("it._key;", {"it": secretive}) == 1


def test_dynamic_objects_answer_for_themselves():
    class Echo(fs.DynamicObject):
        def try_get_member(self, name):
            return name

        def try_binary(self, op, right):
            return f"{op}{right}"

    script = "bag.n = bag.n + 1; print bag.n; print echo.hello; print echo * 2;"
    assert printed(script, bag=fs.Expando(n=1), echo=Echo()) == ["2", "hello", "*2.0"]


def test_callbacks_in_both_directions(lox):
    script = "fun size(word) { return -len(word); } by(size, words);"
    scope = {"by": lambda key, items: sorted(items, key=key), "len": len, "words": ["a", "ccc", "bb"]}
    assert lox.execute(script, scope) == ["ccc", "bb", "a"]


def test_one_scope_for_two_guests(runtime, lox, shapes):
    python = runtime.engine("python")
    python.execute("def total(*sides): return sum(Square(n).area() for n in sides)\ndef falsy(x): return not x", shapes)
    assert lox.execute("total(1, 2) + 1;", shapes) == 6
    assert lox.execute("falsy(0) and !!0;", shapes) is True
    assert python.execute("test(0), add('a', 'b')", shapes) == ("yes", "ab")
    with pytest.raises(ScriptError, match="Undefined variable 'sum'"):
        lox.execute("sum;", shapes)


def relay(function):
    return function()


def test_one_traceback_through_both(lox):
    source = Source("class C {\n  init() { -nil; }\n}\nfun outer() { relay(C); }\nouter();", "both.lox")
    scope = {"relay": relay}
    with pytest.raises(ScriptError) as caught:
        lox.execute(source, scope)
    line = relay.__code__.co_firstlineno + 1
    assert lox.format_error(caught.value).splitlines() == [
        "Operand must be a number.",
        "[line 2] in init()",
        f"[line {line}] in relay() of {__file__}",
        "[line 4] in outer()",
        "[line 5] in script",
    ]
    assert (caught.value.file, caught.value.line, caught.value.column) == ("both.lox", 2, 12)
    with pytest.raises(LoxError) as raised:
        scope["outer"]()
    assert [frame.name for frame in traceback.extract_tb(raised.tb)][1:] == ["outer", "relay", "init"]


def test_a_python_exception_passes_through_lox():
    assert run("\nsqrt(nil);", sqrt=math.sqrt) == (
        [],
        ["TypeError: must be real number, not NoneType", "[line 2] in script"],
        70,
    )


def test_recursion_through_both_overflows_cleanly():
    assert run("fun f() { relay(f); } f();", relay=relay).errors[0] == "Stack overflow."


def test_a_time_limit(lox):
    for script in "while (true) {}", "for (;;) {}":
        with pytest.raises(ScriptTimeout):
            lox.execute(script, timeout=0.02)
    assert lox.execute("1 + 1;") == 2


def test_operations_have_loxs_meaning(lox, shapes):
    operations = lox.operations
    square = operations.call(shapes.Square, 2)
    assert (operations.call_member(square, "area"), operations.members(square)) == (4, ["area", "init", "side"])
    assert (operations.unary("not", 0), operations.binary("/", 1, 0), operations.members("text")) == (
        False,
        math.inf,
        [],
    )
    with pytest.raises(ScriptError, match="Lox has no operator '%'"):
        operations.binary("%", 1, 2)


def test_an_engine_keeps_nothing_of_a_finished_script(lox):
    scope = {}
    lox.execute(SHAPES + "var square = Square(2); square.area(); var area = square.area; area();", scope)
    references = [weakref.ref(scope[name]) for name in ("Square", "square", "add")]
    del scope
    gc.collect()
    assert not any(reference() for reference in references)
