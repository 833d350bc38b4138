"""Compiled functions act like Python's, and are lowered no sooner than they must be."""

import copy
import functools
import gc
import inspect
import itertools
import operator
import pickle
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler import Interpreter

from ..support import Asking, run_threads
from .support import Thing, countdown, function_of, run


def every_kind(a, b=2, /, c=3, *rest, d, e=5, **more):
    return a, b, c, rest, d, e, more


def no_splats(a, /, b, c=3, *, d=4):
    return a, b, c, d


def twin_of(python):
    parameters = [
        E.parameter(
            name, kind=each.kind.name.lower(), **({} if each.default is each.empty else {"default": each.default})
        )
        for name, each in inspect.signature(python).parameters.items()
    ]
    return fs.compile(E.lambda_(parameters, E.tuple_(*parameters), name=python.__name__))


@pytest.mark.parametrize("python", [every_kind, no_splats])
def test_arguments_bind_and_fail_as_in_python(python):
    def attempt(call, *args, **kwargs):
        try:
            return call(*args, **kwargs)
        except TypeError as error:
            return str(error)

    compiled = twin_of(python)
    assert inspect.signature(compiled) == inspect.signature(python)
    for count, size in itertools.product(range(6), range(4)):
        for names in itertools.combinations(["a", "b", "c", "d", "rest", "z"], size):
            args, kwargs = range(count), {name: name.upper() for name in names}
            expected = attempt(python, *args, **kwargs)
            assert attempt(compiled, *args, **kwargs) == expected
            assert attempt(run, E.call(compiled, *args, **kwargs)) == expected


def test_defaults_are_evaluated_when_the_function_is_made():
    x = E.parameter("x", default=E.list_())
    make = fs.compile(E.lambda_([], E.lambda_([x], x)))
    one, other = make(), make()
    assert one() is one() is not other()
    one.__defaults__ = (1,)
    assert (one(), other()) == (1, [])


def test_arguments_and_results_are_checked():
    function = function_of(lambda n, s: n, fs.uint8, str, returns=fs.uint8)
    assert str(inspect.signature(function)) == "(n: fastsite.uint8, s: str) -> fastsite.uint8"
    assert type(function(True, "")) is int
    for args, error in [((256, ""), OverflowError), ((1.0, ""), TypeError), ((1, b""), TypeError)]:
        with pytest.raises(error):
            function(*args)
    with pytest.raises(TypeError, match="expected str"):
        function_of(lambda x: x, returns=str)(1)
    assert function_of(lambda x: x, returns=E.void)(1) is None


def test_attributes():
    function = function_of(lambda x: x, name="identity")
    assert (function.__name__, function.__qualname__, function.__doc__) == ("identity", "identity", None)
    assert repr(function).startswith("<function identity")
    functools.update_wrapper(function, no_splats)
    assert (function.__name__, function.__module__, function.__wrapped__) == ("no_splats", __name__, no_splats)
    assert "__name__" not in vars(function)
    with pytest.raises(TypeError, match="__name__"):
        function.__name__ = 1
    del function.__module__
    assert function.__module__ is None
    assert copy.copy(function) is copy.deepcopy(function) is function


def test_as_methods():
    class Host:
        method = function_of(lambda self, x: E.tuple_(self, x))
        on_class = classmethod(method)
        read = property(function_of(lambda self: 1))
        __add__ = method

    host = Host()
    assert host.method(1) == host + 1 == Host.method(host, x=1) == (host, 1)
    assert (host.on_class(1), host.read, str(inspect.signature(host.method))) == ((Host, 1), 1, "(x)")


def test_cycles_are_collected():
    gc.collect()
    f, thing = E.variable("f"), Thing()
    recursive = run(E.assign(f, E.lambda_([], f)), variables=[f])
    thing.function = function_of(lambda: thing)
    thing.function()
    by_default = function_of(lambda x: x)
    by_default.__defaults__, by_default.__module__ = (by_default,), by_default
    refs = [weakref.ref(each) for each in (recursive, thing, by_default)]
    gc.collect()
    tracked = sum(type(each) is type(recursive) for each in gc.get_objects())
    del recursive, by_default
    thing = None
    gc.collect()
    assert [ref() for ref in refs] == [None] * 3
    assert sum(type(each) is fs.compiler.Function for each in gc.get_objects()) <= tracked - 3


