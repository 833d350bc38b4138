"""Hosting: one API through which an application embeds any language that is built on fastsite."""

from typing import TYPE_CHECKING

from ..compiler import Cancellation as Cancellation
from .code import Code as Code
from .code import DirectCode as DirectCode
from .engine import Engine as Engine
from .errors import CompileError as CompileError
from .errors import Diagnostic as Diagnostic
from .errors import IsolationError as IsolationError
from .errors import ScriptCancelled as ScriptCancelled
from .errors import ScriptError as ScriptError
from .errors import ScriptExit as ScriptExit
from .errors import ScriptTimeout as ScriptTimeout
from .errors import StackFrame as StackFrame
from .errors import UnknownLanguage as UnknownLanguage
from .runtime import ScriptRuntime as ScriptRuntime
from .scope import Scope as Scope
from .source import Source as Source
from .stacks import guest_traceback as guest_traceback

if TYPE_CHECKING:
    from .editing import Completion as Completion
    from .editing import Signature as Signature
    from .editing import Token as Token
    from .isolation import IsolatedRuntime as IsolatedRuntime

# Running a script needs none of these.
_MODULE_OF = {"Completion": "editing", "Signature": "editing", "Token": "editing", "IsolatedRuntime": "isolation"}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return [each for each in __dir__() if each[0].isupper() and not each.isupper()] + ["guest_traceback"]
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(_MODULE_OF[name], globals(), level=1, fromlist=[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULE_OF})
