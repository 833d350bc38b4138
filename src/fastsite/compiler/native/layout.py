"""What machine code knows of the core and of CPython: offsets, tags and the addresses of helpers."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace

from ..._fastsite import is_immortal, native_helpers, native_layout

L = SimpleNamespace(**native_layout())
HELPERS = native_helpers()
WORD = 8

__all__ = ["HELPERS", "WORD", "L", "basic_size_of", "flags_of", "is_immortal", "offset_of"]


# A metaclass may hide these attributes.
flags_of: Callable[[type], int] = vars(type)["__flags__"].__get__
basic_size_of: Callable[[type], int] = vars(type)["__basicsize__"].__get__


def offset_of(register: int) -> int:
    """Where a register is, from the header of its frame."""
    return register * WORD + (L.frame_size if register >= 0 else 0)
