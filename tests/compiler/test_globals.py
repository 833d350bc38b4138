"""Global variables, and a language's own words for the runtime's errors."""

import collections
import operator
import pickle
import sys
import types

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler.native import compile_code
from fastsite.compiler.tiering.settings import has_llvm

x, total = E.parameter("x"), E.global_("total")
ADD = E.lambda_([x], E.update("add", total, x), name="add")


def test_globals_are_read_written_and_deleted():
    scope = {"total": 1}
    assert fs.compile(ADD, globals=scope)(2) == scope["total"] == 3
    delete = fs.compile(E.delete(total), globals=scope)
    delete()
    assert scope == {}
    for failing in delete, fs.compile(total, globals=scope):
        with pytest.raises(NameError, match="name 'total' is not defined") as caught:
            failing()
        assert caught.value.name == "total"


def test_builtins_lie_behind_globals():
    read = fs.compile(E.global_("len"))
    assert read() is len
    assert read.with_globals({"len": 1})() == 1
    assert read.with_globals({"__builtins__": {"len": 2}})() == 2
    assert read.with_globals({}, collections.UserDict(len=3))() == 3
    assert read.with_globals(collections.defaultdict(int))() == 0
    with pytest.raises(NameError):
        fs.compile(E.global_("len"), builtins={})()
    with pytest.raises(TypeError, match="globals must be a dict, not 'list'"):
        read.with_globals([])


def test_inner_functions_share_the_globals_of_their_maker():
    maker = fs.compile(E.lambda_([], ADD))
    scopes = [{"total": 10, "__name__": "first"}, {"total": 20}]
    first, second = (maker.with_globals(scope)() for scope in scopes)
    assert (first(1), second(1), first.__module__, second.__module__) == (11, 21, "first", None)
    assert first.code is second.code and first.__globals__ is scopes[0]
    assert fs.compile(E.globals_(), globals=scopes[1])() is scopes[1]


def test_a_lambda_names_and_documents_its_functions():
    function = fs.compile(
        E.lambda_([], E.lambda_([], x), name="f", qualname="C.f", doc="Hello.").replace(parameters=(x,))
    )
    assert (function.__name__, function.__qualname__, function.__doc__) == ("f", "C.f", "Hello.")
    assert function.__closure__ is None and function(3).__closure__ == (types.CellType(3),)


def test_pickles_keep_globals_and_shared_cells(monkeypatch):
    scope = {"total": 1}
    scope["add"] = fs.compile(ADD, globals=scope)
    copy = pickle.loads(pickle.dumps(scope["add"]))
    assert copy(1) == 2 and copy.__globals__["add"] is copy and scope["total"] == 1
    pair = fs.compile(E.lambda_([x], E.tuple_(E.lambda_([], E.update("add", x, 1)), E.lambda_([], x))))(1)
    step, read = pickle.loads(pickle.dumps(pair))
    assert (step(), read(), pair[1]()) == (2, 2, 1)
    module = types.ModuleType("guest")
    monkeypatch.setitem(sys.modules, "guest", module)
    module.add, unnamed = (fs.compile(ADD, globals=vars(module)) for _ in range(2))
    assert pickle.loads(pickle.dumps(module.add)) is module.add
    assert pickle.loads(pickle.dumps(unnamed)).__globals__ is vars(module)


class Terse(fs.Errors):
    def wrong_arguments(self, function, args, kwargs):
        return LookupError(f"Expected {len(function.tree.parameters)} arguments but got {len(args)}.")

    def unset_variable(self, name, in_closure):
        return LookupError(f"Unset {name}.")

    def undefined_global(self, name):
        return LookupError(f"Undefined variable '{name}'.")

    def stack_overflow(self):
        return LookupError("Stack overflow.")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (E.call(ADD), "Expected 1 arguments but got 0."),
        (E.block(x, variables=[x]), "Unset x."),
        (E.call(ADD, 1), "Undefined variable 'total'."),
        (E.call(E.current_function()), "Stack overflow."),
        (E.call(list, E.call(map, operator.call, E.list_(E.current_function()))), "Stack overflow."),
    ],
)
def test_a_language_words_its_errors(body, message):
    with pytest.raises(LookupError) as caught:
        fs.compile(E.call(E.lambda_([], body)), errors=Terse())()
    assert caught.value.args == (message,)


def test_a_recursion_error_that_the_guest_raises_is_left_alone():
    with pytest.raises(RecursionError):
        fs.compile(E.throw(RecursionError), errors=Terse())()


def test_code_that_is_compiled_after_its_scope_has_gone():
    i, total = E.variable("i"), E.global_("total")
    script = fs.compile(E.block(E.for_(i, range(5), E.update("add", total, E.global_("step"))), total, variables=[i]))
    assert script.with_globals({"total": 0, "step": 1})() == 5
    if has_llvm() and not script.code.is_native:
        compile_code(script.code)
    assert script.with_globals({"total": 1, "step": 2})() == 11
    assert script.with_globals({"step": "b", "other": 0, "total": "a"})() == "abbbbb"
    assert script.with_globals({"total": 0}, {"step": 3})() == 15
