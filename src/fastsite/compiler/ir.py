"""Reads assembled IR back: its instructions, its flow of control, and which registers are live where."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._fastsite import Binder, CallSite, Code, Operation
from ..expr import Span
from ..expr.printer import describe_value
from .emitter import Local
from .lowering import OPERATIONS


class Memo(NamedTuple):
    """What an instruction has found out about a class, which holds while the class has the version tag `key`."""

    kind: str
    """One of those in memos.pxi."""
    cls: Any
    """For a "callee", the first that was called: itself, or a closure's Code, or its class if neither can be kept."""
    key: int
    offset: int
    """The index of a slot's word or of an instance's value, or -1. For a "callee", whether it was a bound method."""
    value: Any
    """The class's member, or a "callee" that is never freed."""
    key_count: int
    """How many names the instances had between them; -1 if they can have none, and -2 if each has a dict."""
    of_class: bool
    """Whether the operand is `cls` itself, and not an instance of it."""
    form: str | None
    """What a site tests besides its first argument's tag. For "shape", "identity" and "code", `cls` is that thing."""
    form_key: int
    """The id of the "shape", or the tag of the "second_class"."""


class Instruction(NamedTuple):
    operation: Operation
    operands: tuple[Any, ...]
    """As the emitter writes them, but a label is the index of an instruction."""
    span: Span | None
    locals: Local | None
    handler: int | None
    """The index of the `catch` that an exception goes to."""
    seen: list[tuple[type, type]]
    """The pairs of classes whose primitive has run here; (object, object) stands for the general rule."""
    binder: Binder | None
    """The binder whose shortcut this is."""
    site: CallSite[Any] | None
    """The site of that binder, if the shortcut has ever had to fall back to it."""
    memos: list[Memo]
    operator: Operation | None = None
    """For a `site`, the operator whose primitives it runs in place, for the pairs in `seen`."""

    def lettered(self) -> Iterator[tuple[str, Any]]:
        """Each operand with its letter from the operation table."""
        letters = self.operation.operands
        listed = len(self.operands) - len(letters) + 1
        return zip(letters.replace("*", "o" * listed).replace("+", "O" * listed), self.operands, strict=True)

    def registers(self, letters: str) -> set[int]:
        return {operand >> 1 for letter, operand in self.lettered() if letter in letters}

    def emptied(self) -> set[int]:
        """The object registers that own nothing afterwards, unless they are written too."""
        if self.operation.name == "clear":
            return set(range(self.operands[0] >> 1, (self.operands[0] >> 1) + self.operands[1]))
        return {operand >> 1 for letter, operand in self.lettered() if letter == "o" and operand & 1}


class FrameState(NamedTuple):
    """The registers before an instruction: what code that enters or leaves a frame there must agree on."""

    live: frozenset[int]
    """Those whose value may still be read."""
    owned: frozenset[int]
    """The object registers that may hold a reference, which is the frame's to release whether or not it is live."""


def instructions(code: Code) -> list[Instruction]:
    return [
        Instruction(
            OPERATIONS[name],
            tuple(operands),
            place and place[1],
            place and place[2],
            handler,
            seen,
            *code.fallback_at(index),
            [Memo(*each) for each in code.memos_at(index)],
            OPERATIONS.get(code.operator_at(index) or ""),
        )
        for index, ((name, *operands), place, handler, seen) in enumerate(code.instructions())
    ]


def successors(listing: list[Instruction], index: int) -> list[int]:
    """Where control can go from an instruction, other than by an exception."""
    instruction = listing[index]
    if instruction.operation.name == "jump_table":
        return list(range(index + 1, index + 2 + instruction.operands[1]))
    labels = [operand for letter, operand in instruction.lettered() if letter in "LB"]
    return labels if instruction.operation.ends_block else [index + 1, *labels]


def frame_states(code: Code) -> list[FrameState | None]:
    """The state before each instruction; None where it cannot be reached."""
    listing = instructions(code)
    edges = [list(_edges(listing, index, code.object_count)) for index in range(len(listing))]
    owned: dict[int, frozenset[int]] = {0: frozenset(range(code.parameter_count))}
    pending = [0]
    while pending:
        index = pending.pop()
        for target, emptied, written in edges[index]:
            after = owned[index] - emptied | {register for register in written if register >= 0}
            if target not in owned or not after <= owned[target]:
                owned[target] = after | owned.get(target, frozenset())
                pending.append(target)

    constants = {~index for index, kind in enumerate(code.kinds.decode()) if kind.islower()}
    live: list[frozenset[int]] = [frozenset()] * len(listing)
    changed = True
    while changed:
        changed = False
        for index in sorted(owned, reverse=True):
            before = frozenset(listing[index].registers("oif") - constants)
            before = before.union(*[live[target] - emptied - written for target, emptied, written in edges[index]])
            changed |= before != live[index]
            live[index] = before
    return [FrameState(live[index], owned[index]) if index in owned else None for index in range(len(listing))]


def _edges(listing: list[Instruction], index: int, object_count: int) -> Iterator[tuple[int, set[int], set[int]]]:
    """Each way on from an instruction, with the registers that are emptied and then written on that way."""
    instruction = listing[index]
    written = set() if instruction.operation.name in ("clear", "catch") else instruction.registers("OIF")
    for target in successors(listing, index):
        is_exhausted = instruction.operation.name == "advance" and target != index + 1
        yield target, instruction.emptied(), set() if is_exhausted else written
    if instruction.handler is not None and instruction.operation.helper is not None:
        caught = listing[instruction.handler].operands[0] >> 1
        yield instruction.handler, set(range(caught, object_count)), {caught}


def disassemble(code: Code) -> str:
    """One line for each instruction. `%n` is an object register, `#n` a typed one, and `^` marks what is consumed."""
    listing = instructions(code)
    lines, line = [], None
    for index, instruction in enumerate(listing):
        operands = ", ".join([_describe(code, letter, operand) for letter, operand in instruction.lettered()])
        notes = []
        if instruction.span is not None and instruction.span.line != line:
            line = instruction.span.line
            notes.append(f"line {line}")
        if instruction.handler is not None:
            notes.append(f"catch at {instruction.handler}")
        if instruction.binder is not None:
            notes.append(f"for {instruction.binder!r}")
        if instruction.memos:
            notes.append("rules " + " ".join(map(_describe_memo, instruction.memos)))
        elif instruction.seen and not instruction.operation.name.startswith("call"):
            notes.append("rules " + " ".join([f"({a.__name__}, {b.__name__})" for a, b in instruction.seen]))
        text = f"{index:4}  {instruction.operation.name} {operands}"
        lines.append(f"{text:48}  ; {'; '.join(notes)}" if notes else text.rstrip())
    return "\n".join(lines)


def _describe_memo(memo: Memo) -> str:
    return f"({getattr(memo.cls, '__name__', memo.cls)}: {memo.kind.replace('_', ' ')})"


def _describe(code: Code, letter: str, operand: Any) -> str:
    if letter in "LB":
        return f"->{operand}"
    if letter in "nxv":
        return str(operand)
    register = operand >> 1
    if register >= 0:
        return f"%{register}{'^' * (operand & 1)}"
    return f"#{~register}" if chr(code.kinds[~register]).isupper() else describe_value(code.values[~register])
