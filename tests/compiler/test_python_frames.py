"""The Python frames of compiled functions, as host code sees them."""

import collections
import enum
import gc
import inspect
import logging
import sys
import threading
import time
import traceback
import typing
import warnings
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.messages import Binary

x, y = E.parameter("x"), E.variable("y")


def line(number, node):
    return E.at(("guest.py", number), node)


def guest(tree, **names):
    return fs.compile(tree, globals={"__name__": "guest", "__builtins__": __builtins__, **names})


def function(name, *body, parameters=(x,), **options):
    return line(1, E.lambda_(parameters, E.block(*body, variables=[y]), name=name, **options))


def stack():
    return [(each.name, each.lineno) for each in traceback.extract_stack() if each.filename == "guest.py"]


class Watcher:
    """Notes the stack in whichever of its methods runs."""

    def look(self, *_):
        self.seen = stack()
        return True

    __add__ = __neg__ = __getitem__ = __setitem__ = __bool__ = __len__ = __contains__ = __eq__ = __next__ = look
    __call__ = look
    member = property(look, look)

    def __iter__(self):
        return self


@pytest.mark.parametrize(
    "use",
    [
        E.call(x),
        E.call(x, E.star(()), E.double_star({})),
        E.call_method(x, "look"),
        E.call(len, x),
        E.add(x, 1),
        E.neg(x),
        E.eq(x, 1),
        E.index(x, 0),
        E.assign(E.index(x, 0), 1),
        E.member(x, "member"),
        E.assign(E.member(x, "member"), 1),
        E.if_(x, 1),
        E.length(x),
        E.contains(x, 1),
        E.for_(y, x, E.break_()),
        E.dynamic(fs.python.binder(Binary("+")), x, 1),
    ],
    ids=repr,
)
def test_host_code_sees_every_guest_frame_at_its_line(use):
    inner = function("inner", line(20, use))
    outer = guest(function("outer", line(9, E.call(stack)), line(10, E.call(inner, x))))
    for _ in range(20):
        outer(watcher := Watcher())
        assert watcher.seen == [("outer", 10), ("inner", 20)]
    assert stack() == []


def test_a_frame_leaves_the_stack_however_it_ends():
    looks = line(20, E.call(stack))
    returns, raises = function("returns", looks), function("raises", looks, E.throw(KeyError))
    yields = function("yields", looks, E.yield_(1), E.yield_(line(21, E.call(stack))))
    calls = E.call(returns, 0), E.try_(E.call(raises, 0), E.catch(KeyError, 0)), E.assign(y, E.call(yields, 0))
    seen = E.tuple_(line(10, E.call(stack)), line(11, E.call(next, y)))
    outer = guest(function("outer", *calls, E.call(next, y), seen))
    assert outer(0) == ([("outer", 10)], [("outer", 11), ("yields", 21)])


def test_classes_made_by_a_call_belong_to_the_guest_module():
    makers = (collections.namedtuple, "P", "a"), (enum.Enum, "C", "a"), (type, "T", (), {}), (typing.TypeVar, "T")
    tree = E.list_(*[E.member(E.call(*each), "__module__") for each in makers])
    assert guest(tree)() == fs.compile(tree, globals={"__name__": "guest"})() == ["guest"] * 4


def test_warnings_and_logging_name_the_guest(caplog):
    body = line(5, E.call(warnings.warn, "careful")), line(6, E.call(logging.getLogger().error, "oops"))
    with pytest.warns(UserWarning) as caught:
        guest(function("f", *body))(0)
    assert (caught[0].filename, caught[0].lineno) == ("guest.py", 5)
    assert [(each.pathname, each.lineno, each.funcName) for each in caplog.records] == [("guest.py", 6, "f")]


def test_c_code_can_import_whatever_the_globals_are():
    assert fs.compile(E.member(E.call(time.strptime, "2001", "%Y"), "tm_year"))() == 2001


def test_locals_eval_and_their_kin():
    n = E.variable("n", fs.uint8)
    reads = E.call(locals), E.call(vars), E.call(dir), E.call(eval, "x + y + n + z"), E.call(globals)
    body = E.block(E.assign(y, E.add(x, 0.5)), E.assign(n, 2), E.tuple_(*reads), variables=[n])
    scope = {"z": 10}
    first, second, names, total, found = fs.compile(function("f", body), globals=scope)(1)
    assert type(first) is dict and first == second == {"x": 1, "y": 1.5, "n": 2}
    assert (names, total) == (["n", "x", "y"], 14.5) and found is scope


def test_exec_in_a_function_is_as_in_python():
    def model(x):
        exec("x = 2; added = x")
        return locals()

    assert guest(function("f", E.call(exec, "x = 2; added = x"), E.call(locals)))(1) == model(1)


