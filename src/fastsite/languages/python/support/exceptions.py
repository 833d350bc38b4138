"""The bookkeeping of a bare `raise` and of `except*`."""

from __future__ import annotations

import sys
from types import TracebackType
from typing import Any

__guest_helpers__ = True


def being_handled() -> BaseException:
    error = sys.exception()
    if error is None:
        raise RuntimeError("No active exception to reraise")
    return error


class Unchanged:
    """Remembers what raising an exception would change in it."""

    def __init__(self, error: BaseException) -> None:
        self.error, self.traceback, self.context = error, error.__traceback__, error.__context__

    def restore(self) -> None:
        self.error.__traceback__, self.error.__context__ = self.traceback, self.context


class GroupHandling:
    """One exception, as the `except*` clauses of a `try` take it apart."""

    def __init__(self, error: BaseException) -> None:
        self.original = error
        self.rest: BaseException | None = error
        self.raised: list[BaseException] = []

    def take(self, classes: Any) -> BaseException | None:
        """The group that one clause handles, if any."""
        listed = classes if isinstance(classes, tuple) else (classes,)
        if not all(isinstance(cls, type) and issubclass(cls, BaseException) for cls in listed):
            raise TypeError("catching classes that do not inherit from BaseException is not allowed")
        if any(issubclass(cls, BaseExceptionGroup) for cls in listed):
            raise TypeError("catching ExceptionGroups with except* is not allowed. Use except instead.")
        rest = self.rest
        if rest is not None and any(cls in type(rest).__mro__ for cls in listed):
            self.rest = None
            if isinstance(rest, BaseExceptionGroup):
                return rest
            wrapped = BaseExceptionGroup("", (rest,))
            if sys.version_info >= (3, 12):
                guest = sys._getframe(1)
                wrapped.__traceback__ = TracebackType(None, guest, guest.f_lasti, guest.f_lineno)
            return wrapped
        if not isinstance(rest, BaseExceptionGroup):
            return None
        pair: tuple[BaseException | None, ...] = rest.split(classes)
        if type(pair) is not tuple:
            raise TypeError(f"{type(rest).__name__}.split must return a tuple, not {type(pair).__name__}")
        if len(pair) < 2:
            raise TypeError(f"{type(rest).__name__}.split must return a 2-tuple, got tuple of size {len(pair)}")
        if pair[0] is not None:
            self.rest = pair[1]
        return pair[0]

    def note_raised(self, error: BaseException) -> None:
        self.raised.append(error)

    def outcome(self) -> BaseException | None:
        """What leaves the `try`: the new exceptions, and the parts of the original that were left or raised again."""
        original, errors = self.original, self.raised if self.rest is None else [*self.raised, self.rest]
        if not errors or not isinstance(original, BaseExceptionGroup):
            return errors[0] if errors else None
        new = [error for error in errors if not _has_same_history(error, original)]
        kept = {id(leaf) for error in errors if _has_same_history(error, original) for leaf in _leaves(error)}
        old = BaseExceptionGroup.subgroup(original, lambda error: id(error) in kept) if kept else None
        errors = new if old is None else [*new, old]
        return BaseExceptionGroup("", errors) if len(errors) > 1 else errors[0] if errors else None


def _has_same_history(one: BaseException, other: BaseException) -> bool:
    return all(getattr(one, name) is getattr(other, name) for name in ("__traceback__", "__cause__", "__context__"))


def _leaves(error: BaseException) -> list[BaseException]:
    if not isinstance(error, BaseExceptionGroup):
        return [error]
    return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
