"""The translator's interface, the trees that it makes, its limits, and source files as people save them."""

import ast
import codecs
import gc
import types
import weakref
from collections.abc import Awaitable

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler.ir import disassemble
from fastsite.languages.python import MAX_DEPTH, translate, translate_function
from fastsite.messages import Binary, InvokeMember
from tests.support import run_python, run_threads

from .support import run


def test_the_modes(capsys):
    assert run("1 + 2", "eval") == 3
    assert run("x = 2\nx * 4", "script") == 8
    assert run("x = 2", "script") is run("4", "exec") is run("") is None
    run("for x in 'a', None: x\n", "single")
    assert capsys.readouterr().out == "'a'\n"


def test_a_syntax_tree_is_taken_too():
    assert run(ast.parse("def f(x):\n    return -x\nf(3)")) == -3


def test_one_translation_serves_many_namespaces():
    module = fs.compile(translate("class C:\n    value = x\ndef get(): return C.value"), globals={})
    first, second = {"__name__": "first", "x": 1}, {"__name__": "second", "x": 2}
    module.with_globals(first)()
    module.with_globals(second)()
    assert (first["get"](), second["get"](), second["C"].__module__) == (1, 2, "second")


def test_a_body_is_translated_at_the_first_call():
    function = run("def f(): return 1\nf")
    assert function.tree.body.built is None
    assert function() == 1
    assert function.tree.body.built is not None


def test_threads_share_a_first_call():
    for _ in range(20):
        function = run("def outer(n):\n    return lambda: [n + i for i in range(3)]\nouter(1)")
        results = []
        run_threads(*[lambda: results.append(function())] * 4)  # noqa: B023
        assert results == [[1, 2, 3]] * 4


def test_a_function_alone():
    factor, definition = E.parameter("factor"), ast.parse("def scale(self, x): return self.__base + x * factor").body[0]
    inner = translate_function(definition, outer={"factor": factor}, class_name="C", qualname="C.scale")
    scale = fs.compile(E.lambda_([factor], inner))(10)
    assert (scale(type("C", (), {"_C__base": 1}), 2), scale.__qualname__) == (21, "C.scale")


def test_operations_are_messages_to_python():
    binders = [part.binder for part in E.walk(translate("a.m(b + 1)")) if isinstance(part, E.Dynamic)]
    assert set(binders) == {fs.python.binder(InvokeMember("m")), fs.python.binder(Binary("+"))}


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("a, b = b, a + b", "make_tuple"),
        ("return [x for x in a]", "make_function"),
        ("return (-1, 2**8, ('x', None))", "make_tuple"),
        ("return a in [1, 2]", "make_list"),
        ("a.x = b.y", "move"),
    ],
)
def test_work_that_is_not_done(statement, absent):
    function = run(f"def f(a, b):\n    {statement}\nf")
    assert absent not in disassemble(function.code)


def test_cpython_cannot_be_made_to_run_a_function_that_has_no_bytecode():
    function, other = run("(lambda x: x), (lambda x: -x)")
    with pytest.raises(NameError, match="the body of a compiled function, which CPython cannot run"):
        types.FunctionType(function.__code__, {})(1)
    with pytest.raises(ValueError, match="cannot be replaced"):
        function.__code__ = (lambda x: -x).__code__
    with pytest.raises(ValueError, match="cannot be replaced"):
        function.__code__ = other.__code__


def test_a_generator_can_be_made_a_coroutine():
    pause = run("import types\n@types.coroutine\ndef pause(): return (yield 1)\npause")

    async def host():
        return await pause()

    waiting = host()
    assert waiting.send(None) == 1
    with pytest.raises(StopIteration, match="sent"):
        waiting.send("sent")
    assert not isinstance(run("(x for x in ())"), Awaitable)


def test_a_module_is_freed():
    instance = run("class A:\n    def m(self): return super().__repr__()\nA().m()\nA()")
    watched = weakref.ref(type(instance))
    del instance
    gc.collect()
    assert watched() is None


def test_a_manager_hears_of_a_limit_and_cannot_swallow_it():
    class Manager:
        def __enter__(self):
            pass

        def __exit__(self, cls, error, traceback):
            seen.append(cls)
            return True

    seen = []
    with pytest.raises(fs.LimitExceeded), fs.limits(steps=100):
        run("with Manager():\n    while True: pass", Manager=Manager)
    assert seen == [fs.LimitExceeded]


PROGRAM = "def größe(名前):\n\tif 名前:\n\t\treturn 'é' + '''a\nb'''\ngröße(1)\n"


