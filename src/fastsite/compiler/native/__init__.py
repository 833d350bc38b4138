"""The native tier: IR to LLVM text to machine code."""
