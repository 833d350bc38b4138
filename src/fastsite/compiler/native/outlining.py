"""Moves a loop into a function of its own. LLVM vectorizes only in a whole pipeline, whose time goes by size."""

from __future__ import annotations

import re

from .text import KERNEL_VARIABLE, Block, Text

# Each operand comes after its type, or after another operand of that type.
_TYPE_OR_NAME = re.compile(r"\b(i\d+|ptr|double|float)\b|(%v\d+)")
_READS_VARIABLE = re.compile(rf"= load \w+, ptr {KERNEL_VARIABLE}\d+$")


def outline(t: Text, before: Block, top: Block, after: Block, results: dict[str, str]) -> None:
    """Replaces the blocks from `top` up to `after` with a call. `results` has the type of each name used later."""
    start, end = t.blocks.index(top), t.blocks.index(after)
    body = [f"{block.label}:\n" + "\n".join(map(str, block.lines)) for block in t.blocks[start:end]]
    lines = "\n".join(body).splitlines()
    # A kernel's variables do not change in the loop, and would have to stay in memory if a callee read them.
    top.lines = [line for line in lines if _READS_VARIABLE.search(line)]
    lines = [line for line in lines if not _READS_VARIABLE.search(line)]
    del t.blocks[start + 1 : end]

    defined, kind, inputs = {line.partition(" ")[0] for line in lines}, "", {}
    for found, name in _TYPE_OR_NAME.findall("\n".join(lines)):
        kind = found or kind
        if name and name not in defined:
            inputs[name] = f"{kind} {name}"
    results = {name: kind for name, kind in results.items() if name in defined}
    record, function = "{" + ", ".join(results.values()) + "}", f"loop.{top.label}"

    lines.append(f"{after.label}:")
    filled = "poison"
    for index, (name, kind) in enumerate(results.items()):
        lines.append(f"%r{index} = insertvalue {record} {filled}, {kind} {name}, {index}")
        filled = f"%r{index}"
    signature = f"define {record} @{function}({', '.join(inputs.values())}) nounwind alwaysinline {{"
    entry = f"{before.label}:\nbr label %{top.label}"
    t.loops[function] = "\n".join([signature, entry, *lines, f"ret {record} {filled}", "}"])

    here, t.block = t.block, top
    given = t.call(record, function, *inputs.values())
    top.lines += [f"{name} = extractvalue {record} {given}, {index}" for index, name in enumerate(results)]
    t.jump(after)
    t.block = here
