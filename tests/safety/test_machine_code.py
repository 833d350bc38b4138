"""Machine code reads nothing as what it is not."""

from collections import UserDict

import pytest

from tests.native.support import failures, module, train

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
