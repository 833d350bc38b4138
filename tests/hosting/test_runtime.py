"""The hosting API, in this process and in a child."""

import gc
import io
import linecache
import pickle
import sys
import threading
import types
import weakref
from collections import UserDict
from importlib.metadata import entry_points

import pytest

import fastsite as fs
from fastsite.hosting import (
    Cancellation,
    CompileError,
    ScriptCancelled,
    ScriptError,
    ScriptExit,
    ScriptRuntime,
    ScriptTimeout,
    Source,
    UnknownLanguage,
    registry,
)

from ..support import run_threads
from .support import SayEngine

SPIN = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"


def failure(function, *args, **kwargs):
    with pytest.raises(ScriptError) as caught:
        function(*args, **kwargs)
    return caught.value


def test_engines_by_name_and_extension(runtime):
    assert runtime.engine("Python") is runtime.engine(".PY") is runtime.engine_for("a/b.py")
    assert runtime.engine(".say").name == "say"
    assert {"python", "rules", "say"} <= set(runtime.languages())
    for name in "cobol", ".cob", "", "../python":
        with pytest.raises(UnknownLanguage, match=r"choose from .*python"):
            runtime.engine(name)
    with pytest.raises(UnknownLanguage, match="no extension"):
        runtime.engine_for("Makefile")
    with pytest.raises(TypeError, match="subclass"):
        runtime.register(object)


def test_the_bundled_languages_are_the_same_as_their_entry_points():
    points = [each for each in entry_points(group=registry.GROUP) if each.module.startswith("fastsite.")]
    assert len(points) >= 2
    assert [registry.bundled(each.name) for each in points] == [each.load() for each in points]


def test_a_scope_is_a_mapping_with_attributes(runtime):
    scope = runtime.create_scope(rate=2)
    runtime.engine("python").execute("def tax(x): return x * rate\neval('1')", scope)
    scope.rate = 3
    assert (scope.tax(5), scope["rate"], sorted(scope), len(scope)) == (15, 3, ["rate", "tax"], 2)
    del scope.rate
    assert "rate" not in scope and not hasattr(scope, "rate")
    with pytest.raises(NameError):
        scope.tax(1)


def test_languages_share_a_scope_but_not_built_ins(runtime):
    scope, python, say = runtime.create_scope(), runtime.engine("python"), runtime.engine("say")
    say.execute("let x answer;", scope)
    python.execute("y = abs(-x)", scope)
    assert say.execute("give y;", scope) == 42
    assert failure(python.execute, "answer", scope).kind == failure(say.execute, "give abs;", scope).kind == "NameError"
    for name, text in ("say", "give __builtins__;"), ("shout", "give __BUILTINS__;"), ("rules", "__builtins__"):
        assert "__builtins__" in failure(runtime.engine(name).execute, text, scope).message.lower()


def test_code_runs_in_many_scopes(runtime):
    code = runtime.engine("python").compile("def f(): return n\nn += 1\ndel gone\nf()")
    scopes = [{"n": 1, "gone": 0}, UserDict(n=2, gone=0), runtime.create_scope(n=3, gone=0)]
    assert [code.execute(scope) for scope in scopes] == [2, 3, 4]
    assert [(scope["n"], scope["f"](), "gone" in scope) for scope in scopes] == [(n, n, False) for n in (2, 3, 4)]
    with pytest.raises(TypeError, match="a scope is a mapping"):
        code.execute(5)


def test_a_host_object_as_a_scope(runtime):
    class Account:
        balance, _pin = 10, 1234

        def deposit(self, amount):
            self.balance += amount

    account, python = Account(), runtime.engine("python")
    scope = runtime.create_scope(account)
    python.execute("'doc'\ndeposit(5)\nseen: int = balance\nclass Made: size = balance", scope)
    assert (account.balance, account.seen, account.Made.size, account.__doc__) == (15, 15, 15, None)
    assert failure(python.execute, "_pin", scope).kind == "NameError"
    assert "private" in failure(python.execute, "_pin = 0", scope).message


def test_a_read_only_mapping_as_a_scope(runtime):
    python, scope = runtime.engine("python"), types.MappingProxyType({"a": 1})
    assert python.execute("a + 1", scope) == 2
    assert failure(python.execute, "a = 2", scope).kind == "TypeError"


def test_globals_are_behind_the_scope_and_before_the_built_ins(runtime):
    python, scope = runtime.engine("python"), runtime.create_scope()
    python.execute("def f(): return abs", scope)
    runtime.globals.abs = 1
    assert (scope.f(), python.execute("abs = 2; abs"), runtime.engine("say").execute("give abs;")) == (1, 2, 1)
    del runtime.globals["abs"]
    assert scope.f() is abs


