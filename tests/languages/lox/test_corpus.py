"""Small programs with their expectations in comments: our own, and the book's where LOX_TESTS names its test folder."""

import os
from pathlib import Path

import pytest

from .support import expected_of, outcome_of

CORPUS = Path(__file__).with_name("corpus")
BOOK = Path(os.environ["LOX_TESTS"]) if "LOX_TESTS" in os.environ else None
# Tests of the book's early chapters, timings, and the sizes that the operands of clox's bytecode allow.
NOT_FOR_A_WHOLE_LANGUAGE = {"scanning", "expressions", "benchmark"}
LIMITS_OF_CLOX = {"loop_too_large", "no_reuse_constants", "too_many_constants", "too_many_locals", "too_many_upvalues"}


def programs_in(folder):
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*.lox"))]
    return [
        path.as_posix()
        for path in paths
        if path.parts[0] not in NOT_FOR_A_WHOLE_LANGUAGE and path.stem not in LIMITS_OF_CLOX
    ]


@pytest.mark.parametrize("name", programs_in(CORPUS))
def test_our_corpus(name):
    assert outcome_of(CORPUS / name) == expected_of(CORPUS / name)


@pytest.mark.parametrize("name", [name for name in programs_in(CORPUS) if not name.startswith("limits/")])
@pytest.mark.slow
def test_every_guard_covers_what_the_binder_read(name, monkeypatch):
    monkeypatch.setenv("FASTSITE_CHECK", "1")
    assert outcome_of(CORPUS / name) == expected_of(CORPUS / name)


@pytest.mark.skipif(BOOK is None, reason="LOX_TESTS does not name the test folder of Crafting Interpreters")
def test_the_books_suite():
    names = programs_in(BOOK)
    assert names, f"there are no Lox programs in {BOOK}"
    assert [name for name in names if outcome_of(BOOK / name) != expected_of(BOOK / name)] == []