@pytest.mark.parametrize(
    "source",
    [
        PROGRAM.encode(),
        codecs.BOM_UTF8 + PROGRAM.encode(),
        PROGRAM.replace("\n", "\r\n").encode(),
        PROGRAM.rstrip().encode(),
        ("\f" + PROGRAM + "\n\n  \n").encode(),
        ("# coding: gb18030\n" + PROGRAM).encode("gb18030"),
        PROGRAM.replace("größe(1)", "gro\u0308ße(1)").encode(),
    ],
)
def test_files_as_people_save_them(source):
    assert run(source) == "éa\nb"


def test_bytes_that_are_not_utf8_are_named():
    with pytest.raises(SyntaxError, match=r"(?i)utf-8") as raised:
        translate("x = 1\ny = 'é'".encode("latin-1"), "old.py")
    assert (raised.value.filename, raised.value.lineno) == ("old.py", 2)


DEEP = {
    "sum": lambda n: "def f(x): return x" + " + x" * n,
    "methods": lambda n: "def f(x): return x" + ".conjugate()" * (n // 2),
    "elif": lambda n: "def f(x):\n    if x == 0: return 0\n" + "    elif not x: return 0\n" * n + "    return x",
    "conditional": lambda n: "def f(x): return " + "0 if not x else " * n + "x",
    "not": lambda n: "def f(x): return " + "not not " * (n // 2) + "x",
    "clauses": lambda n: "def f(x): return [x " + "for _ in 'a' " * n + "][0]",
}


@pytest.mark.parametrize("shape", DEEP)
def test_deep_code_runs_even_at_the_recursion_limit(shape):
    depth = MAX_DEPTH - 10
    function = run(DEEP[shape](depth) + "\nf")

    def descend():
        try:
            return descend()
        except RecursionError:
            return function(1)

    assert descend() == (depth + 1 if shape == "sum" else 1)


@pytest.mark.parametrize("shape", DEEP)
def test_deeper_code_is_refused(shape):
    with pytest.raises(SyntaxError, match=f"nested more than {MAX_DEPTH} levels") as raised:
        translate(DEEP[shape](MAX_DEPTH + 10), "deep.py")
    assert raised.value.filename == "deep.py"


@pytest.mark.parametrize("shape", ["sum", "elif", "not"])
def test_code_too_deep_for_the_parser_is_refused_alike(shape):
    with pytest.raises(SyntaxError, match="nested"):
        translate(DEEP[shape](20_000))


def test_deep_code_takes_no_c_stack():
    source = f"""
        import threading, fastsite as fs
        from fastsite.languages.python import translate
        namespace = {{}}
        fs.compile(translate({DEEP["methods"](MAX_DEPTH - 10)!r}), globals=namespace)()
        threading.stack_size(256 * 1024)
        threading.Thread(target=lambda: print(namespace["f"](7))).start()
    """
    assert run_python(source) == "7"


WIDE = {
    "statements": lambda n: "x = 0\n" + "x += 1\n" * n + "x",
    "variables": lambda n: (
        "def f():\n" + "".join(f"    v{i} = {i + 1}\n" for i in range(n)) + f"    return v{n - 1}\nf()"
    ),
    "items": lambda n: "x = 1\nsum([" + "x, " * n + "])",
    "entries": lambda n: "x = 1\nlen({" + "".join(f"{i}: x, " for i in range(n)) + "})",
    "arguments": lambda n: "(lambda *a: len(a))(" + "id, " * n + ")",
    "operands": lambda n: "x = 0\n" + "x or " * n + str(n),
    "cases": lambda n: f"match {n}:\n" + "".join(f"    case {i + 1}: x = {i + 1}\n" for i in range(n)) + "x",
    "functions": lambda n: "".join(f"def f{i}(): return {i + 1}\n" for i in range(n)) + f"f{n - 1}()",
}


@pytest.mark.parametrize("size", [3000, pytest.param(100_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("shape", WIDE)
@pytest.mark.interpreted
def test_size_has_no_limit(shape, size):
    assert run(WIDE[shape](size)) == size


def test_a_forgotten_await_is_reported_at_its_line():
    source = """\
async def save(): pass
async def main():
    save()
    await save()
    save()
list(main().__await__())
"""
    with pytest.warns(RuntimeWarning, match="'save' was never awaited") as caught:
        fs.compile(
            translate(source, "forgot.py"),
            globals={"__name__": "forgot", "__builtins__": __builtins__},
            tier="interpret",
        )()
    assert [(each.filename, each.lineno) for each in caught] == [("forgot.py", 3), ("forgot.py", 5)]
