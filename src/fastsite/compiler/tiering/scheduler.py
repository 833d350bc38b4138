"""Chooses what the compiler's thread does next.

A hot function first gets a draft: machine code that LLVM makes ten times as fast as its best, and that runs about half
as fast. The draft is refined when there is time to spare.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic
from weakref import ref

from ..._fastsite import claim_right_of_way, total_heat
from ..native import turns
from .budget import COST_OF_LOADING, Budget, cost_of_draft, cost_of_refining, return_on_draft, return_on_refining
from .compiler_thread import CompilerThread, Job
from .tiered_code import IMPORTED_AT, WARM, TieredCode, candidates

SECONDS_BETWEEN_REVIEWS = 0.005
NAP = 0.02
# The most that guests stand back for one job, in case it is held up by something other than the GIL.
RIGHT_OF_WAY = 0.2


class _Abandoned(BaseException):
    """The process is ending."""


class Scheduler:
    def __init__(self) -> None:
        self._thread = CompilerThread(self._next_job)
        self._budget = Budget(since=IMPORTED_AT)
        self._is_loaded = False
        self._next_review = 0.0
        self._ordered: list[Job] = []
        """The jobs that are done whatever they cost."""
        self._drafts: list[ref[TieredCode]] = []
        self._hurry = threading.Event()
        """Set while the program waits for the thread."""
        self._forks = 0
        self._is_exiting = False

    def review(self) -> None:
        """Start work if there is any. Guests call this as they run."""
        if not self._thread.is_working and monotonic() >= self._next_review:
            self._next_review = monotonic() + SECONDS_BETWEEN_REVIEWS
            with self._thread.lock:
                if not self._thread.is_working and (self._ordered or self._drafts or self._choose()):
                    self._start()

    def insist(self, code: TieredCode, cause: str) -> None:
        with self._thread.lock:
            self._ordered.append(partial(self._compile, code, cause, draft=False))
            self._start()

    def finish(self, timeout: float | None) -> bool:
        with self._thread.lock:
            self._ordered += [partial(self._compile_if_waiting, code) for code in _waiting()]
            if self._ordered or self._drafts or self._thread.is_working:
                self._hurry.set()
                self._start()
        return self._thread.join(timeout) and not self._ordered

    def stop(self) -> None:
        self._is_exiting = True
        self._hurry.set()
        self._thread.join()

    def before_fork(self) -> None:
        """The drafts are refined first: machine code takes no samples, so nothing would start the thread again."""
        with self._thread.lock:
            self._forks += 1
            if self._thread.is_working:
                self._hurry.set()
        self._thread.join()

    def after_fork(self) -> None:
        with self._thread.lock:
            self._forks -= 1

    def after_fork_in_child(self) -> None:
        self._thread, self._hurry, self._forks = CompilerThread(self._next_job), threading.Event(), 0

    def _start(self) -> None:
        if not (self._forks or self._is_exiting):
            self._thread.start()

    def _choose(self) -> TieredCode | None:
        """The function that would repay its cost soonest, if it has already taken as long and there is time for it."""
        loading = 0.0 if self._is_loaded else COST_OF_LOADING
        balance = self._budget.balance() - loading
        if balance < 0 or total_heat() < 2 * loading:
            return None
        best = max(_waiting(), key=return_on_draft, default=None)
        return best if best is not None and return_on_draft(best) >= 1 and balance >= cost_of_draft(best) / 2 else None

    def _next_job(self) -> Job | None:
        if self._is_exiting:
            return None
        if self._ordered and not self._forks:
            return self._ordered.pop(0)
        drafts = [code for reference in self._drafts if (code := reference()) and code.is_draft]
        self._drafts = list(map(ref, drafts))
        draft = max(drafts, key=return_on_refining, default=None)
        best = None if self._hurry.is_set() else self._choose()
        if best and (draft is None or return_on_draft(best) > return_on_refining(draft)):
            return partial(self._compile, best, _cause(best), draft=True)
        if draft is None:
            self._hurry.clear()
            return None
        if not self._hurry.is_set() and self._budget.balance() < cost_of_refining(draft):
            return partial(self._hurry.wait, NAP)
        self._drafts.remove(ref(draft))
        return partial(self._refine, draft)

    @contextmanager
    def _at_work(self, is_paced: bool = False) -> Iterator[None]:
        self._budget.start_meter()
        with turns.lock, suppress(_Abandoned):
            try:
                turns.pacer, turns.is_wanted = self._keep_pace if is_paced else self._check_for_exit, False
                claim_right_of_way(RIGHT_OF_WAY)
                yield
            finally:
                turns.pacer = None
                claim_right_of_way(0)
                self._budget.charge()

    def _check_for_exit(self) -> None:
        if self._is_exiting:
            raise _Abandoned

    def _keep_pace(self) -> None:
        if self._budget.charge() < 0:
            claim = claim_right_of_way(0)
            while self._budget.balance() < 0 and not turns.is_wanted and not self._hurry.wait(NAP):
                pass
            claim_right_of_way(claim)
        self._check_for_exit()

    def _compile(self, code: TieredCode, cause: str, draft: bool) -> None:
        with self._at_work(is_paced=draft):
            from .promotion import promote

            promote(code, cause, draft)
            self._is_loaded = True
        code.withdraw()
        if code.is_native:
            # The heat of a callee may all have come from this caller. If not, it will be warmed again.
            callees = [callee for callee in code.inlined() if id(callee) in candidates]
            self._budget.expect_savings([code, *callees])
            for callee in callees:
                callee.cool()
                callee.watch_heat(WARM)
            self._drafts += [ref(code)] * draft

    def _compile_if_waiting(self, code: TieredCode) -> None:
        if id(code) in candidates:
            self._compile(code, f"{_cause(code)}, on request", draft=False)

    def _refine(self, code: TieredCode) -> None:
        from .promotion import refine

        with self._at_work():
            refine(code)


def _waiting() -> list[TieredCode]:
    """The candidates, hottest first."""
    codes = [code for reference in candidates.copy().values() if (code := reference()) is not None]
    return sorted([code for code in codes if code.policy_in_force.tier != "interpret"], key=lambda code: -code.heat)


def _cause(code: TieredCode) -> str:
    return f"after {code.heat * 1e3:.0f} ms in the interpreter"


scheduler = Scheduler()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=scheduler.before_fork, after_in_parent=scheduler.after_fork, after_in_child=scheduler.after_fork_in_child
    )


def finish_compiling(timeout: float | None = None) -> bool:
    """Compile every function that has become warm, whatever that costs, and wait. False if `timeout` came first."""
    return scheduler.finish(timeout)
