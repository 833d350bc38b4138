"""Activities that make something new at each step and drop it, and a measure of what they leave behind."""

import gc
import io
import pickle
import sys
from typing import TypeVar

import psutil

import fastsite as fs
from fastsite import expr as E
from fastsite import messages as M
from fastsite.hosting import ScriptError, ScriptRuntime
from tests.support import new_class, outcome, returning, site_of

T = TypeVar("T")


def classes():
    """New classes meet sites and functions that live on."""

    @fs.dispatch
    def pair(a: object, b: int):
        return b

    single, resolved = fs.singledispatch(id), fs.by_type(lambda cls: id)
    read, call = fs.python.site(M.GetMember("size")), fs.python.site(M.InvokeMember("method"))
    compiled = fs.compile(fs.quote("lambda cls: cls().size + cls().method()"), tier="interpret")

    def step(number):
        cls = new_class(size=number, method=lambda self: cls.size)
        for _ in range(3):
            pair(cls(), 1), single(cls()), resolved(cls()), read(cls()), call(cls()), compiled(cls)
            cls.size += 1

    return step


def sites():
    """New sites, binders and dispatched functions meet classes that live on."""
    cls, assumption = new_class(size=1), fs.Assumption()
    guard = fs.Guard.exact_type(0, cls, members=("size",)) & fs.Guard.assuming(assumption)

    def step(number):
        site_of(lambda x: fs.Rule(guard, returning(number)))(cls())
        outcome(fs.python.site(M.GetMember(f"name{number % 5000}")), cls())
        fs.Language().site(M.Binary("+"))(number, 1)
        single = fs.singledispatch(id)
        single.register(cls, repr)
        single(cls())

    return step


def generics():
    """New type arguments, of both kinds."""

    @fs.generic(tier="interpret")
    def first(items: fs.Array[T]) -> T:
        return items[0]

    def step(number):
        cls, struct = new_class(), fs.struct(new_class(__annotations__={"x": fs.int32}))
        first(fs.Array[cls]([cls()]))
        fs.Vector[struct]([struct(number)])
        if number % 20 == 0:
            first(fs.Array[struct]([struct(number)]))

    return step


def scopes():
    """Scripts that are compiled once and run in new scopes, where they make classes and closures, and fail."""
    runtime = ScriptRuntime(stdout=io.StringIO(), tier="interpret")
    lox = "class A { init(x) { this.x = x; } } class B < A {} fun f() { return B(n).x; } f(); f().y;"
    python = "class A:\n def f(self): yield n\nlist(A().f())\nA().g"
    codes = [runtime.engine("lox").compile(lox), runtime.engine("python").compile(python)]

    def step(number):
        for code in codes:
            assert outcome(code.execute, runtime.create_scope(n=number))[0] is ScriptError

    return step


def scripts():
    """New sources, in a runtime that lives on and in new ones."""
    lasting = ScriptRuntime(tier="interpret")

    def step(number):
        for runtime in lasting, ScriptRuntime(tier="interpret"):
            assert runtime.engine("lox").execute(f"fun f(x) {{ return x + {number}; }} f(1);") == number + 1
            assert runtime.engine("python").execute(f"def f(x): return x + {number}\nf(1)") == number + 1
            assert runtime.engine("rules").execute(f"x + {number}", {"x": 1}) == number + 1

    return step


def fields():
    """Instances that get their fields in ever new orders."""
    write = [fs.python.site(M.SetMember(name)) for name in "abcdefghij"]

    def step(number):
        bag = fs.Expando()
        for digit in str(number * 7919):
            write[int(digit)](bag, number)

    return step


def functions(tier="interpret"):
    """New trees, which are compiled, pickled, run and made to fail."""
    x, add = E.parameter("x"), fs.python.binder(M.Binary("+"))

    def step(number):
        function = fs.compile(E.lambda_([x], E.call(E.lambda_([], E.dynamic(add, x, number)))), tier=tier)
        assert function(1) == number + 1
        assert outcome(function, None)[0] is TypeError
        pickle.loads(pickle.dumps(function))

    return step


def native_functions():
    return functions("native")


def growth(activity, steps):
    """Python's blocks and the process's bytes that `steps` more steps add, once as many have filled the caches."""
    step, readings = activity(), []
    for start in 0, steps:
        for number in range(start, start + steps):
            step(number)
        gc.collect(), gc.collect(), fs.stats()
        readings.append((sys.getallocatedblocks(), psutil.Process().memory_info().rss))
    return [after - before for before, after in zip(*readings, strict=True)]
