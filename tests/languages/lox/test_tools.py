"""Lox from the command, the console, an editor and an isolated runtime."""

import ast
import io
import subprocess
import sys
from pathlib import Path

import pytest

from fastsite import languages
from fastsite.hosting import CompileError, IsolatedRuntime, ScriptError, ScriptRuntime

from .support import run


def fastsite(*args, input=""):
    done = subprocess.run([sys.executable, "-m", "fastsite", *args], input=input, capture_output=True, encoding="utf-8")
    return done.stdout, done.stderr, done.returncode


@pytest.fixture
def lox():
    return ScriptRuntime().engine("lox")


@pytest.mark.parametrize(
    ("program", "outcome"),
    [
        ("fun f(n) { if (n > 0) return f(n - 1) + 1; return 0; } print f(40000);", ("40000\n", "", 0)),
        ("class C { init(n) { if (n > 0) C(n - 1); } } print C(40000);", ("C instance\n", "", 0)),
        (
            "#!/usr/bin/env -S fastsite run\nprint 1;\n-nil;",
            ("1\n", "Operand must be a number.\n[line 3] in script\n", 70),
        ),
        ("print 1;\n#!\ntrue;", ("", "[line 2] Error: Unexpected character.\n", 65)),
        ("print 1;\nprint 2", ("", "[line 2] Error at end: Expect ';' after value.\n", 65)),
        (
            "fun f() {\n-nil; }\nprint 1; f();",
            ("1\n", "Operand must be a number.\n[line 2] in f()\n[line 3] in script\n", 70),
        ),
    ],
)
def test_the_command(tmp_path, program, outcome):
    (tmp_path / "program.lox").write_text(program)
    assert fastsite("run", tmp_path / "program.lox") == outcome


def test_the_command_prints_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert fastsite("run", "--lang", "lox", "-", input='print "☃";') == ("☃\n", "", 0)


def test_lox_uses_the_public_api_alone():
    paths = Path(languages.__file__).with_name("lox").glob("*.py")
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    modules = {node.module for node in imports if node.level == 0}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert modules - sys.stdlib_module_names - {"collections.abc"} == {
        "fastsite",
        "fastsite.hosting",
        "fastsite.messages",
    }
    assert max(node.level for node in imports) == 1
    members = [node.attr for node in nodes if isinstance(node, ast.Attribute)]
    assert {name for name in members if name.startswith("_") and not name.endswith("__")} == {"_replace"}


def test_the_console_shows_expressions_and_goes_on_after_errors():
    lines = ["var n = 1;", "fun f(x) {", "  return x + n;", "}", "f(2)", "ghost;", '"a" + "b";', "print f;"]
    output, errors, _ = fastsite("repl", "--lang", "lox", input="\n".join(lines))
    assert (output.split("\n"), errors.split("\n")[0]) == (["3", "ab", "<fn f>", ""], "Undefined variable 'ghost'.")


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_files_as_editors_save_them(tmp_path, start, end):
    lines = [b"// note", '\tprint "é'.encode(), b'x";', b"ghost;"]
    (tmp_path / "program.lox").write_bytes(start + end.join(lines))
    assert run(tmp_path / "program.lox") == (["é", "x"], ["Undefined variable 'ghost'.", "[line 4] in script"], 70)


def test_a_fault_at_a_string_of_several_lines():
    assert run('print 1 "a\nb";').errors == ["[line 2] Error at '\"a", "b\"': Expect ';' after value."]


def test_tokens(lox):
    found = [(token.kind, token.text) for token in lox.tokens('var x1 = 1.5e>="a\\" // note\n@ "open')]
    assert found == [
        *[("keyword", "var"), ("name", "x1"), ("operator", "="), ("number", "1.5"), ("name", "e")],
        *[("operator", ">="), ("string", '"a\\"'), ("comment", "// note"), ("error", "@"), ("error", '"open')],
    ]


def test_whether_input_is_complete(lox):
    for text in "", "// note", "1 + 2", "print 1;", "fun f() {}", "print );", "var 1 = (", '"a\nb"':
        assert lox.is_complete(text), text
    for text in "fun f() {", "class C {\n m() {}", "print 1 +", 'print "a', "if (x)", "f(1, // more", "{ print 1;\n":
        assert not lox.is_complete(text), text


def test_diagnostics(lox):
    found = lox.diagnostics('var é;\n{ print "世" oops; }')
    assert [(each.line, each.column, each.end_column, each.message) for each in found] == [
        (1, 5, 6, "Unexpected character."),
        (1, 6, 7, "Expect variable name."),
        (2, 13, 17, "Expect ';' after value."),
    ]


def test_completions_and_signatures(lox):
    scope = {}
    lox.execute("class Pot { init(size, lid) { this.size = size; } stir(times) {} } var pot = Pot(1, nil);", scope)

    def completed(text):
        return [each.text for each in lox.completions(text, scope=scope)]

    assert completed("print pot.s") == ["size", "stir"]
    assert completed("fun f(count) { c") == ["class", "clock", "count"]
    assert completed('"text".') == completed("Pot.") == completed("// p") == []
    assert (str(hint := lox.signature("Pot(1, ", scope=scope)), hint.active) == ("Pot(size, lid)", 1)
    assert [str(lox.signature(text, scope=scope)) for text in ("pot.stir(", "clock(")] == ["pot.stir(times)", "clock()"]


def test_in_an_isolated_runtime():
    with IsolatedRuntime(stdout=io.StringIO()) as runtime:
        lox, scope = runtime.engine("lox"), runtime.create_scope(double=lambda x: 2 * x)
        lox.execute("class C { m() { return double(4); } } print C;", scope)
        assert (scope.C().m(), runtime.stdout.getvalue()) == (8, "C\n")
        with pytest.raises(CompileError) as refused:
            lox.execute("print;")
        with pytest.raises(ScriptError) as failed:
            lox.execute("-nil;")
        assert lox.format_error(refused.value) == "[line 1] Error at ';': Expect expression."
        assert lox.format_error(failed.value) == "Operand must be a number.\n[line 1] in script"
