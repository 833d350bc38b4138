"""Limits, Ctrl-C and other threads all get their turn."""

import contextlib
import itertools
import signal
import threading
import time

import pytest

import fastsite as fs
from fastsite import expr as E

from ..support import run_python
from .support import countdown, function_of, run

again, n = E.label_target("again"), E.parameter("n")
twice = E.block(*[E.call(E.current_function(), E.sub(n, 1))] * 2)
ENDLESS = {
    "loop": E.loop(E.empty()),
    "goto": E.block(E.label(again), E.goto(again)),
    "calls": E.call(E.lambda_([n], E.if_(n, twice)), 100),
    "predicate": E.call(any, E.call(map, E.lambda_([n], E.lt(n, 0)), E.call(itertools.count))),
    "generator": E.call(list, E.call(filter, None, E.call(E.lambda_([], E.loop(E.yield_()))))),
}


@pytest.mark.parametrize("limit", [{"steps": 1000}, {"seconds": 0.02}], ids=str)
@pytest.mark.parametrize("program", ENDLESS)
def test_a_limit_stops_it(program, limit):
    with pytest.raises(fs.LimitExceeded, match="steps" if "steps" in limit else "time"), fs.limits(**limit):
        run(ENDLESS[program])
    assert countdown()(500) == 500


def test_steps_are_counted_exactly():
    function = countdown()
    with fs.limits(steps=11):
        assert function(10) == 10
    with pytest.raises(fs.LimitExceeded), fs.limits(steps=10):
        function(10)


def test_limits_nest():
    function = countdown()
    with fs.limits(steps=100):
        with pytest.raises(fs.LimitExceeded), fs.limits(steps=5):
            function(10)
        assert function(50) == 50
        with pytest.raises(fs.LimitExceeded), fs.limits(steps=10**30):
            function(50)


def swallow(function):
    with contextlib.suppress(BaseException):
        function()


@pytest.mark.parametrize(
    "escape",
    [
        lambda body: E.try_(body, E.catch(BaseException, "caught")),
        lambda body: E.try_(body, finally_=E.return_("returned")),
        lambda body: E.loop(E.try_(body, finally_=E.continue_())),
        lambda body: E.try_(E.try_(body, finally_=E.throw(KeyError)), E.catch(KeyError, "replaced")),
        lambda body: E.call(swallow, E.lambda_([], body)),
    ],
)
def test_a_guest_cannot_swallow_a_limit(escape):
    log = []
    with pytest.raises(fs.LimitExceeded), fs.limits(steps=100):
        run(escape(ENDLESS["loop"]), E.call(log.append, "went on"))
    assert log == []


def test_a_finally_block_may_still_call_the_host():
    lock = threading.Lock()
    with pytest.raises(fs.LimitExceeded), fs.limits(steps=100):
        run(E.call(lock.acquire), E.try_(ENDLESS["loop"], finally_=E.call(lock.release)))
    assert not lock.locked()


def test_a_generator_that_is_dropped_at_a_limit_is_closed_quietly():
    log, item = [], E.variable("item")
    generator = E.lambda_([], E.try_(E.yield_(), finally_=E.call(log.append, "closed")))
    with pytest.raises(fs.LimitExceeded), fs.limits(steps=100):
        run(E.for_(item, E.call(generator), ENDLESS["loop"]), variables=[item])
    assert log == ["closed"]


def test_a_time_limit_stops_slow_calls_at_the_next_one():
    log = []
    with pytest.raises(fs.LimitExceeded), fs.limits(seconds=0.05):
        run(E.call(time.sleep, 0.1), E.call(log.append, "went on"))
    assert log == []


def test_a_limit_is_for_one_thread():
    results, function = [], countdown()
    with fs.limits(steps=0):
        thread = threading.Thread(target=lambda: results.append(function(10)))
        thread.start()
        thread.join()
    assert results == [10]


@pytest.mark.parametrize("options", [{}, {"steps": -1}, {"steps": 1.5}, {"seconds": float("nan")}, {"seconds": "1"}])
def test_bad_limits(options):
    with pytest.raises((TypeError, ValueError), match=r"steps|seconds"):
        fs.limits(**options)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("program", ENDLESS)
def test_a_signal_interrupts_it(program):
    source = f"""
        import contextlib, signal, traceback
        import fastsite as fs
        from tests.compiler.test_stopping import ENDLESS
        function = fs.compile(ENDLESS[{program!r}])
        with contextlib.suppress(fs.LimitExceeded), fs.limits(steps=1000):  # so that any compiling is done
            function()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            function()
        except KeyboardInterrupt as error:
            print({{entry.filename for entry in traceback.extract_tb(error.__traceback__)[1:]}})
    """
    assert run_python(source) == "{'<tree>'}"


def test_a_loop_lets_other_threads_run():
    state = [False]
    threading.Timer(0.02, state.__setitem__, (0, True)).start()
    with fs.limits(seconds=60):
        function_of(lambda state: E.while_(E.not_(E.index(state, 0)), E.empty()))(state)
    assert state == [True]


@pytest.mark.parametrize("program", ENDLESS)
def test_another_thread_cancels_it(program):
    token, function = fs.Cancellation(), fs.compile(ENDLESS[program])
    threading.Timer(0.01, token.cancel).start()
    with pytest.raises(fs.Cancelled), fs.limits(cancel=token):
        function()
    with pytest.raises(fs.Cancelled), fs.limits(cancel=token), fs.limits(steps=10**9):
        function()
    assert run(E.call(E.lambda_([n], n), 1)) == 1


def test_cancelling_reaches_only_the_blocks_that_are_open():
    token = fs.Cancellation()
    with fs.limits(cancel=token):
        pass
    abandoning = threading.Thread(target=fs.limits(cancel=token).__enter__)
    abandoning.start()
    abandoning.join()
    token.cancel()
    assert run(E.call(E.lambda_([n], n), 1)) == 1
