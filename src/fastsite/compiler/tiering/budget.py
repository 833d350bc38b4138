"""How much of the program's time compiling in the background may take.

Compiling spends from a purse. A small share of the time that passes goes into it, so that a program which gains nothing
loses little; and so does a low estimate of what the compiled functions are saving.
"""

from __future__ import annotations

import os
from time import monotonic, thread_time

from ..._fastsite import total_heat, total_pause
from ..native import turns
from .tiered_code import TieredCode

SHARE_OF_TIME = 0.07
# Native code saves at least this much of each step, though never more than this share of a function's time.
SAVED_PER_STEP = 15e-9
MOST_SHARE_SAVED = 0.5
# A function is trusted to go on running for so many times as long as it has run already.
HORIZON = 3
# After a pause a guest runs for as long again, and in that time the compiler may still have the GIL for half.
LOSS_PER_PAUSE = 1.5

# Guesses, in seconds. A draft that turns out dearer is held up on its way.
COST_OF_LOADING = 0.045
COST_OF_UNLOADING = 0.02
COST_OF_FUNCTION = 0.003
COST_OF_INSTRUCTION = 0.0003
COST_OF_REFINING_A_LINE = 15e-6


def cost_of_draft(code: TieredCode) -> float:
    return COST_OF_FUNCTION + COST_OF_INSTRUCTION * code.length


def cost_of_refining(code: TieredCode) -> float:
    """This is LLVM's time. It cannot be cut short, so a program that ends meanwhile waits for it."""
    lines = machine_code.text.count("\n") if (machine_code := code.machine_code) else 0
    return COST_OF_FUNCTION + COST_OF_REFINING_A_LINE * lines


def return_on_draft(code: TieredCode) -> float:
    """The time that a function has taken for each second that compiling it would. It halves with each attempt."""
    return code.heat / cost_of_draft(code) / (1 << code.compilations)


def return_on_refining(code: TieredCode) -> float:
    """It saves less than the draft did, but with a core to spare the program does not wait for it."""
    return code.heat / cost_of_refining(code) * (2 if _has_spare_core() else 0.3)


def _has_spare_core() -> bool:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) > 1


class Budget:
    def __init__(self, since: float) -> None:
        self._start, self._updated = monotonic() - total_heat(), since
        self._purse, self._paid = -COST_OF_UNLOADING, 0.0
        self._meters = 0.0, 0.0
        self._savings: list[tuple[float, float]] = []
        """For each function compiled lately: the seconds that it saves each second, and until when."""
        self._is_llvm_free = False

    def balance(self) -> float:
        now, then = monotonic(), self._updated
        self._purse += SHARE_OF_TIME * (now - then)
        self._purse += sum([rate * (min(now, end) - then) for rate, end in self._savings])
        self._savings = [(rate, end) for rate, end in self._savings if end > now]
        self._updated = now
        return self._purse

    def _read_meters(self) -> tuple[float, float]:
        return thread_time() - (turns.seconds_without_gil if self._is_llvm_free else 0), LOSS_PER_PAUSE * total_pause()

    def start_meter(self) -> None:
        """Begin to count this thread's time."""
        self._is_llvm_free = _has_spare_core()
        self._meters = self._read_meters()
        self._paid = 0.0

    def charge(self) -> float:
        """Pay for this thread's time so far, and give what was left as of the last `balance`."""
        # On a busy machine, guests stand back for longer than this thread runs.
        due = max([now - start for now, start in zip(self._read_meters(), self._meters, strict=True)])
        self._purse, self._paid = self._purse + self._paid - due, due
        return self._purse

    def expect_savings(self, codes: list[TieredCode]) -> None:
        self.balance()
        age = self._updated - self._start
        saved = sum([min(code.sampled_steps * SAVED_PER_STEP, code.heat * MOST_SHARE_SAVED) for code in codes])
        self._savings.append((min(saved / age, MOST_SHARE_SAVED), self._updated + HORIZON * age))
