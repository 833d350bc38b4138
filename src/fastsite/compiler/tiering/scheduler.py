"""Chooses the next function to compile, and compiles it on a thread that lives only while there is such work."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from time import monotonic, thread_time

from ..._fastsite import claim_right_of_way, total_heat
from ..native import turns
from .budget import COST_OF_LOADING, Budget
from .settings import has_llvm
from .tiered_code import TieredCode, candidates

STACK_SIZE = 8 * 2**20
SECONDS_BETWEEN_REVIEWS = 0.005
# The most that guests stand back for one job, in case it is held up by something other than the GIL.
RIGHT_OF_WAY = 0.2

Job = tuple[TieredCode, str]


class Scheduler:
    def __init__(self) -> None:
        self._budget = Budget()
        self._is_loaded = False
        self._next_review = 0.0
        self._ordered: list[Job] = []
        """The jobs that are done whatever they cost."""
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
        """The latest. It is at work if `_is_working`."""
        self._is_working = False
        self._stops = 0

    def review(self) -> None:
        """Start work if there is any. Guests call this as they run, so it never waits."""
        if self._is_working or monotonic() < self._next_review or not self._lock.acquire(blocking=False):
            return
        try:
            self._next_review = monotonic() + SECONDS_BETWEEN_REVIEWS
            if self._ordered or self._choose() is not None:
                self._start()
        finally:
            self._lock.release()

    def insist(self, code: TieredCode, cause: str) -> None:
        with self._lock:
            self._ordered.append((code, cause))
            self._start()

    def finish(self, timeout: float | None) -> bool:
        with self._lock:
            self._ordered += [(code, f"{_cause(code)}, on request") for code in _waiting()]
            if self._ordered:
                self._start()
            thread = self._thread
        _join(thread, timeout)
        return not (self._ordered or (self._is_working and thread is self._thread))

    def stop(self) -> None:
        """Let the job in hand end, and begin no other until `resume`."""
        with self._lock:
            self._stops += 1
            thread = self._thread
        _join(thread, None)

    def resume(self) -> None:
        with self._lock:
            self._stops -= 1

    def resume_in_child(self) -> None:
        self._lock, self._stops = threading.RLock(), 0

    def _choose(self) -> TieredCode | None:
        """The function that would repay its cost soonest, if it has already taken as long and there is time for it."""
        budget = self._budget
        loading = 0.0 if self._is_loaded else COST_OF_LOADING
        balance = budget.balance() - loading
        if balance < 0 or total_heat() < 2 * loading:
            return None
        costs = {code: budget.cost(code) * 2**code.compilations for code in _waiting()}
        best = max(costs, key=lambda code: code.heat / costs[code], default=None)
        return best if best is not None and costs[best] <= best.heat and budget.cost(best) <= balance else None

    def _start(self) -> None:
        if self._is_working or self._stops or sys.is_finalizing():
            return
        thread = threading.Thread(target=self._work, name="fastsite-compiler", daemon=True)
        own_size = threading.stack_size(STACK_SIZE)
        try:
            self._thread = thread
            # If no thread can be had, the functions stay interpreted for now.
            with suppress(RuntimeError):
                thread.start()
        finally:
            self._is_working = thread.is_alive()
            threading.stack_size(own_size)

    def _next_job(self) -> Job | None:
        with self._lock:
            job = None
            if self._stops:
                pass
            elif self._ordered:
                job = self._ordered.pop(0)
            elif code := self._choose():
                job = code, _cause(code)
            self._is_working = job is not None
            return job

    def _work(self) -> None:
        try:
            while job := self._next_job():
                self._run(*job)
        except BaseException:
            self._is_working = False
            raise

    def _run(self, code: TieredCode, cause: str) -> None:
        try:
            claim_right_of_way(RIGHT_OF_WAY)
            start = thread_time()
            from ..native import engine
            from .promotion import promote

            if not self._is_loaded and has_llvm():
                engine.load()
            self._is_loaded = True
            loaded, llvm_before = thread_time(), turns.seconds_in_llvm
            promote(code, cause)
            in_llvm = turns.seconds_in_llvm - llvm_before
            with self._lock:
                self._budget.spend(loaded - start)
                self._budget.settle(code, max(thread_time() - loaded - in_llvm, 0), in_llvm)
        finally:
            claim_right_of_way(0)
            code.withdraw()


def _join(thread: threading.Thread | None, timeout: float | None) -> None:
    if thread is not None and thread.is_alive() and thread is not threading.current_thread():
        thread.join(timeout)


def _waiting() -> list[TieredCode]:
    """The candidates, hottest first."""
    codes = [code for reference in candidates.copy().values() if (code := reference()) is not None]
    return sorted([code for code in codes if code.policy_in_force.tier != "interpret"], key=lambda code: -code.heat)


def _cause(code: TieredCode) -> str:
    return f"after {code.heat * 1e3:.0f} ms in the interpreter"


scheduler = Scheduler()
# Python warns of a fork while there are other threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=scheduler.stop, after_in_parent=scheduler.resume, after_in_child=scheduler.resume_in_child
    )


def finish_compiling(timeout: float | None = None) -> bool:
    """Compile every function that has become warm, whatever that costs, and wait. False if `timeout` came first."""
    return scheduler.finish(timeout)
