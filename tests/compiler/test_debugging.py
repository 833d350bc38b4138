"""Trace events and the guest stack."""

import pytest

import fastsite as fs
from fastsite import expr as E

from .support import function_of, run


def line(number, node):
    return E.at(("guest", number), node)


def recorder():
    events = []
    return events, lambda event, frame, value: events.append((event, frame.name, frame.line, frame.locals, value))


def test_events_with_named_locals():
    events, hook = recorder()
    n, total = E.parameter("n", fs.int64), E.variable("total")
    loop = line(3, E.while_(n, line(4, E.update("add", total, line(4, E.update("sub", n, 1, post=True))))))
    body = E.block(line(2, E.assign(total, 0)), loop, line(5, E.return_(total)), variables=[total])
    assert fs.compile(line(1, E.lambda_([n], body, name="f")), trace=hook)(1) == 1
    assert events == [
        ("call", "f", 1, {"n": 1}, None),
        ("line", "f", 2, {"n": 1}, None),
        ("line", "f", 3, {"n": 1, "total": 0}, None),
        ("line", "f", 4, {"n": 1, "total": 0}, None),
        ("line", "f", 3, {"n": 0, "total": 1}, None),
        ("line", "f", 5, {"n": 0, "total": 1}, None),
        ("return", "f", 5, {"n": 0, "total": 1}, 1),
    ]


def test_an_exception_is_reported_in_each_frame():
    events, hook = recorder()
    error = KeyError()
    inner = E.lambda_([], line(2, E.throw(error)), name="inner")
    function_of(lambda: E.try_(line(1, E.call(inner)), E.catch(KeyError, 0)), name="outer", trace=hook)()
    assert [(event, name, value) for event, name, _, _, value in events if event != "line"] == [
        ("call", "outer", None),
        ("call", "inner", None),
        ("exception", "inner", error),
        ("return", "inner", None),
        ("exception", "outer", error),
        ("return", "outer", 0),
    ]


def test_a_generator_returns_at_each_yield():
    events, hook = recorder()
    assert list(function_of(lambda: E.block(E.yield_(1), 2), trace=hook)()) == [1]
    assert [(each[0], each[4]) for each in events] == [("call", None), ("return", 1), ("call", None), ("return", 2)]


def test_a_hook_may_call_the_guest_or_stop_it():
    def hook(event, frame, value):
        if event == "line" and frame.function(1) == 1:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        function_of(lambda x: line(1, x), trace=hook)(0)


def test_tracing_leaves_nothing_in_code_that_is_not_traced():
    plain, positioned = function_of(lambda x: E.neg(x)), function_of(lambda x: line(1, E.neg(line(2, x))))
    assert [each[0] for each in plain.code.instructions()] == [each[0] for each in positioned.code.instructions()]


def test_the_guest_stack_runs_through_python_frames():
    flag, big, shared, unset = E.variable("flag", fs.boolean), E.variable("big", fs.uint64), *map(E.variable, "su")
    inner = E.lambda_([x := E.parameter("x")], line(9, E.block(shared, E.call(fs.guest_stack))), name="inner")
    middle = E.lambda_([], line(5, E.call(lambda f: f(2.5), inner)), name="middle")
    body = E.assign(flag, True), E.assign(big, 2**64 - 1), E.assign(shared, "s"), line(3, E.call(middle))
    stack = run(*body, variables=[flag, big, shared, unset])
    assert [(frame.name, frame.file, frame.line, frame.locals) for frame in stack] == [
        ("<lambda>", "guest", 3, {"flag": True, "big": 2**64 - 1, "s": "s"}),
        ("middle", "guest", 5, {"s": "s"}),
        ("inner", "guest", 9, {"s": "s", x.name: 2.5}),
    ]
    assert fs.guest_stack() == []


def test_the_temporaries_of_reduced_nodes_neither_show_nor_hide_locals():
    count, stop, iterator = E.variable("count", fs.int64), E.parameter("stop"), E.variable("iterator")
    seen, own = [], E.variable(".own", fs.int64)
    look = E.call(lambda: seen.append(fs.guest_stack()[-1].locals) or 0)
    body = E.for_range(count, 5, 6, E.for_(iterator, "a", E.update("add", E.index([0], 0), look)))
    fs.compile(E.lambda_([stop], E.block(body, variables=[count, iterator, own])))("mine")
    assert seen == [{"stop": "mine", "count": 5, "iterator": "a"}]
