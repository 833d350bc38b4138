"""The purse that compiling in the background spends from, on clocks that the test sets."""

from types import SimpleNamespace

import pytest

from fastsite.compiler.native import turns
from fastsite.compiler.tiering import budget as module
from fastsite.compiler.tiering.budget import HORIZON, MOST_SHARE_SAVED, SAVED_PER_STEP, SHARE_OF_TIME, Budget


@pytest.fixture
def clocks(monkeypatch):
    clocks = SimpleNamespace(monotonic=0.0, thread_time=0.0, total_pause=0.0, total_heat=0.0, _has_spare_core=True)
    for name in vars(clocks):
        monkeypatch.setattr(module, name, lambda name=name: getattr(clocks, name))
    monkeypatch.setattr(module, "COST_OF_UNLOADING", 0)
    monkeypatch.setattr(turns, "seconds_without_gil", 0.0)
    return clocks


@pytest.mark.parametrize(("spare_core", "paused", "cost"), [(True, 0, 0.1), (False, 0, 0.4), (True, 0.2, 0.3)])
def test_only_what_the_program_loses_is_paid_for(clocks, spare_core, paused, cost):
    budget, clocks._has_spare_core = Budget(since=0), spare_core
    budget.start_meter()
    clocks.monotonic, clocks.thread_time, turns.seconds_without_gil, clocks.total_pause = 10, 0.4, 0.3, paused
    budget.charge()
    budget.charge()
    assert budget.balance() == pytest.approx(10 * SHARE_OF_TIME - cost)


@pytest.mark.parametrize(("steps", "share"), [(1e9, MOST_SHARE_SAVED), (0.02 / SAVED_PER_STEP, 0.01)])
def test_savings_come_in_over_time_and_end(clocks, steps, share):
    budget = Budget(since=0)
    clocks.monotonic = 2
    budget.expect_savings([SimpleNamespace(heat=2, sampled_steps=steps)])
    assert budget.balance() == pytest.approx(2 * SHARE_OF_TIME)
    clocks.monotonic = 100
    assert budget.balance() == pytest.approx(100 * SHARE_OF_TIME + share * 2 * HORIZON)
