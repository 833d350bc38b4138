"""Runs the examples in the manual.

The `python` blocks of a page run in order as one module, and its `pycon` blocks are doctests in that module.
"""

import doctest
import linecache
import re
import sys
import types
from pathlib import Path

import pytest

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
