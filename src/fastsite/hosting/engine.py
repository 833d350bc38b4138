"""The base class of every language's engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from .._fastsite import LimitExceeded
from ..compiler import Cancellation, compile, limits
from ..expr import Lambda, Node, Span
from .code import Code
from .errors import CompileError, Diagnostic, ScriptError, ScriptExit
from .limiting import within_limits
from .scope import PYTHONS_OWN, Forwarding, IgnoringCase
from .source import Source
from .stacks import format_error, script_error

if TYPE_CHECKING:
    from .editing import Completion, Signature, Token
    from .operations import Operations
    from .runtime import ScriptRuntime

Script = str | Source | os.PathLike[str]
Variables = Mapping[str, Any] | None


class Engine:
    """One language in one runtime. A subclass gives `name` and `translate`; all else has a default."""

    name: ClassVar[str]
    extensions: ClassVar[tuple[str, ...]] = ()
    ignore_case: ClassVar[bool] = False
    """Whether globals, keywords and completions match in any case."""
    keywords: ClassVar[Collection[str]] = ()
    comment_pattern: ClassVar[str] = r"\#.*"
    string_pattern: ClassVar[str] = r'"(?:[^"\\\n]|\\.)*"'
    compile_error_status: ClassVar[int] = 1
    runtime_error_status: ClassVar[int] = 1
    prints_result: ClassVar[bool] = False
    """Whether `fastsite run` prints the value of a program."""

    def __init__(self, runtime: ScriptRuntime) -> None:
        self.runtime = runtime
        self.shared: dict[str, Any] = {}
        """What a global falls back on: the runtime's globals, and behind them the built-ins. The runtime fills it."""

    def __repr__(self) -> str:
        return f"<{self.name} engine>"

    # What a language defines

    def translate(self, source: Source) -> Node:
        """The tree of a script, whose value is the script's. A fault is a `CompileError` or a `SyntaxError`."""
        raise NotImplementedError(f"{type(self).__qualname__} does not override translate()")

    def builtins(self) -> Mapping[str, Any]:
        """The globals that every script has."""
        return {}

    def create_language(self, private_members: bool) -> Any:
        """The `Language` whose semantics this engine's scripts and `operations` have."""
        from ..binding import Language

        return Language(private_members=private_members)

    def decode(self, data: bytes) -> str:
        return data.decode()

    def format_value(self, value: object) -> str:
        """A value as the console shows it."""
        return repr(value)

    def format_error(self, error: ScriptError) -> str:
        """An error as the command and the console show it."""
        return format_error(error)

    def main_scope(self, source: Source, args: Sequence[str]) -> Mapping[str, Any]:
        """The scope of the process's main program, which has these command-line arguments."""
        return self.runtime.create_scope(args=list(args)) if args else self.runtime.create_scope()

    def report(self, error: ScriptError) -> int:
        """Show the error that ended a main program, and return the exit status."""
        if isinstance(error.__cause__, BrokenPipeError):
            raise error.__cause__
        self.runtime.stdout.flush()
        print(self.format_error(error), file=self.runtime.stderr)
        return self.compile_error_status if isinstance(error, CompileError) else self.runtime_error_status

    def make_code(self, source: Source) -> Code:
        """Override this to return a subclass of `Code`."""
        tree = self.translate(source)
        if not isinstance(tree, Node):
            advice = "raise it" if isinstance(tree, Exception) else "it must return a tree"
            raise TypeError(f"{type(self).__qualname__}.translate() returned {tree!r}: {advice}")
        is_program = isinstance(tree, Lambda) and tree.name != "<lambda>" and not tree.parameters
        program = tree if is_program else Lambda((), tree, "<script>", span=Span(source.name, 1))
        return Code(self, source, self.compile_tree(program))

    # Running

    @cached_property
    def language(self) -> Any:
        return self.create_language(self.runtime.private_members)

    @cached_property
    def operations(self) -> Operations:
        """Gets, sets, calls and converts objects as this language does."""
        from .operations import Operations

        return Operations(self)

    def source(self, script: Script) -> Source:
        """A `str` is the text itself, and a `Path` names a file."""
        if isinstance(script, os.PathLike):
            return Source.from_file(script, self.decode)
        return script if isinstance(script, Source) else Source(script)

    def compile_tree(self, tree: Node) -> Any:
        """`fastsite.compile`, in the runtime's tier and with the language's words for errors."""
        return compile(tree, builtins=self.shared, errors=self.language, tier=self.runtime.tier)

    def namespaces(self, variables: Any, source: Source) -> tuple[Any, Any]:
        """The globals and built-ins of one run, in a scope with these variables."""
        if self.ignore_case:
            return IgnoringCase(variables), IgnoringCase(self.shared)
        is_plain = type(variables) is dict and PYTHONS_OWN not in source.text
        return variables if is_plain else Forwarding(variables), self.shared

    def compile(self, script: Script) -> Code:
        source = self.source(script)
        if not source.is_file:
            source.remember()
        return self._checked_code(source)

    def _checked_code(self, source: Source) -> Code:
        try:
            return self.make_code(source)
        except SyntaxError as error:
            raise CompileError(source.syntax_diagnostic(error)) from error.with_traceback(None)
        except UnicodeEncodeError as error:
            if error.object != source.text:
                raise
            raise source.error("a lone surrogate is not a character", error.start) from None
        except (RecursionError, MemoryError):  # CPython's parser reports its own limit as the second
            raise source.error("the source is nested too deeply to compile", 0) from None

    def execute(
        self,
        script: Script,
        scope: Variables = None,
        *,
        timeout: float | None = None,
        cancel: Cancellation | None = None,
    ) -> Any:
        """Compile a script and run it. Its value is returned, and any failure is a `ScriptError`."""
        return self.compile(script).execute(scope, timeout=timeout, cancel=cancel)

    def execute_file(
        self,
        path: str | os.PathLike[str],
        scope: Variables = None,
        *,
        timeout: float | None = None,
        cancel: Cancellation | None = None,
    ) -> Any:
        return self.execute(Source.from_file(path, self.decode), scope, timeout=timeout, cancel=cancel)

    def run(
        self,
        function: Callable[..., Any],
        *args: object,
        timeout: float | None = None,
        cancel: Cancellation | None = None,
    ) -> Any:
        """Call a guest's function as scripts are run: within the limits, and with any failure as a `ScriptError`."""
        timeout = self.runtime.timeout if timeout is None else timeout
        if timeout is not None or cancel is not None:
            limits(seconds=timeout, cancel=cancel)  # a wrong limit is the host's fault, and not the script's
        if cancel is not None:
            function, args = within_limits, (None, cancel, function, *args)
        try:
            return within_limits(timeout, self.runtime.cancellation, function, *args)
        except (ScriptError, LimitExceeded, KeyboardInterrupt):
            raise
        except BaseException as error:
            raise self.describe_error(error) from error

    def describe_error(self, error: BaseException) -> ScriptError:
        """The `ScriptError` for an exception from a guest's function that the host called directly."""
        if isinstance(error, SystemExit):
            described = script_error(ScriptExit, error)
            described.code = error.code
            return described
        return error if isinstance(error, ScriptError) else script_error(ScriptError, error)

    # Editor services. A position is an index into the text, and by default its end.

    def known_names(self) -> Mapping[str, Any]:
        """What a script can name besides the variables of its scope."""
        return self.shared

    def tokens(self, text: str) -> list[Token]:
        """All but the white space of any text, valid or not."""
        from .editing import tokens

        return tokens(self, text)

    def diagnostics(self, text: str) -> list[Diagnostic]:
        """The faults that compiling would find. Nothing is run."""
        return self._diagnose(text, interactive=False)

    def _diagnose(self, text: str, interactive: bool) -> list[Diagnostic]:
        try:
            self._checked_code(Source(text, "<input>", interactive=interactive))
        except CompileError as error:
            return list(error.diagnostics)
        return []

    def is_complete(self, text: str) -> bool:
        """False if a console should wait for another line. Text that no more lines could mend is complete."""
        from .editing import ends_too_soon

        faults = self._diagnose(text, interactive=True)
        return not faults or not ends_too_soon(self, text, faults[0])

    def completions(self, text: str, position: int | None = None, scope: Variables = None) -> list[Completion]:
        """The names or members that could finish the word before a position."""
        from .editing import completions

        return completions(self, text[:position], scope)

    def signature(self, text: str, position: int | None = None, scope: Variables = None) -> Signature | None:
        """The parameters of the call that a position is in."""
        from .editing import signature

        return signature(self, text[:position], scope)
