"""What `explain` says of a tree or a compiled function."""

from __future__ import annotations

from textwrap import indent

from .._explain import explain_site
from .._fastsite import CallSite
from ..expr import Deferred
from .code import LambdaCode
from .ir import disassemble, instructions
from .rewrite import rewritten
from .tiering.reports import describe_tier


def explain_code(code: LambdaCode) -> str:
    sections = []
    pending = [code]
    while pending:
        current = pending.pop()
        body = current.tree.body
        if current is not code and isinstance(body, Deferred) and body.built is None:
            sections.append((f"IR of {current.tree.name}", "not built yet"))
            continue
        sections.append((f"IR of {current.tree.name}", disassemble(current)))
        sections.append((f"tier of {current.tree.name}", describe_tier(current)))
        sites = [value for value in current.values if type(value) is CallSite]
        sites += [each.site for each in instructions(current) if each.site is not None]
        if sites:
            sections.append((f"sites of {current.tree.name}", "\n".join(map(explain_site, sites))))
        if (machine_code := current.machine_code) is not None:
            sections.append((f"LLVM IR of {current.tree.name}", machine_code.optimized().strip()))
            sections.append((f"assembly of {current.tree.name}", machine_code.assembly().expandtabs().rstrip()))
        pending += reversed([value for value in current.values if isinstance(value, LambdaCode)])
    sections[:0] = ("tree", str(code.tree)), ("after the rewrite", str(rewritten(code.tree)))
    return "\n".join([f"{title}:\n{indent(text, '  ')}" for title, text in sections])
