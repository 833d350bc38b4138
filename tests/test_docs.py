"""Runs the examples in the manual.

The `python` blocks of a page run in order as one module, and its `pycon` blocks are doctests in that module.
"""

import doctest
import linecache
import re
import runpy
import sys
import types
from pathlib import Path

import pytest

from bench import page as performance_page

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, monkeypatch):
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    text = page.read_text("utf-8")
    # A function is quoted from its source, so that must be found under the page's name, without the prose.
    source = re.sub(r"(?ms)^```python\n(.*?)^```$|[^\n]", lambda found: f"\n{found[1]}" if found[1] else "", text)
    monkeypatch.setitem(linecache.cache, str(page), (len(source), None, source.splitlines(keepends=True), str(page)))
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(2))
        if block[1] == "python":
            exec(compile("\n" * line + block[2], str(page), "exec"), vars(module))
        else:
            test = doctest.DocTestParser().get_doctest(block[2], {}, page.name, str(page), line)
            test.globs = vars(module)
            runner.run(test, clear_globs=False)
    assert runner.failures == 0


def prose_of(page):
    return re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))


def test_the_reference_has_every_public_name():
    written = runpy.run_path(str(ROOT / "docs/reference.py"))["text"]()
    names = re.compile(r"^\| `([\w.]+)", re.MULTILINE)
    assert names.findall(written) == names.findall((ROOT / "docs/reference.md").read_text("utf-8")), "make reference"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor


def test_the_performance_page_shows_the_recorded_figures():
    assert performance_page.text() == (ROOT / "docs/performance.md").read_text("utf-8"), "make bench ARGS=--processes=0"
