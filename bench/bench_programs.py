"""PyStone and pyperformance's programs, unchanged, against CPython: interpreted, and by default once warm."""

import pytest

from bench.cinderx_peer import cinderx_side
from bench.programs import PROGRAMS, load, path_of, warm


def targets(name, pystone, least):
    return {"CPython": pystone if name == "pystone" else least}


@pytest.fixture(params=PROGRAMS)
def name(request):
    if path_of(request.param) is None:
        pytest.skip(f"{request.param} is not installed")
    return request.param


def test_interpreted(race, name):
    race({"fastsite": load(name, "interpret"), "CPython": load(name)}, targets(name, 1, 0.8), rounds=5)


def test_native(race, name):
    with cinderx_side(name) as cinderx:
        sides = {"fastsite": warm(load(name, "auto")), "CPython": load(name), **cinderx}
        race(sides, targets(name, 3.6, 1.5) | dict.fromkeys(cinderx, 1), rounds=5)
