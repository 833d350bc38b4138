"""Writes one LLVM function as text. An operand is a string: a name, which starts with `%`, or a literal."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TRUE, FALSE = "true", "false"
KERNEL_VARIABLE = "%kernel"
LOOPS_FOLLOW = "; A second module: the loops to vectorize"
_WEIGHTS = {True: ", !prof !0", False: ", !prof !1", None: ""}
_METADATA = '!0 = !{!"branch_weights", i32 2000, i32 1}\n!1 = !{!"branch_weights", i32 1, i32 2000}\n'
_POINTER_PREFIX, _POINTER_SUFFIX = "inttoptr (i64 ", " to ptr)"


def pointer_literal(address: int) -> str:
    return f"{_POINTER_PREFIX}{address}{_POINTER_SUFFIX}"


def address_of(obj: object) -> str:
    return pointer_literal(id(obj))


def integer_literal(number: int) -> str:
    """The low 64 bits, as a signed number."""
    return str((number + 2**63) % 2**64 - 2**63)


def float_literal(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex()


def is_literal(operand: str) -> bool:
    return operand[0] != "%"


def bits_of(literal: str) -> int:
    return int(integer_literal(int(literal.removeprefix(_POINTER_PREFIX).removesuffix(_POINTER_SUFFIX), 0)))


class Phi:
    def __init__(self, name: str, kind: str) -> None:
        self.name, self.kind = name, kind
        self.sources: list[tuple[str, Block]] = []

    def __str__(self) -> str:
        sources = ", ".join([f"[{operand}, %{block.label}]" for operand, block in self.sources])
        return f"{self.name} = phi {self.kind} {sources}"


class Block:
    __slots__ = ("label", "lines")

    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[str | Phi] = []


class Text:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.declarations: dict[str, str] = {}
        self.loops: dict[str, str] = {}  # the functions that `outline` has made, by name
        self.count = 0
        self.block = self.new_block()

    def render(self, signature: str) -> str:
        parts = [*self.declarations.values(), f"define {signature} nounwind {{"]
        for block in self.blocks:
            parts.append("\n  ".join([f"{block.label}:", *map(str, block.lines)]))
        parts += "}", _METADATA
        if self.loops:
            others = [line for name, line in self.declarations.items() if name not in self.loops]
            parts += LOOPS_FOLLOW, *others, *self.loops.values(), _METADATA
        return "\n".join(parts)

    def new_block(self) -> Block:
        self.count += 1
        self.blocks.append(Block(f"b{self.count}"))
        return self.blocks[-1]

    def emit(self, line: str) -> None:
        self.block.lines.append(line)

    def op(self, text: str) -> str:
        self.count += 1
        name = f"%v{self.count}"
        self.block.lines.append(f"{name} = {text}")
        return name

    def phi(self, kind: str, *sources: tuple[str, Block]) -> Phi:
        self.count += 1
        phi = Phi(f"%v{self.count}", kind)
        phi.sources += sources
        self.block.lines.append(phi)
        return phi

    def place(self, base: str, offset: int | str) -> str:
        return self.op(f"getelementptr i8, ptr {base}, i64 {offset}") if offset else base

    def load(self, kind: str, base: str, offset: int = 0) -> str:
        return self.op(f"load {kind}, ptr {self.place(base, offset)}")

    def store(self, kind: str, operand: str, base: str, offset: int = 0) -> None:
        self.emit(f"store {kind} {operand}, ptr {self.place(base, offset)}")

    def call(self, kind: str, function: str, *arguments: str) -> str:
        """Calls a helper or an intrinsic. Each argument is its type, a space and an operand."""
        if function not in self.declarations:
            kinds = ", ".join([argument.partition(" ")[0] for argument in arguments])
            attributes = "" if function.startswith("llvm.") else " nounwind nonlazybind"
            self.declarations[function] = f"declare {kind} @{function}({kinds}){attributes}"
        text = f"call {kind} @{function}({', '.join(arguments)})"
        if kind != "void":
            return self.op(text)
        self.emit(text)
        return ""

    def helper_address(self, function: str) -> str:
        self.declarations.setdefault(function, f"@{function} = external global i8")
        return f"@{function}"

    def ask(self, function: str, *arguments: str) -> str:
        """Calls a helper that answers yes or no."""
        return self.compare("ne", "i32", self.call("i32", function, *arguments), 0)

    def compare(self, test: str, kind: str, left: str | int, right: str | int) -> str:
        return self.op(f"{'fcmp' if kind == 'double' else 'icmp'} {test} {kind} {left}, {right}")

    def select(self, condition: str, kind: str, yes: str | int, no: str | int) -> str:
        if is_literal(condition):
            return str(yes if condition == TRUE else no)
        return self.op(f"select i1 {condition}, {kind} {yes}, {kind} {no}")

    def negate(self, condition: str) -> str:
        if is_literal(condition):
            return FALSE if condition == TRUE else TRUE
        return self.op(f"xor i1 {condition}, true")

    def jump(self, target: Block) -> None:
        self.emit(f"br label %{target.label}")

    def branch(self, condition: str, yes: Block, no: Block, likely: bool | None = None) -> None:
        self.emit(f"br i1 {condition}, label %{yes.label}, label %{no.label}{_WEIGHTS[likely]}")

    def fork(self, condition: str, likely: bool | None = None) -> Block:
        """Goes on where the condition holds, and gives the block where it does not."""
        yes, no = self.new_block(), self.new_block()
        self.branch(condition, yes, no, likely)
        self.block = yes
        return no

    @contextmanager
    def when(self, condition: str, likely: bool | None = None) -> Iterator[None]:
        """What is written inside runs on a condition, so it must not change what is known of the registers."""
        after = self.fork(condition, likely)
        yield
        self.jump(after)
        self.block = after

    def either(
        self, condition: str, kind: str, yes: Callable[[], str], no: Callable[[], str], likely: bool | None = None
    ) -> str:
        """The operand that one of two functions gives. They are bound as the inside of `when` is."""
        other, after = self.fork(condition, likely), self.new_block()
        first = yes(), self.block
        self.jump(after)
        self.block = other
        second = no(), self.block
        self.jump(after)
        self.block = after
        return self.phi(kind, first, second).name
