"""The native tier: IR to LLVM text to machine code."""


def compile_code(code: object, speculate: bool = True) -> None:  # PLACEHOLDER
    from .engine import OutOfCodeMemory

    raise OutOfCodeMemory("there is no code generator yet")