def test_pickling_keeps_shared_variables_and_recursion():
    n, f = E.variable("n", fs.int64), E.variable("f")
    step = E.parameter("step", fs.int64, default=1)
    pair = E.tuple_(E.assign(f, E.lambda_([step], E.block(E.update("add", n, step), f))), E.lambda_([], n))
    bump, read = run(pair, variables=[n, f])
    bump(10).note = "kept"
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        new_bump, new_read = pickle.loads(pickle.dumps((bump, read), protocol))
        assert new_bump() is new_bump
        assert (new_read(), read(), new_bump.note) == (11, 10, "kept")


def test_a_lambda_is_lowered_when_first_called_or_prepared():
    outer = fs.compile(E.lambda_([], E.lambda_([], 1)))
    assert not outer.code.is_prepared
    inner = outer()
    assert outer.code.is_prepared and not inner.code.is_prepared
    inner.prepare()
    assert outer().code.is_prepared


def test_a_deferred_body_is_built_once_at_the_first_call():
    built, n, x = [], E.variable("n"), E.parameter("x")

    def build():
        built.append(True)
        return E.add(n, x)

    function = run(E.assign(n, 1), E.lambda_([x], E.deferred(build, [n])), variables=[n])
    assert (str(inspect.signature(function)), "not built yet" in str(function.tree), built) == ("(x)", True, [])
    run_threads(*[lambda: function(1)] * 4)
    assert (function(2), built) == (3, [True])
    assert pickle.loads(pickle.dumps(function))(3) == 4


def test_a_deferred_body_is_checked_when_it_is_built():
    n = E.variable("n")
    for build, error, message in [
        (lambda: n, E.ScopeError, "'n', which is not among its captures"),
        (lambda: E.yield_(), E.ScopeError, "generator="),
        (lambda: 1, TypeError, "must return the body"),
        (lambda: 1 / 0, ZeroDivisionError, "zero"),
    ]:
        function = run(E.lambda_([], E.deferred(build)), variables=[n])
        for _ in range(2):
            with pytest.raises(error, match=message):
                function()


def test_a_language_can_bring_its_own_tier():
    class Counting:
        def compile(self, tree, trace):
            function = Interpreter().compile(tree, trace)
            return lambda: ("mine", function())

    assert fs.compile(E.add(1, 2), tier=Counting())() == ("mine", 3)
    with pytest.raises(E.ScopeError):
        fs.compile(E.variable("x"), tier=Counting())
    with pytest.raises(ValueError, match="no tier 'fast'"):
        fs.compile(E.empty(), tier="fast")
    with pytest.raises(TypeError, match="takes a tree"):
        fs.compile("1 + 2")


def test_threads_share_a_function_a_site_and_a_cell():
    binder = Asking(lambda a, b: fs.Rule(fs.Guard.exact_types(type(a), type(b)), operator.add))
    last, x, recurse = E.variable("last"), E.parameter("x"), countdown()
    body = E.block(E.assign(last, E.list_(x)), E.index(last, 0), E.add(E.dynamic(binder, x, x), x))
    function = run(E.lambda_([x], body), variables=[last])

    def job(value):
        def work():
            for _ in range(5000):
                assert function(value) == value * 3
                assert recurse(5) == 5

        return work

    run_threads(*map(job, [1000, 2.5, "a", (1,)]))


@pytest.mark.parametrize("cls", [fs.int64, fs.float32, fs.boolean, list, fs.Array[fs.int8]])
def test_a_refused_argument_is_named(cls):
    function = function_of(lambda first, second: E.lambda_([], first), fs.int64, cls, name="pair")
    for call in (function, function_of(lambda a, b: E.call(function, a, b))):
        for args, name in [((1, "text"), "second"), (("text", "text"), "first")]:
            with pytest.raises(TypeError) as caught:
                call(*args)
            assert caught.value.__notes__ == [f"in the argument {name!r} of pair()"]


def test_a_conversion_in_the_body_blames_no_argument():
    with pytest.raises(TypeError) as caught:
        function_of(lambda n, x: E.convert(x, fs.int64), fs.int64, object)(1, "text")
    assert not hasattr(caught.value, "__notes__")


def test_code_whose_constructor_failed_makes_no_function():
    kept = []

    class Kept(fs._fastsite.Code):
        def __del__(self):
            kept.append(self)

    with pytest.raises(TypeError):
        Kept()
    with pytest.raises(ValueError, match="never initialized"):
        fs._fastsite.Function(kept.pop())
