"""Instructions that remember classes give Python's answers, whatever happens to those classes."""

import gc
import random
import sys
import types
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler.ir import instructions
from fastsite.languages.python import translate

SOURCE = """
def read(obj): return obj.name
def call(obj): return obj.name()
def write(obj, value): obj.name = value + 0.5
def index(obj): return obj[len('key')]
def item(self, key): return key, type(self).__name__
def create(cls): return cls(1)
def method(self=None): return "method", type(self).__name__
def init(self, value, extra=2): self.other, self.name = extra, value
def bad_init(self, value): return 1.5
def generator_init(self, value): yield
def failing(self): raise AttributeError("inner")
"""


def load(source, **namespace):
    fs.compile(translate(source, "<test>"), globals=namespace)()
    return namespace


def load_in_cpython(source):
    exec(source, namespace := {})
    return namespace


class Data:
    def __get__(self, instance, owner):
        return "data"

    def __set__(self, instance, value):
        pass


def outcome(function, *args):
    try:
        result = function(*args)
    except (AttributeError, TypeError, IndexError) as error:
        return type(error), str(error).rpartition(", not ")[0] or str(error)
    return result if isinstance(result, (int, float, str, tuple, type(None))) else callable(result)


def story(seed, code):
    """What the functions give through a run of random changes."""
    rng, told = random.Random(seed), []
    meta = type("Meta", (type,), {})
    classes = [type("Plain", (), {}), type("Slots", (), {"__slots__": ("name", "other")}), type("Items", (list,), {})]
    classes += [type("Derived", (classes[0],), {}), meta("Odd", (), {}), type("Error", (Exception,), {})]
    objects = [*[cls() for cls in classes * 2], *classes, types.ModuleType("module")]
    family = [each for each in objects if isinstance(each, classes[0])]
    focus = family if seed % 4 == 0 else rng.sample(objects, rng.choice([1, 1, 2, 6]))
    method = code["method"]
    members = [7, "text", method, classmethod(method), staticmethod(method), property(method), Data(), [], len]
    members += [property(code["failing"]), property()]
    for _ in range(60):
        obj = rng.choice(focus)
        cls = obj if isinstance(obj, type) else type(obj)
        cls = rng.choice([cls, cls, classes[0], meta]) if cls in classes else meta
        changes = [
            (setattr, cls, "name", rng.choice(members)),
            (delattr, cls, "name"),
            (setattr, obj, "name", rng.choice(members[:3])),
            (delattr, obj, "name"),
            (setattr, obj, f"extra{rng.randrange(40)}", 1),
            (vars, obj),
            (setattr, cls, "__getitem__", rng.choice([code["item"], code["item"], code["read"], None])),
            (setattr, obj, "__dict__", rng.choice([{}, {1: 2, "name": 3}])),
            (setattr, cls if cls is not meta else classes[0], "__getattr__", lambda self, name: "fallback"),
            (setattr, classes[0], "__init__", code[rng.choice(["init", "init", "bad_init", "generator_init"])]),
        ]
        outcome(*rng.choices(changes, [4, 3, 4, 4, 3, 1, 2, 0.3, 0.3, 1])[0])
        for _ in range(4):
            obj = rng.choice(focus)
            told += outcome(code["read"], obj), outcome(code["call"], obj), outcome(code["index"], obj)
            if rng.random() < 0.2:
                told.append(outcome(code["write"], obj, rng.random()))
            told.append(outcome(lambda cls: code["read"](code["create"](cls)), rng.choice(classes)))
    return told, [list(vars(each)) for each in objects if not isinstance(each, (type, classes[1]))]


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 3000), marks=pytest.mark.slow)])
def test_members_under_random_changes(seeds):
    for seed in seeds:
        for ours, theirs in zip(story(seed, load(SOURCE)), story(seed, load_in_cpython(SOURCE)), strict=True):
            assert ours == theirs, seed


def memos_of(function):
    return [memo for each in instructions(function.code) for memo in each.memos]


needs_memos = pytest.mark.skipif(not getattr(sys, "_is_gil_enabled", lambda: True)(), reason="no memos without a GIL")


@needs_memos
@pytest.mark.interpreted
def test_a_thousand_classes_are_remembered_and_none_is_kept_alive():
    read = load(SOURCE)["read"]
    objects = [type("Each", (), {"__slots__": ("name",)})() for _ in range(1000)]
    for number, obj in enumerate(objects):
        obj.name = number
    assert [read(obj) for obj in objects * 2] == [*range(1000)] * 2
    assert [memo.kind for memo in memos_of(read)] == ["slot"] * 1000
    watched = weakref.ref(type(obj))
    del objects, obj
    gc.collect()
    assert watched() is None and memos_of(read) == []


def test_a_method_that_is_being_replaced_is_not_called():
    code, seen = load(SOURCE), []
    cls = type("Changing", (), {"name": lambda self: "old"})
    obj = cls()
    weakref.finalize(cls.name, lambda: seen.append(outcome(code["read"], 0) and memos_of(code["call"])))
    assert [code["call"](obj) for _ in range(3)] == ["old"] * 3
    cls.name = lambda self: "new"
    assert [memo.value(obj) for memo in seen[0] if memo.kind == "method"] == []
    assert code["call"](obj) == "new"


def test_a_stored_float_reuses_no_box_that_is_shared():
    code = load("def bump(obj, items): obj.x += 0.5; items[0] *= 2.0")
    obj, items, kept = type("Point", (), {})(), [1.0], []
    obj.x = 0.0
    for step in range(8):
        code["bump"](obj, items)
        kept += [obj.x, items[0]] * (step % 2)
    assert kept == [1.0, 4.0, 2.0, 16.0, 3.0, 64.0, 4.0, 256.0]


def test_globals_follow_their_dicts():
    scope = {"value": 1}
    function = fs.compile(E.lambda_([], E.tuple_(E.global_("value"), E.global_("len"))), globals=scope)
    for number in range(300):
        scope[f"filler{number}"] = scope["value"] = number
        assert function() == function() == (number, len)
        scope["len"] = "shadow"
        assert function() == (number, "shadow")
        del scope["len"]
        assert function.with_globals({"other": 0, "value": "elsewhere", number: 0})() == ("elsewhere", len)
    scope.clear()
    with pytest.raises(NameError, match="value"):
        function()


def test_iterators_that_are_read_in_place_stay_python_s():
    source = """
def drain(iterable):
    iterator, seen = iter(iterable), []
    for item in iterator:
        seen += item, next(iterator, None)
        if type(iterable) is list and len(seen) == 2:
            iterable.append("late")
    return seen, list(iterator)
"""
    ours, theirs = load(source)["drain"], load_in_cpython(source)["drain"]
    large = 2**63 - 1
    for numbers in range(5), range(9, -9, -4), range(large - 3, large), range(-large, large, large), range(0):
        for make in list, tuple, lambda same: same:
            assert ours(make(numbers)) == theirs(make(numbers))
