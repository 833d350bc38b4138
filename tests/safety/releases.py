"""Python programs that each release an object at one kind of place, in the middle of reading everything else.

All that is read is a list with no other owner, so a reference that was borrowed across the release is left dangling
when the release changes the world.
"""

import gc
import sys
import weakref

import pytest

import fastsite as fs
from fastsite.languages.python import translate
from fastsite.messages import GetMember, SetMember

WORLD = """
class Thing:
    def __init__(self, held=None):
        self.held, self.size = held, [3]
    def step(self, x=[4]):
        return self.size, x
    @property
    def shown(self):
        return self.size
    def __getitem__(self, key):
        return self.size
class Other(Thing):
    def step(self, x=None):
        return [x]
class Slotted:
    __slots__ = ("held", "size")
def ignore(x):
    return items[0]
def holder(held):
    def read():
        return held
    def write(value):
        nonlocal held
        held = value
    return read, write
def keeper(held):
    return lambda: (held, items[0])[1]
def receiver(held):
    while True:
        held = yield items[0]
def started(generator):
    next(generator)
    return generator
def fail(held):
    raise KeyError(held)

thing, slotted, shaped, items, table = Thing(), Slotted(), Expando(), [None], {}
(read, write), (_, write_held) = holder(None), holder(None)
generator = started(receiver(None))

def refill(n):
    global shared
    items.clear()
    items.extend([[n], [n + 1], None] + [None] * (n % 50))
    table.clear()
    table.update(dict.fromkeys(map(str, range(n % 20))), key=[n])
    thing.size, slotted.size, shaped.size, shared = [n], [n], [n], [n]
    write([n])

def change_classes_and_globals():
    Thing.step = lambda self, x=None: ["replaced"]
    Thing.shown = Thing.rate = ["replaced"]
    Thing.__getitem__ = lambda self, key: ["replaced"]
    thing.__class__, thing.__dict__ = Other, {"size": ["moved"], "held": None}
    Slotted.size = ["hidden"]
    for n in range(100):
        setattr(shaped, f"field{n}", n)
    globals().update(dict.fromkeys(map(str, range(999))), ignore=lambda x: ["replaced"], len=lambda x: -1)
"""
READINGS = "items[0], table['key'], thing.size, slotted.size, shaped.size, shared, read(), thing.step(), thing.shown"

# Where the object is put, and the statement that releases it.
RELEASES = {
    "variable": ("x = doomed()", "x = None"),
    "deleted variable": ("x = doomed()", "del x"),
    "attribute": ("thing.held = doomed()", "thing.held = items[1]"),
    "attribute to float": ("thing.held = doomed()", "thing.held = n + 0.5"),
    "slot to bool": ("slotted.held = doomed()", "slotted.held = n > 1"),
    "field": ("shaped.held = doomed()", "shaped.held = items[1]"),
    "deleted field": ("shaped.held = doomed()", "del shaped.held"),
    "list item": ("items[2] = doomed()", "items[2] = n * 1000"),
    "dict item": ("table['held'] = doomed()", "table['held'] = items[1]"),
    "global": ("global held; held = doomed()", "held = items[1]"),
    "cell": ("write_held(doomed())", "write_held(items[1])"),
    "slice": ("items[2] = doomed()", "items[1:3] = [items[0], n]"),
    "unpacking over": ("x = doomed(); del items[3:]", "x, y, z = items; got = x, y, z"),
    "unpacked": ("box = [([n], [doomed()])]", "got, x = box.pop(); x = None"),
    "owner of attribute": ("box = [Thing(doomed())]", "got = box.pop().size"),
    "owner of property": ("box = [Thing(doomed())]", "got = box.pop().shown"),
    "owner of method": ("box = [Thing(doomed())]", "got = box.pop().step()"),
    "owner of field": ("box = [Expando(held=doomed(), size=[n])]", "got = box.pop().size"),
    "subscripted": ("box = [Thing(doomed())]", "got = box.pop()[0]"),
    "indexed": ("box = [[[n], doomed()]]", "got = box.pop()[0]"),
    "sliced": ("box = [[[n], doomed()]]", "got = box.pop()[:1]"),
    "measured": ("box = [[doomed()]]", "got = len(box.pop())"),
    "appended to": ("box = [[doomed()]]", "box.pop().append(items[1])"),
    "tested": ("box = [[doomed()]]", "got = items[1] if box.pop() else None"),
    "argument": ("box = [doomed()]", "got = ignore(box.pop())"),
    "bound method": ("box = [Thing(doomed()).step]", "got = box.pop()(items[1])"),
    "closure": ("box = [keeper(doomed())]", "got = box.pop()()"),
    "new instance": ("box = [doomed()]", "got = Thing(box.pop()).size"),
    "exhausted list": ("box = [[doomed(), [n]]]", "for got in box.pop(): pass"),
    "loop variable": ("got = doomed()", "for got in items: pass"),
    "sent over": ("generator.send(doomed())", "got = generator.send(None)"),
    "suspended frame": ("box = [started(receiver(doomed()))]", "box.clear()"),
    "exception": ("box = [doomed()]", "try: fail(box.pop())\n    except KeyError: got = items[1]"),
}

