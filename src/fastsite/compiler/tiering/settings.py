"""The choice of tier, for one function or for the process."""

from __future__ import annotations

import os
import sys
from typing import Any

TIERS = ("auto", "interpret", "native")
MISSING_LLVM = "the native tier needs llvmlite: pip install 'fastsite[jit]'"
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30}


class Policy:
    """When a function is compiled: never, after `threshold` calls or iterations, or else once that would pay."""

    __slots__ = ("threshold", "tier")

    def __init__(self, tier: str = "auto", threshold: int | None = None) -> None:
        if tier not in TIERS:
            raise ValueError(f"there is no tier {tier!r}: choose 'auto', 'interpret' or 'native'")
        if threshold is not None:
            _check_count("threshold", threshold)
            if tier != "auto":
                raise ValueError(f"a threshold says when to change tier, so it cannot go with tier={tier!r}")
        if tier == "native" and not has_llvm():
            raise ImportError(MISSING_LLVM, name="llvmlite")
        self.tier, self.threshold = tier, threshold

    @property
    def count(self) -> int | None:
        """How many calls, or iterations, are interpreted first. None if that is not decided by counting."""
        return 0 if self.tier == "native" else self.threshold

    def __str__(self) -> str:
        return f"tier={self.tier!r}" if self.threshold is None else f"threshold={self.threshold}"


def has_llvm() -> bool:
    """Whether llvmlite is installed. This does not load it."""
    if "llvmlite" in sys.modules:
        return sys.modules["llvmlite"] is not None
    from importlib.util import find_spec

    return find_spec("llvmlite") is not None


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    if value < 0:
        raise ValueError(f"{name} must be zero or more, not {value}")


class Settings:
    def __init__(self) -> None:
        self.policy = _policy_from(os.environ.get("FASTSITE_TIER", "").strip() or "auto")
        self.code_memory = _bytes_from(os.environ.get("FASTSITE_CODE_MEMORY", "").strip() or "256M")
        self.size_limit = 2000

    def as_options(self) -> dict[str, Any]:
        return {
            "tier": self.policy.tier,
            "threshold": self.policy.threshold,
            "code_memory": self.code_memory,
            "size_limit": self.size_limit,
        }


def _policy_from(text: str) -> Policy:
    name, _, count = text.partition("=")
    if name == "threshold" and count.isdecimal():
        return Policy(threshold=int(count))
    if text not in TIERS:
        raise ValueError(f"FASTSITE_TIER must be auto, interpret, native or threshold=N, not {text!r}")
    return Policy(text)


def _bytes_from(text: str) -> int:
    unit = _UNITS.get(text[-1].upper())
    count = text[:-1] if unit else text
    if not count.isdecimal():
        raise ValueError(f"FASTSITE_CODE_MEMORY must be a number of bytes, such as 500000 or 64M, not {text!r}")
    return int(count) * (unit or 1)


settings = Settings()


def configure(
    *,
    tier: str | None = None,
    threshold: int | None = None,
    code_memory: int | None = None,
    size_limit: int | None = None,
) -> dict[str, Any]:
    """Change the defaults of the process, and return the options that would restore them.

    `tier` and `threshold` are for the functions that chose neither and have not yet been called. `code_memory` caps the
    bytes of machine code, and a function of more than `size_limit` instructions of IR stays interpreted.
    """
    previous = settings.as_options()
    policy = (
        settings.policy if tier is None and threshold is None else Policy("auto" if tier is None else tier, threshold)
    )
    counts = {"code_memory": code_memory, "size_limit": size_limit}
    given = {name: value for name, value in counts.items() if value is not None}
    for name, value in given.items():
        _check_count(name, value)
    vars(settings).update(given, policy=policy)
    return previous
