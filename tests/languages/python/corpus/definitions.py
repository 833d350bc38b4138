# %% closures
def counter(start):
    def step(by=start):
        nonlocal start
        start += by
        return start
    return step
step = counter(2)
print(step(), step(10), step.__closure__[0].cell_contents, step.__qualname__, step.__defaults__, step.__module__)
def early():
    def read():
        return late
    try:
        read()
    except NameError as error:
        print(error)
    late = 1
    def shadow():
        global late
        late = 2
        return lambda: late
    return read(), shadow()()
print(early())

# %% functions describe themselves
import functools, inspect
def traced(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper
@traced
def f(a, b: int = 1, /, *rest: str, c, d=4, **more) -> "result":
    """First.

      Second.
    """
    return a, b, rest, c, d, more
print(f(1, 2, 3, c=4, e=5), inspect.signature(f), repr(f.__doc__), f.__annotations__, f.__wrapped__.__kwdefaults__)
print(inspect.isfunction(f), f.__wrapped__.__code__.co_firstlineno, [(lambda: 0).__qualname__ for _ in "a"])

# %% decorators, defaults and bases are evaluated in order
def see(x):
    print("see", x)
    return lambda value: print("apply", x) or value
@see(1)
@see(2)
def f(a=see(3), *, b=see(4)):
    pass
@see(5)
class C(see(6)(object), metaclass=see(7)(type)):
    see(8)

# %% the scope of a class
x = "global"
def make(x, y):
    class C:
        "Doc."
        first = x
        x = "class"
        second = y
        items = [x for _ in range(1)]
        global z
        z = x
        def method(self):
            return x
        del x
    return C
C = make("enclosing", "y")
print(C.first, C.second, C.items, C().method(), z, C.__doc__, C.__qualname__, list(vars(C)))

# %% private names
class _Outer:
    __a = 1
    def method(self, __b=2, **named):
        self.__c = __b
        class __Inner:
            __d = 4
        def __local():
            return __b
        return vars(self), __Inner.__name__, "_Inner__d" in vars(__Inner), __local(), dict(__e=5), self.__a
print(_Outer().method(_Outer__b=3))

# %% super
class A:
    def who(self, *args):
        return ["A", *args]
    @classmethod
    def make(cls):
        return cls.__name__
    @property
    def size(self):
        return 1
class B(A):
    def who(self, *args):
        return ["B", *super().who(*args)]
class C(A):
    def who(self, *args):
        return ["C", *super().who(1), __class__.__name__]
class D(B, C):
    def who(self):
        return ["D", *super().who(), (lambda: self)() is self]
    @classmethod
    def make(cls):
        return super().make() + "!"
    @property
    def size(self):
        return super().size + 1
    def missing(self):
        super().missing(print("not reached"))
    def deleted(self):
        del self
        super()
    @staticmethod
    def static():
        super()
print(D().who(), D.make(), D().size)
for wrong in (D().missing, D().deleted, D.static, lambda: super(), lambda: D.who(1)):
    try:
        wrong()
    except Exception as error:
        print(repr(error))
A.who = lambda self, *args: ["changed"]
print(D().who())
super = lambda: A()
print(D().who())

# %% metaclasses
class Recording(dict):
    def __setitem__(self, key, value):
        print("set", key)
        super().__setitem__(key, value)
    def __missing__(self, key):
        if key == "magic":
            return 42
        raise KeyError(key)
class Meta(type):
    @classmethod
    def __prepare__(cls, name, bases, **keywords):
        print("prepare", name, keywords)
        return Recording()
    def __new__(cls, name, bases, namespace, **keywords):
        return super().__new__(cls, name, bases, namespace)
class Alias:
    def __mro_entries__(self, bases):
        return (int,)
class A(Alias(), metaclass=Meta, **{"option": 1}):
    value = magic
class B(A, other=2):
    pass
print(A.value, A.__bases__, type(B), type(A.__orig_bases__[0]))
class NotAClass(metaclass=lambda name, bases, namespace: name):
    pass
print(NotAClass)
try:
    class Conflict(A, type("M", (type,), {})("X", (), {})):
        pass
except TypeError as error:
    print(error)

# %% methods that are static or class methods without saying so
class Base:
    def __new__(cls, *args):
        return super().__new__(cls)
    def __init_subclass__(cls, flag=None):
        print("subclass", cls.__name__, flag)
    def __class_getitem__(cls, item):
        return cls.__name__, item
class Child(Base, flag=1):
    pass
print(Child[int], type(Child().__new__(Child)), [type(vars(Base)[name]) for name in ("__new__", "__class_getitem__")])

# %% annotations
import typing
a: int = 1
if not a:
    b: str
class C:
    c: "int"
    __d: list[int] = []
    (e): int = 5
    if a:
        f: float
    def method(self, x: c if False else int, *args: *tuple[int]) -> None:
        local: undefined = 1
        return local
print(C.__annotations__, C.method.__annotations__, C().method(1), typing.get_type_hints(C))
class Pair(typing.NamedTuple):
    left: int
    right: str = "r"
class Movie(typing.TypedDict, total=False):
    title: str
print(Pair(1), Movie.__optional_keys__)

# %% annotations as text
from __future__ import annotations
x: undefined[int, ...] | None = 1
def f(a: list[T], *b: "quoted") -> a.b: ...
class C:
    y: (1 + 2) * 3
print(__annotations__, f.__annotations__, C.__annotations__)

# %% deferred annotations (3.14)
import annotationlib, dataclasses
from annotationlib import Format, get_annotations
def outer():
    Local = int
    def f(a: Later, b: list[Missing], c: Local, format: "text") -> format: ...
    return f
f = outer()
class Later:
    Own = str
    x: Own
    y: Missing
for thing in (f, Later):
    print(get_annotations(thing, format=Format.STRING))
    print({name: type(value).__name__ for name, value in get_annotations(thing, format=Format.FORWARDREF).items()})
@dataclasses.dataclass
class Node:
    next: Node | None = None
print(Node(Node()))
Missing = bytes
top: Missing
if not Missing:
    never: int
print(f.__annotations__, Later.__annotations__, __annotate__(1), f.__annotate__.__name__)

# %% type parameters (3.12)
def first[T: Later, *Ts, **P](items: list[T], default=1) -> T:
    return T
class Box[T, U: (int, Later)](dict[T, U]):
    Own = int
    def method[V: Own](self, value: V) -> T:
        return T, V
    type Inner = list[Own]
type Tree[T] = T | list[Tree[T]]
type Plain = Later
class Later: ...
T = first.__type_params__[0]
print(first.__type_params__, T.__bound__, first([]) is T, first.__annotations__, T.__infer_variance__)
print(Box.__type_params__[1].__constraints__, Box.__orig_bases__, Box().method(1)[1].__bound__, Box.Inner.__value__)
print(Tree.__value__, Plain.__value__, Tree.__module__, Box.method.__qualname__, Box[int, int])

# %% defaults of type parameters (3.13)
class C[T = Later, **P = [int], *Ts = *tuple[int]]:
    def method(self):
        self.b = self.a = 1
class Later: ...
print([each.__default__ for each in C.__type_params__], sorted(C.__static_attributes__), C.__firstlineno__)

# %% generators
import inspect
def inner():
    try:
        received = yield 1
        yield received
    except KeyError:
        yield "caught"
    finally:
        print("closing")
    return "result"
def outer():
    print((yield from inner()))
    yield [(yield "a"), (yield "b")]
g = outer()
print(next(g), g.send("sent"), g.throw(KeyError), next(g), g.send(1), g.send(2), inspect.getgeneratorstate(g))
g = outer()
next(g)
del g
print(list((lambda: (yield 1))()), inspect.isgenerator(outer()), inspect.isgeneratorfunction(outer))

# %% coroutines
import asyncio, contextlib
async def numbers(count):
    try:
        for number in range(count):
            await asyncio.sleep(0)
            yield number
    finally:
        print("done", count)
@contextlib.asynccontextmanager
async def managed():
    try:
        yield "value"
    except KeyError:
        print("swallowed")
async def main():
    async for number in numbers(2):
        print(number)
    else:
        print("else")
    print([x async for x in numbers(3) if await asyncio.sleep(0, x)], [x async for x in (y * 2 async for y in numbers(1))])
    async with managed() as value:
        raise KeyError(value)
    try:
        async for _ in 1:
            pass
    except TypeError as error:
        print(error)
    return await asyncio.gather(asyncio.sleep(0, 1), asyncio.create_task(asyncio.sleep(0, 2)))
print(asyncio.run(main()))

# %% closing a generator while handling an exception
def waiting():
    try:
        yield
    except GeneratorExit as error:
        print(repr(error.__context__))
g = waiting()
next(g)
try:
    raise KeyError(1)
except KeyError:
    g.close()


# %% super() follows changes to the classes
class Base:
    def name(self):
        return "base"


class Other(Base):
    def name(self):
        return "other"


class Child(Base):
    def name(self):
        return super().name(), super(Child, self).name()


class Mixed(Child, Other):
    pass


changes = [
    lambda: None,
    lambda: setattr(Base, "name", lambda self: "replaced"),
    lambda: setattr(Other, "name", staticmethod(lambda: "static")),
    lambda: delattr(Other, "name"),
    lambda: setattr(Base, "name", classmethod(lambda cls: cls.__name__)),
    lambda: setattr(Base, "name", lambda self: "again"),
    lambda: globals().update(super=lambda *args: Other()),
]
for change in changes:
    change()
    print({each.name() for each in [Child(), Mixed()] * 20} == {Child().name(), Mixed().name()}, Mixed().name())
