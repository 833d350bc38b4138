"""What machine code has assumed ends at once, and it can be stopped and inspected as the interpreter can.

The programs are Python, so CPython says what each should give. Each has a function `hot` that is running as machine
code when the change comes.
"""

import operator
import signal
import sys
import textwrap
import threading
import traceback

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.languages.python import translate

from ..support import Asking, outcome, run_python

pytest.importorskip("llvmlite")

WARM = 40
in_native_tiers = pytest.mark.parametrize("options", [{"tier": "native"}, {"threshold": WARM}], ids=str)


def load(source, options, **names):
    """The globals of a module. With no options, CPython runs it."""
    source, names = textwrap.dedent(source), {"__name__": "guest", "__builtins__": __builtins__, **names}
    if options is None:
        exec(compile(source, "<guest>", "exec"), names)
    else:
        fs.compile(translate(source, "<guest>"), globals=names, **options)()
    return names


WORLD = """
class Base:
    rate = 2
    def step(self): return 1
class Other:
    def step(self): return 50.5
    rate = 9
class Thing(Base):
    def __init__(self): self.size = 3
class Slotted:
    __slots__ = ("size",)
    def __init__(self): self.size = 4
def helper(x=5): return x
def make_closure():
    def read(): return held
    def write(value):
        nonlocal held
        held = value
    held = 6
    return read, write
read, write = make_closure()
thing, slotted, items, table, scale = Thing(), Slotted(), [1, 2, 3], {"key": 7}, 10
"""
# Each is an expression for the loop to read, and a statement that changes what it gives.
CHANGES = {
    "method replaced": ("thing.step()", "Base.step = lambda self: 100"),
    "method overridden": ("thing.step()", "Thing.step = lambda self: 100"),
    "method shadowed": ("thing.step()", "thing.step = lambda: 100"),
    "method deleted": ("thing.step()", "del Base.step"),
    "class changed": ("thing.step()", "thing.__class__ = Other"),
    "bases changed": ("Thing().rate", "Thing.__bases__ = (type('New', (Base,), {'rate': 8}),)"),
    "class attribute": ("thing.rate + Base.rate", "Base.rate = 2.5"),
    "property added": ("thing.size", "Thing.size = property(lambda self: 100)"),
    "getattribute added": ("thing.size", "Thing.__getattribute__ = lambda self, name: 100"),
    "attribute set": ("thing.size", "thing.size = 2**70"),
    "attribute deleted": ("thing.size", "del thing.size"),
    "dict replaced": ("thing.size", "thing.__dict__ = {'other': 0, 'size': 100}"),
    "dict written": ("thing.size", "vars(thing)['size'] = 100"),
    "slot deleted": ("slotted.size", "del slotted.size"),
    "constructor replaced": ("Thing().size", "Thing.__init__ = lambda self: setattr(self, 'size', 100)"),
    "global rebound": ("scale", "globals()['scale'] = 0.5"),
    "global deleted": ("scale", "del globals()['scale']"),
    "globals grown": ("scale", "globals().update(dict.fromkeys(map(str, range(999))), scale=3)"),
    "function rebound": ("helper()", "globals()['helper'] = lambda: 100"),
    "defaults changed": ("helper()", "helper.__defaults__ = (100,)"),
    "builtin shadowed": ("len(items)", "globals()['len'] = lambda items: 100"),
    "cell written": ("read()", "write(100)"),
    "list grown": ("items[-1]", "items.extend(range(10_000))"),
    "list emptied": ("items[2]", "items.clear()"),
    "key replaced": ("table['key']", "table.clear(); table.update(other=0, key=100)"),
}
# How the change comes about in the middle of the loop. The loop itself takes the same path every time.
TRIGGERS = {
    "host": "tick(i)",
    "guest": "guest_tick(i)",
    "finalizer": "doomed.pop()",
}


def run_with_change(reading, change, trigger, options):
    source = f"""{WORLD}
def change():
    {change}
def guest_tick(i):
    if i == {2 * WARM}:
        tick(i)
def hot(doomed, log):
    for i in range({3 * WARM}):
        before = {reading}
        {trigger}
        log.append((before, {reading}))
"""
    log, tiers = [], []

    def tick(i):
        if i == 2 * WARM:
            tiers.append(options and names["hot"].code.tier)
            names["change"]()

    class Doomed:
        def __del__(self):
            tick(2 * WARM)

    names = load(source, options, tick=tick)
    doomed = [Doomed() if i == 2 * WARM and "pop" in trigger else object() for i in reversed(range(3 * WARM))]
    result = outcome(names["hot"], doomed, log)
    assert options is None or tiers[0] == "native"
    return result, log


@pytest.mark.parametrize(
    ("change", "trigger", "options"),
    [
        pytest.param(change, trigger, options, marks=[pytest.mark.slow] * (slow or (i + j) % 3 != 0))
        for i, change in enumerate(CHANGES)
        for j, trigger in enumerate(TRIGGERS)
        for options, slow in [({"threshold": WARM}, False), ({"tier": "native"}, True)]
    ],
    ids=str,
)
def test_a_change_takes_effect_in_a_running_loop(change, trigger, options):
    program = *CHANGES[change], TRIGGERS[trigger]
    expected = run_with_change(*program, None)
    assert expected[0] is not None or expected[1][0] != expected[1][-1]
    assert run_with_change(*program, options) == expected


