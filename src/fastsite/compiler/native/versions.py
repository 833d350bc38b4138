"""Makes one version of a function's machine code, knowing where the versions before it failed."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from ..._fastsite import Code, install_native
from . import engine, forms  # noqa: F401  (the forms register themselves)
from .engine import Effort
from .kernel_translator import KernelTranslator
from .layout import HELPERS
from .study import Study
from .translator import ENTRY_NAME, Translator

# An exit that was taken less often than this is no evidence against what its instruction assumed.
LEAST_TELLING_EXITS = 8


class Risk(NamedTuple):
    """Something that a version assumed."""

    counter: int  # where the table counts its failures
    code: Code | None  # None for the function itself, which must not keep itself alive
    at: int  # the index of an instruction, or its complement for the check at an entry
    lessons: Hashable


class Version:
    """It lives as long as its function, since a replaced version may still be running."""

    __slots__ = ("doubts", "draft", "kept", "machine_code", "name", "risks", "symbols", "table")

    def __init__(self, study: Study, translator: Translator, text: str, name: str, draft: bool) -> None:
        self.table = array("q", translator.table)
        own = study.root.code
        self.doubts = study.doubts
        self.kept = list({id(each): each for each in translator.kept if each is not own}.values())
        self.risks = [
            Risk(position, None if profile.code is own else profile.code, at, profile.lessons(at))
            for _, position, profile, at, _ in translator.all_exits
        ]
        self.risks += [Risk(counter, None, ~index, None) for index, counter in translator.refusals]
        self.symbols = {name: address for name, address in HELPERS.items() if name in translator.declarations}
        self.symbols["table"] = self.table.buffer_info()[0]
        self.name = name
        self.draft: engine.MachineCode | None = None  # one that has been refined may still be running
        self.machine_code = self._link(text, Effort.DRAFT if draft else Effort.USUAL)

    def _link(self, text: str, effort: Effort) -> engine.MachineCode:
        return engine.link(text, self.symbols, [ENTRY_NAME], name=self.name, effort=effort)

    def refine(self, code: Code) -> None:
        """Replace a draft with the best that LLVM can make of the same text."""
        self.draft, self.machine_code = self.machine_code, self._link(self.machine_code.text, Effort.USUAL)
        if code.is_native:
            install_native(code, self, self.machine_code[ENTRY_NAME])

    def add_doubts(self, study: Study) -> None:
        """Doubts what has failed here without teaching the interpreter anything, since it would fail again."""
        study.doubts.update(self.doubts)
        failures: Counter[tuple[Code, int]] = Counter()
        for counter, inlined, index, lessons in self.risks:
            code = inlined or study.root.code
            if self.table[counter] and (index < 0 or study.profile(code).lessons(index) == lessons):
                failures[code, index] += self.table[counter]
        for (code, index), count in failures.items():
            if count >= LEAST_TELLING_EXITS:
                study.doubts.update([(id(code), each) for each in _alike(study, code, index, bool(self.doubts))])


def _alike(study: Study, code: Code, index: int, is_second_time: bool) -> list[int]:
    """One failure hides those after it, so to doubt them one by one could use up all of a function's compilations."""
    if index < 0 or not is_second_time:
        return [index]
    listing = study.profile(code).listing
    return [each for each, instruction in enumerate(listing) if instruction.operation is listing[index].operation]


def compile_version(code: Code, speculate: bool, draft: bool) -> None:
    study = Study(code, speculate, is_thrifty=draft)
    for last in (code.native_versions or [])[-1:]:
        last.add_doubts(study)
    while True:
        translator = KernelTranslator(study)
        text = translator.write()
        if translator.is_settled:
            break
    version = Version(study, translator, text, str(code.describe("__qualname__")), draft)  # type: ignore[attr-defined]
    install_native(code, version, version.machine_code[ENTRY_NAME], speculate and study.root.is_blind)
