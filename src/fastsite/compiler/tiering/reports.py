"""What `stats` says of the process, and `explain` of a function's tier."""

from __future__ import annotations

import sys
from typing import Any

from ..._fastsite import total_heat
from ..native import engine
from .promotion import totals
from .settings import MISSING_LLVM, has_llvm, settings
from .tiered_code import TieredCode, candidates


def stats() -> dict[str, Any]:
    """The settings of the process and what its tiers have done, as plain data."""
    engine.memory.sweep()
    promoted = [reference() for reference in totals.promoted.copy()]
    return {
        "settings": settings.as_options(),
        "llvm_loaded": f"{engine.__package__}.llvm" in sys.modules,
        "interpreted_seconds": total_heat(),
        "waiting_functions": len(candidates),
        "native_functions": sum([code is not None and code.is_native for code in promoted]),
        "code_bytes": engine.memory.used,
        "compilations": totals.compilations,
        "recompilations": totals.recompilations,
        "refusals": totals.refusals,
        "failures": totals.failures,
        "compile_seconds": totals.seconds,
    }


def describe_tier(code: TieredCode) -> str:
    """The tier on one line, and then the reasons for it, oldest first."""
    reasons = list(code.history)
    if not code.is_native and not code.is_refused:
        reasons.append(_why_not_yet(code))
    return "\n".join([code.tier, *reasons])


def _why_not_yet(code: TieredCode) -> str:
    policy = code.policy_in_force
    if policy.tier == "interpret":
        return f"stays interpreted, for {policy}"
    if not has_llvm():
        return f"stays interpreted: {MISSING_LLVM}"
    if policy.count is not None:
        return f"counting calls and iterations, for {policy}"
    return f"{code.heat * 1e3:.0f} ms in the interpreter would not yet pay for compiling it"
