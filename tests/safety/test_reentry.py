"""Code that runs unasked, in the middle of an instruction, may change anything."""

import gc
import signal

import pytest

import fastsite as fs
from fastsite.hosting import ScriptRuntime
from fastsite.messages import GetMember, Invoke, InvokeMember, SetMember
from tests.soak.test_random_runs import configured

from ..support import FREE_THREADED
from .releases import RELEASES, TIERS, Program


def transcript(release, tier, by_weak_reference):
    program = Program(release, tier, by_weak_reference)
    every_mischief = *program.repeatable_mischief, program.change_classes
    return [repr(program.run(n, mischief)) for n, mischief in enumerate(every_mischief, 10)], repr(program.log)


@pytest.mark.parametrize(
    ("release", "tier", "by_weak_reference"),
    [
        pytest.param(
            release,
            tier,
            by_weak_reference,
            marks=[pytest.mark.slow] * (tier == "native" and n % 2 != by_weak_reference),
        )
        for n, release in enumerate(RELEASES)
        for tier in TIERS
        for by_weak_reference in (False, True)
    ],
)
def test_a_release_may_change_everything(release, tier, by_weak_reference):
    assert transcript(release, tier, by_weak_reference) == transcript(release, None, by_weak_reference)


def run_until_disturbed(program, disturbances):
    """The changes come at no fixed moment, but what is read is always a list of one number."""
    kept = []  # so that collections fall due
    while len(disturbances) < 30:
        kept.append(result := program.hot(1))
        assert [len(each) for each in result[1:8] + result[10:17]] == [1] * 14


def disturbance(program, disturbances):
    def disturb(*args):
        if not program.armed:
            program.armed.append(list)  # one disturbance at a time
            program.refill(len(disturbances))
            disturbances.append(program.armed.clear())

    return disturb


SOME_RELEASES = pytest.mark.parametrize("release", ["slice", "bound method", "new instance", "loop variable"])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("tier", TIERS)
@SOME_RELEASES
def test_a_signal_handler_may_change_what_is_being_read(release, tier):
    program, disturbances = Program(release, tier), []
    previous = signal.signal(signal.SIGALRM, disturbance(program, disturbances))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    try:
        run_until_disturbed(program, disturbances)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.skipif(FREE_THREADED, reason="its collector does not follow small thresholds")
@pytest.mark.parametrize("tier", TIERS)
@SOME_RELEASES
def test_a_collection_may_change_what_is_being_read(release, tier):
    program, disturbances, thresholds = Program(release, tier), [], gc.get_threshold()
    gc.callbacks.append(disturbance(program, disturbances))
    try:
        for threshold in range(1, 12):
            gc.set_threshold(threshold, 10_000, 10_000)
            run_until_disturbed(program, disturbances)
            disturbances.clear()
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*thresholds)


LOX = """
class Point { init(held) { this.held = held; this.size = fresh(); } read() { return this.size; } }
var point = Point(nil);
fun hot() {
  point.held = doomed();
  var before = point.size;
  var after = %s;
  return both(before, after);
}
"""


@pytest.mark.parametrize("options", [{"tier": "interpret"}, {"threshold": 5}], ids=str)
@pytest.mark.parametrize(
    "release",
    [
        "(point.held = 1.5) and point.size",
        "(point.held = true) and point.read()",
        "Point(doomed()).size and point.size",
    ],
)
def test_a_release_may_reshape_an_instance_and_clear_the_site_in_use(release, options):
    pytest.importorskip("llvmlite")
    engine, armed = ScriptRuntime().engine("lox"), []

    class Doomed:
        def __del__(self):
            if armed:
                armed.pop()(fs.Fields(scope["point"]))

    def regrow(fields):
        fields.clear()
        fields.update(dict.fromkeys("abcdefgh"), size=["new"])

    def clear_sites(fields):
        fields["size"] = ["new"]
        for message in GetMember("size"), SetMember("held"), InvokeMember("read"), Invoke():
            engine.language.binder(message).cache_clear()

    for mischief in regrow, clear_sites:
        scope = {"doomed": Doomed, "fresh": lambda: ["old"], "both": lambda *both: both}
        with configured(**options):
            engine.execute(LOX % release, scope)
            assert [scope["hot"]() for _ in range(10)] == [(["old"], ["old"])] * 10
            assert scope["hot"].code.is_native == ("threshold" in options)
            fs.Fields(scope["point"])["held"] = None
            armed.append(mischief)
            assert scope["hot"]() == (["old"], ["new"])