def test_two_runtimes_share_nothing():
    first, second = ScriptRuntime(), ScriptRuntime()
    first.globals.x = 1
    first.engine("rules").allow(len)
    assert first.engine("python").execute("__builtins__['copyright'] = None; eval('x, copyright')") == (1, None)
    assert failure(second.engine("python").execute, "x").kind == "NameError"
    assert second.engine("python").execute("copyright") is copyright is not None
    assert second.engine("rules").diagnostics("len('')")


def test_a_dropped_runtime_keeps_nothing_alive():
    runtime, value = ScriptRuntime(), threading.Event()
    runtime.globals.value = value
    runtime.engine("python").execute("def f(): return value.is_set()\nf()")
    runtime.engine("rules").execute("value")
    references = [weakref.ref(runtime), weakref.ref(value)]
    del runtime, value
    gc.collect()
    assert [each() for each in references] == [None, None]


def test_only_so_many_sources_are_remembered():
    engine = SayEngine(ScriptRuntime())
    for _ in range(1100):
        engine.compile("")
    assert len([name for name in linecache.cache if name.startswith("<script-")]) <= 1000


def test_a_language_that_ignores_case(runtime):
    scope, shout = runtime.create_scope(Rate=1, point=complex(3, 4)), runtime.engine("shout")
    assert [shout.execute(f"GIVE {name};", scope) for name in ("RATE", "Answer", "Point.IMAG")] == [1, 42, 4]
    shout.execute("let rAtE 5;", scope)
    assert (scope.Rate, len(scope), shout.operations.get_member(1j, "Imag")) == (5, 2, 1)


def test_underscore_members_are_hidden_unless_allowed(runtime):
    scope, say = {"box": types.SimpleNamespace(_secret=1, open=2)}, runtime.engine("say")
    assert say.execute("give box.open;", scope) == 2
    assert runtime.engine("python").execute("box._secret", scope) == 1
    for name in "_secret", "__class__":
        assert failure(say.execute, f"give box.{name};", scope).kind == "AttributeError"
        assert failure(say.operations.get_member, scope["box"], name).kind == "AttributeError"
    assert say.operations.members(scope["box"]) == ["open"]
    assert SayEngine(ScriptRuntime(private_members=True)).execute("give box._secret;", scope) == 1


def test_streams(runtime, capfd):
    before = sys.stdout
    runtime.stdin, runtime.stdout, runtime.stderr = io.StringIO("Ada\nrest\n"), io.StringIO(), io.StringIO()
    scope = runtime.create_scope()
    script = (
        "import sys, pprint\npprint.pp(input('? '))\nsys.stderr.write(sys.stdin.read())\ndef later(): print(2, end='')"
    )
    runtime.engine("python").execute(script, scope)
    runtime.engine("say").execute("say 1;")
    scope.later()
    assert (runtime.stdout.getvalue(), runtime.stderr.getvalue()) == ("? 'Ada'\n1\n2", "rest\n")
    assert sys.stdout is before and capfd.readouterr() == ("", "")
    with pytest.raises(TypeError, match="text stream"):
        runtime.stdout = "out.txt"


def test_each_thread_has_its_own_runtimes_streams():
    runtimes = [ScriptRuntime(stdout=io.StringIO()) for _ in range(3)]
    script = "import sys\nfor _ in range(500): sys.stdout.write(mark)"
    run_threads(*[lambda r=r, m=m: r.engine("python").execute(script, {"mark": m}) for r, m in zip(runtimes, "abc")])  # noqa: B905
    assert [each.stdout.getvalue() for each in runtimes] == [mark * 500 for mark in "abc"]


def test_an_error_has_its_place_and_the_guests_stack(runtime):
    text = "def inner(é):\n    return 'é' and 1 / é\ndef outer():\n    return inner(0)\nouter()"
    error = failure(runtime.engine("python").execute, Source(text, "maths.py"))
    assert str(error) == str(pickle.loads(pickle.dumps(error))) == "maths.py:2:20: ZeroDivisionError: division by zero"
    assert [(each.function, each.line) for each in error.stack] == [("<module>", 5), ("outer", 4), ("inner", 2)]
    assert error.stack[-1].text == "    return 'é' and 1 / é"
    assert isinstance(error.__cause__, ZeroDivisionError)
    report = runtime.engine("python").format_error(error)
    assert 'File "maths.py", line 2, in inner' in report and "hosting" not in report


def test_the_place_of_an_error_in_the_host_is_the_guests_call():
    def refuse():
        raise KeyError("no")

    error = failure(ScriptRuntime().engine("python").execute, "\n\n  \nrefuse()", {"refuse": refuse})
    assert (error.line, [(each.function, each.is_guest) for each in error.stack[1:]]) == (4, [("refuse", False)])


