"""A process that keeps making classes, sites, scopes and functions holds its memory flat."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import run_python

from . import churn

STEPS = {"classes": 50_000, "sites": 20_000, "generics": 20_000, "scopes": 20_000, "scripts": 10_000}
STEPS |= {"fields": 200_000, "functions": 50_000} | ({"native_functions": 4000} if find_spec("llvmlite") else {})


@pytest.mark.parametrize("name", STEPS)
def test_each_activity_runs(name):
    assert len(churn.growth(getattr(churn, name), 1)) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("name", "steps"), STEPS.items())
def test_memory_stays_flat(name, steps):
    source = f"from tests.soak import churn; print(churn.growth(churn.{name}, {steps}))"
    blocks, resident = json.loads(run_python(source, cwd=Path(__file__).parents[2], timeout=None))
    # A leak of one object a step would be ten times this. The allocators' arenas come and go a megabyte at a time.
    assert blocks < steps / 10 and resident < 4 * 2**20, f"{blocks} blocks and {resident} bytes in {steps} steps"
