"""Jumps, protected regions and exceptions."""

import itertools
import sys
import traceback

import pytest

import fastsite as fs
from fastsite import expr as E

from .random_trees import World
from .reference import make_function
from .support import function_of, run
from .test_against_reference import outcome

JUMPS = ["none", "break", "continue", "return", "forward", "backward", "value", "throw", "yield"]
REGIONS = ["try-catch", "catch", "filter", "try-finally", "finally", "failed-finally", "try-fault", "fault", "scope"]


def protect(region, body, note):
    fail, x = E.throw(KeyError), E.variable("x")
    return {
        "try-catch": E.try_(body, E.catch(KeyError, note("caught"))),
        "catch": E.try_(fail, E.catch(KeyError, body)),
        "filter": E.try_(fail, E.catch(KeyError, note("caught"), when=E.block(body, True))),
        "try-finally": E.try_(body, finally_=note("finally")),
        "finally": E.try_(note("body"), finally_=body),
        "failed-finally": E.try_(fail, finally_=body),
        "try-fault": E.try_(body, fault=note("fault")),
        "fault": E.try_(fail, fault=body),
        "scope": E.block(E.assign(x, "x"), E.lambda_([], x), body, variables=[x]),
    }[region]


@pytest.mark.parametrize("jump", JUMPS)
def test_every_jump_out_of_every_pair_of_regions(jump):
    world = World()
    forward, backward, valued = E.label_target("forward"), E.label_target("backward"), E.label_target("value", fs.int64)

    def note(text):
        return E.call(world.note, 0, text)

    leave = {
        "none": E.empty(),
        "break": E.break_(),
        "continue": E.continue_(),
        "return": E.return_(note("result")),
        "forward": E.goto(forward),
        "backward": E.goto(backward),
        "value": E.goto(valued, 7),
        "throw": E.throw(KeyError),
        "yield": E.yield_("yielded"),
    }[jump]
    for outer, inner in itertools.product(REGIONS, repeat=2):
        body = protect(inner, E.block(note("before"), leave, note("after")), note)
        body = protect(outer, E.block(body, note("between")), note)
        loop = E.while_(E.call(world.tick), E.block(body, note("end of the loop")))
        rest = E.block(E.label(backward), loop, note("skipped"), E.label(forward), E.constant(1, fs.int64))
        handled = E.call(lambda: repr(sys.exception()))
        tree = E.lambda_([], E.tuple_(E.label(valued, rest), handled), generator=jump == "yield")
        assert outcome(fs.compile(tree), tree, (), world) == outcome(make_function(tree, {}), tree, (), world), tree
        assert sys.exception() is None


def test_an_abandoned_jump_does_not_change_the_value_of_a_pending_one():
    for cls in object, fs.int64:
        end = E.label_target("end", cls)
        abandoned = E.loop(E.try_(E.goto(end, 2), finally_=E.break_()))
        assert run(E.label(end, E.try_(E.goto(end, 1), finally_=abandoned))) == 1


def test_the_handled_exception_and_chaining_are_pythons():
    seen, note = [], E.call(lambda: seen.append(type(sys.exception())))
    inner = E.try_(E.throw(ValueError), E.catch(ValueError, note))
    with pytest.raises(TypeError) as caught:
        run(E.try_(E.throw(KeyError), E.catch(KeyError, E.block(inner, note, E.throw(TypeError))), finally_=note))
    assert seen == [ValueError, KeyError, TypeError]
    assert type(caught.value.__context__) is KeyError
    with pytest.raises(TypeError) as caught:
        run(E.throw(TypeError, cause=E.new(OSError)))
    assert type(caught.value.__cause__) is OSError


def test_throwing_or_catching_what_is_no_exception():
    with pytest.raises(TypeError, match="BaseException"):
        run(E.throw("text"))
    with pytest.raises(TypeError, match="BaseException"):
        run(E.try_(E.throw(KeyError), E.catch(E.call(str), 1)))


def test_a_switch_with_a_table_compares_as_a_chain_would():
    function = function_of(lambda x: E.switch(x, (1, "one"), ([2, "two"], "two"), (3, "three"), default="other"))
    assert "find_case" in fs.explain(function)
    subjects = [1, True, 2.0, "two", 3, 4, [], None]
    assert list(map(function, subjects)) == ["one", "one", "two", "two", "three", "other", "other", "other"]


def test_tracebacks_show_the_guest(tmp_path):
    source = tmp_path / "guest.lang"
    source.write_text("outer calls inner\nlet y = 1 / x;\n")
    inner = function_of(lambda x: E.at((str(source), 2, 8, 2, 13), E.truediv(1, x)), name="inner")
    rethrown = E.try_(E.at((str(source), 1), E.call(inner, 0)), E.catch(Exception, E.rethrow()), finally_=E.empty())
    with pytest.raises(ZeroDivisionError) as caught:
        fs.compile(E.lambda_([], rethrown, name="outer"))()
    entries = traceback.extract_tb(caught.tb)[1:]
    assert [(each.name, each.filename, each.lineno) for each in entries] == [
        ("outer", str(source), 1),
        ("inner", str(source), 2),
    ]
    assert (entries[1].line, entries[1].colno, entries[1].end_colno) == ("let y = 1 / x;", 8, 13)
    assert "let y = 1 / x;" in "".join(traceback.format_exception(caught.value))


def test_a_traceback_with_no_positions_can_be_printed():
    with pytest.raises(KeyError) as caught:
        run(E.throw(KeyError))
    assert '"<tree>"' in "".join(traceback.format_exception(caught.value))
