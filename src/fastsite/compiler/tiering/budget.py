"""How much of the program's time compiling may take.

Compiling spends from a purse. A small share of the time that passes goes into it, so that a program which gains nothing
loses little; and so does a low estimate of what the compiled functions are saving.
"""

from __future__ import annotations

import os
from time import monotonic

from ..._fastsite import total_heat
from .tiered_code import TieredCode

SHARE_OF_TIME = 0.06
# Native code saves at least this much of each step, though never more than this share of a function's time.
SAVED_PER_STEP = 10e-9
MOST_SHARE_SAVED = 0.5
# A function is trusted to go on running for so many times as long as it has run already.
HORIZON = 3

# First guesses, in seconds. Measurements scale the cost of compiling from there.
COST_OF_LOADING = 0.05
COST_OF_FUNCTION = 0.003
COST_OF_INSTRUCTION = 0.0005


def _has_spare_core() -> bool:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) > 1


class Budget:
    def __init__(self) -> None:
        self._start = self._updated = monotonic() - total_heat()
        self._purse = 0.0
        self._savings: list[tuple[float, float]] = []
        """For each function compiled lately: the seconds that it saves each second, and until when."""
        self._guessed = self._in_python = self._in_llvm = 0.0

    @staticmethod
    def _guess(code: TieredCode) -> float:
        return COST_OF_FUNCTION + COST_OF_INSTRUCTION * code.length

    def _burden(self, in_python: float, in_llvm: float, share_of_llvm: float) -> float:
        """LLVM runs without the GIL, so with a core to spare only some of its time is the program's loss."""
        return in_python + in_llvm * (share_of_llvm if _has_spare_core() else 1)

    def cost(self, code: TieredCode) -> float:
        """What the program would lose by compiling this now. If it ends meanwhile, it waits for LLVM."""
        prior = 0.02
        scale = self._guess(code) / (self._guessed + prior)
        return self._burden((self._in_python + prior / 3) * scale, (self._in_llvm + prior * 2 / 3) * scale, 0.25)

    def balance(self) -> float:
        now, then = monotonic(), self._updated
        self._purse += SHARE_OF_TIME * (now - then)
        self._purse += sum([rate * (min(now, end) - then) for rate, end in self._savings])
        self._savings = [(rate, end) for rate, end in self._savings if end > now]
        self._updated = now
        return self._purse

    def spend(self, seconds: float) -> None:
        self._purse -= seconds

    def settle(self, code: TieredCode, in_python: float, in_llvm: float) -> None:
        """Account for a compilation that took so long."""
        self.balance()
        self.spend(self._burden(in_python, in_llvm, 0))
        if code.is_native:
            self._guessed += self._guess(code)
            self._in_python += in_python
            self._in_llvm += in_llvm
            age = self._updated - self._start
            saved = min(code.sampled_steps * SAVED_PER_STEP, code.heat * MOST_SHARE_SAVED)
            self._savings.append((saved / age, self._updated + HORIZON * age))
