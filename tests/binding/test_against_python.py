"""`fs.python` against `getattr`, `operator` and plain calls, on random classes that change between calls.

One script runs in two worlds, so that writes and the order of effects can be compared as well as results.
"""

import operator
import re
import types

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsite as fs
from fastsite import messages as M
from tests.binding.support import from_python, from_tree
from tests.support import use_up_version_tags

NAMES = ["a", "b"]
SPECIAL = [
    *("__getattr__", "__getattribute__", "__setattr__", "__delattr__", "__getitem__", "__setitem__", "__delitem__"),
    *("__add__", "__radd__", "__iadd__", "__lt__", "__gt__", "__eq__", "__neg__", "__bool__", "__len__", "__call__"),
    *("__contains__", "__index__"),
]
CLASSES, OBJECTS = 4, 6


def assigning(function):
    return lambda *args: (function(*args), args[-1])[1]


def calling_member(name):
    return lambda target, *args, **kwargs: getattr(target, name)(*args, **kwargs)


# Each message, with Python's own way, its number of operands and its keywords.
OPERATIONS = [
    *[(M.GetMember(name), operator.attrgetter(name), 1, {}) for name in NAMES],
    *[(M.SetMember(n), assigning(lambda x, value, n=n: setattr(x, n, value)), 2, {}) for n in NAMES],
    *[(M.DeleteMember(name), lambda x, name=name: delattr(x, name), 1, {}) for name in NAMES],
    *[(M.InvokeMember(name), calling_member(name), 2, named) for name in NAMES for named in ({}, {"key": 1})],
    (M.GetIndex(), operator.getitem, 2, {}),
    (M.GetIndex(), lambda x, i, j: x[i, j], 3, {}),
    (M.SetIndex(), assigning(operator.setitem), 3, {}),
    (M.DeleteIndex(), operator.delitem, 2, {}),
    (M.Invoke(), operator.call, 2, {"key": 1}),
    *[(M.Unary(op), function, 1, {}) for op, function in [("-", operator.neg), ("not", operator.not_), ("len", len)]],
    (M.Unary("truth"), bool, 1, {}),
    *[(M.Binary(op), getattr(operator, M.BINARY_OPERATORS[op]), 2, {}) for op in ["+", "+=", "<", "==", "!=", "is"]],
    (M.Binary("in"), lambda item, container: item in container, 2, {}),
    (M.Binary("not in"), lambda item, container: item not in container, 2, {}),
]


# These have the most short cuts, so every script has them.
READS = [i for i, (message, *_) in enumerate(OPERATIONS) if isinstance(message, (M.GetMember, M.InvokeMember))]


class World:
    def __init__(self, layout):
        self.log, self.made = [], 0
        self.meta = type("Meta", (type,), {})
        self.classes = []
        for number, (base, has_slots, has_metaclass) in enumerate(layout):
            bases = (self.classes[base % number],) if number and base >= 0 else ()
            members = {"__slots__": ("a",) if not bases else ()} if has_slots else {}
            self.classes.append((self.meta if has_metaclass else type)(f"C{number}", bases, members))
        self.classes[0].b = self.member("function", "b")
        instances = [self.classes[i % CLASSES]() for i in range(OBJECTS)]
        others = [types.ModuleType("module"), 7, 2.5, "text", [1, 2], (3,), {1: 2}, None]
        self.objects = [*instances, *self.classes, *others]

    def member(self, kind, name):
        self.made += 1
        label, log = f"{kind} {self.made}", self.log

        def function(*args, **kwargs):
            log.append((label, [type(each).__name__ for each in args], kwargs))
            if len(log) > 20:  # `in` would go on indexing for ever.
                raise IndexError
            if kind == "declining":
                return NotImplemented
            if kind == "raising":
                raise (AttributeError if "attr" in name or name in NAMES else TypeError)(label)
            return {"__bool__": False, "__len__": 0, "__index__": 1}.get(name, label)

        descriptor = {"__get__": function} | ({"__set__": function, "__delete__": function} if kind == "data" else {})
        return {
            "value": lambda: label,
            "none": lambda: None,
            "property": lambda: property(function, function),
            "static": lambda: staticmethod(function),
            "class": lambda: classmethod(function),
            "data": type("Descriptor", (), descriptor),
            "non-data": type("Descriptor", (), descriptor),
        }.get(kind, lambda: function)()

    def change(self, action, first, second, name, kind):
        cls, other = [*self.classes, self.meta][first % (CLASSES + 1)], self.classes[second % CLASSES]
        instance = self.objects[first % OBJECTS]
        if action == "define":
            # These would stop a metaclass's classes from being used at all.
            if cls is not self.meta or name not in ("__getattribute__", "__eq__"):
                type.__setattr__(cls, name, self.member(kind, name))
        elif action == "remove":
            type.__delattr__(cls, name)
        elif action == "store":
            object.__setattr__(instance, NAMES[second % 2], self.member(kind, "a"))
        elif action == "rebase":
            type.__setattr__(self.classes[first % CLASSES], "__bases__", (other,))
        elif action == "become":
            object.__setattr__(instance, "__class__", other)
        elif action == "open":
            object.__getattribute__(instance, "__dict__")
        elif action == "wear":
            use_up_version_tags(other)

    def outcome(self, function, *args, **kwargs):
        try:
            result = function(*args, **kwargs)
            known = [i for i, each in enumerate(self.objects) if each is result]
            plain = type(result) in (str, int, float, bool, type(None))
            described = result if plain else known or type(result).__name__
        except Exception as error:
            described = type(error), re.sub("0x[0-9a-f]+", "", str(error.args)), type(error.__context__)
        log, self.log[:] = self.log.copy(), []
        return described, log


