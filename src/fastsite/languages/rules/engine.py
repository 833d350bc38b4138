"""Rules as a hosted language."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fastsite import expr as E
from fastsite.hosting import Cancellation, DirectCode, Engine, ScriptError, ScriptRuntime, Source

from .bounds import STANDARD_FUNCTIONS
from .parsing import parse
from .translator import Translator


class CompiledRule(DirectCode):
    names: tuple[str, ...]
    """The variables that the rule may read, in the order of the text."""
    has_loops: bool

    def execute(
        self,
        scope: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
        cancel: Cancellation | None = None,
    ) -> Any:
        # Setting up limits would take a hundred times as long as a rule that has no loop to stop in.
        if self.has_loops or timeout is not None or cancel is not None or self.engine.runtime.timeout is not None:
            return super().execute(scope, timeout=timeout, cancel=cancel)
        return self.function({} if scope is None else scope)


class RulesEngine(Engine):
    name = "rules"
    extensions = (".rule", ".rules")
    keywords = frozenset(["and", "else", "False", "for", "if", "in", "is", "None", "not", "or", "True"])
    string_pattern = r"""(?i:[bfr]{0,2})(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
    prints_result = True

    def __init__(self, runtime: ScriptRuntime) -> None:
        super().__init__(runtime)
        self._functions: dict[str, list[Callable[..., Any]]] = {}

    def allow(self, /, *functions: Callable[..., Any], **named: Callable[..., Any]) -> None:
        """Let the rules that are compiled from now on call these. A class's function is allowed as a method too."""
        entries = [*[(getattr(each, "__name__", ""), each) for each in functions], *named.items()]
        for name, function in entries:
            if not callable(function):
                raise TypeError(f"only a function can be allowed, not {function!r}")
            if not name.isidentifier():
                raise ValueError(f"{function!r} has no name that a rule could write: pass it as a keyword argument")
        for name, function in entries:
            others = [each for each in self._functions.get(name, ()) if each is not function]
            self._functions[name] = [*others, function]

    def known_names(self) -> Mapping[str, Any]:
        return {name: functions[-1] for name, functions in self._functions.items()} | self.shared

    def translate(self, source: Source) -> E.Lambda:
        """A function of the record."""
        return self._translate(source)[0]

    def _translate(self, source: Source) -> tuple[E.Lambda, Translator]:
        translator = Translator(source, self._functions, self.shared, self.runtime.private_members)
        body = E.return_(translator.visit(parse(source)))
        counted = E.block(body, variables=[translator.turns]) if translator.has_loops else body
        return E.lambda_([translator.record], counted, name="<rule>"), translator

    def make_code(self, source: Source) -> CompiledRule:
        (tree, translator), error = self._translate(source), E.variable(".error")
        failure = E.throw(E.call(self._failure, error, *tree.parameters), error)
        tree = tree.replace(body=E.try_(tree.body, E.catch(Exception, failure, variable=error)))
        rule = CompiledRule(self, source, self.compile_tree(E.at(source.span(0), tree)))
        rule.names, rule.has_loops = translator.names_in_order(), translator.has_loops
        return rule

    def _failure(self, error: Exception, record: object) -> ScriptError:
        if not hasattr(record, "keys") and not isinstance(record, Mapping):
            raise TypeError(
                f"a record is a mapping, not {type(record).__name__}: create_scope() makes one of any object"
            )
        return self.describe_error(error)

    def format_error(self, error: ScriptError) -> str:
        return str(error) if error.stack else super().format_error(error)

    def main_scope(self, source: Source, args: Sequence[str]) -> Mapping[str, Any]:
        """Each argument is NAME=VALUE, where a value that is not a Python literal is text."""
        self.allow(**STANDARD_FUNCTIONS)
        record = {}
        for argument in args:
            # What the locale could not decode is UTF-8, as the rule is, or else an error.
            argument = argument.encode(errors="surrogateescape").decode()
            name, equals, text = argument.partition("=")
            if not equals or not name.isidentifier():
                raise ValueError(f"a rule's argument is NAME=VALUE, not {argument!r}")
            try:
                record[name] = ast.literal_eval(text)
            except (SyntaxError, ValueError, TypeError):
                record[name] = text
        return record
