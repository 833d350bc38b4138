"""What is refused before running, and in what words."""

import ast
import doctest
import random
import sys
import textwrap
import warnings
from pathlib import Path

import pytest

from fastsite.languages.python import translate

from .suites import find_test_package
from .support import run

# Each is wrong, or draws a warning, somewhere. The parser accepts them all, at least from some version.
STATEMENTS = [
    *["return", "return 1", "yield", "yield from x", "await x", "break", "continue", "global x", "nonlocal x", "x = 1"],
    *["x: int", "x: (yield)", "x: (y := 1)", "x: await y", "from m import *", "from __future__ import annotations"],
    *["from __future__ import braces", "*x", "*x = y", "*x, *y = z", "x = *y", "f(a=1, a=2)", "f(__debug__=1)"],
    *["__debug__ = 1", "x.__debug__ = 1", "x.__debug__ += 1", "del __debug__", "import __debug__", "(__debug__): int"],
    *[
        "def g(a, a): pass",
        "def g(__a, _C__a): pass",
        "lambda a, *a: 0",
        "def g(__debug__): pass",
        "nonlocal __class__",
    ],
    *[
        "def g(a: (yield)): pass",
        "def g(a=(yield)): pass",
        "lambda: (yield)",
        "lambda: await x",
        "[(yield) for x in y]",
    ],
    *[
        "[x async for x in y]",
        "(x async for x in y)",
        "[await x for x in y]",
        "[x := 1 for x in y]",
        "[y := 1 for x in z]",
    ],
    *[
        "[x for x in (y := z)]",
        "[[x async for x in y] for y in z]",
        "class D(a=1, a=2): pass",
        "class D((yield)): pass",
    ],
    *["x is 1", "x is not -1", "'a' is x", "x is ()", "x is None", "x < y is 1", "assert (x, 'why')", "(1, 2)(3)"],
    *["[1][0, 1]", "1[0]", "(lambda: 0)[0]", "f'{x}'()", "async with x: pass", "async for x in y: pass", "print(x)"],
    *[
        "try: pass\nexcept: pass\nexcept E: pass",
        "match x:\n case y: pass\n case 1: pass",
        "match x:\n case [y, y]: pass",
    ],
    *["def g[T, T](): pass", "class D[T: (yield)]: pass", "type A = (yield)", "def g[T = int, U](): pass", "x = '\\d'"],
    *["lazy import m", "lazy from m import *", "[*x for x in y]", "{**x for x in y}", "@(yield)\ndef g(): pass"],
]
PLACES = [
    *[
        "def f(x):\n{}",
        "async def f():\n{}",
        "class C:\n{}",
        "for _ in y:\n{}",
        "while y:\n pass\nelse:\n{}",
        "if y:\n{}",
    ],
    *["try:\n{}\nfinally:\n pass", "try:\n pass\nfinally:\n{}", "try:\n pass\nexcept* E:\n{}", "with y:\n{}"],
    *["try:\n pass\nexcept E:\n{}", "match y:\n case _:\n  if y:\n{}", "def f():\n{}\n yield"],
]


def random_source(seed):
    chance = random.Random(seed)
    source = "\n".join(chance.sample(STATEMENTS, chance.choice([1, 1, 2])))
    for place in chance.choices(PLACES, k=chance.randrange(4)):
        source = place.format(textwrap.indent(source, "   " if place.startswith("match") else " "))
    return chance.choice(["", "", "from __future__ import annotations\n", "x = 0\n"]) + source + "\n"


def verdict(check, source):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            check(source, "<program>", "exec")
        except SyntaxError as error:
            return error.msg, error.filename, error.lineno, error.offset
    return sorted({(each.lineno, str(each.message)) for each in caught})


def differences(sources):
    def eagerly(*arguments):
        translate(*arguments, lazy=False)

    pairs = {source: (verdict(eagerly, source), verdict(compile, source)) for source in sources}
    return {source: pair for source, pair in pairs.items() if pair[0] != pair[1]}


@pytest.mark.parametrize("count", [2000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_errors_and_warnings_are_cpythons(count):
    assert differences(map(random_source, range(count))) == {}


@pytest.mark.parametrize("header", ["for x in y:", "with a, b:", "try: pass\n{}except E as e:"])
def test_too_many_nested_blocks(header):
    def nested(depth):
        lines = [" " * level + header.format(" " * level) for level in range(depth)]
        return "\n".join([*lines, " " * depth + "pass"])

    assert "too many" in verdict(translate, nested(45))[0]
    assert differences(map(nested, range(1, 46))) == {}


@pytest.mark.skipif(find_test_package() is None, reason="CPython's tests are not installed")
@pytest.mark.filterwarnings("ignore:.*invalid escape")
def test_the_examples_of_cpythons_syntax_tests():
    module = ast.parse(Path(find_test_package(), "test_syntax.py").read_bytes())
    examples = doctest.DocTestParser().get_examples(ast.get_docstring(module))
    assert len(examples) > 300
    assert differences([example.source for example in examples]) == {}


def test_an_error_in_a_function_that_is_never_called_stops_everything():
    ran = []
    with pytest.raises(SyntaxError, match="'break' outside loop") as raised:
        run("ran.append(1)\ndef unused():\n    break", filename="late.py", ran=ran)
    assert (raised.value.filename, raised.value.lineno, ran) == ("late.py", 3, [])


def test_an_unknown_construct_is_refused_by_name():
    class Novelty(ast.Pass):
        pass

    tree = ast.parse("def unused():\n    pass")
    tree.body[0].body = [ast.copy_location(Novelty(), tree.body[0].body[0])]
    with pytest.raises(SyntaxError, match="Novelty is not supported") as raised:
        translate(tree, "new.py")
    assert (raised.value.filename, raised.value.lineno) == ("new.py", 2)


def test_wrong_arguments():
    with pytest.raises(ValueError, match="the mode is one of exec, script, eval, single, not 'run'"):
        translate("1", mode="run")
    with pytest.raises(TypeError, match="must be a string, bytes or AST object"):
        translate(1)
    with pytest.raises(TypeError, match="expected Module node, got Expression"):
        translate(ast.parse("1", mode="eval"))
    with pytest.raises(TypeError, match="lineno"):
        translate(ast.Module([ast.Pass()], []))


@pytest.mark.skipif(sys.version_info < (3, 11, 4), reason="a ValueError")
@pytest.mark.parametrize("source", ["x = 1\ny\0", b"x = 1\ny\0"])
def test_a_null_byte_has_a_position(source):
    with pytest.raises(SyntaxError, match=r"null bytes \(null.py, line 2\)"):
        translate(source, "null.py")
