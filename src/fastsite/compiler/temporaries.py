"""Lets the last instruction that reads a front end's temporary take it over, which saves a box and a `clear`."""

from __future__ import annotations

from typing import Any

_LONGEST_BLOCK = 60
# For each operation that keeps an operand, where the operands that it only reads begin.
_FIRST_READ = {"move": 2, "setattr": 1, "setitem": 1, "store_cell": 1, "store_global": 1}
_DIRECTIVES = {"place", "binder", "region"}


def consume_at_last_use(program: list[tuple[Any, ...]], start: int, registers: list[int]) -> bool:
    """Changes the straight-line code from `start` on so that it empties all the registers, if it can."""
    if len(program) - start > _LONGEST_BLOCK:
        return False
    waiting, changed = set(registers), {}
    for index in range(len(program) - 1, start - 1, -1):
        item = program[index]
        if item[0] == "label":
            return False
        if item[0] in _DIRECTIVES or waiting.isdisjoint(item):
            continue
        used = [position for position, operand in enumerate(item) if operand in waiting]
        if used[0] < _FIRST_READ.get(item[0], len(item)) or len({item[position] for position in used}) < len(used):
            return False
        changed[index] = tuple([operand + 1 if operand in waiting else operand for operand in item])
        waiting.difference_update(item)
        if not waiting:
            for position, replacement in changed.items():
                program[position] = replacement
            return True
    return False
