"""Each program of the corpus prints what it prints in CPython. One begins at `# %% title`, with any least version."""

import re
import sys
from pathlib import Path

import pytest

from .support import output_of


def programs():
    for path in sorted(Path(__file__).with_name("corpus").glob("*.py")):
        for part in re.split(r"^(?=# %% )", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            title, minor = re.match(r"# %% (.*?)(?: \(3\.(\d+)\))?\n", part).groups("11")
            too_old = pytest.mark.skipif(sys.version_info < (3, int(minor)), reason=f"needs Python 3.{minor}")
            yield pytest.param(part, id=title, marks=too_old)


@pytest.mark.parametrize("lazy", [True, False], ids=["lazy", "eager"])
@pytest.mark.parametrize("source", list(programs()))
def test_a_program_prints_what_it_does_in_cpython(source, lazy):
    expected = output_of(source, "program.py", as_guest=False)
    assert expected
    assert output_of(source, "program.py", as_guest=True, lazy=lazy).splitlines() == expected.splitlines()
