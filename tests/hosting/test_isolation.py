"""What only an isolated runtime does. test_runtime.py holds it to the common API."""

import datetime
import decimal
import gc
import os
import sys
import threading
import time
import weakref

import pytest

from fastsite.hosting import Cancellation, IsolatedRuntime, IsolationError, ScriptCancelled, ScriptError, ScriptTimeout
from fastsite.hosting.isolation import process

from ..support import run_python, run_threads

HANG = "import re; re.match('(a+)+$', 'a' * 100 + 'b')"


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.3)


@pytest.mark.parametrize(
    ("script", "limits", "error", "message"),
    [
        ("import os; os.kill(os.getpid(), 9)", {}, IsolationError, "signal 9"),
        (HANG, {"timeout": 0.05}, ScriptTimeout, "had to be killed"),
        pytest.param("import os; os._exit(7)", {}, IsolationError, "status 7", marks=pytest.mark.slow),
    ],
)
def test_a_crash_or_a_hang_costs_one_exception(isolated, script, limits, error, message):
    python, rules, scope = (
        isolated.engine("python"),
        isolated.engine("rules"),
        isolated.create_scope(twice=lambda x: 2 * x),
    )
    isolated.globals.base = 20
    rules.allow(len)
    code, rule, pid = python.compile("twice(base) + 2"), rules.compile("len(name)"), isolated.pid
    python.execute("def own(): pass", scope)
    own = scope.own
    with pytest.raises(error, match=message):
        python.execute(script, scope, **limits)
    assert (code.execute(scope), rule({"name": "Ada"}), rule.names, list(scope)) == (42, 3, ("name",), ["twice"])
    assert isolated.pid not in (pid, os.getpid())
    for use in own, lambda: python.operations.call(own):
        with pytest.raises(IsolationError, match="has ended"):
            use()


def test_cancelling_kills_a_script_that_cannot_stop(isolated):
    token = Cancellation()
    with pytest.raises(ScriptCancelled, match="had to be killed"):
        isolated.engine("python").execute(
            "import time; time.sleep(begin() or 600)", {"begin": threading.Timer(0.2, token.cancel).start}, cancel=token
        )


def test_a_slow_host_function_does_not_get_the_child_killed(isolated):
    pid = isolated.pid
    with pytest.raises(ScriptTimeout):
        isolated.engine("python").execute("while True: wait()", {"wait": lambda: time.sleep(0.4)}, timeout=0.05)
    assert isolated.pid == pid


def test_data_is_copied_and_all_else_is_a_proxy(isolated):
    python = isolated.engine("python")
    data = [1, {"a": (2.5, b"x", {None})}, datetime.datetime.now(datetime.UTC), decimal.Decimal("1.10"), "\ud800", int]
    assert python.execute("data", {"data": data}) == data
    host_object = threading.Event()
    assert python.execute("[x.set(), x, x is y]", {"x": host_object, "y": host_object}) == [None, host_object, True]
    assert host_object.is_set()
    point = python.execute("class P:\n    def __radd__(self, n): return n + self.x\nP()")
    point.x = 2
    assert (1 + point, callable(point), point == host_object, hasattr(point, "y")) == (3, False, False, False)
    assert list(python.execute("(n * n for n in range(3))")) == [0, 1, 4]
    assert python.execute("with lock: held = lock.locked()\nheld", {"lock": threading.Lock()}) is True


def test_calls_nest_in_both_directions_and_carry_errors(isolated):
    class Refusal(ValueError):
        pass

    def down(n):
        if n == 0:
            raise Refusal("bottom")
        return scope.up(n - 1)

    scope = isolated.create_scope(down=down)
    isolated.engine("python").execute("def up(n): return down(n)", scope)
    with pytest.raises(ValueError, match="Refusal: bottom"):
        scope.up(10)
    with pytest.raises(ScriptError, match="bottom"):
        isolated.engine("python").execute("up(1)", scope)


def test_threads_on_both_sides(isolated):
    python, results = isolated.engine("python"), []
    script = "import threading\nt = threading.Thread(target=meet)\nt.start(); t.join()\nn"
    meet = threading.Barrier(3, timeout=60).wait
    run_threads(*[lambda n=n: results.append(python.execute(script, {"meet": meet, "n": n})) for n in range(3)])
    assert sorted(results) == [0, 1, 2]


def test_objects_are_released_on_both_sides(isolated):
    python, freed, host_object = isolated.engine("python"), threading.Event(), threading.Event()
    scope = isolated.create_scope(freed=freed)
    guest_object = python.execute("class C:\n    def __del__(self): freed.set()\nC()", scope)

    def is_freed_soon():
        # Without a GIL, an object is freed when the thread that made it next runs.
        return any(python.execute("None") or freed.wait(0.01) for _ in range(1000))

    assert not freed.is_set()
    del guest_object
    assert is_freed_soon()
    freed.clear()
    weakref.finalize(host_object, freed.set)
    python.operations.call(id, host_object)
    del host_object
    assert is_freed_soon()


def test_what_cannot_cross_is_an_ordinary_error(isolated):
    pid, python = isolated.pid, isolated.engine("python")
    with pytest.raises(ScriptError, match="nested too deeply"):
        python.execute("x = []\nfor _ in range(200_000): x = [x]\nx")
    with pytest.raises(ScriptError, match="KeyboardInterrupt"):
        python.execute("raise KeyboardInterrupt")
    assert isolated.pid == pid


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_scripts_fork_ends_with_the_script(isolated):
    script = "import os, signal\nif (pid := os.fork()) == 0: signal.alarm(20); print()\npid and os.waitpid(pid, 0)[1]"
    assert isolated.engine("python").execute(script) == 0


def test_what_c_code_prints_does_not_disturb_the_channel(isolated):
    assert isolated.engine("python").execute("import os; os.write(1, b'\\n'), os.read(0, 1)") == (1, b"")


@pytest.mark.skipif(os.name != "posix", reason="asks after a process by signal 0")
def test_the_child_ends_with_its_runtime():
    closed, dropped = IsolatedRuntime(), IsolatedRuntime()
    pids = [closed.pid, dropped.pid]
    closed.close()
    del dropped
    gc.collect()
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
    with pytest.raises(IsolationError, match="closed"):
        closed.engine("python")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's SIGIO")
def test_a_stuck_child_does_not_outlive_a_host_that_dies():
    # The child holds the host's stderr, so this returns only when both have ended.
    output = run_python("""
        import os, threading
        from fastsite.hosting import IsolatedRuntime
        def begin():
            print("begun", flush=True)
            threading.Timer(0.1, os._exit, [0]).start()
        IsolatedRuntime().engine("python").execute("begin(); sum(range(10 ** 11))", {"begin": begin})
    """)
    assert output == "begun"
