"""Operators, variables, closures, calls and arrays."""

import gc
import math
import operator
import sys
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E

from .reference import operate_typed
from .support import Thing, function_of, run

NUMBERS = [0, 1, -1, 7, -7, 63, 257, 2**30, 2**32, 2**53 + 1, 2**60, 2**61 - 1, -(2**61), 2**63, True]
NUMBERS += [0.0, -0.0, 0.5, -3.0, 2.0**53, 1e-39, 1e39, 1e308, 5e-324, math.inf, math.nan]


def attempt(function, *args):
    try:
        return repr(function(*args))
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize(
    "op",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "rshift",
        "and_",
        "or_",
        "xor",
        "lt",
        "le",
        "eq",
        "ne",
        "gt",
        "ge",
    ],
)
def test_an_operator_on_objects_is_pythons_whether_or_not_they_are_boxed(op):
    def unboxed(x):
        return E.condition(E.type_is(x, bool), x, E.neg(E.neg(x)))

    for make in lambda a, b: E.binary(op, a, b), lambda a, b: E.binary(op, unboxed(a), unboxed(b)):
        function = function_of(make)
        for a in NUMBERS:
            for b in NUMBERS:
                assert attempt(function, a, b) == attempt(getattr(operator, op), a, b), (a, b)


@pytest.mark.parametrize("cls", [fs.int8, fs.int32, fs.int64, fs.uint8, fs.uint32, fs.uint64])
def test_integer_types_at_their_edges(cls):
    values = {cls.wrap(n) for n in [0, 1, 2, 7, 63, 64, -1, -2, -7, cls.min, cls.min + 1, cls.max, cls.max // 2 + 1]}
    wrapping = [f"wrapping_{op}" for op in ("add", "sub", "mul", "lshift")]
    for op in [
        *["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and_", "xor", "lt", "ge"],
        *wrapping,
    ]:
        function = function_of(lambda a, b: E.binary(op, a, b), cls, cls)  # noqa: B023
        for a in values:
            for b in values:
                expected = attempt(operate_typed, op, cls, function.tree.body.type, a, b)
                assert attempt(function, a, b) == expected, (op, a, b)


def test_a_failed_operation_leaves_its_variable_alone():
    x = E.variable("x", fs.int8)
    overflow = E.try_(E.update("add", x, 100), E.catch(OverflowError, E.empty()))
    assert run(E.assign(x, 100), overflow, x, variables=[x]) == 100


@pytest.mark.parametrize("left", [math.inf, 1e10, 10**10])
def test_a_computed_number_has_one_identity(left):
    x, y = E.variable("x"), E.variable("y")
    same = function_of(lambda a, b: E.is_(a, b))
    copies = E.assign(x, E.mul(left, 0.0 if left == math.inf else 3)), E.assign(y, x)
    for check in E.contains(E.list_(x), x), E.is_(x, y), E.call(same, x, x), E.is_(x, E.call(lambda v: v, x)):
        assert run(*copies, check, variables=[x, y]) is True
        assert run(copies[0], E.is_(x, E.call(function_of(lambda v: v), x)), variables=[x]) is True


def test_a_loaded_number_keeps_its_box():
    number = 10**10
    assert function_of(lambda x: E.block(E.add(x, 1), x))(number) is number
    assert run(E.index(E.list_(number), 0)) is number


def test_an_operand_is_read_before_a_later_one_changes_it():
    for cls in object, fs.int64:
        x = E.variable("x", cls)
        assert run(E.assign(x, 1), E.add(x, E.assign(x, 10)), variables=[x]) == 11
        assert run(E.assign(x, 1), E.tuple_(x, E.update("add", x, 1), x), variables=[x]) == (1, 2, 2)


def test_appending_to_a_string_leaves_its_other_holders_alone():
    s, t = E.variable("s"), E.variable("t")
    steps = E.assign(s, E.mul("a", 2)), E.update("add", s, "b"), E.assign(t, s), E.update("add", s, s)
    assert run(*steps, E.update("add", s, "c"), E.tuple_(s, t), variables=[s, t]) == ("aabaabc", "aab")


def test_variables_start_at_zero_or_unset():
    i, f, x = E.variable("i", fs.int32), E.variable("f", fs.float64), E.variable("x")
    assert run(E.tuple_(i, f), variables=[i, f]) == (0, 0.0)
    log = []
    with pytest.raises(UnboundLocalError, match="variable 'x' where it is not associated"):
        run(E.add(x, E.call(log.append, 1)), variables=[x])
    assert log == []
    with pytest.raises(NameError, match="'x'"):
        run(E.call(E.lambda_([], x)), variables=[x])
    with pytest.raises(UnboundLocalError, match="'x'"):
        run(E.assign(x, 1), E.lambda_([], x), E.delete(x), x, variables=[x])


def test_each_entry_of_a_block_has_fresh_variables():
    i, own, count, made = E.variable("i"), E.variable("own"), E.variable("count", fs.int64), []
    closure = E.lambda_([], E.tuple_(i, own, E.update("add", count, 1)))
    run(
        E.for_(i, range(3), E.block(E.assign(own, i), E.call(made.append, closure), variables=[own, count])),
        variables=[i],
    )
    assert [f() for f in [*made, made[0]]] == [(2, 0, 1), (2, 1, 1), (2, 2, 1), (2, 0, 2)]
    with pytest.raises(UnboundLocalError):
        run(E.for_(i, [1000, 0], E.block(E.if_(i, E.assign(own, E.add(i, i)), own), variables=[own])), variables=[i])


def test_objects_are_released_as_soon_as_nothing_can_use_them():
    refs, x = [], E.variable("x")

    def make():
        thing = Thing()
        refs.append(weakref.ref(thing))
        return thing

    alive = E.call(lambda: sum(ref() is not None for ref in refs))
    new = E.call(make)
    assert run(new, alive) == 0
    assert run(E.type_is(new, int), E.member(new, "__class__"), alive) == 0
    assert run(E.block(E.assign(x, new), variables=[x]), alive) == 0
    assert run(E.assign(x, new), E.assign(x, new), alive, variables=[x]) == 1
    assert run(E.loop(E.tuple_(new, E.break_())), alive) == 0
    assert run(E.try_(E.tuple_(new, E.throw(KeyError)), E.catch(KeyError, alive))) == 0
    assert run(E.switch(new, (1, 1), default=alive)) == 0


def test_calls_with_keywords_and_splats():
    def echo(*args, **kwargs):
        return args, kwargs

    compiled = fs.compile(
        E.lambda_(
            [args := E.parameter("args", kind="var_positional"), kwargs := E.parameter("kwargs", kind="var_keyword")],
            E.tuple_(args, kwargs),
        )
    )
    for callee in echo, compiled:
        assert run(E.call(callee, *range(20), a=2)) == (tuple(range(20)), {"a": 2})
        splats = E.star([1, 2]), 3, E.keyword("a", 4), E.double_star({"b": 5})
        assert run(E.call(callee, 0, *splats, c=6)) == ((0, 1, 2, 3), {"a": 4, "b": 5, "c": 6})
        with pytest.raises(TypeError, match="multiple values for keyword argument 'a'"):
            run(E.call(callee, E.double_star({"a": 1}), a=2))
        with pytest.raises(TypeError, match="keywords must be strings"):
            run(E.call(callee, E.double_star({1: 1})))
        with pytest.raises(TypeError, match="must be a mapping"):
            run(E.call(callee, E.double_star(1)))


def test_method_calls_look_the_member_up_first():
    class Host:
        compiled = function_of(lambda self, x: E.tuple_(self, x))
        static = staticmethod(lambda x: x)

    host = Host()
    host.own = function_of(lambda x: E.neg(x))
    assert run(E.call_method(host, "compiled", 1)) == run(E.call(host.compiled, x=1)) == (host, 1)
    assert run(E.tuple_(E.call_method(host, "static", 1), E.call_method(host, "own", 1))) == (1, -1)
    assert run(E.call_method(host, "own", E.block(E.delete(E.member(host, "own")), 2))) == -2
    assert run(E.call_method("a,b", "split", sep=",")) == ["a", "b"]


def test_a_member_is_read_afresh_when_anything_changes():
    class Slotted:
        __slots__ = ("x",)

    class Plain:
        pass

    read = function_of(lambda o: E.member(o, "x"))
    for cls in Slotted, Plain, Slotted:
        instance = cls()
        for value in range(5):
            instance.x = value
            assert read(instance) == value
        del instance.x
        with pytest.raises(AttributeError):
            read(instance)
    one, other = Plain(), Plain()
    one.x, other.y, other.x = 1, 2, 3
    assert [read(each) for each in [one, other] * 3] == [1, 3] * 3
    vars(one)["x"] = 4
    other.__dict__ = {"x": 5}
    assert [read(each) for each in [one, other] * 3] == [4, 5] * 3
    fresh = Plain()
    fresh.x = 6
    assert read(fresh) == read(fresh) == 6
    Plain.x = property(lambda self: 7)
    assert read(fresh) == read(one) == 7


def test_a_method_is_found_afresh_when_anything_changes():
    class Base:
        def name(self):
            return "base"

    class Host(Base):
        pass

    call = function_of(lambda o: E.call_method(o, "name"))
    host, shadowed, with_dict = Host(), Host(), Host()
    assert call(host) == call(host) == "base"
    Base.name = lambda self: "changed"
    assert call(host) == call(host) == "changed"
    with_dict.__dict__ = {"name": lambda: "in a dict"}
    assert [call(with_dict), call(host)] == ["in a dict", "changed"]
    shadowed.name = lambda: "own"
    assert [call(shadowed), call(host), call(shadowed)] == ["own", "changed", "own"]


def test_a_hot_predicate_is_right_on_whatever_comes_next():
    class Intruder(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            return predicate({"k": "z", "n": [0]}) and str.__eq__(self, other)

    def python(x):
        return x["k"] >= "m" or x["n"][-1] * 2 + 0.5

    def tree(x):
        return E.or_else(E.ge(E.index(x, "k"), "m"), E.add(E.mul(E.index(E.index(x, "n"), -1), 2), 0.5))

    usual = {"k": "a", "n": [1000]}
    unusual = [{"k": "z"}, {"k": 1}, {Intruder("k"): "a", "n": [1]}, *[{"k": "", "n": (n,)} for n in NUMBERS]]
    for record in [*unusual, {"k": "a", "n": [2**62]}, {"k": "a", "n": ["s"]}]:
        predicate = function_of(tree)
        references = sys.getrefcount(usual)
        assert {predicate(usual) for _ in range(600)} == {2000.5}
        assert attempt(predicate, record) == attempt(python, record)
        assert sys.getrefcount(usual) == references
    with pytest.raises(KeyError):
        predicate({})


def test_construction():
    assert run(E.tuple_(1, E.star("ab"), E.list_(E.star([2]), 3))) == (1, "a", "b", [2, 3])
    assert run(E.tuple_(E.set_(1, 1), E.dict_(("a", 1)), E.new(complex, 1, imag=2))) == ({1}, {"a": 1}, 1 + 2j)
    assert run(E.tuple_(E.type_as(1, int), E.type_as(1, str))) == (1, None)
    with pytest.raises(TypeError, match="expected str, not 'int'"):
        run(E.convert(1, str))


def test_compound_assignment_evaluates_its_target_once():
    log, items = [], [10]

    def noted(value):
        return E.call(lambda: log.append(value) or value)

    assert run(E.update("sub", E.index(noted(items), noted(0)), noted(3), post=True)) == 10
    assert (items, log[1:]) == ([7], [0, 3])
    assert run(E.update("add", E.index([items], 0), [1])) is items


@pytest.mark.parametrize("container", [fs.Array, fs.Vector])
@pytest.mark.parametrize("cls", [fs.int8, fs.uint8, fs.uint64, fs.float32, fs.float64])
def test_typed_arrays(container, cls):
    def double(xs):
        i = E.variable("i", fs.int64)
        return E.block(
            E.for_range(i, 0, E.length(xs), E.update("mul", E.index(xs, i), 2)), E.index(xs, -1), variables=[i]
        )

    function, xs = function_of(double, container[cls]), container[cls]([1, 2, 3])
    assert function.tree.body.type is cls
    assert (function(xs), list(xs)) == (6, [2, 4, 6])
    with pytest.raises(IndexError):
        function(container[cls]())
    with pytest.raises(TypeError, match="expected"):
        function([1])


def test_arrays_that_are_not_plain():
    class Shifted(fs.Array[fs.int32]):
        def __getitem__(self, index):
            return super().__getitem__(index) + 1

    assert function_of(lambda xs: E.index(xs, 0), fs.Array[fs.int32])(Shifted([1])) == 2
    with pytest.raises(TypeError, match="read-only"):
        function_of(lambda xs: E.assign(E.index(xs, 0), 1), fs.Array[fs.uint8])(fs.Array[fs.uint8].view(b"a"))
    assert run(E.index(E.array(str, "a", "b"), 1)) == "b"
    assert run(E.assign(E.index(E.zeros(fs.boolean, 2), 1), True)) is True


def test_structs():
    @fs.struct
    class Point:
        x: fs.int32
        y: fs.float64

    p = E.variable("p", Point)
    assert run(p, variables=[p]) == Point(0, 0.0)
    total = E.add(E.member(E.index(E.array(Point, E.new(Point, 1, 2.5)), 0), "y"), 1)
    assert (total.type, run(total)) == (fs.float64, 3.5)


def test_a_quoted_tree_shares_the_variables_around_it():
    n, x = E.variable("n", fs.int64), E.parameter("x", fs.int64)
    closed = E.lambda_([x], x)
    assert run(E.quote(closed)) is closed
    tree, read = run(E.tuple_(E.quote(E.lambda_([x], E.update("add", n, x))), E.lambda_([], n)), variables=[n])
    assert isinstance(tree, E.Lambda)
    assert (fs.compile(tree)(5), fs.compile(tree)(2), read()) == (5, 7, 7)


def test_the_cell_of_a_variable():
    x = E.variable("x")
    assert run(E.assign(E.member(E.cell_of(x), "cell_contents"), 3), x, variables=[x]) == 3


def test_errors_leak_nothing():
    token, x, error = Thing(), E.variable("x"), E.variable("error")
    callee = function_of(lambda a, b: E.truediv(a, b))
    failures = [
        E.add(E.list_(token), E.tuple_(token)),
        E.call(callee, E.list_(token), E.list_(token)),
        E.call(callee, E.list_(token)),
        E.call(callee, E.list_(token), c=E.list_(token)),
        E.call(len, E.star([token]), E.double_star({"a": token})),
        E.call_method(E.list_(token), "missing", token),
        E.block(E.assign(x, E.list_(token)), E.convert(x, fs.int64), variables=[x]),
        E.try_(E.throw(E.new(KeyError, token)), E.catch(KeyError, E.throw(TypeError), variable=error)),
        E.try_(E.return_(E.list_(token)), finally_=E.throw(E.new(TypeError, token))),
        E.call(list, E.call(E.lambda_([], E.tuple_(E.list_(token), E.yield_(token), E.throw(TypeError))))),
        E.call(E.lambda_([E.parameter("a"), E.parameter("b", fs.int8)], 0), E.list_(token), token),
    ]
    for failure in failures:
        function = fs.compile(E.try_(failure, E.catch(Exception, "failed")))
        assert function() == "failed"
        gc.collect()
        references, blocks = sys.getrefcount(token), sys.getallocatedblocks()
        for _ in range(300):
            function()
        gc.collect()
        assert sys.getrefcount(token) == references, failure
        assert sys.getallocatedblocks() - blocks < 150, failure
