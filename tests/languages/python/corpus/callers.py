# %% classes and functions know their module, so they pickle
import collections, enum, pickle, typing
Point = collections.namedtuple("Point", "x y")
Color = enum.Enum("Color", "RED GREEN")
def make():
    global Inner, Shade
    Inner, Shade = collections.namedtuple("Inner", "a"), enum.Enum("Shade", "DARK")
    return typing.TypeVar("T").__module__, type("Made", (), {}).__module__
print(make(), pickle.loads(pickle.dumps([Point(1, 2), Color.RED, Inner(1), Shade.DARK])))
print(pickle.loads(pickle.dumps(make)) is make)

# %% locals, vars, dir, eval and exec
g = 1
print(locals() is globals() is vars(), eval("g + 1"))
exec("made = g + 2")
def f(a, *rest):
    b = 2
    def inner():
        return a, sorted(locals())
    exec("print(a + b + g)")
    return list(locals()), sorted(vars()), dir(), eval("a + b"), inner(), globals()["made"]
print(f(1))
class C:
    a = 1
    locals()["b"] = eval("a + 1")
    exec("c = b + 1")
print(C.b, C.c)

# %% warnings and logging name the guest's line
import logging, sys, warnings
def deprecated():
    warnings.warn("old", DeprecationWarning, stacklevel=2)
def caller():
    deprecated()
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    caller()
    deprecated()
print([(each.filename, each.lineno) for each in caught])
logger, handler = logging.Logger("guest"), logging.StreamHandler(sys.stdout)
handler.setFormatter(logging.Formatter("%(filename)s:%(lineno)d %(funcName)s %(message)s"))
logger.addHandler(handler)
def work():
    logger.error("in a function")
work()
logger.error("at the top")

# %% dispatch finds the overloads of its caller
import fastsite as fs
@fs.dispatch
def size(x: int):
    return "int"
@fs.dispatch
def size(x: str):
    return "str"
def local():
    @fs.dispatch
    def size(x: list):
        return "list"
    @fs.dispatch
    def size(x: dict):
        return "dict"
    return size([]), size({})
class C:
    @fs.dispatch
    def size(self, x: int):
        return 1
    @fs.dispatch
    def size(self, x: str):
        return 2
print(size(1), size(""), local(), C().size(1), C().size(""))

# %% tracebacks have the guest's frames and positions, and no others
import traceback
def divide(a, b):
    return 1 + a / b
def chain(x):
    return (x
        .strip()
        .index(1))
def again():
    raise
def reraise():
    try:
        divide(1, 0)
    except ZeroDivisionError:
        again()
def in_class():
    class C:
        undefined
def in_import():
    from string import missing
def in_index(x):
    x[1][2] += 1
def in_generator():
    return list(divide(1, x) for x in [0])
for function in (lambda: chain(""), reraise, in_class, in_import, lambda: in_index([0, 0]), in_generator):
    try:
        function()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        print([(each.name, each.lineno) for each in frames], frames[-1].colno, frames[-1].end_colno)

# %% frames
import inspect, sys
def look():
    frame = sys._getframe(1)
    return frame.f_code.co_name, frame.f_lineno, frame.f_globals["__name__"], frame.f_locals.get("secret")
def caller():
    secret = 7
    return look(), inspect.currentframe().f_back.f_code.co_name
print(caller(), look())
