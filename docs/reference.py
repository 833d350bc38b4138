"""Writes reference.md from the signatures and docstrings of the public names: `make reference`."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from fastsite import Function

MODULES = ["", ".expr", ".messages", ".hosting", ".languages.python", ".multipledispatch"]
HEAD = """# API reference

Every public name, with the first sentence of its docstring. `help()` has the rest, and the
[manual](../README.md#manual) says how they are used together.
"""


def public_names(module: ModuleType) -> list[str]:
    def is_ours(value: object) -> bool:
        home = getattr(value, "__module__", None) or type(value).__module__
        # The class of compiled functions passes for Python's own.
        return value is Function or (not isinstance(value, ModuleType) and home.startswith("fastsite"))

    return [name for name in dir(module) if not name.startswith("_") and is_ours(getattr(module, name))]


def call_form(name: str, value: Any) -> str:
    try:
        parameters = inspect.signature(value).parameters.values() if callable(value) else None
    except ValueError:  # a class of the core
        parameters = None
    if parameters is None:
        return name
    plain = [
        each.replace(annotation=each.empty, default=each.default if is_literal(each.default) else ...)
        for each in parameters
        if each.name not in ("self", "cls") or "." not in name
    ]
    return name + str(inspect.Signature(plain)).replace("Ellipsis", "...")


def is_literal(value: object) -> bool:
    return value is inspect.Parameter.empty or value in ((), None) or isinstance(value, (int, float, str))


def summary(value: object) -> str:
    is_documented = callable(value) or inspect.isdatadescriptor(value)
    text = value.__doc__ if is_documented else f"A `{type(value).__name__}`."
    if not isinstance(text, str):  # a class whose instances have their own
        return ""
    return " ".join(text.strip().partition("\n\n")[0].split()).partition(". ")[0].removesuffix(".")


def rows(name: str, value: Any) -> Iterator[tuple[str, str]]:
    yield call_form(name, value), summary(value)
    if isinstance(value, type) and not issubclass(value, tuple):
        for member, each in vars(value).items():
            if not member.startswith("_") and (callable(each) or inspect.isdatadescriptor(each)) and each.__doc__:
                yield call_form(f"{name}.{member}", getattr(value, member)), summary(each)


def text() -> str:
    lines = [HEAD]
    for suffix in MODULES:
        module = importlib.import_module("fastsite" + suffix)
        lines += f"## `{module.__name__}`\n", "| Name | Is |", "|---|---|"
        for name in sorted(public_names(module), key=str.lower):
            lines += [
                f"| `{form}` | {said.replace('|', chr(92) + '|')} |" for form, said in rows(name, getattr(module, name))
            ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(text(), "utf-8")
