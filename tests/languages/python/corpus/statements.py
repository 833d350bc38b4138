# %% a value is evaluated before its target
class Box:
    def __setattr__(self, name, value):
        print("set", name, value)
    def __setitem__(self, key, value):
        print("set", key, value)
    def __getitem__(self, key):
        print("get", key)
        return 1
def see(x):
    print("see", type(x).__name__)
    return x
def assign(box):
    see(box).a = see(1)
    see(box)[see("k")] = see(2.0)
    see(box)[see("k")] += see(2.0)
    box.a = see(box).b = box[0] = see(())
    see(box).a, (box.b, *box[1]) = see(1), see("xyz")
    i = 0
    i, box[i] = 1, 2
    box[i], i = 3, 4
assign(Box())

# %% swaps and unpacking
def swap(a, b, c):
    a, b = b, a
    a, b, c = c, a + b, b
    a, a = a, b
    [b, c] = c, b
    (a, b), *c = d = [(b, a), 3, 4]
    () = []
    return a, b, c, d
print(swap(1, 2, 3))
for value in (1, [1], [1, 2, 3], iter(range(9)), {1: 2, 3: 4, 5: 6}):
    try:
        first, second = value
    except Exception as error:
        print(repr(error))

# %% a failed parallel assignment sets nothing
def partly():
    a = b = 0
    try:
        a, b = 1, 1 / 0
    except ZeroDivisionError:
        return a, b
print(partly())

# %% del
def remove():
    a = b = c = [0, 1, 2]
    del a, (b, c[0]), c[:1]
    try:
        del a
    except UnboundLocalError as error:
        print(error, c)
remove()
x = 1
del x
try:
    del x
except NameError as error:
    print(error, error.name)

# %% loops
for i in range(4):
    for j in range(i):
        if j == 1:
            break
    else:
        print("no break", i)
        continue
    while i:
        i -= 1
        if i == 2:
            break
    else:
        print("ran out")
        continue
    break
else:
    print("not reached")
print(i, j)

# %% objects are released when CPython releases them
class Noisy:
    def __init__(self, name):
        self.name = name
    def __del__(self):
        print("released", self.name)
    def __enter__(self):
        return Noisy("entered")
    def __exit__(self, *details):
        pass
def lifetimes(box):
    Noisy("statement")
    box[0][0] = Noisy("stored")
    box[0][0] = None
    print(1)
    for box[0][0] in map(Noisy, ["item"]):
        box[0][0] = None
        print(2)
    with Noisy("manager"):
        print(3)
    a, b = Noisy("a"), Noisy("b")
    del a
    print(4)
    match Noisy("subject"):
        case Noisy():
            print(5)
    match [Noisy("part")]:
        case [1]:
            pass
        case _:
            print(6)
    print(7)
lifetimes([[None]])

# %% finally
def leave(how):
    for _ in range(2):
        try:
            try:
                if how == "break":
                    break
                if how == "continue":
                    continue
                if how == "return":
                    return "returned"
                raise KeyError(how)
            finally:
                print("inner", how)
                if how == "swallow":
                    return "swallowed"
        except KeyError:
            print("caught")
        else:
            print("not reached")
        finally:
            print("outer")
print([leave(how) for how in ("break", "continue", "return", "swallow", "raise")])

# %% chaining
import sys
def again():
    raise
def show(function):
    try:
        function()
    except BaseException as error:
        print(repr(error), repr(error.__cause__), repr(error.__context__), error.__suppress_context__)
def chained(cause):
    try:
        1 / 0
    except ZeroDivisionError as error:
        if cause == "again":
            again()
        if cause == "finally":
            try:
                raise KeyError
            finally:
                raise
        raise ValueError from cause
for cause in (None, KeyError, KeyError(1), 5, "again", "finally"):
    show(lambda: chained(cause))
show(again)
print(sys.exception())

# %% the name of a caught exception is unbound afterwards
def caught():
    error = 1
    try:
        raise KeyError
    except KeyError as error:
        pass
    return "error" in locals()
print(caught())
try:
    try:
        raise KeyError
    except 1:
        pass
except TypeError as error:
    print(error)

# %% exception groups
import sys
def handle(error):
    try:
        try:
            raise error
        except* KeyError as group:
            print("keys", repr(group), sys.exception() is group)
        except* ValueError:
            raise
        except* OSError as group:
            raise RuntimeError("new") from group
    except BaseException as left:
        print("left", repr(left), repr(left.__context__))
