"""Machine code calls the compiled targets of a dispatched function itself, and follows every change to its rules."""

from typing import Annotated, TypeVar

import pytest

import fastsite as fs

from ..support import FREE_THREADED, new_class, outcome
from .support import failures, module, train

CALLER = "def run(items): return [f(item) for item in items] + [f(len(items) * 1000), f(len(items) / 2)]"


def returning(value):
    return fs.compile(fs.quote(f"lambda x: {value!r}"), threshold=30)


def dispatching(count):
    classes, f = [new_class(f"C{number}") for number in range(count)], fs.singledispatch(returning("other"))
    for number, cls in enumerate(classes):
        f.register(cls, returning(number))
    return f, classes


@pytest.mark.parametrize("count", [1, 3, 20])
def test_changes_take_effect(count):
    f, classes = dispatching(count)
    items, names = [cls() for cls in classes] * 3, module(CALLER, f=f)
    run = train(names["run"], (items,))
    changes = [
        lambda: None,
        lambda: f.register(classes[0], returning("replaced")),
        lambda: f.register(int, returning("int")),
        lambda: f.register(float, lambda x: x),
        lambda: setattr(items[0], "__class__", new_class()),
        lambda: setattr(classes[-1], "scratch", 1),
        lambda: f.register(classes[-1], fs.compile(fs.quote("lambda: 0"))),
        lambda: fs.CallSite.pin(f, returning("pinned")),
        lambda: names.update(f=repr),
    ]
    reference = {}
    exec(CALLER, reference)
    for change in changes:
        change()
        reference["f"] = names["f"]
        assert [outcome(run, items) for _ in range(3)] == [outcome(reference["run"], items)] * 3
    assert FREE_THREADED or "dispatched_target" in run.code.native_versions[0].machine_code.text


def test_a_rule_that_tests_a_value_sees_the_real_number():
    @fs.dispatch
    @fs.compile
    def f(x: Annotated[int, fs.when(lambda x: x < 2500)]):
        return "small"

    @fs.dispatch
    @fs.compile
    def f(x: object):  # noqa: F811
        return "other"

    run = train(module(CALLER, f=f)["run"], ([1, ""],))
    assert run([1, ""]) == ["small", "other", "small", "other"]
    assert run([1, "", 9999]) == ["small", "other", "other", "other", "other"]


T = TypeVar("T")


def test_a_generic_function_is_called_directly():
    @fs.generic
    def first(xs: fs.Array[T]) -> T:
        return xs[0]

    arrays = [fs.Array[fs.int8]([1]), fs.Array[fs.float32]([2.5]), fs.Array[str](["three"])]
    run = train(module("def run(arrays): return [first(each) for each in arrays]", first=first)["run"], (arrays,))
    assert (run(arrays), failures(run)) == ([1, 2.5, "three"], 0)
    assert FREE_THREADED or "dispatched_target" in run.code.machine_code.text