@pytest.mark.parametrize("change", ["method replaced", "attribute set", "global rebound", "cell written", "list grown"])
def test_a_loop_that_calls_nothing_sees_another_thread(change):
    reading, statement = CHANGES[change]
    source = f"""{WORLD}
def change():
    {statement}
def hot():
    first = {reading}
    while {reading} == first:
        pass
    return {reading}
"""
    expected = load(source, None)
    expected["change"]()
    names = load(source, {"threshold": WARM})

    def change_when_native():
        while names["hot"].code.tier != "native":
            threading.Event().wait(0.002)
        threading.Event().wait(0.01)
        names["change"]()

    thread = threading.Thread(target=change_when_native, daemon=True)
    thread.start()
    assert names["hot"]() == eval(reading, expected)
    thread.join()


@in_native_tiers
def test_an_invalidated_assumption_ends_its_rule_in_a_running_loop(options):
    assumption, targets, log = fs.Assumption(), [operator.add], []

    def tick(i):
        if i == 2 * WARM:
            targets[0] = operator.sub
            assumption.invalidate()

    binder = Asking(lambda a, b: fs.Rule(fs.Guard.exact_types(int, int) & fs.Guard.assuming(assumption), targets[0]))
    i = E.variable("i")
    body = E.block(E.call(tick, i), E.call(log.append, E.dynamic(binder, i, 1)))
    function = fs.compile(E.block(E.for_(i, range(3 * WARM), body), variables=[i]), **options)
    before = fs.stats()["compilations"]
    function()
    assert fs.stats()["compilations"] > before
    assert log == [i + 1 if i < 2 * WARM else i - 1 for i in range(3 * WARM)]


@in_native_tiers
@pytest.mark.parametrize(
    "resize",
    [lambda xs: xs.extend(range(100_000)), lambda xs: xs.__setitem__(slice(None), [5] * 1000), lambda xs: xs.clear()],
)
def test_a_callee_may_resize_a_vector(resize, options):
    def run(**options):
        xs, i = E.parameter("xs", fs.Vector[fs.int64]), E.variable("i", fs.int64)
        vector = fs.Vector[fs.int64](range(3 * WARM))
        tick = E.call(lambda i: i == 2 * WARM and resize(vector), i)
        body = E.block(E.update("add", E.index(xs, 0), E.index(xs, i)), tick, E.assign(E.index(xs, -1), i))
        function = fs.compile(E.lambda_([xs], E.block(E.for_range(i, 0, 3 * WARM, body), variables=[i])), **options)
        return outcome(function, vector), list(vector)

    assert run(**options) == run(tier="interpret")


@in_native_tiers
def test_a_traceback_has_every_frame_even_one_that_was_inlined(options):
    source = """
        def leaf(x):
            return 1 // x
        def middle(x):
            return leaf(x) + 1
        def hot():
            total = 0
            for i in range(-300, 1):
                total += middle(i)
    """

    def places(options):
        with pytest.raises(ZeroDivisionError) as caught:
            load(source, options)["hot"]()
        return [(each.name, each.lineno) for each in traceback.extract_tb(caught.tb)]

    assert places(options) == places(None)


@in_native_tiers
def test_the_host_sees_the_variables_of_native_frames(options):
    source = """
        def hot(look):
            total = 0.5
            for i in range(100):
                total += i
                look()
    """
    seen = []
    load(source, options)["hot"](lambda: seen.append(fs.guest_stack()[-1].locals))
    assert [(each["i"], each["total"]) for each in seen] == [(i, 0.5 + sum(range(i + 1))) for i in range(100)]


RECURSION = """
def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)
def deepest(n):
    try:
        return deepest(n + 1)
    except RecursionError:
        return n
"""


@in_native_tiers
def test_the_recursion_limit_is_the_interpreters(options):
    assert load(RECURSION, options)["deepest"](0) == load(RECURSION, {"tier": "interpret"})["deepest"](0)


def test_recursion_goes_deeper_than_the_c_stack():
    source = """
        import sys, threading
        from tests.native.test_safety import RECURSION, WARM, load
        sys.setrecursionlimit(2_000_000)
        depth = load(RECURSION, {"threshold": WARM})["depth"]
        print(depth(10), depth(1_000_000), depth.code.compilations > 0)
        threading.stack_size(256 * 1024)
        thread = threading.Thread(target=lambda: print(depth(100_000)))
        thread.start()
        thread.join()
    """
    assert run_python(source).split() == ["10", "1000000", "True", "100000"]


ENDLESS = {
    "loop": "def hot():\n while True: pass",
    "inlined": "def leaf(x): return x\ndef hot():\n while leaf(1): pass",
    "calls": "def twice(n): return n and twice(n - 1) + twice(n - 1)\ndef hot(): twice(100)",
    "generator": "def ones():\n while True: yield 1\ndef hot():\n for one in ones(): pass",
}


@in_native_tiers
@pytest.mark.parametrize("program", ENDLESS)
def test_steps_run_out_where_they_do_in_the_interpreter(program, options):
    def places(options):
        hot = load(ENDLESS[program], options)["hot"]
        with pytest.raises(fs.LimitExceeded) as caught, fs.limits(steps=1001):
            hot()
        return [(each.name, each.lineno) for each in traceback.extract_tb(caught.tb)]

    assert places(options) == places({"tier": "interpret"})


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("program", ENDLESS)
def test_ctrl_c_stops_machine_code(program):
    before, hot = fs.stats()["compilations"], load(ENDLESS[program], {"threshold": WARM})["hot"]
    ticks = []

    def interrupt_once_compiled(*args):
        if sys._getframe(1).f_code.co_filename.startswith("<") and fs.stats()["compilations"] > before:
            ticks.append(None)
            if len(ticks) == 3:
                raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt_once_compiled)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            hot()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
