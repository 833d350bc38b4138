"""Both sides of each limit, and programs that are large in ways that have none."""

import random

import pytest

from fastsite.hosting import ScriptRuntime
from fastsite.languages.lox.errors import MOST_FAULTS
from fastsite.languages.lox.parser import MOST_NESTING
from fastsite.languages.lox.scanner import scan

from .support import printed, run
from .test_corpus import CORPUS


def names(count, form="a{}", between=", "):
    return between.join([form.format(i) for i in range(count)])


def test_255_parameters_and_arguments():
    assert printed(f"fun f({names(255)}) {{ return a254; }} print f({names(255, '{}')});") == ["254"]
    assert printed(f"class C {{ init({names(255)}) {{ print a254; }} }} C({names(255, '{}')});") == ["254"]


@pytest.mark.parametrize(
    ("form", "what"),
    [
        ("fun f({}) {{}}", "parameters"),
        ("class C {{ m({}) {{}} }}", "parameters"),
        ("f({});", "arguments"),
        ("o.m({});", "arguments"),
    ],
)
def test_256_are_too_many(form, what):
    assert run(form.format(names(256))) == ([], [f"[line 1] Error at 'a255': Can't have more than 255 {what}."], 65)


NESTINGS = {
    "parentheses": lambda n: f"print {'(' * n}1{')' * n};",
    "negations": lambda n: f"var x = 1; print {'-' * n}x;",
    "calls": lambda n: f"fun f(x) {{ return x; }} print {'f(' * n}1{')' * n};",
    "assignments": lambda n: f"var x; print {'x = ' * n}1;",
    "blocks": lambda n: f"{'{' * n}print 1;{'}' * n}",
    "ifs": lambda n: f"{'if (true) ' * n}print 1;",
    "functions": lambda n: f"{'fun f() {' * n}print 1;{'} f();' * n}",
    "classes": lambda n: f"{'class C { init() {' * n}print 1;{'} } C();' * n}",
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting(kind):
    # The statement and its expression are levels too.
    assert printed(NESTINGS[kind](MOST_NESTING - 2)) == ["1"]
    for depth in MOST_NESTING - 1, 5_000:
        _, (error,), status = run(NESTINGS[kind](depth))
        assert (error.partition("': ")[2], status) == ("Can't nest more than 200 levels deep.", 65)


def test_chains_are_not_nesting():
    assert printed(f"var x = 1; print {names(1500, 'x', ' + ')}; print {names(1500, 'x', ' and ')};") == ["1500", "1"]
    assert printed(f"var x = 1099; {names(1100, 'if (x == {0}) print {0};', ' else ')}") == ["1099"]
    assert printed(f"class C {{ m() {{ return this; }} }} print C(){'.m()' * 1100};") == ["C instance"]


def test_there_are_no_limits_on_variables_constants_or_fields():
    declarations = names(300, "var a{0} = {0}.5;", " ")
    assert printed(f"{{ {declarations} fun f() {{ return {names(300, between=' + ')}; }} print f(); }}") == ["45000"]
    fields = names(300, "o.a{0} = {0};", " ")
    methods = "class C { m() { return this.a299; } }"
    assert printed(f"{methods} var o = C(); {fields} print {names(300, 'o.a{}', ' + ')}; print o.m();") == [
        "44850",
        "299",
    ]


def test_a_flood_of_faults_is_cut_short():
    _, errors, status = run("@" * 20_000)
    assert (errors, status) == (["[line 1] Error: Unexpected character."] * MOST_FAULTS, 65)


def test_a_long_stack_trace_is_cut_short():
    _, errors, _ = run("fun a() { a(); }\na();")
    assert [errors[1], errors[2].split(" ", 2)[2], errors[3]] == [
        "[line 1] in a()",
        "more of the same",
        "[line 2] in script",
    ]
    _, errors, _ = run("fun a() { b(); }\nfun b() { a(); }\na();")
    assert (errors[0], errors[20], errors[-1], len(errors)) == ("Stack overflow.", "...", "[line 3] in script", 41)


def test_damaged_programs_are_refused_or_compiled():
    chance, engine = random.Random(1), ScriptRuntime().engine("lox")
    programs = [
        [token.text for token in scan(path.read_text("utf-8")) if token.kind != "comment"]
        for path in sorted(CORPUS.rglob("*.lox"))
    ]
    outcomes = set()
    for words in [list(each) for each in programs * 4 if each]:
        for _ in range(chance.randint(1, 2)):
            place = chance.randrange(len(words) + 1)
            words[place : place + chance.randint(0, 2)] = chance.sample(
                [*chance.choice(programs), "this", "a"], chance.randint(0, 2)
            )
        outcomes.add(bool(engine.diagnostics(" ".join(words))))
    assert outcomes == {True, False}
