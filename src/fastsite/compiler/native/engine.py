"""The engine: LLVM text in, callable addresses out, and the memory that this takes. LLVM loads at the first link."""

from __future__ import annotations

import mmap
import os
import weakref
from collections.abc import Collection, Mapping
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING

from ..._fastsite import Lifeline
from ..tiering.settings import settings
from .turns import lock, turn

if TYPE_CHECKING:
    from . import llvm


class Effort(IntEnum):
    """How hard LLVM works."""

    DRAFT = 0
    USUAL = 1


class LinkError(RuntimeError):
    """LLVM refused the text, or a symbol is missing."""


class OutOfCodeMemory(MemoryError):
    """The cap on machine code has been reached."""


class MachineCode:
    """Linked functions, which can be called for as long as this object lives."""

    __slots__ = ("_addresses", "_keep", "_lifeline", "effort", "size", "text")

    def __init__(self, text: str, effort: Effort, addresses: dict[str, int], size: int, keep: object) -> None:
        self.text, self.effort, self.size = text, effort, size
        self._addresses, self._keep = addresses, keep
        # The collector finalizes garbage, and clears weak references to it, before other garbage has stopped
        # calling it. It does not know of a lifeline, which dies only when this object is really freed.
        self._lifeline = Lifeline()

    def __getitem__(self, name: str) -> int:
        return self._addresses[name]

    def optimized(self) -> str:
        """The text after LLVM's passes. This and the assembly are made again on request, to save memory."""
        with turn():
            from . import llvm

            return llvm.optimized_text(self.text, self.effort)

    def assembly(self) -> str:
        with turn():
            from . import llvm

            return llvm.assembly(self.text, self.effort)


class CodeMemory:
    """The libraries that are loaded. A dead one is left for `sweep`, since a destructor must not wait for LLVM."""

    def __init__(self) -> None:
        self.used = 0
        self._loaded: dict[weakref.ref[Lifeline], tuple[llvm.Library, int]] = {}
        self._dead: list[weakref.ref[Lifeline]] = []

    def add(self, code: MachineCode, library: llvm.Library) -> None:
        self._loaded[weakref.ref(code._lifeline, self._dead.append)] = library, code.size
        self.used += code.size

    def require(self, size: int) -> None:
        if self.used + size > settings.code_memory:
            raise OutOfCodeMemory(f"machine code may take {settings.code_memory:,} bytes, and {self.used:,} are in use")

    def sweep(self) -> None:
        """It waits for no compilation, since that has swept already."""
        if lock.acquire(blocking=False):
            try:
                while self._dead:
                    library, size = self._loaded.pop(self._dead.pop())
                    self.used -= size
                    library.unload()
            finally:
                lock.release()


memory = CodeMemory()
_links = count()


def link(
    text: str,
    symbols: Mapping[str, int] | None = None,
    exports: Collection[str] = (),
    *,
    name: str = "",
    keep: object = None,
    effort: Effort = Effort.USUAL,
) -> MachineCode:
    """Compile a module, whose declarations are found in `symbols` or else in the process.

    `name` is for profilers, and `keep` lives as long as the code.
    """
    with lock:
        memory.sweep()
        memory.require(mmap.PAGESIZE)
        from . import llvm

        try:
            image = llvm.object_code(_padding() + text, effort)
            size = _mapped_size(image)
            memory.require(size)
            library = llvm.Library(image, symbols or {}, exports)
        except RuntimeError as error:
            if type(error) is not RuntimeError:
                raise
            raise LinkError(str(error)) from None
        code = MachineCode(text, effort, {export: library.address(export) for export in exports}, size, keep)
        memory.add(code, library)
        if os.environ.get("FASTSITE_PERF"):
            _write_perf_map(name, code._addresses, llvm.text_size(image))
        return code


def _padding() -> str:
    """Each module starts a page, so without this all functions would compete for the same few sets of the caches."""
    size = next(_links) * 13 % 48 * 64
    return f"define void @.padding() nounwind prefix [{size} x i8] zeroinitializer {{ unreachable }} " if size else ""


def _mapped_size(image: bytes) -> int:
    """Instructions and data take whole pages of their own. The image also has symbols, so this is an upper bound."""
    return (len(image) // mmap.PAGESIZE + 2) * mmap.PAGESIZE


def _write_perf_map(name: str, addresses: dict[str, int], text_size: int) -> None:
    """Each export is taken to reach to the next, and the first to begin at its page, as the section does."""
    exports = sorted(addresses, key=addresses.__getitem__)
    if not exports:
        return
    starts = [addresses[export] for export in exports]
    starts[0] -= starts[0] % mmap.PAGESIZE
    ends = [*starts[1:], max(starts[0] + text_size, starts[-1] + 1)]
    with open(f"/tmp/perf-{os.getpid()}.map", "a", encoding="utf-8", errors="replace") as file:
        for export, start, end in zip(exports, starts, ends, strict=True):
            file.write(f"{start:x} {end - start:x} fastsite::{' '.join(name.split())}::{export}\n")
