"""Generators, coroutines and asynchronous generators, compared with Python's own."""

import asyncio
import collections.abc
import contextlib
import gc
import inspect
import itertools
import sys
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E

from ..support import run_threads
from .support import Thing, function_of


def python_generator(log):
    try:
        log((yield 1))
    except KeyError:
        log((yield 2))
    finally:
        log(type(sys.exception()))
    try:
        yield 3
    except GeneratorExit:
        yield 4
    return "end"


def tree_generator(log):
    handled = E.call(lambda: type(sys.exception()))
    return E.block(
        E.try_(E.call(log, E.yield_(1)), E.catch(KeyError, E.call(log, E.yield_(2))), finally_=E.call(log, handled)),
        E.try_(E.yield_(3), E.catch(GeneratorExit, E.yield_(4))),
        "end",
    )


def python_delegating(inner, log):
    log((yield from inner(log)))


def observe(step):
    try:
        return "gave", step()
    except BaseException as error:
        return type(error), error.args, type(error.__cause__)


STEPS = {
    "next": next,
    "send": lambda g: g.send("sent"),
    "throw": lambda g: g.throw(KeyError("thrown")),
    "stop": lambda g: g.throw(StopIteration),
    "close": lambda g: g.close() and None,
}


@pytest.mark.parametrize("outer", [None, "python", "compiled"])
@pytest.mark.parametrize("inner", ["python", "compiled"])
def test_every_sequence_of_steps(outer, inner):
    inners = {"python": python_generator, "compiled": function_of(tree_generator)}
    outers = {
        None: lambda inner, log: inner(log),
        "python": python_delegating,
        "compiled": function_of(lambda inner, log: E.call(log, E.yield_from(E.call(inner, log)))),
    }

    def story(outer, inner, steps):
        log = []
        generator = outers[outer](inners[inner], log.append)
        for name in [*steps, "close", "close"]:
            log += observe(lambda: STEPS[name](generator)), inspect.getgeneratorstate(generator), sys.exception()  # noqa: B023
        return log

    # Up to 3.11, a StopIteration thrown into a generator that has not started is treated in another way.
    for steps in itertools.product(STEPS, repeat=4):
        if "stop" not in steps or steps[0] == "next":
            assert story(outer, inner, steps) == story(outer and "python", "python", steps), steps


def test_they_pass_for_the_real_thing():
    cases = [
        (E.yield_(), inspect.isgeneratorfunction, collections.abc.Generator),
        (E.await_(0), inspect.iscoroutinefunction, collections.abc.Coroutine),
        (E.yield_(E.await_(0)), inspect.isasyncgenfunction, collections.abc.AsyncGenerator),
    ]
    for body, test, protocol in cases:
        function = fs.compile(E.lambda_([], body, name="named"))
        made = function()
        assert [other(function) for _, other, _ in cases] == [other is test for _, other, _ in cases]
        assert isinstance(made, protocol) and made.__name__ == "named" and weakref.ref(made)() is made
        getattr(made, "close", int)()
    with contextlib.contextmanager(function_of(lambda x: E.yield_(x)))(5) as value:
        assert value == 5


def test_arguments_are_checked_at_the_call_and_typed_variables_survive_a_yield():
    i = E.variable("i", fs.int64)
    squares = function_of(lambda n: E.block(E.for_range(i, 0, n, E.yield_(E.mul(i, i))), variables=[i]), fs.int64)
    assert list(zip(squares(3), squares(3), strict=True)) == [(0, 0), (1, 1), (4, 4)]
    assert function_of(lambda: E.list_(E.star(E.call(squares, 3))))() == [0, 1, 4]
    with pytest.raises(TypeError):
        squares("3")


def test_a_generator_cannot_resume_itself():
    box = []
    box.append(function_of(lambda: E.yield_(E.call(next, E.index(box, 0))))())
    with pytest.raises(ValueError, match="already executing"):
        next(box[0])


