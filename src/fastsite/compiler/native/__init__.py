"""The native tier: IR to LLVM text to machine code."""

from __future__ import annotations

from ..._fastsite import Code


def compile_code(code: Code, speculate: bool = True, draft: bool = False) -> None:
    """Compile a function from what the interpreter has learned, and install the result in place of any earlier one.

    Without `speculate`, the machine code has a way to run every instruction on any operands. A `draft` is made
    quickly, to be refined later.
    """
    from .versions import compile_version  # so that importing the engine does not load the code generator

    compile_version(code, speculate, draft)
