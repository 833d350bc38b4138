import re
from pathlib import Path

CORE = sorted(Path(__file__).parent.parent.glob("src/core/**/*.pxi"))


def test_the_core_has_no_with_statement_but_critical_sections():
    """compat.h says why: Cython's `with` crashes on an exception that has no traceback."""
    statements = [
        line for path in CORE for line in re.findall(r"^ +with (.*):$", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert statements
    assert [line for line in statements if not line.startswith(("cython.critical_section(", "nogil"))] == []


def test_the_core_jumps_out_of_no_except_clause_that_holds_its_exception():
    """compat.h says why: Cython then releases a traceback that may not be there."""
    clause = re.compile(r"^( +)except\b(.*):.*\n((?:\1 .*\n)+)", re.MULTILINE)
    clauses = [(head, body) for path in CORE for _, head, body in clause.findall(path.read_text("utf-8"))]
    jumping = [(head, body) for head, body in clauses if re.search(r"^ +(return|break|continue)\b", body, re.MULTILINE)]
    assert jumping
    assert [body for head, body in jumping if " as " in head or not re.fullmatch(r" +return( \w+)?\n", body)] == []
