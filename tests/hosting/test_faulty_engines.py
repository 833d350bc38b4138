"""The mistakes that the author of an engine makes."""

import pytest

from fastsite import expr as E
from fastsite.cli.console import Console
from fastsite.hosting import Engine, ScriptRuntime


class Sloppy(Engine):
    name, extensions = "sloppy", (".Sloppy",)

    def translate(self, source):
        return {"1": E.constant(1), "2": None, "3": source.error("bad", 0)}[source.text]


@pytest.fixture
def runtime():
    runtime = ScriptRuntime()
    runtime.register(Sloppy)
    return runtime


@pytest.mark.parametrize(("text", "advice"), [("2", "None: it must return a tree"), ("3", "raise it")])
def test_translate_returns_no_tree(runtime, text, advice):
    with pytest.raises(TypeError, match=rf"Sloppy\.translate\(\) returned .*{advice}"):
        runtime.engine(".sloppy").execute(text)


@pytest.mark.parametrize("extensions", [("sloppy",), ".sloppy"])
def test_extensions_are_a_tuple_with_dots(runtime, extensions):
    with pytest.raises(TypeError, match=r"must be a tuple such as \('.sloppy',\)"):
        runtime.register(type("Wrong", (Sloppy,), {"extensions": extensions}))


def test_the_console_goes_on_after_a_fault_in_the_engine(runtime, capsys):
    lines = ["1", "unknown"]

    def read(prompt):
        if not lines:
            raise EOFError
        return lines.pop()

    console = Console(runtime, "sloppy")
    console.read_lines(read)
    output, errors = capsys.readouterr()
    assert (output, console.status) == ("1\n", 1)
    assert errors.startswith("The sloppy engine has failed:") and "KeyError: 'unknown'" in errors