small = st.integers(0, 17)
changes = st.tuples(
    st.sampled_from(["define"] * 8 + ["store"] * 3 + ["remove", "rebase", "become", "open"] * 2 + ["wear"]),
    small,
    small,
    st.sampled_from(NAMES * 8 + SPECIAL),
    st.sampled_from(
        ["function"] * 3 + ["declining", "raising", "value", "none", "property", "static", "class", "data", "non-data"]
    ),
)
layouts = st.lists(st.tuples(st.integers(-1, 2), st.booleans(), st.booleans()), min_size=CLASSES, max_size=CLASSES)


def compare(send, language, layout, chosen, script):
    ours, theirs = World(layout), World(layout)
    operations = [(send(OPERATIONS[i][0], language), *OPERATIONS[i]) for i in {*READS, *chosen}]
    for change, *picks in script:
        assert ours.outcome(ours.change, *change) == theirs.outcome(theirs.change, *change)
        for site, message, reference, count, named in operations:
            for first in (*range(OBJECTS), picks[0]):
                mine, others = ([world.objects[i] for i in (first, *picks[1:count])] for world in (ours, theirs))
                assert ours.outcome(site, *mine, **named) == theirs.outcome(reference, *others, **named), message


scripts = {
    "layout": layouts,
    "chosen": st.lists(st.integers(0, len(OPERATIONS) - 1), min_size=2, max_size=4),
    "script": st.lists(st.tuples(changes, small, small, small), min_size=8, max_size=16),
}


# Each example compiles functions of its own, which is too slow to do many times in the native tier.
@pytest.mark.interpreted
@pytest.mark.parametrize("send", [from_python, from_tree])
@settings(max_examples=max(60, settings().max_examples // 3))
@given(**scripts)
def test_every_message_is_pythons(send, layout, chosen, script):
    compare(send, fs.python, layout, chosen, script)


@settings(max_examples=max(4, settings().max_examples // 100))
@given(**scripts)
def test_every_tier_is_pythons(layout, chosen, script):
    compare(from_tree, fs.python, layout, chosen, script)


@pytest.mark.interpreted
@settings(max_examples=max(15, settings().max_examples // 10))
@given(**scripts)
def test_pythons_guards_pass_the_checking_mode(layout, chosen, script):
    compare(from_python, fs.Language(private_members=True, checking=True), layout, chosen, script)


@pytest.mark.interpreted
@settings(max_examples=max(40, settings().max_examples // 4))
@given(**scripts)
def test_extensions_of_another_class_change_nothing(layout, chosen, script):
    language, unrelated = fs.Language(private_members=True), type("Unrelated", (), {})
    for name in NAMES + SPECIAL:
        language.extend(unrelated, name, property(len, len))
    compare(from_tree, language, layout, chosen, script)
