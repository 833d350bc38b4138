import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsite.hosting import ScriptRuntime

from .support import SayEngine

RUNTIME = ScriptRuntime()
RUNTIME.register(SayEngine)


def test_tokens(runtime):
    found = runtime.engine("python").tokens("if x1 >= 1.5e3: f'a#' # why\n'''b\n''' ¤ 'open")
    assert [f"{each.kind} {each.text}" for each in found] == [
        *("keyword if", "name x1", "operator >=", "number 1.5e3", "operator :", "string f'a#'", "comment # why"),
        *("string '''b\n'''", "error ¤", "error 'open"),
    ]


@pytest.mark.parametrize(
    ("language", "complete", "incomplete"),
    [
        (
            "python",
            ["", "x", "x +", "x)", "'a", "if x:\n  y\n", "def f(): pass\nf()"],
            ["f(1,", "if x:", "if x:\n  y", "'''a", "x \\"],
        ),
        ("rules", ["a > 1", "a b", "open()", "a)", "'a", "[1,\n2]"], ["a and", "(a", "[1,\n2", "a > # more"]),
        ("say", ["say 1;", "oops;", 'say "a\nb";'], ["say 1", 'say "a;', "say 1 // c"]),
    ],
)
def test_whether_input_is_complete(language, complete, incomplete):
    engine = RUNTIME.engine(language)
    assert [text for text in complete + incomplete if not engine.is_complete(text)] == incomplete


def test_completions(runtime):
    scope = runtime.create_scope(user=types.SimpleNamespace(name="Ada", nap=1, _note=2), used=1)

    def complete(language, text, position=None):
        return [each.text for each in runtime.engine(language).completions(text, position, scope)]

    assert complete("python", "usual = 1\nus + 1", 12) == ["used", "user", "usual"]
    assert complete("python", "user.") == complete("rules", "1 + user.na") == ["name", "nap"]
    assert complete("python", "user.name.upp") == complete("python", "'a'.upp") == ["upper"]
    assert (complete("python", "user._n"), complete("say", "say user._n")) == (["_note"], [])
    assert complete("python", "'us") == complete("python", "# us") == complete("python", "nobody.") == []
    assert complete("python", "print(1).") == complete("python", "f().user.") == []
    assert (complete("say", "s"), complete("shout", "SAY AN")) == (["say", "spin"], ["answer"])
    assert runtime.engine("python").completions("x = le") == [("len", 4, "function")]


def test_signatures(runtime):
    python, scope = runtime.engine("python"), runtime.create_scope()
    python.execute("def area(width, height=1, *rest, unit='m'):\n    'The area.\\n\\nMore.'", scope)
    assert python.signature("area(", scope=scope) == (
        "area",
        ("width", "height=1", "*rest", "unit='m'"),
        0,
        "The area.",
    )
    texts = ["area([1, 2", "area(len('a,'), (1, ", "area(1, 2, 3, 4", "area(1, unit=", "area(other="]
    assert [python.signature(text, scope=scope).active for text in texts] == [0, 1, 2, 3, None]
    assert [python.signature(text, scope=scope) for text in ("area(1)", "nobody(", "(")] == [None] * 3


def test_diagnostics_run_nothing(runtime):
    python = runtime.engine("python")
    assert python.diagnostics("raise SystemExit") == []
    assert [(each.line, each.column, each.severity) for each in python.diagnostics("x = 1\ny = 'é' $")] == [
        (2, 9, "error")
    ]
    assert [(each.line, each.severity) for each in python.diagnostics("\nx is 1")] == [(2, "warning")]


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("language", ["python", "rules"])
@given(
    st.lists(st.sampled_from([*"()[]{}.,'\"\\#\n\r\t :=*é\0\ud800\x0c1", "if", "len", "for", "in", "f'"])).map("".join)
)
def test_any_text_gets_an_answer(language, text):
    engine = RUNTIME.engine(language)
    found = engine.tokens(text)
    assert "".join("".join(each.text for each in found).split()) == "".join(text.split())
    assert all(each.line >= 1 and each.column >= 1 for each in engine.diagnostics(text))
    assert engine.is_complete(text) in (True, False)
    assert all(each.start <= len(text) for each in engine.completions(text))
    assert engine.signature(text) is None or "len" in text
