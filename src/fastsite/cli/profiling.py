"""`fastsite run --profile`: samples the guest's stack on a timer."""

from __future__ import annotations

import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .._fastsite import last_sample, running_codes, sample_at_signal
from ..compiler.stubs import is_stub, span_of
from ..hosting import Code
from ..hosting.limiting import within_limits
from ..hosting.stacks import is_ours
from .running import UsageError
from .sites import codes_in, sites_of

_INTERVAL = 0.001
_MOST_FUNCTIONS, _MOST_SITES = 20, 10
_COLUMNS = "interpret", "native", "host", "compile"


class Profiler:
    """Each sample stands for the processor time since the last."""

    def __init__(self, code: Code) -> None:
        if not hasattr(signal, "setitimer"):
            raise UsageError("--profile needs an interval timer, which this system does not have")
        self._root = getattr(code.function, "code", None)
        self._own: dict[Any, Counter[str]] = {}
        self._total: Counter[Any] = Counter()
        self._by_id: dict[int, Any] = {}
        self._is_sampling = False

    def __enter__(self) -> None:
        self._last = time.thread_time_ns()
        self._previous = signal.signal(signal.SIGPROF, self._sample)
        sample_at_signal(signal.SIGPROF)
        signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)

    def __exit__(self, *error: object) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, self._previous)
        sys.stdout.flush()
        print("\n".join([*self._functions(), "", *self._sites()]), file=sys.stderr)

    def _sample(self, number: int, frame: FrameType | None) -> None:
        if self._is_sampling:
            return
        self._is_sampling = True
        try:
            self._record(time.thread_time_ns() - self._last, last_sample(), running_codes(), _activity(frame))
        finally:
            self._last, self._is_sampling = time.thread_time_ns(), False

    def _record(self, elapsed: int, running: int, stack: list[Any], activity: str | None) -> None:
        if running not in self._by_id:
            self._by_id |= {running: None} | {id(code): code for code in codes_in([*stack, self._root])}
        # Code from outside the program, such as a rule's target, counts as its caller.
        code = self._by_id[running] or (stack[-1] if stack else None)
        if code is not None:
            self._own.setdefault(code, Counter())[(activity if code in stack[-1:] else None) or code.tier] += elapsed
            for each in {code, *stack}:
                self._total[each] += elapsed

    def _functions(self) -> Iterator[str]:
        own = {code: self._own.get(code, Counter()) for code in self._total}
        whole = sum([times.total() for times in own.values()])
        if not whole:
            yield "The program ended before the first sample."
            return
        yield f"{whole / 1e6:.0f} ms of processor time. Own time is split by tier, and `total` adds the callees."
        yield "".join([f"{title:>10}" for title in ("own", *_COLUMNS, "total")]) + "  function"
        for code in sorted(own, key=lambda code: (own[code].total(), self._total[code]), reverse=True)[
            :_MOST_FUNCTIONS
        ]:
            times = [*[own[code][column] for column in _COLUMNS], self._total[code]]
            cells = "".join([f"{each / 1e6:7.0f} ms" if each else f"{'-':>10}" for each in times])
            span = span_of(code.tree)
            yield f"{own[code].total() / whole:10.1%}{cells}  {code.tree.name} ({span.file}:{span.line})"

    def _sites(self) -> Iterator[str]:
        found = [
            (site, site.call_site.stats) for site in sites_of([*self._total, self._root]) if site.call_site is not None
        ]
        # Every site misses once, to learn its first rule.
        missing = sorted([each for each in found if each[1].misses > 1], key=lambda each: -each[1].misses)
        if not missing:
            yield "No call site missed more than once."
            return
        yield "".join([f"{title:>10}" for title in ("misses", "binds", "rules")]) + "  site"
        for site, stats in missing[:_MOST_SITES]:
            reason = f": {stats.rebind_reason}" if stats.rebind_reason else ""
            yield f"{stats.misses:10}{stats.binds:10}{stats.rules:10}  {site.operation} at {site.place}{reason}"


def _activity(frame: FrameType | None) -> str | None:
    """What the Python code above the guest is doing, if there is any."""
    outermost = None
    if frame is not None and frame.f_lasti <= 0:  # it has only begun, as has the function that lets handlers run
        frame = frame.f_back
    while frame is not None and not is_stub(frame.f_code) and frame.f_code is not within_limits.__code__:
        outermost, frame = frame.f_code, frame.f_back
    if outermost is None:
        return None
    return "compile" if is_ours(outermost) and "languages" not in outermost.co_filename else "host"
