"""What the code generator makes of a profile: the same answers as CPython, with no failed guard and no leak."""

import gc
import sys
import weakref
from textwrap import dedent

import pytest

import fastsite as fs
from fastsite.compiler.native.layout import L
from fastsite.languages.python import translate

from .support import codes_in, compile_code, failures, leaving_at_random, module, train

in_line = pytest.mark.skipif(not L.reads_layouts, reason="this build has no memos")

PRELUDE = """
import math
from array import array
class Base:
    LIMIT = 10
    def __init__(self, x, y=2.5):
        self.x, self.y = x, y
    def total(self): return self.x + self.y
    @property
    def double(self): return 2 * self.x
    @staticmethod
    def same(x): return x
    @classmethod
    def limit(cls): return cls.LIMIT
    def __getitem__(self, index): return self.x + index
class Derived(Base):
    def total(self): return super().total() + 1
class Slotted:
    __slots__ = "x", "y"
    def __init__(self, x, y=1): self.y, self.x = y, x
    def total(self): return self.x - self.y
class Listed(list):
    def first(self): return self[0]
def add(a, b=1): return a + b
def three(a, b=5, c=6): return a, b, c
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
class Meddler:
    def __init__(self, victim): self.victim = victim
    def __del__(self): self.victim.x = self.victim.y = None
def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step
"""
# Each is the body of a function of `n` and of `thing`, an object whose references are counted.
BODIES = {
    "integers": """
        return [n + 1, n - 9, n * n, n // 3, -n // 3, n % 4, n % -4, n << 40, n >> 1, n & 6, ~n, n ** 5, n / 4]""",
    "floats": """
        x = n * 0.37 + 1
        return [x - n, -x, x / 3, x // 0.25, x % -0.3, x ** -1.5, abs(-x), int(x), x * 1e-200]""",
    "math": "return [math.sqrt(n), math.sin(n), math.floor(n / -3), min(n, 2.5), max(n, 3), float(n)]",
    "strings": """
        s = 'ab' + chr(65 + n)
        return [s[-1], ord(s[0]), s < 'abD', s == 'abC', len(s), s.upper(), b'xyz'[n % 3]]""",
    "identity": """
        x = n * 1e10
        y = x
        z = y if n > 2 else x + 0
        nan = x * math.inf * 0
        return x is y, x is z, nan in [nan]""",
    "items": """
        a = [thing, n, 0.5 * n]
        a[0], a[1] = a[1], a[0]
        a[2] += 1.5
        a.append(thing)
        return a[0], a[2], len(a)""",
    "shared_float": "a = [n * 0.5]; b = a[0]; a[0] += 1.0; a[0] += 1.0; return a, b",
    "slices": """
        a = [thing, 1, 2, 3, n]
        a[:3] = a[2::-1]
        b = a[1:]
        a.insert(0, a.pop())
        return a[:3], len(b), 3 in b[2:]""",
    "dicts": """
        d = {'k': thing, 'n': n}
        e = {n: thing}
        e[n + 1] = d['k']
        return d['n'], n in e, len(e), d.get('z', 4)""",
    "arrays": "a = array('d', [1, 2]); a[1] = a[0] + n; return a[1]",
    "long_ints": "return (n + 0x400000000000000000) ^ (n << 60) * 99",
    "loops": """
        total = 0
        for i in range(n, -3, -2):
            for j, each in enumerate([thing, None, thing]):
                if each is not None and j != i: total += j * 0.5
        for key in {'a': 1, 'bc': 2}: total += len(key)
        return total""",
    "members": """
        b = Base(n)
        b.y = thing
        b.y = b.x * 0.5
        b.z = thing
        return b.total(), b.double, b[3], list(vars(b))""",
    "class_members": "return Base.LIMIT, Base.same(n), Base.limit(), Derived(thing).limit(), Base.total(Base(n))",
    "polymorphism": "return [each.total() for each in (Base(n), Derived(n), Slotted(n))]",
    "subclass": "a = Listed(); a.append(thing); return a.first() is thing, len(a), [x is thing for x in a]",
    "tests": "return [bool(x and 1) for x in (n, None, thing, [], 0.0, 'a')], isinstance(thing, Base), thing == None",
    "calls": "return add(n), add(n, 0.5), add(b=n, a=2), fib(n), Base.same(thing) is thing",
    "string_order": "a = ['', 'a', 'a\\0', 'ab', 'b', '\\xe9']; return [(x < y, x == y, x >= y) for x in a for y in a]",
    "borrowed_from_what_is_freed": "x = Base([n * 0.5, thing]).x[0]; y = Slotted(Base([n])).x.x; return x, y, [[0.25]]",
    "borrowed_from_what_is_overwritten": """
        kept = n * 0.5; b = Base(kept, [n]); again = b.x; items = b.y
        b.x = True; kept = 0; b.y = None
        return again, items, [n * 0.125]""",
    "borrowed_while_a_finalizer_runs": """
        b = Base([n], n * 0.5); m = Meddler(b); x = b.x; y = b.y
        m = None
        return x, y, b.x, [n * 0.125, [thing]]""",
    "shared_at_a_header": """
        x = y = n * 1e9; z = 0
        for i in range(3):
            z = x; x = y; y = z if i else z + 1
        return x is y, y is z, x""",
    "unset_on_one_way": """
        for i in range(n):
            if i == 2: late = i * 0.5
        return sorted(locals()), locals().get('late')""",
    "keywords": "return add(n, b=2), add(a=n), Base(y=n, x=1).total(), Base(x=n).y, three(c=n, a=thing)",
    "bound_methods": "a = [1, thing]; put, take = a.insert, a.pop; put(0, take()); return a",
    "closures": "step = counter(); step(); return step() + n",
}


