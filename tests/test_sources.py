import re
from pathlib import Path

CORE = sorted(Path(__file__).parent.parent.glob("src/core/**/*.pxi"))


def test_the_core_has_no_with_statement_but_critical_sections():
    """compat.h says why: Cython's `with` crashes on an exception that has no traceback."""
    statements = [
        line for path in CORE for line in re.findall(r"^ +with (.*):$", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert statements
    assert [line for line in statements if not line.startswith("cython.critical_section(")] == []
