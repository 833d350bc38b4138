import pytest

from .random_programs import disagreement, program, run_in_cpython, transcript


@pytest.mark.parametrize("first", range(0, 80, 10))
def test_random_programs_do_what_they_do_in_cpython(first):
    assert {seed: found for seed in range(first, first + 10) if (found := disagreement(seed))} == {}


def test_the_programs_are_valid_and_get_somewhere():
    transcripts = [transcript(program(seed), run_in_cpython) for seed in range(30)]
    assert not any("SyntaxError" in entry for entries in transcripts for entry in entries)
    assert sum(map(len, transcripts)) > 30 * 40
