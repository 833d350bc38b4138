"""Runs source both ways."""

import builtins
import contextlib
import io
import sys
import textwrap
import types
import warnings

import fastsite as fs
from fastsite.languages.python import translate


def run(source, mode="script", filename="<guest>", **names):
    namespace = {"__name__": "guest", "__builtins__": vars(builtins), **names}
    source = textwrap.dedent(source) if isinstance(source, str) else source
    return fs.compile(translate(source, filename, mode), globals=namespace)()


def output_of(source, filename, as_guest, **options):
    """What a module prints."""
    module = types.ModuleType("program")
    module.__builtins__ = vars(builtins)
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sys.modules["program"] = module
        try:
            if as_guest:
                fs.compile(translate(source, filename, **options), globals=vars(module))()
            else:
                exec(compile(source, filename, "exec"), vars(module))
        finally:
            del sys.modules["program"]
    return output.getvalue()