nested = ExceptionGroup("inner", [ValueError(2), TypeError(3)])
for error in (KeyError(1), ValueError(1), TypeError(1), OSError(1), ExceptionGroup("outer", [KeyError(), nested, OSError()])):
    handle(error)

# %% with
class Manager:
    def __init__(self, name, swallows=False):
        self.name, self.swallows = name, swallows
    def __enter__(self):
        print("enter", self.name)
        return self.name, 2
    def __exit__(self, cls, error, trace):
        print("exit", self.name, cls, repr(error), trace is None)
        return self.swallows
def use():
    with Manager("a", True) as (name, _), Manager("b") as (only,):
        print("not reached")
    for _ in range(2):
        with Manager("c"):
            continue
    with Manager("d"):
        return name
print(use())
class Half:
    def __enter__(self):
        print("not reached")
class Other:
    async def __aenter__(self): ...
    async def __aexit__(self): ...
on_instance = Half()
on_instance.__exit__ = print
for wrong in (1, on_instance, Other()):
    try:
        with wrong:
            pass
    except TypeError as error:
        print(error)

# %% assert
for value in (1, 0):
    try:
        assert value, print("message") or "text"
        assert not value
    except AssertionError as error:
        print(repr(error))

# %% imports
import os.path, os.path as path, collections.abc as abc
from math import pi as tau, floor
from string import *
print(os.__name__, path is os.path, abc.__name__, floor(tau), digits)
def wrong(case):
    if case == 0:
        from string import missing
    if case == 1:
        from sys import missing
    if case == 2:
        from . import missing
    import no_such_module_here
for case in range(4):
    try:
        wrong(case)
    except ImportError as error:
        print(repr(error), error.name)

# %% lazy imports (3.15)
import sys
sys.modules.pop("colorsys", None)
lazy import colorsys
lazy from fractions import Fraction as Ratio
lazy import no_such_module_here
print("colorsys" in sys.modules)
def use():
    return colorsys.rgb_to_hsv(1, 0, 0), Ratio(1, 2)
print(use(), "colorsys" in sys.modules, type(globals()["colorsys"]).__name__)
try:
    no_such_module_here
except ImportError as error:
    print(repr(error))

# %% match
import collections, dataclasses, enum
@dataclasses.dataclass
class Point:
    x: int
    y: int
class Color(enum.Enum):
    RED = 1
def kind(subject):
    match subject:
        case None | True:
            return "singleton"
        case -1 | 2.5 | 1 + 2j | "text" | Color.RED:
            return "value"
        case []:
            return "empty"
        case [Point(0, y) | Point(y, 0), *rest] if y > 1:
            return "axis", y, rest
        case [first, *_, last]:
            return "ends", first, last
        case {"name": str(name), **rest}:
            return "named", name, rest
        case Point(x=1) as whole:
            return whole
        case int(n) if n > 5:
            return "large"
    return "nothing", locals().get("n")
subjects = [None, 1, True, "text", "ab", Color.RED, (), [Point(3, 0), 1], [Point(0, 1), 2], collections.deque("abc")]
for subject in [*subjects, {"name": "n", 1: 2}, collections.defaultdict(str), Point(1, 1), 9, 1 + 2j]:
    print(kind(subject))

# %% wrong patterns
class Plain:
    __match_args__ = ("a",)
    a = b = "key"
def attempt(case):
    match case, Plain(), {"key": 1, 2: 3}:
        case 0, Plain(1, 2), _: pass
        case 1, Plain(1, a=2), _: pass
        case 2, len(), _: pass
        case 3, _, {Plain.a: 1, Plain.b: 2}: pass
for case in range(4):
    try:
        attempt(case)
    except Exception as error:
        print(repr(error))

# %% an exception whose traceback was taken away
error = KeyError(1)
for _ in range(2):
    try:
        raise error.with_traceback(None)
    except KeyError:
        print(error.__traceback__.tb_lineno, error.__traceback__.tb_next)

# %% a lone exception is wrapped at the line of its clause (3.14)
try:
    raise KeyError(1)
except* KeyError as group:
    print(group.__traceback__.tb_lineno, group.exceptions[0].__traceback__.tb_lineno)
