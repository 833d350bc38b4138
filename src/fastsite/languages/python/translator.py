"""The translator as a whole, and the two ways into it."""

from __future__ import annotations

import ast
import os
from collections.abc import Mapping
from typing import Any

from ... import expr as E
from .analysis import Analysis
from .base import NONE
from .definitions import DefinitionTranslator
from .functions import Function, docstring_of
from .names import Names
from .scopes import FUNCTION, MODULE
from .source import Source

_PARSER_MODES = {"exec": "exec", "script": "exec", "eval": "eval", "single": "single"}


class Translator(DefinitionTranslator):
    """Translates the body of one module, class or function."""

    def module(self, body: list[ast.stmt], mode: str) -> E.Node:
        self.displays_values = mode == "single"
        last = body[-1] if body and mode in ("script", "eval") else None
        doc = None if mode in ("single", "eval") else docstring_of(body)
        nodes = [] if doc is None else [self.store("__doc__", E.constant(doc))]
        if isinstance(last, ast.Expr):
            return E.block(*nodes, *self.with_annotations(body[:-1], E.globals_()), *self.statements([last]))
        return E.block(*nodes, *self.with_annotations(body, E.globals_()), NONE)


def translate(
    source: str | bytes | ast.AST,
    filename: str | os.PathLike[str] = "<string>",
    mode: str = "exec",
    *,
    lazy: bool = True,
) -> E.Lambda:
    """A program as a lambda with no parameters, to run as `fastsite.compile(tree, globals=namespace)()`.

    The modes are those of the built-in `compile`, and "script", which gives the value of a last expression statement.
    If `lazy`, the body of each function is translated at its first call. Otherwise the tree is whole, and has even the
    operators between literals, for someone to read. Every SyntaxError is raised here.
    """
    if mode not in _PARSER_MODES:
        raise ValueError(f"the mode is one of {', '.join(_PARSER_MODES)}, not {mode!r}")
    filename = os.fsdecode(filename)

    def ask_python(part: Any, flags: int = 0) -> Any:
        return compile(part, filename, _PARSER_MODES[mode], flags, dont_inherit=True)

    try:
        tree: Any = source if isinstance(source, ast.AST) else ask_python(source, ast.PyCF_ONLY_AST)
    except (MemoryError, RecursionError) as error:  # which is how the parser reports a full stack
        raise SyntaxError("the code is nested too deeply for Python's parser", (filename, 1, 1, None)) from error
    except SyntaxError as error:
        if error.filename is None:  # as for a null byte, which the parser reports with no position
            text = source.decode("latin-1") if isinstance(source, bytes) else str(source)
            error.filename, error.lineno = filename, text.partition("\0")[0].count("\n") + 1
        raise
    # A tree that was not parsed here may be malformed, and may have any positions.
    is_checked = tree is source or mode in ("eval", "single")
    if is_checked:
        ask_python(tree)
    body = [ast.copy_location(ast.Expr(tree.body), tree.body)] if mode == "eval" else tree.body
    file = Source(filename, body, lazy)
    analysis = Analysis(file, body)
    scope = analysis.open(MODULE, None, None, body)
    analysis.run()
    if not is_checked:
        try:
            analysis.doubts.settle(lambda part: ask_python(part or tree))
        except RecursionError:
            ask_python(source)  # The compiler takes deeper text than it takes trees.
    translated = E.Deferred(
        lambda: Translator(file, Names(scope, None, "")).module(body, mode), (), file.frames
    ).force()
    return E.Lambda((), translated, "<module>", span=E.Span(filename, 1), namespace=E.globals_())


def translate_function(
    definition: Function,
    filename: str = "<string>",
    *,
    outer: Mapping[str, E.Variable] | None = None,
    class_name: str | None = None,
    qualname: str | None = None,
    lazy: bool = True,
    annotations_are_text: bool = False,
    translator: type[Translator] = Translator,
) -> E.Lambda:
    """The code of a `def` or a lambda that Python has accepted, without its decorators, defaults and annotations.

    `outer` has the variables that it closes over; other free names are globals. `class_name` mangles private names.
    """
    file = Source(filename, [], lazy)
    file.annotations_are_text = annotations_are_text
    analysis = Analysis(file, [])
    module = analysis.open(MODULE, None, None, [])
    around = analysis.open(FUNCTION, module, None, [])
    around.bound.update(outer or ())
    around.private = class_name
    analysis.open_function(around, definition)
    analysis.run()
    head, dot, _ = (qualname or "").rpartition(".")
    names = Names(around, Names(module, None, ""), head + dot)
    names.variables.update(outer or ())
    return E.Deferred(lambda: translator(file, names).function(definition, ()), (), file.frames).force()  # type: ignore[return-value]
