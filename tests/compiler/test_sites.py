"""Dynamic nodes become sites, whose rules the interpreter runs itself."""

import gc
import operator
import sys
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite._fastsite import Primitive

from ..support import Asking
from .support import function_of, run


def by_classes(choose):
    calls = []

    def answer(*args, **kwargs):
        calls.append(args)
        return fs.Rule(fs.Guard.exact_types(*map(type, args)), choose(*args))

    return Asking(answer), calls


def computed(x):
    return E.add(x, 0)


def test_a_site_binds_once_for_each_rule_and_sites_share_a_binder():
    binder, calls = by_classes(lambda *args: operator.add)
    function = function_of(lambda a, b: E.dynamic(binder, E.dynamic(binder, a, b), b))
    for _ in range(50):
        assert [function(1, 2), function("a", "b"), function(0.5, 1), function(2**61, 2**61)] == [
            5,
            "abb",
            2.5,
            3 << 61,
        ]
    assert len(calls) == 3


def test_a_primitive_runs_only_for_the_classes_of_its_rule():
    binder, _ = by_classes(lambda a, b: operator.sub if type(a) is type(b) is int else operator.lt if a == 1.5 else max)
    function = function_of(lambda a, b: E.dynamic(binder, a, b))
    for _ in range(20):
        assert [function(5, 3), function(5, 3), function(1.5, 2), function(1.5, 1), function(2.5, 9.0)] == [
            2,
            2,
            True,
            False,
            9,
        ]
        assert function(True, 7) == 7


def test_a_running_loop_sees_a_cleared_cache_and_a_failed_assumption():
    target, assumption = [operator.add], fs.Assumption()
    for guard, end in (fs.Guard.assuming(assumption), assumption.invalidate), (fs.Guard.exact_types(int), None):
        target[0] = operator.add
        binder = Asking(lambda a, b, guard=guard: fs.Rule(fs.Guard.exact_types(int, int) & guard, target[0]))
        i, results = E.variable("i"), []
        change = E.if_(
            E.eq(i, 50), E.block(E.assign(E.index(target, 0), operator.sub), E.call(end or binder.cache_clear))
        )
        run(E.for_(i, range(100), E.block(change, E.call(results.append, E.dynamic(binder, i, 1)))), variables=[i])
        assert results == [*range(1, 51), *range(49, 99)]


def test_a_pinned_site_in_a_tree():
    site = fs.CallSite(by_classes(lambda *args: operator.add)[0])
    function = function_of(lambda a: E.call(site, a, 1))
    assert function(5) == function(5) == 6
    site.pin(operator.sub)
    assert function(5) == 4
    site.unpin()
    assert function(5) == 6


def test_a_value_guard_sees_the_value_of_an_unboxed_number():
    binder = Asking(lambda x: fs.Rule(fs.Guard.equal(0, x), function_of(lambda ignored: x)))
    function = function_of(lambda x: E.dynamic(binder, computed(x)))
    values = [111111111111, 1000, 0.1, 2.5, 1] * 30
    assert list(map(function, values)) == values


def test_keywords_and_splats():
    binder = Asking(lambda *args, **kwargs: fs.Rule(fs.Guard.exact_types(), lambda *a, **k: (a, k)))
    assert run(E.dynamic(binder, 1, b=2)) == run(E.dynamic(binder, E.star([1]), b=2)) == ((1,), {"b": 2})


def test_a_compiled_target_takes_no_c_stack():
    binder, _ = by_classes(lambda n: function)
    function = function_of(lambda n: E.condition(E.eq(n, 0), 0, E.add(1, E.dynamic(binder, E.sub(n, 1)))))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(300_000)
    try:
        assert function(200_000) == 200_000
    finally:
        sys.setrecursionlimit(limit)


def test_a_site_does_not_keep_a_class_alive_through_its_compiled_method():
    binder = Asking(lambda x: fs.Rule(fs.Guard.exact_types(type(x)), type(x).method))
    function = function_of(lambda x: E.dynamic(binder, x))
    cls = type("Host", (), {})
    cls.method = fs.compile(E.lambda_([E.parameter("self")], E.constant(cls)))
    assert function(cls()) is function(cls()) is cls
    ref = weakref.ref(cls)
    del cls
    gc.collect()
    assert ref() is None


def test_a_failed_bind_raises_at_the_site():
    binder, _ = by_classes(lambda x: fs.raising(TypeError, "cannot"))
    function = function_of(lambda x: E.at(("guest", 4), E.dynamic(binder, x)))
    for _ in range(2):
        with pytest.raises(TypeError, match="cannot") as caught:
            function(1)
        assert caught.tb.tb_next.tb_lineno == 4


@pytest.mark.interpreted
def test_explain_tells_the_story():
    binder, _ = by_classes(lambda *args: operator.add)
    function = function_of(lambda x: E.mul(E.dynamic(binder, x, 2), x))
    function(1), function(1.5)
    text = fs.explain(function)
    assert text.index("dynamic[Asking](x, 2) * x") < text.index("site[Asking](x, 2) * x") < text.index("IR of")
    assert "mul %1, %1^, %0" in text and "rules (int, int) (float, float)" in text
    assert "2 binds" in text
    assert "0 binds" in fs.explain(function.tree)


class Guest(fs.Shaped):
    __slots__ = ()


class Fields(fs.Binder):
    """Reads the field `x` with one argument, and writes it with two."""

    def __init__(self):
        self.name = "x"

    def bind(self, call):
        shape = fs.Shape.of(call.args[0])
        make = Primitive.get_field if len(call.args) == 1 else Primitive.set_field
        return fs.Rule(fs.Guard.exact_type(0, Guest) & fs.Guard.shape(0, shape), make(shape, self.name))


@pytest.mark.parametrize("shape_count", [1, 3, 200])
def test_fields_of_any_number_of_shapes(shape_count):
    binder, family = Fields(), fs.Shape()
    read = function_of(lambda obj: E.dynamic(binder, obj))
    write = function_of(lambda obj, value: E.dynamic(binder, obj, E.add(value, 0.5)))
    for step in range(4):
        guests = [Guest(family) for _ in range(shape_count)]
        for number, guest in enumerate(guests):
            fs.Fields(guest).update({f"field{number}_{index}": None for index in range(number % 6)}, y="other")
            assert write(guest, step) == step + 0.5
            assert (kept := write(guest, number)) == number + 0.5 and write(guest, number + 1) == kept + 1
        assert [read(guest) for guest in guests] == [number + 1.5 for number in range(shape_count)]
    binder.name = "y"
    binder.cache_clear()
    assert {read(guest) for guest in guests} == {"other"}


def test_a_copied_rule_tells_objects_apart_and_keeps_no_target_alive():
    class Callee:
        def __init__(self, number):
            self.target = function_of(lambda value: E.add(value, number))

    class Calls(fs.Binder):
        def bind(self, call):
            guard = fs.Guard.exact_type(0, Callee) & fs.Guard.identical(0, call.args[0])
            return fs.Rule(guard, Primitive.call_with_rest(call.args[0].target))

    binder = Calls()
    call = function_of(lambda callee, value: E.dynamic(binder, callee, value))
    for _ in range(3):
        callees = [Callee(number) for number in range(20)]
        assert [call(callee, 100) for callee in callees * 3] == [*range(100, 120)] * 3
    watched = weakref.ref(callees[0].target)
    del callees
    binder.cache_clear()
    gc.collect()
    assert watched() is None
