"""Runs the fuzz targets: briefly on their seeds, and for a long time under atheris."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from . import fuzz_lox, fuzz_trees

SECONDS_EACH = os.environ.get("FUZZ_SECONDS", "900")


@pytest.mark.parametrize("target", [fuzz_lox, fuzz_trees])
def test_most_seeds_get_as_far_as_running(target):
    outcomes = list(map(target.check, target.seeds()))
    assert outcomes.count("ran") > len(outcomes) / 2


@pytest.mark.slow
@pytest.mark.parametrize("target", ["lox", "trees"])
def test_coverage_guided_fuzzing_finds_nothing(target, tmp_path):
    if subprocess.run([sys.executable, "-c", "import atheris"], capture_output=True).returncode:
        pytest.skip("atheris is not installed")
    command = [sys.executable, "-m", "tests.soak.fuzz", target, SECONDS_EACH, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, errors="replace")
    assert list(tmp_path.glob("findings/*")) == []
    assert done.returncode == 0, done.stderr[-5000:]
