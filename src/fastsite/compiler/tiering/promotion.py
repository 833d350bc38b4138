"""One attempt to move a function to native code, and the running totals of such attempts."""

from __future__ import annotations

import warnings
from contextlib import suppress
from time import thread_time
from weakref import ref

from ..._fastsite import stack_room
from .. import native
from ..native import engine
from ..native.turns import lock, turn
from .settings import MISSING_LLVM, has_llvm, settings
from .tiered_code import MOST_COMPILATIONS, TieredCode

# LLVM recurses, and does not check its stack.
LEAST_STACK = 512 * 1024


class Totals:
    def __init__(self) -> None:
        self.compilations = self.recompilations = self.refusals = self.failures = 0
        self.seconds = 0.0
        self.promoted: set[ref[TieredCode]] = set()


totals = Totals()
_under_way: list[TieredCode] = []


def promote(code: TieredCode, cause: str, draft: bool = False) -> None:
    """Compile the code, or else note why it stays interpreted."""
    with lock:
        if code.is_native:
            return
        start = thread_time()
        try:
            _under_way.append(code)
            if refusal := _attempt(code, draft):
                totals.refusals += 1
                code.note(f"stays interpreted: {refusal}")
            else:
                totals.compilations += 1
                totals.recompilations += code.compilations > 1
                totals.promoted.add(ref(code, totals.promoted.discard))
                code.note(f"{'drafted' if draft else 'compiled'} in {_since(start)}, {cause}")
        finally:
            _under_way.clear()
            totals.seconds += thread_time() - start


def _attempt(code: TieredCode, draft: bool) -> str | None:
    if not has_llvm():
        return MISSING_LLVM
    if code.length > settings.size_limit:
        return f"it has {code.length:,} instructions, and size_limit is {settings.size_limit:,}"
    try:
        native.compile_code(code, code.compilations + 1 < MOST_COMPILATIONS, draft)
        code.compilations += 1
    except engine.OutOfCodeMemory as error:
        return str(error)
    except Exception as error:
        if _came_from_outside(error):
            raise
        totals.failures += 1
        warnings.warn(f"{code!r} could not be compiled, and stays interpreted: {error!r}", RuntimeWarning, stacklevel=1)
        return f"the compiler failed with {error!r}"
    return None


def _since(start: float) -> str:
    return f"{(thread_time() - start) * 1e3:.0f} ms"


def refine(code: TieredCode) -> None:
    start = thread_time()
    with lock, suppress(engine.OutOfCodeMemory):
        if code.is_draft and code.native_versions:
            code.native_versions[-1].refine(code)
            if code.is_native:
                code.note(f"refined in {_since(start)}")
    totals.seconds += thread_time() - start


def _came_from_outside(error: Exception) -> bool:
    """Whether a signal handler raised this, as one for a timeout does. It then belongs to the program."""
    import signal

    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    codes = [getattr(handler, "__code__", None) for handler in handlers]
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_code not in codes:
        entry = entry.tb_next
    return entry is not None


def promote_in_passing(code: TieredCode) -> None:
    """Compile code that is about to run on this thread, because its count has run out."""
    cause = f"for {code.policy_in_force}"
    if stack_room() < LEAST_STACK:
        from .scheduler import scheduler

        scheduler.insist(code, cause)
        return
    with turn():
        try:
            if _under_way:  # a finalizer or a signal handler has interrupted this thread's own compilation
                code.count_steps(0)
            else:
                promote(code, cause)
        except BaseException:
            code.count_steps(0)
            raise