# None is CPython.
TIERS = "interpret", "native"


class Doomed:
    pass


class Program:
    """`hot(n)` runs one of the releases, which calls whatever is in `armed` at that moment."""

    def __init__(self, release, tier, by_weak_reference=False):
        self.armed, self.log, self.references = [], [], []
        program = self

        class Finalized:
            def __del__(self):
                program.fire()

        def watched():
            doomed = Doomed()
            self.references[:] = [*self.references[-3:], weakref.ref(doomed, self.fire)]
            return doomed

        setup, statement = RELEASES[release]
        source = (
            f"{WORLD}\ndef hot(n):\n    got = None\n    {setup}\n    a, b, c, d, e, f, g, h, i = {READINGS}\n"
            f"    {statement}\n    return got, a, b, c, d, e, f, g, h, i, {READINGS}\n"
        )
        self.names = {"__name__": "guest", "__builtins__": __builtins__, "Expando": fs.Expando}
        self.names["doomed"] = watched if by_weak_reference else Finalized
        if tier is None:
            exec(source, self.names)
        else:
            fs.compile(translate(source, "<guest>"), globals=self.names, tier="interpret")()
        self.hot, self.refill = self.names["hot"], self.names["refill"]
        for n in range(4):
            self.run(n)
        if tier == "native":
            make_native(self.hot, self.names["receiver"])

    def fire(self, reference=None):
        if self.armed:
            self.log.append(self.armed.pop()())

    def run(self, n, mischief=None):
        self.refill(n)
        self.armed[:] = [mischief] if mischief else []
        result = self.hot(n)
        assert not self.armed
        return result

    # Mischief

    def change_data(self):
        self.refill(77)

    def call_again(self):
        self.refill(88)
        try:
            return self.hot(5)
        except ValueError as error:  # the generator is running
            return str(error)
        finally:
            self.refill(99)

    def look_around(self):
        frame = sys._getframe(1)
        while frame is not None and frame.f_code.co_name != "run":
            dict(frame.f_locals)
            frame = frame.f_back
        fs.guest_stack()
        gc.collect(1)
        self.change_data()

    def clear_rules(self):
        for message in GetMember("size"), GetMember("held"), SetMember("held"):
            fs.python.binder(message).cache_clear()
        self.change_data()

    def change_classes(self):
        self.change_data()
        self.names["change_classes_and_globals"]()

    @property
    def repeatable_mischief(self):
        return self.change_data, self.call_again, self.look_around, self.clear_rules


def make_native(*functions):
    compile_code = pytest.importorskip("llvmlite") and pytest.importorskip("fastsite.compiler.native").compile_code
    for function in functions:
        compile_code(function.code)
        assert function.code.is_native
