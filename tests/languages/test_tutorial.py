"""The tutorial's language, and its package."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest

from fastsite.hosting import CompileError, ScriptError, ScriptRuntime

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "examples/formula"
MODULE = PACKAGE / "formula_language.py"


@pytest.fixture(params=["0", "1"], ids=["cached", "checked"])
def formula(request, monkeypatch):
    monkeypatch.setenv("FASTSITE_CHECK", request.param)
    runtime = ScriptRuntime()
    runtime.register(runpy.run_path(str(MODULE))["FormulaEngine"])
    return runtime.engine("formula")


def test_the_tutorial_shows_the_whole_module_which_is_short():
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.M | re.S)
    assert "\n\n".join(blocks) == MODULE.read_text("utf-8")
    assert MODULE.read_text("utf-8").count("\n") < 200


def test_values(formula):
    scope = {"Item": SimpleNamespace(name="Größe", price=Decimal("2.50"), note=None), "größe": 3}
    for text, value in {
        "1 + 2 * 3 ^ 2 - -1": 20,
        "50% * 8 / 2": 2,
        '"say ""hi""" & 1.50 & TRUE & Blank': 'say "hi"1.5TRUE',
        '"ABC" = "abc" AND "a" <> "B" and 1 <= 2': True,
        "item.NOTE + 1 + blank * blank": 1,
        "ITEM.Name.UPPER().left(2) & item.name.size & GRÖSSE": "GR53",
        "(item.price * 3).round(1)": Decimal("7.5"),
        "if(1 > 2, 1 / 0, max(4, 5))": 5,
        "false or 1 or 1 / 0": True,
        "add := a -> B -> A + b; ADD(1)(2)": 3,
        "f := n -> IF(n < 2, 1, n * F(n - 1)) ' recursion\nf(5)": 120,
        "List(1, 2, 3).Where(n -> n > 1).Select(n -> n ^ 2).Sum": 13,
        "x := 1": None,
        "": None,
    }.items():
        assert formula.execute(text, dict(scope)) == value, text


def test_faults(formula):
    for text, column, message in [
        ("1 +", 4, "expected a value"),
        ("1 2", 3, "expected an operator"),
        ("1 ? 2", 3, "expected an operator"),
        ("(1", 3, "expected ')'"),
        ("f(1 2)", 5, "expected ',' or ')'"),
        ("a.1", 3, "expected the name of a member"),
        ('"open', 1, "expected a value"),
        ("1 := 2", 1, "expected a name"),
        ("IF(1, 2)", 4, "IF takes a test and two values"),
        ("(" * 5000, 1, "the source is nested too deeply to compile"),
    ]:
        with pytest.raises(CompileError) as refused:
            formula.execute(text)
        assert (refused.value.column, refused.value.message) == (column, message), text
    for text, column, kind in ("1 / blank", 3, "ZeroDivisionError"), ('"a".__class__', 5, "AttributeError"):
        with pytest.raises(ScriptError) as failed:
            formula.execute(text)
        assert (failed.value.column, failed.value.kind) == (column, kind)


def test_the_installed_package_registers_itself(tmp_path):
    pytest.importorskip("pip")
    source, site = shutil.copytree(PACKAGE, tmp_path / "source"), tmp_path / "site"
    options = "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True, capture_output=True)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    command = sys.executable, "-m", "fastsite", "run", PACKAGE / "loan.formula"
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, text=True)
    assert output.startswith("36 payments of")
    assert output in (ROOT / "docs/tutorial.md").read_text("utf-8")