def test_threads_that_share_a_generator_get_each_item_once():
    item, taken = E.variable("item"), []
    generator = function_of(lambda items: E.block(E.for_(item, items, E.yield_(item)), variables=[item]))(range(20_000))

    def take():
        while True:
            try:
                inspect.getgeneratorstate(generator)
                taken.append(next(generator))
            except ValueError:
                pass  # another thread is in it
            except StopIteration:
                return

    run_threads(take, take, take)
    assert sorted(taken) == list(range(20_000))


@pytest.mark.parametrize("in_cycle", [False, True])
def test_a_dropped_generator_runs_its_finally_and_frees_its_frame(in_cycle):
    log, thing = [], Thing()
    generator = function_of(lambda held: E.try_(E.yield_(), finally_=E.call(log.append, "closed")))(thing)
    next(generator)
    if in_cycle:
        thing.generator = generator
    ref = weakref.ref(thing)
    del generator, thing
    if in_cycle:
        gc.collect()
    assert (log, ref()) == (["closed"], None)


def test_an_error_while_closing_a_dropped_generator_is_reported(monkeypatch):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_type))
    next(function_of(lambda: E.try_(E.yield_(), finally_=E.throw(KeyError)))())
    assert reports == [KeyError]


def test_coroutines_run_under_asyncio():
    async def double(x):
        await asyncio.sleep(0)
        return 2 * x

    inner = function_of(lambda x: E.add(E.await_(E.call(double, x)), 1))
    outer = function_of(lambda x: E.await_(E.call(inner, E.await_(E.call(inner, x)))))
    log = []
    waiting = function_of(lambda: E.try_(E.await_(E.call(asyncio.sleep, 60)), finally_=E.call(log.append, "ended")))

    async def main():
        task = asyncio.create_task(waiting())
        results = await asyncio.gather(outer(1), outer(2))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return [*results, await outer(3)]

    assert (asyncio.run(main()), log) == ([7, 11, 15], ["ended"])
    assert asyncio.run(outer(0)) == 3


def test_misused_coroutines():
    function = function_of(lambda: 1, asynchronous=True)
    with pytest.warns(RuntimeWarning, match="never awaited"):
        function()
    coroutine = function()
    assert observe(lambda: coroutine.send(None))[:2] == (StopIteration, (1,))
    with pytest.raises(RuntimeError, match="cannot reuse"):
        coroutine.send(None)
    with pytest.raises(TypeError, match=r"can't be (used in ')?await"):
        function_of(lambda: E.await_(1))().send(None)


def test_asynchronous_generators():
    async def python(log):
        try:
            await asyncio.sleep(0)
            log((yield 1))
            yield 2
        except KeyError:
            yield 3
        finally:
            await asyncio.sleep(0)
            log("finally")

    def tree(log):
        pause = E.await_(E.call(asyncio.sleep, 0))
        body = E.block(pause, E.call(log, E.yield_(1)), E.yield_(2))
        return E.try_(body, E.catch(KeyError, E.yield_(3)), finally_=E.block(pause, E.call(log, "finally")))

    steps = [anext, lambda g: g.asend("sent"), lambda g: g.athrow(KeyError), lambda g: g.aclose()]

    async def story(function, chosen):
        log = []
        generator = function(log.append)
        for step in [anext, *chosen, steps[-1]]:
            try:
                log.append(await step(generator))
            except Exception as error:
                log.append(type(error))
        return log

    async def main(compiled, dropped):
        for chosen in itertools.product(steps, repeat=3):
            assert await story(compiled, chosen) == await story(python, chosen)
        assert [item async for item in compiled([].append)] == [1, 2]
        await anext(compiled(dropped.append))
        for _ in range(5):
            await asyncio.sleep(0)

    dropped = []
    asyncio.run(main(function_of(tree), dropped))
    assert dropped == ["finally"]


def test_a_generator_sees_its_callers_exception_again_after_handling_its_own():
    made = function_of(
        lambda: E.block(E.try_(E.throw(KeyError), E.catch(KeyError, 0)), E.yield_(E.call(sys.exception)))
    )()
    try:
        raise OSError
    except OSError as error:
        assert next(made) is error
