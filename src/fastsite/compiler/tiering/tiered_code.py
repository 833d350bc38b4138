"""The part of a function's code that tiering keeps, and that the core calls as the function runs."""

from __future__ import annotations

import atexit
import sys
from _weakref import ref
from time import monotonic
from typing import TYPE_CHECKING

from ..._fastsite import Code, stack_room, total_heat
from .settings import Policy, settings

if TYPE_CHECKING:
    from ..native.engine import MachineCode

# A function becomes a candidate after so many seconds in the interpreter, and asks again after each as many more.
WARM = 0.001
# Until all functions together have had so many seconds there, not even the scheduler is loaded.
QUIET = 0.1
# The last of these does not speculate, so it has no cause to leave.
MOST_COMPILATIONS = 5
# A function that has left native code is interpreted for at least so many steps, to learn what has changed.
STEPS_TO_LEARN = 20
# With fewer bytes of C stack than this, a guest does not even import modules on behalf of tiering.
STACK_TO_IMPORT = 48 * 1024

IMPORTED_AT = monotonic()

candidates: dict[int, ref[TieredCode]] = {}
"""The warm functions that wait for the scheduler, by their code's id."""
_exited = False


class TieredCode(Code):
    __slots__ = ("__weakref__", "compilations", "history", "policy")

    def __init__(self) -> None:
        self.policy: Policy | None = None
        """None leaves the choice to the process."""
        self.compilations = 0
        self.history: tuple[str, ...] = ()
        """Each change of tier, or refusal of one, with its reason."""

    @property
    def tier(self) -> str:
        """Where its calls and loops run now: "interpret" or "native"."""
        return "native" if self.is_native else "interpret"

    @property
    def machine_code(self) -> MachineCode | None:
        return self.native_versions[-1].machine_code if self.native_versions and self.is_native else None

    @property
    def is_draft(self) -> bool:
        machine_code = self.machine_code
        return machine_code is not None and not machine_code.effort

    @property
    def policy_in_force(self) -> Policy:
        return self.policy or settings.policy

    @property
    def is_refused(self) -> bool:
        return bool(self.history) and self.history[-1].startswith("stays interpreted")

    def note(self, event: str) -> None:
        if self.history[-1:] != (event,):
            self.history = (*self.history[-4 * MOST_COMPILATIONS :], event)

    def begin_tiering(self) -> None:
        """Start to measure or to count, as the policy asks."""
        policy = self.policy_in_force
        if policy.count is not None:
            self.count_steps(max(policy.count, STEPS_TO_LEARN) if self.compilations else policy.count)
        elif policy.tier == "auto":
            self.watch_heat(WARM)

    def warmed(self) -> None:
        """The core calls this when the heat that `watch_heat` asked for has been reached."""
        if self.is_native or self.is_refused or self.policy_in_force.tier == "interpret":
            return
        self.watch_heat(WARM)
        self.propose()
        if total_heat() >= QUIET and not _exited and stack_room() >= STACK_TO_IMPORT:
            from .scheduler import scheduler

            scheduler.review()

    def propose(self) -> None:
        key, forget = id(self), candidates.pop
        if key not in candidates:
            candidates[key] = ref(self, lambda _: forget(key, None))

    def withdraw(self) -> None:
        """It waits no more, until it has been warmed again."""
        candidates.pop(id(self), None)

    def inlined(self) -> list[TieredCode]:
        """The callees that its latest machine code has copies of, as far as its guards show."""
        codes = {risk.code for version in (self.native_versions or [])[-1:] for risk in version.risks}
        return [code for code in codes if isinstance(code, TieredCode) and code is not self]

    def cool(self) -> None:
        """Forget the time that it has taken."""
        self.withdraw()
        self.heat = self.sampled_steps = 0.0

    def counted(self) -> None:
        """The core calls this at the first call or iteration past those that `count_steps` allowed."""
        if stack_room() < STACK_TO_IMPORT:
            self.count_steps(0)
            return
        from .promotion import promote_in_passing

        promote_in_passing(self)

    def left_native(self, reason: str) -> None:
        """The native tier calls this when it has given up the function's machine code."""
        self.note(f"left native code: {reason}")
        if self.compilations >= MOST_COMPILATIONS:
            self.note(f"stays interpreted: it has been compiled {self.compilations} times")
        else:
            self.cool()
            self.begin_tiering()


@atexit.register
def _stop_scheduler() -> None:
    """LLVM's destructors must not run while it does. The scheduler may load too late to register this itself."""
    global _exited
    _exited = True
    if module := sys.modules.get(f"{__package__}.scheduler"):
        module.scheduler.stop()