def definition(body):
    lines = dedent(body).strip().splitlines()
    return PRELUDE + "def f(n, thing):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize("forces_exits", [False, True], ids=["straight", "leaving"])
@pytest.mark.parametrize("name", BODIES)
def test_forms(name, forces_exits):
    source, thing, expected = definition(BODIES[name]), object(), {}
    exec(source, expected)
    f = module(source)["f"]
    with leaving_at_random(name, 0.1 * forces_exits):
        train(f, *[(n, thing) for n in range(1, 8)])
    gc.collect()
    references = sys.getrefcount(thing)
    assert [repr(f(n, thing)) for n in range(1, 8)] == [repr(expected["f"](n, thing)) for n in range(1, 8)]
    assert sys.getrefcount(thing) == references
    assert failures(f) == 0 or not L.reads_layouts
    # Other operands fail the guards.
    for n in (2**62, -(2**63), True, 0, -1.5, "text") if name not in ("loops", "calls", "unset_on_one_way") else ():
        assert outcome(f, n, thing) == outcome(expected["f"], n, thing)


def outcome(function, *args):
    try:
        return repr(function(*args))
    except Exception as error:
        return repr(error)


@in_line
def test_small_callees_need_no_frame_and_no_helper():
    f = train(module(definition("return Base(n).total() + add(n) + len([n])"))["f"], (1, None))
    assert f(2, None) == 8.5
    assert "@call_out" not in f.code.machine_code.text
    assert "@sure_frame" not in f.code.machine_code.text


@in_line
@pytest.mark.parametrize(("calls", "is_inlined"), [(3, False), (2_000_000, True)])
def test_a_draft_inlines_a_long_callee_only_if_it_is_hot(calls, is_inlined):
    steps = "".join(f"    x = x % 7 + {number}\n" for number in range(10))
    names = module(f"def long(x):\n{steps}    return x\ndef f(n):\n    for x in range(n): y = long(x)\n    return y")
    expected = names["f"](calls) and names["f"](3)
    compile_code(names["f"].code, draft=True)
    assert ("@sure_frame" not in names["f"].code.machine_code.text, names["f"](3)) == (is_inlined, expected)


@in_line
def test_an_error_in_an_inlined_callee_has_its_frames():
    f = train(module(definition("return Base(n).total()"))["f"], (1, None))
    with pytest.raises(TypeError) as raised:
        f("text", None)
    assert [entry.name for entry in raised.traceback[1:]] == ["f", "total"]
    assert raised.traceback[2].frame.f_locals["self"].x == "text"


def test_a_failure_that_teaches_nothing_is_not_assumed_away_again():
    f = train(module("def f(n): return n * n + 1")["f"], (3,))
    for _ in range(3):
        assert [f(2**40) for _ in range(10)] == [2**80 + 1] * 10
        compile_code(f.code)
    assert f(2**40) == 2**80 + 1
    assert f(3) == 10
    assert failures(f) == 0


def test_machine_code_goes_with_its_function_at_once():
    f = train(module("def f(n): return n + 1").pop("f"), (3,))
    code = weakref.ref(f.code)
    f.__globals__.clear()
    gc.collect()  # of the module's own code
    del f
    assert code() is None


@in_line
def test_machine_code_keeps_no_class_alive():
    f = module("def f(x): return x.total()")["f"]
    classes = module(PRELUDE)
    instance, cls = classes["Derived"](1), weakref.ref(classes["Derived"])
    assert train(f, (instance,))(instance) == 4.5
    del classes, instance
    gc.collect()
    assert cls() is None


@pytest.mark.parametrize("call", ["add(n, a=1)", "add(b=n)", "add(n, c=1)", "only(a=n)", "three(n, 1, 2, c=3)"])
def test_keywords_that_do_not_fit_are_refused(call):
    source, expected = definition(f"return {call}") + "def only(a, /): return a\n", {}
    exec(source, expected)
    f = module(source)["f"]
    outcome(f, 1, None)
    compile_code(f.code)
    assert outcome(f, 1, None) == outcome(expected["f"], 1, None)


@in_line
def test_a_closure_that_is_gone_leaves_its_scope_in_sight():
    f = module("SCALE = 3\ndef f(n): return (lambda: n * SCALE)()")["f"]
    assert f(1) == f(1) == 3
    _, inner = codes_in(f.code)
    compile_code(inner)
    assert f(2) == 6
    assert "@call_out" not in inner.machine_code.text


@in_line
def test_code_made_with_no_profile_is_made_again_with_one():
    source = definition("b = Base(1)\nfor i in range(n): b.x += b.total() > 0\nreturn b.x")
    scope = {}
    fs.compile(translate(source, "<guest>"), globals=scope, tier="native")()
    assert scope["f"](300_000, None) == 300_001
    assert scope["f"].code.is_native
    assert "left native code: it was compiled with no profile" in scope["f"].code.history
