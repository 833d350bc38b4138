"""The sites of a program, each with its place in the source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .._explain import explain, name_of
from .._fastsite import CallSite
from ..compiler.code import LambdaCode
from ..compiler.ir import Instruction, instructions
from ..hosting import Code

_MOST_QUOTED = 40
_MOST_RULES = 4


class Site(NamedTuple):
    function: str
    instruction: Instruction
    call_site: CallSite[Any] | None
    """None while the instruction's own rules have been enough."""

    @property
    def place(self) -> str:
        span = self.instruction.span
        return self.function if span is None else f"{span.file}:{span.line} in {self.function}"

    @property
    def operation(self) -> str:
        binder = self.instruction.binder if self.call_site is None else self.call_site.binder
        if binder is None:
            return self.instruction.operation.name
        return str(getattr(binder, "message", type(binder).__name__))


def codes_in(roots: Iterable[Any]) -> Iterator[LambdaCode]:
    """These codes and those of the lambdas in them, as far as they have been lowered."""
    pending, seen = list(roots), set()
    while pending:
        code = pending.pop()
        if id(code) in seen or not isinstance(code, LambdaCode) or not code.is_prepared:
            continue
        seen.add(id(code))
        pending += reversed(code.values)
        yield code


def sites_of(roots: Iterable[Any]) -> Iterator[Site]:
    for code in codes_in(roots):
        for instruction in instructions(code):
            constants = [code.values[~register] for register in instruction.registers("o") if register < 0]
            is_dynamic = instruction.operation.name.startswith("site")
            own = next((each for each in constants if is_dynamic and isinstance(each, CallSite)), instruction.site)
            if own is not None or instruction.binder is not None or instruction.seen:
                yield Site(code.tree.name, instruction, own)


def explanation(code: Code) -> str:
    """What `explain` says of the program, and then the story of each site that has run."""
    lines = []
    for site in sites_of([getattr(code.function, "code", None)]):
        if rules := list(_rules(site)):
            lines.append(f"  {site.place}{_quotation(code, site)}")
            lines.append(f"    {site.operation} runs as the instruction `{site.instruction.operation.name}`")
            lines += [f"    {rule}" for rule in rules[:_MOST_RULES]]
            lines += [f"    and {len(rules) - _MOST_RULES} more"] * (len(rules) > _MOST_RULES)
    return "\n".join([explain(code), "what each site learned:", *(lines or ["  nothing yet"])])


def _quotation(code: Code, site: Site) -> str:
    source, span = code.source, site.instruction.span
    if span is None or span.file != source.name or span.column is None or span.end_column is None:
        return ""
    text = source.text[
        source.offset(span.line, span.column) : source.offset(span.end_line or span.line, span.end_column)
    ]
    text = " ".join(text.split())
    return f": {text[:_MOST_QUOTED]}{'...' * (len(text) > _MOST_QUOTED)}"


def _rules(site: Site) -> Iterator[str]:
    instruction = site.instruction
    for left, right in instruction.seen:
        if left is not object:
            yield f"rule: if the operands are exactly ({left.__name__}, {right.__name__}), a primitive, in place"
    if site.call_site is not None:
        yield from sorted([f"rule: if {rule.guard!r}, {name_of(rule.target)}" for rule in site.call_site.rules])
    elif instruction.binder is not None:
        memos = [memo for memo in instruction.memos if memo.kind != "general"]
        for memo in memos:
            yield f"remembered for {name_of(memo.cls)}: {memo.kind.replace('_', ' ')}"
        if not memos and (instruction.memos or (object, object) in instruction.seen):
            yield "rule: for any other operands, Python's general operation"
