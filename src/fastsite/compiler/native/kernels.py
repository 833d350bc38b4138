"""Finds the kernels of a function: nests of loops that use nothing but typed registers and the items of arrays.

No other code can run in a kernel, so its arrays stay where they are and each of its iterations is brief.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..ir import Instruction, successors

# So many iterations take well under a switch interval. Under a limit there is no fuel, since each step must be counted.
FUEL = 65536


class Access(NamedTuple):
    """A use of an array's items."""

    array: int  # the operand
    cls: type
    is_writing: bool


class Kernel(NamedTuple):
    header: int  # of its outermost loop
    accesses: tuple[Access, ...]  # one for each array: for writing, if any is


class CountedLoop(NamedTuple):
    """An innermost loop, `while counter < stop: body; counter += step`, that uses arrays."""

    counter: int
    stop: int
    step: int
    body: range
    written: frozenset[int]  # the operands


def access_of(instruction: Instruction) -> tuple[Access, int] | None:
    """With the operand for the index."""
    name, operands = instruction.operation.name, instruction.operands
    if name in ("load_int", "load_float"):
        return Access(operands[1], operands[3], False), operands[2]
    if name in ("store_int", "store_float"):
        return Access(operands[1], operands[0], True), operands[2]
    return None


def find_kernels(listing: list[Instruction]) -> dict[int, Kernel]:
    """By the index of each instruction in one. The ways out of a loop are not in it."""
    kernels: dict[int, Kernel] = {}
    last_edges = {each.operands[0]: index for index, each in enumerate(listing) if each.operation.name == "loop"}
    for header, last in sorted(last_edges.items()):
        # A `goto` can make loops overlap without one being inside the other.
        is_nest = all(edge <= last for other, edge in last_edges.items() if header < other <= last)
        if header in kernels or not is_nest:
            continue
        members = _going_round(listing, header, last)
        accesses = [found[0] for index in members if (found := access_of(listing[index]))]
        arrays = {access.array for access in accesses}
        if header in members and all(_is_typed(listing[index], arrays) for index in members):
            widest = {access[:2]: access for access in sorted(accesses, key=lambda access: access.is_writing)}
            kernel = Kernel(header, tuple(widest.values()))
            kernels.update(dict.fromkeys(members, kernel))
    return kernels


def loop_at(listing: list[Instruction], header: int) -> range:
    """From a header to its last edge."""
    edges = [
        index for index, each in enumerate(listing) if each.operation.name == "loop" and each.operands[0] == header
    ]
    return range(header, edges[-1] + 1)


def written_by(listing: list[Instruction], indexes: Iterable[int]) -> frozenset[int]:
    """The operands for the typed registers."""
    return frozenset([operand for index in indexes for letter, operand in listing[index].lettered() if letter in "IF"])


def _going_round(listing: list[Instruction], header: int, last: int) -> list[int]:
    members: set[int] = set()
    for index in range(last, header - 1, -1):
        is_edge = listing[index].operation.name == "loop"
        if listing[index].operands[0] >= header if is_edge else not members.isdisjoint(successors(listing, index)):
            members.add(index)
    return sorted(members)


def _is_typed(instruction: Instruction, arrays: set[int]) -> bool:
    objects = [operand for letter, operand in instruction.lettered() if letter in "oO"]
    if access_of(instruction) or instruction.operation.name == "len":
        return objects[0] in arrays and not objects[0] & 1
    return not objects


def counted_loop(listing: list[Instruction], header: int) -> CountedLoop | None:
    last = next(index for index in range(header, len(listing)) if listing[index].operation.name == "loop")
    test, step, body = listing[header], listing[last - 1], range(header + 2, last - 1)
    if test.operation.name != "jump_lt" or test.operands[0] != header + 2 or listing[last].operands[0] != header:
        return None
    _, counter, stop = test.operands
    if step.operation.name not in ("add_int", "wrapping_add") or step.operands[:2] != (counter, counter):
        return None
    written = written_by(listing, body)
    if counter in written or not (written | {counter}).isdisjoint([stop, step.operands[2]]):
        return None
    if not any(access_of(listing[index]) for index in body):
        return None
    return CountedLoop(counter, stop, step.operands[2], body, written | {counter})


def is_safe_increment(listing: list[Instruction], index: int) -> bool:
    """Whether this adds to a counter just before its loop's edge, having come by the test `counter < stop`."""
    step, edge = listing[index], listing[index + 1]
    if edge.operation.name != "loop" or step.operands[0] != step.operands[1]:
        return False
    header = edge.operands[0]
    test, body = listing[header], range(header + 2, index + 1)
    if test.operation.name != "jump_lt" or test.operands[:2] != (body.start, step.operands[0]):
        return False
    others = [each for each in range(len(listing)) if each not in body and each != header]
    is_entered = any(
        target in body for each in others for target in [*successors(listing, each), listing[each].handler]
    )
    return not is_entered and step.operands[0] not in written_by(listing, body[:-1])
