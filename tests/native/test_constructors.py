"""Machine code makes instances itself, and follows every change to their classes."""

import gc
import weakref

import pytest

from ..support import FREE_THREADED, outcome
from .support import compile_code, module, train

SOURCE = """
class Base:
    def __init__(self):
        super().__init__()

class Point(Base):
    def __init__(self, x, y=0):
        super().__init__()
        self.x, self.y = x, report(self, x)
        return result

class Bag(list):
    pass

class Empty:
    pass

result = None

def make(x):
    made = Point(x), Point(y=1, x=x), Bag(), Empty()
    return [(each.__class__.__name__, vars(each)) for each in made], made[2]
"""
CHANGES = {
    "nothing": "",
    "a result": "result = 1000",
    "an error": "report = lambda *args: 1 / 0",
    "a new __init__": "Bag.__init__ = lambda self: self.append(1)",
    "a new __new__": "Empty.__new__ = lambda cls: Bag()",
    "an abstract class": "Empty.__abstractmethods__ = frozenset('f')",
    "another base": "Base.__init__ = lambda self: setattr(self, 'z', 3)",
    "another __class__": "Empty = type('Other', (), {'__class__': property(lambda self: int)})",
}


@pytest.mark.parametrize("callee_is_native", [False, True])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_changes_take_effect_and_no_instance_is_left(change, callee_is_native):
    instances = []

    def report(instance, x):
        instances.append(weakref.ref(instance))
        return x

    ours, theirs = module(SOURCE, report=report), {"report": report}
    exec(SOURCE, theirs)
    make = train(ours["make"], (1,), (2,))
    if callee_is_native:
        compile_code(ours["Point"].__init__.code)
    assert FREE_THREADED or make.code.machine_code.text.count("call ptr @new_instance") == 4
    for names in ours, theirs:
        exec(change, names)
    assert [outcome(make, x) for x in (1, "a")] == [outcome(theirs["make"], x) for x in (1, "a")]
    gc.collect()
    assert not any(each() for each in instances)
