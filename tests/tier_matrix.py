"""Runs the tests of trees, binders and languages again in other tiers, and with the switch at different moments.

Each of them runs interpreted. `--tier-share` says what share of the other combinations to run too, and `--tier-seed`
which ones. If FASTSITE_TIER is set, it takes the place of the interpreter.
"""

import os
import random
from importlib.util import find_spec
from pathlib import Path

import pytest

import fastsite as fs

FOLDERS = [Path(__file__).parent / name for name in ("binding", "compiler", "expr", "hosting", "languages", "quoting")]
SWITCHES = {
    "native": lambda dice: "native",
    "second": lambda dice: "threshold=1",
    "third": lambda dice: "threshold=2",
    "random": lambda dice: f"threshold={int(3 * 30 ** dice.random())}",
    "auto": lambda dice: "auto",
}


def pytest_addoption(parser):
    parser.addoption("--tier-share", type=float, default=0, help="the share of the tier matrix to run, from 0 to 1")
    parser.addoption("--tier-seed", default="0", help="chooses that share, and the random switches")


def pytest_configure(config):
    config.addinivalue_line("markers", "interpreted: looks at the interpreter itself, so it runs in no other tier")


def pytest_report_header(config):
    return f"tier matrix: share {config.getoption('tier_share')}, seed {config.getoption('tier_seed')}"


def is_in_matrix(node):
    return any(folder in node.path.parents for folder in FOLDERS)


def dice_for(item):
    return random.Random(f"{item.config.getoption('tier_seed')} {item.nodeid}")


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc):
    test = metafunc.definition
    if metafunc.config.getoption("tier_share") and is_in_matrix(test) and find_spec("llvmlite"):
        others = [] if test.get_closest_marker("interpreted") else SWITCHES
        metafunc.parametrize("tier_in_force", ["interpret", *others], indirect=True)


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        switch = item.callspec.params.get("tier_in_force") if hasattr(item, "callspec") else None
        return switch not in SWITCHES or dice_for(item).random() < config.getoption("tier_share")

    items[:] = filter(is_wanted, items)


@pytest.fixture(autouse=True)
def tier_in_force(request):
    """Sets the tier of this process, and of any that the test starts."""
    if not is_in_matrix(request.node):
        yield
        return
    choice = "interpret"
    if switch := SWITCHES.get(getattr(request, "param", None)):
        dice = dice_for(request.node)
        dice.random()  # the first throw chose the test
        choice = switch(dice)
    elif not request.node.get_closest_marker("interpreted"):
        choice = os.environ.get("FASTSITE_TIER", choice)
    name, _, count = choice.partition("=")
    previous = fs.configure(threshold=int(count)) if count else fs.configure(tier=name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FASTSITE_TIER", choice)
        yield
    fs.configure(**previous)
