"""Definitions that run again, names that are bound again, and decorators around the function."""

import functools
from typing import Annotated

import pytest

import fastsite as fs
from tests.overloads.tables import table, takes


def run(cell, names=None):
    names = {"fs": fs, "Annotated": Annotated, "__name__": "notebook"} if names is None else names
    exec(cell, names)
    return names


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
def test_a_cell_that_defines_its_classes_can_run_again(header):
    cell = f"""{header}
class Known: pass
@fs.dispatch
def f(x: Known | None): return "known", {{n}}
@fs.dispatch
def f(x: "Later"): return "later", {{n}}
@fs.dispatch
def f(x): return "other", {{n}}
class Later: pass
"""
    names = None
    for n in range(3):
        names = run(cell.format(n=n), names)
        found = [names["f"](x) for x in (None, names["Known"](), names["Later"](), 1)]
        assert found == [("known", n), ("known", n), ("later", n), ("other", n)]


def test_classes_of_one_name_made_in_a_loop_stay_apart():
    names = run("""
@fs.dispatch
def f(x: str): pass
made = []
for n in range(2):
    class Made: pass
    made.append(Made)
    @f.register
    def _(x: Made | None, n=n): return n
""")
    assert [names["f"](cls()) for cls in names["made"]] == [0, 1]
    pytest.raises(fs.AmbiguityError, names["f"], None)


class Node:
    pass


def test_a_forward_reference_prefers_the_local_class_below_it():
    @fs.dispatch
    def f(x: "Node"):
        return "local"

    class Node:
        pass

    assert (f(Node()), takes(f, globals()["Node"]())) == ("local", False)


def test_overloads_that_differ_only_in_metadata_are_ambiguous():
    pytest.raises(fs.AmbiguityError, table([Annotated[float, "m"]], [Annotated[float, "ft"]]), 1.5)
    assert table([Annotated[float, object()]], [Annotated[float, object()]])(1.5) == 1


def test_two_predicates_of_one_name_in_one_file():
    source = """
def check(x): return x {}
@fs.dispatch
def f(x: Annotated[int, fs.when(check)]): return "{}"
"""
    f = run(source.format("< 0", "negative") + source.format("> 0", "positive"))["f"]
    assert (f(-1), f(1)) == ("negative", "positive")


@pytest.mark.parametrize("wrap", [functools.cache, functools.partial, property, lambda f: lambda x: f(x)])
def test_a_decorator_above_an_earlier_overload_is_not_discarded(wrap):
    @wrap
    @fs.dispatch
    def f(x: int): ...

    with pytest.raises(TypeError, match="would discard the decorator"):

        @fs.dispatch
        def f(x: str): ...


def test_a_decorator_above_the_last_overload_wraps_them_all():
    cell = """
import functools
@fs.dispatch
def f(x: int): return "int"
@functools.cache
@fs.dispatch
def f(x: str): return "str"
"""
    names = run(cell, run(cell))
    assert (names["f"](1), names["f"]("a"), names["f"].cache_info().misses) == ("int", "str", 2)
