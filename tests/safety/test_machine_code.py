"""Machine code reads nothing as what it is not."""

from collections import UserDict

import pytest

from tests.native.support import compile_code, failures, module, train

SCOPED = """
def hot():
    global count
    count = count + len(name)
    return count
"""


class Shouting(dict):
    def __getitem__(self, name):
        return "LOUD" if name == "name" else super().__getitem__(name)


def test_the_same_code_may_get_any_globals_and_builtins():
    hot = train(module(SCOPED, count=0, name="x")["hot"], ())
    assert hot.with_globals(Shouting(hot.__globals__, count=0))() == 4
    assert hot.with_globals(dict(hot.__globals__, count=0), UserDict(len=lambda text: 7))() == 7
    with pytest.raises(NameError, match="len"):
        hot.with_globals(dict(hot.__globals__), UserDict())()


def test_a_class_constant_that_the_collector_does_not_track():
    names = module("class Holder:\n data = bytes(range(100))\ndef hot(holder): return holder.data")
    hot = train(names["hot"], (names["Holder"](),))
    assert hot(names["Holder"]()) is names["Holder"].data
    assert failures(hot) == 0


CLEARING = """
class Holder: pass
def clear(holder, result):
    holder.held = True
    return result
def join(holder):
    return str(holder.held) + (clear(holder, "!") if (alias := holder.held) else ""), alias
def assign(holder, items):
    items[0 : clear(holder, 1) if (alias := holder.held) else 0] = min(holder.held, holder.held)
    return items, alias
"""


def test_an_object_is_not_changed_in_place_while_a_register_still_borrows_it():
    names = module(CLEARING)

    def holding(held):
        holder = names["Holder"]()
        holder.held = held
        return holder

    def join():
        return names["join"](holding("".join(["a", "b"])))

    def assign():
        return names["assign"](holding([1]), [0])

    for function, run, expected in (names["join"], join, ("ab!", "ab")), (names["assign"], assign, ([1], [1])):
        assert run() == run() == expected
        compile_code(function.code)
        assert run() == expected
