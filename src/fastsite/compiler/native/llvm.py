"""Every use of llvmlite. Importing this module loads LLVM, and the caller of anything here holds `turns.lock`.

Nothing process-wide is changed, such as LLVM's options or its table of symbols, since numba may share it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

from llvmlite import binding
from llvmlite.binding import ffi

from .turns import locks_held_across_forks, long_call

# A linker keeps the name and the tables of each library that it has unloaded, until it is itself disposed of.
LIBRARIES_PER_LINKER = 32

binding.initialize_native_target()
binding.initialize_native_asmprinter()

# llvmlite holds this during each call of LLVM, whoever makes it.
locks_held_across_forks.append(ffi.lib._lock)


def _host_machine() -> Any:
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot read them on every system
        features = ""
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(binding.get_host_cpu_name(), features, opt=2, reloc="pic", codemodel="small")


_machine = _host_machine()
_HEADER = f'target triple = "{_machine.triple}" target datalayout = "{_machine.target_data}" '


@contextmanager
def _optimized(text: str, vectorize: bool) -> Iterator[Any]:
    # A context keeps every constant and type that it has seen, so each module has its own.
    with ExitStack() as stack:
        context = stack.enter_context(binding.create_context())
        module = stack.enter_context(binding.parse_assembly(_HEADER + text, context))
        module.verify()
        options = stack.enter_context(binding.create_pipeline_tuning_options(2 if vectorize else 1))
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = vectorize
        builder = stack.enter_context(binding.create_pass_builder(_machine, options))
        passes = builder.getModulePassManager()
        stack.callback(_dispose_of_passes, passes)
        with long_call():
            passes.run(module, builder)
        yield module


def _dispose_of_passes(passes: Any) -> None:
    # The order of its base classes hides the method that `close` should call.
    binding.NewPassManager._dispose(passes)
    passes.detach()


def object_code(text: str, vectorize: bool) -> bytes:
    with _optimized(text, vectorize) as module, long_call():
        return bytes(_machine.emit_object(module))


def optimized_text(text: str, vectorize: bool) -> str:
    with _optimized(text, vectorize) as module:
        return str(module)


def assembly(text: str, vectorize: bool) -> str:
    with _optimized(text, vectorize) as module:
        return str(_machine.emit_assembly(module))


def text_size(image: bytes) -> int:
    """The bytes of instructions in an object file."""
    with binding.ObjectFileRef.from_data(image) as file:
        return sum([section.size() for section in file.sections() if section.is_text()])


class _Linker:
    def __init__(self) -> None:
        # JITLink keeps a library's sections together, which the small code model needs.
        self.jit = binding.create_lljit_compiler(use_jit_link=True, suppress_errors=True)
        self.numbers = count()
        self.users = 1  # its libraries, and this module while it is the current one

    def release(self) -> None:
        self.users -= 1
        if not self.users:
            self.jit.close()


_linker = _Linker()
_library_numbers = count()


class Library:
    """Object code, mapped for execution until it is unloaded."""

    def __init__(self, image: bytes, symbols: Mapping[str, int], exports: Iterable[str]) -> None:
        global _linker
        if next(_linker.numbers) == LIBRARIES_PER_LINKER:
            full, _linker = _linker, _Linker()
            full.release()
        builder = binding.JITLibraryBuilder().add_object_img(image).add_current_process()
        for name, address in symbols.items():
            builder.import_symbol(name, address)
        for name in exports:
            builder.export_symbol(name)
        self._tracker = builder.link(_linker.jit, f"library{next(_library_numbers)}")
        self._linker = _linker
        _linker.users += 1

    def address(self, name: str) -> int:
        return int(self._tracker[name])

    def unload(self) -> None:
        self._tracker.close()
        self._linker.release()