def test_a_namespace_takes_the_place_of_the_variables():
    body = E.call(exec, "made = 1"), E.lambda_([], x), E.call(locals)
    namespace = collections.UserDict()
    assert guest(function("C", *body, namespace=x))(namespace) is namespace and namespace == {"made": 1}
    module = guest(function("<module>", *body, namespace=E.globals_()))
    assert module(0) is module.__globals__ and module.__globals__["made"] == 1


def test_a_frame_object_follows_the_call_and_outlives_it():
    def look():
        frame = sys._getframe(1)
        return frame, frame.f_lineno, dict(frame.f_locals), inspect.formatargvalues(*inspect.getargvalues(frame))

    body = E.list_(line(2, E.call(look)), E.assign(y, E.list_()), line(3, E.call(look)))
    compiled = guest(function("f", body, qualname="C.f"))
    (frame, *first), _, (same, *second) = compiled(7)
    assert same is frame and compiled(8)[0][0] is not frame
    assert (first, second) == ([2, {"x": 7}, "(x=7)"], [3, {"x": 7, "y": []}, "(x=7)"])
    assert frame.f_back is sys._getframe() and frame.f_globals is compiled.__globals__
    assert (frame.f_code.co_qualname, frame.f_lineno, frame.f_locals) == ("C.f", 3, {"x": 7, "y": []})


def test_a_traceback_has_the_frames_themselves():
    inner = function("inner", E.assign(y, 5), line(20, E.truediv(y, x)))
    with pytest.raises(ZeroDivisionError) as caught:
        guest(function("outer", line(10, E.call(inner, 0))))(1)
    (_, _), (outer, first), (inner, second) = traceback.walk_tb(caught.value.__traceback__)
    assert (first, second, inner.f_locals, outer.f_locals) == (10, 20, {"x": 0, "y": 5}, {"x": 1})
    assert inner.f_back is outer


def test_a_position_in_another_file_is_kept_in_a_traceback():
    with pytest.raises(KeyError) as caught:
        guest(function("f", E.at(("included", 7), E.throw(KeyError))))(0)
    assert tuple(traceback.extract_tb(caught.tb)[-1])[:3] == ("included", 7, "f")


def test_a_generator_has_one_frame_object():
    made = guest(function("g", E.assign(y, 1), line(2, E.yield_(E.call(sys._getframe))), line(3, E.yield_(0))))(5)
    frame = made.gi_frame
    assert frame.f_locals == {"x": 5} and next(made) is frame
    assert (frame.f_back, frame.f_lineno, frame.f_locals) == (None, 2, {"x": 5, "y": 1})
    next(made)
    del made
    assert (frame.f_lineno, frame.f_locals) == (3, {"x": 5, "y": 1})


@pytest.mark.parametrize("look", [E.call(sys._getframe), E.member(E.call(sys._getframe), "f_locals"), E.call(locals)])
def test_a_frame_that_holds_itself_is_collected(look):
    for body in E.empty(), E.yield_():
        watched = weakref.ref(argument := Watcher())
        list(guest(function("f", E.assign(y, look), body, None))(argument) or ())
        del argument
        gc.collect()
        assert watched() is None


def test_another_thread_can_read_the_stack():
    started, done = threading.Event(), threading.Event()
    thread = threading.Thread(target=guest(function("f", E.call(started.set), line(4, E.call(done.wait)))), args=[0])
    thread.start()
    started.wait()
    while ("f", 4) not in [
        (each.name, each.lineno) for each in traceback.extract_stack(sys._current_frames()[thread.ident])
    ]:
        time.sleep(0.001)
    done.set()
    thread.join()


def test_tracing_and_collection_pass_over_guest_frames():
    def host():
        sys.settrace(lambda *_: None)
        gc.collect()
        sys.settrace(None)
        return stack()

    assert guest(function("f", line(2, E.call(host))))(0) == [("f", 2)]


def test_a_language_can_keep_its_helpers_out_of_tracebacks():
    helper = eval("lambda call: call()", {"__guest_helpers__": True})
    with pytest.raises(ZeroDivisionError) as caught:
        guest(function("f", E.call(helper, lambda: 1 / 0)))(0)
    assert [each.filename for each in traceback.extract_tb(caught.tb)] == [__file__, "guest.py", __file__]


def test_each_greenlet_has_its_own_stack():
    greenlet = pytest.importorskip("greenlet")
    main = greenlet.getcurrent()
    worker = guest(function("worker", line(2, E.call(main.switch)), line(3, E.call(stack))))
    first, second = greenlet.greenlet(worker), greenlet.greenlet(worker)
    driver = guest(function("driver", line(7, E.tuple_(E.call(x, 0), E.call(stack)))))
    assert [driver(each.switch)[1] for each in (first, second)] == [[("driver", 7)]] * 2
    assert first.gr_frame.f_lineno == 2
    assert driver(first.switch)[0] == driver(second.switch)[0] == [("worker", 3)]
