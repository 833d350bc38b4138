"""Registers Array and Vector with the ABCs. That would be a fifth of the core's import, so it waits for first use."""

from collections.abc import MutableSequence, Sequence

from .._fastsite import Array as Array
from .._fastsite import Vector as Vector

Sequence.register(Array)
MutableSequence.register(Vector)