def test_compile_errors(runtime):
    say = runtime.engine("say")
    error = failure(say.execute, Source("say 1;\n\tlet 日本 1; oops;\nagain;", "two.say"))
    assert isinstance(error, CompileError) and [(each.line, each.column) for each in error.diagnostics] == [
        (2, 12),
        (3, 1),
    ]
    assert say.format_error(error).splitlines()[:3] == [
        "two.say:2:12: error: unknown word oops",
        "     let 日本 1; oops;",
        "                 ^^^^",
    ]
    for text, line in (
        ("x = 1\nx +", 2),
        ("def f():\n    break", 2),
        ("(" * 10000, 1),
        ("-" * 100_000 + "1", 1),
        ("\0", 1),
    ):
        error = failure(runtime.engine("python").compile, text)
        assert (type(error), error.line) == (CompileError, line)


def test_a_script_cannot_exit_its_host(runtime):
    error = failure(runtime.engine("python").execute, "raise SystemExit(3)")
    assert (type(error), error.code) == (ScriptExit, 3)


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfx = '\xc3\xa9'\r\nx\r\n", b"# coding: latin-1\rx = '\xe9'\rx"])
def test_files_as_editors_save_them(runtime, tmp_path, data):
    (tmp_path / "a.py").write_bytes(data)
    assert runtime.execute_file(tmp_path / "a.py") == runtime.engine("python").execute(tmp_path / "a.py") == "é"


@pytest.mark.parametrize("name", ["a.py", "a.say", "a.rule"])
@pytest.mark.parametrize(("data", "line"), [(b"\n\n'\xe9'", 3), ("1".encode("utf-16"), 1)])
def test_a_file_that_is_not_utf_8(runtime, tmp_path, name, data, line):
    (tmp_path / name).write_bytes(data)
    error = failure(runtime.execute_file, tmp_path / name)
    assert (type(error), error.line) == (CompileError, line) and "save the file as UTF-8" in error.message


def test_a_time_limit_leaves_the_runtime_usable(runtime):
    python, scope = runtime.engine("python"), runtime.create_scope()
    python.execute("kept = 1\ndef spin():\n    while True: pass", scope)
    error = failure(python.execute, SPIN, scope, timeout=0.02)
    assert (type(error), error.line) == (ScriptTimeout, 3)
    runtime.timeout = 0.05
    assert type(failure(python.operations.call, scope.spin)) is type(failure(python.run, scope.spin)) is ScriptTimeout
    assert python.execute("kept", scope, timeout=60) == 1
    with pytest.raises(ValueError, match="zero or more"):
        python.execute("1", timeout=-1)


def test_cancelling(runtime):
    python, token = runtime.engine("python"), Cancellation()
    for cancel, limits in (token.cancel, {"cancel": token}), (runtime.cancel, {}):
        scope = {"begin": threading.Timer(0.01, cancel).start}
        assert type(failure(python.execute, f"begin()\n{SPIN}", scope, **limits)) is ScriptCancelled
        assert python.execute("sum(n for n in range(5))") == 10
    assert type(failure(python.execute, SPIN, cancel=token)) is ScriptCancelled


def test_an_outer_limit_is_not_turned_into_an_error_that_a_guest_could_catch():
    python = ScriptRuntime().engine("python")
    with pytest.raises(fs.LimitExceeded), fs.limits(steps=100):
        python.execute(SPIN, timeout=60)
    nested = {"inner": lambda: python.execute(SPIN, timeout=0.001)}
    script = "while True:\n    try: inner()\n    except BaseException: pass"
    assert "0.05 s" in failure(python.execute, script, nested, timeout=0.05).message


def test_operations(runtime):
    python, scope = runtime.engine("python"), runtime.create_scope()
    python.execute("class Bag(dict):\n    def __neg__(self): return 'minus'", scope)
    operations = python.operations
    bag = operations.create(scope.Bag, a=1)
    operations.set_member(bag, "label", "x")
    operations.set_index(bag, "b", 2)
    operations.delete_index(bag, "a")
    assert (operations.get_member(bag, "label"), operations.get_index(bag, "b")) == ("x", 2)
    assert (operations.call_member(bag, "get", "a", 0), operations.call(int, "11", base=2)) == (0, 3)
    assert (operations.unary("-", bag), operations.binary("*", "a", 2), operations.convert(2.5, int)) == (
        "minus",
        "aa",
        2,
    )
    assert {"label", "get"} <= set(operations.members(bag))
    operations.delete_member(bag, "label")
    assert failure(operations.get_member, bag, "label").kind == "AttributeError"


def test_an_unknown_tier_is_refused_at_once():
    with pytest.raises(ValueError, match="there is no tier 'fast'"):
        ScriptRuntime(tier="fast")


def test_a_star_import_has_the_names_that_load_late():
    exec("from fastsite.hosting import *", names := {})
    assert {"ScriptRuntime", "IsolatedRuntime", "Token"} <= names.keys()
