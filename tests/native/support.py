import random
from contextlib import contextmanager
from unittest import mock

import pytest

pytest.importorskip("llvmlite")

import fastsite as fs
from fastsite._fastsite import Code
from fastsite.compiler.native import compile_code
from fastsite.compiler.native.translator import Translator
from fastsite.languages.python import translate


def codes_in(code):
    """A code, and those inside it that have been lowered."""
    yield code
    for value in code.values or ():
        if isinstance(value, Code) and value.is_prepared:
            yield from codes_in(value)


@contextmanager
def leaving_at_random(seed, share=0.15):
    """Machine code that is made meanwhile leaves for the interpreter before some of its instructions."""
    dice, translate = random.Random(seed).random, Translator.translate
    chosen = {}

    def translate_or_leave(self):
        if chosen.setdefault((self.activation.path, self.activation.index), dice() < share):
            # LLVM cannot tell that this always fails, so the rest is compiled too.
            self.leave_unless(self.compare("eq", "ptr", self.breaker, "%frame"), is_failure=False)
        translate(self)

    with mock.patch.object(Translator, "translate", translate_or_leave):
        yield


def module(source, **names):
    """Runs Python source in the interpreter, and gives its globals."""
    scope = {"__name__": "guest", **names}
    fs.compile(translate(source, "<guest>"), globals=scope, tier="interpret")()
    return scope


def train(function, *calls):
    """Compiles a function from the profile of some calls."""
    for args in calls * 2:
        function(*args)
    compile_code(function.code)
    return function


def failures(function):
    """How often its latest machine code has left for the interpreter because an assumption failed."""
    version = function.code.native_versions[-1]
    return sum(version.table[risk.counter] for risk in version.risks)
