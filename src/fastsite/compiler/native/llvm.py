"""Every use of llvmlite. Importing this module loads LLVM, and the caller of anything here holds `turns.lock`.

Nothing process-wide is changed, such as LLVM's options or its table of symbols, since numba may share it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from time import thread_time
from typing import Any

from llvmlite import binding
from llvmlite.binding import ffi

from ..._fastsite import claim_right_of_way
from . import turns
from .engine import Effort
from .text import KERNEL_VARIABLE, LOOPS_FOLLOW

# A linker keeps the name and the tables of each library that it has unloaded, until it is itself disposed of.
LIBRARIES_PER_LINKER = 32
# A draft of so many characters takes about a switch interval.
LONG_DRAFT = 150_000
# llvmlite loses 1.5 KB with each pass builder, and one cannot serve twice. After so many, only kernels get passes.
# Other code is up to a tenth slower without them.
MOST_PASS_BUILDERS = 4000
_pass_builders = count()

binding.initialize_native_target()
binding.initialize_native_asmprinter()

# llvmlite holds this during each call of LLVM, whoever makes it.
turns.locks_held_across_forks.append(ffi.lib._lock)


@cache
def _host_machine(effort: Effort) -> Any:
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot read them on every system
        features = ""
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(binding.get_host_cpu_name(), features, int(effort), "pic", "small")


@cache
def _header() -> str:
    machine = _host_machine(Effort.DRAFT)
    return f'target triple = "{machine.triple}" target datalayout = "{machine.target_data}" '


def _usual_passes(effort: Effort) -> Any:
    """The code generator has removed what it can itself, so a full pipeline would double the time and gain little."""
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    if effort == Effort.USUAL:
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
    return passes


def _dispose_of_passes(passes: Any) -> None:
    # The order of its base classes hides the method that `close` should call.
    binding.NewPassManager._dispose(passes)
    passes.detach()


@contextmanager
def _long_call(text: str, effort: Effort) -> Iterator[None]:
    """Lets guests have the GIL during the next call of LLVM, if that will outlast the wait to get it back."""
    if turns.pacer is None or (effort == Effort.DRAFT and len(text) < LONG_DRAFT):
        yield
        return
    start, claim = thread_time(), claim_right_of_way(0)
    callbacks = (lambda: None), (lambda: claim_right_of_way(claim))
    with ffi.lib._lock:
        ffi.register_lock_callback(*callbacks)
        try:
            yield
        finally:
            ffi.unregister_lock_callback(*callbacks)
            turns.seconds_without_gil += thread_time() - start


def _run_passes(module: Any, text: str, effort: Effort, vectorize: bool = False) -> None:
    module.verify()
    if next(_pass_builders) >= MOST_PASS_BUILDERS and not vectorize and KERNEL_VARIABLE not in text:
        return
    with ExitStack() as stack:
        options = stack.enter_context(binding.create_pipeline_tuning_options(1))
        options.loop_vectorization = options.loop_interleaving = True
        options.loop_unrolling = False
        builder = stack.enter_context(binding.create_pass_builder(_host_machine(effort), options))
        passes = builder.getModulePassManager() if vectorize else _usual_passes(effort)
        stack.callback(_dispose_of_passes, passes)
        with _long_call("" if effort == Effort.DRAFT else text, effort):
            passes.run(module, builder)


@contextmanager
def _optimized(text: str, effort: Effort) -> Iterator[Any]:
    main, _, loops = text.partition(LOOPS_FOLLOW)
    # A context keeps every constant and type that it has seen, so each module has its own.
    with binding.create_context() as context, binding.parse_assembly(_header() + main, context) as module:
        if loops:
            with binding.parse_assembly(_header() + loops, context) as second:
                _run_passes(second, loops, effort, vectorize=effort != Effort.DRAFT)
                names = [function.name for function in second.functions if not function.is_declaration]
                module.link_in(second, preserve=True)
            for name in names:
                module.get_function(name).linkage = "internal"
        _run_passes(module, main, effort)
        yield module


def object_code(text: str, effort: Effort) -> bytes:
    with _optimized(text, effort) as module, _long_call(text, effort):
        return bytes(_host_machine(effort).emit_object(module))


def optimized_text(text: str, effort: Effort) -> str:
    with _optimized(text, effort) as module:
        return str(module)


def assembly(text: str, effort: Effort) -> str:
    with _optimized(text, effort) as module:
        return str(_host_machine(effort).emit_assembly(module))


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
