"""Random arithmetic on static types, and random programs, with CPython as the oracle."""

import ast
import random

import pytest

import fastsite as fs
from tests.languages.python.random_programs import program, transcript

from .support import defined, outcome

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
LITERALS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "-1",
    "-3",
    "100",
    "255",
    "1000",
    "2**31",
    "2**62",
    "2**63",
    "2**70",
    "0.5",
    "-2.0",
]
OPERATORS = ["+", "+", "-", "-", "*", "*", "/", "//", "%", "&", "|", "^", "<", "<=", "==", "!="]
NAMES = {name: getattr(fs, name) for name in [*INTEGERS, "float32", "float64", "Array"]}


def expression(rng, leaves, depth, operators=OPERATORS, literals=LITERALS):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(leaves) if rng.random() < 0.75 else f"({rng.choice(literals)})"
    a, b, c = (expression(rng, leaves, depth - 1, operators, literals) for _ in range(3))
    forms = [f"({a} {rng.choice(operators)} {b})"] * 8 + [
        f"(-{a})",
        f"(~{a})",
        f"({a} << {rng.choice([0, 1, 7, 33, 63])})",
    ]
    if operators is OPERATORS:
        forms += f"abs({a})", f"min({a}, {b})", f"max({a}, {b})", f"({a} if {b} else {c})", f"({a} < {b} <= {c})"
        forms += f"({a} >> ({b} % 70))", f"({a} << ({b} % 5))", f"({a} ** {rng.choice([0, 2, 3, -1])})", f"float({a})"
        forms += f"int({a})", f"{rng.choice(INTEGERS)}.wrap({a})", f"({a} and {b})"
    return rng.choice(forms)


def value(rng, name):
    cls = NAMES[name]
    if cls.kind == "f":
        return cls(rng.choice([0.0, -0.0, 1.5, -7.25, 0.1, 1e30, 2.0**53, float("inf"), float("nan")]))
    return rng.choice([cls.min, cls.max, cls.max // 2, 0, 1, 2, 3, 5, max(cls.min, -1), rng.randint(cls.min, cls.max)])


def check_undeclared(rng):
    """With no variable of a value type, every answer and every error is Python's."""
    types = rng.choices([*INTEGERS, "float32", "float64"], k=2)
    leaves = ["xs[0]", "xs[1]", "ys[0]", "len(xs)", "a", "b"]
    source = f"""
def f(xs: Array[{types[0]}], ys: Array[{types[1]}]):
    a = {expression(rng, leaves[:4], 1)}
    b = {expression(rng, leaves[:5], 1)}
    for i in range(len(xs)):
        for y in ys:
            b = {expression(rng, [*leaves, "i", "y", "xs[i]"], rng.choice([1, 2]))}
    return {expression(rng, [*leaves, "i"], 2)}
"""
    function = defined(source, **NAMES)["f"]
    compiled = fs.compile(function)
    for _ in range(12):
        arguments = [fs.Array[NAMES[name]]([value(rng, name), value(rng, name)]) for name in types]
        assert outcome(compiled, *arguments) == outcome(function, *arguments), (source, arguments)


def check_declared(rng):
    """An answer is Python's, or an overflow."""
    types = rng.choices([*INTEGERS, "float64"], k=4)
    source = f"""
def f(a: {types[0]}, b: {types[1]}, xs: Array[{types[2]}]) -> {types[3]}:
    c = {expression(rng, ["a", "b", "xs[0]"], 1)}
    return {expression(rng, ["a", "b", "c", "xs[0]"], 2)}
""".replace("** -1", "** 1")
    function = defined(source, **NAMES)["f"]
    compiled = fs.compile(function)
    for _ in range(12):
        arguments = value(rng, types[0]), value(rng, types[1]), fs.Array[NAMES[types[2]]]([value(rng, types[2])])
        expected = outcome(lambda: NAMES[types[3]](function(*arguments)))  # noqa: B023
        assert outcome(compiled, *arguments) in (expected, OverflowError), (source, arguments)


def check_wrapping(rng):
    """The low bits of sums and products are Python's."""
    name, item = rng.choices(INTEGERS, k=2)
    body = expression(rng, ["a", "b", "xs[0]"], 3, ["+", "-", "*", "&", "|", "^"], LITERALS[:-2])
    source = f"def f(a: {name}, b: {name}, xs: Array[{item}]) -> {name}:\n    return {body}"
    function = defined(source, **NAMES)["f"]
    compiled = fs.compile(function, wrapping=True)
    for _ in range(12):
        arguments = value(rng, name), value(rng, name), fs.Array[NAMES[item]]([value(rng, item)])
        assert compiled(*arguments) == NAMES[name].wrap(function(*arguments)), (source, arguments)


def check_program(rng):
    """Ordinary code keeps its meaning, whether or not an annotation turns on the inference of types."""
    start, *blocks, end = ast.parse(program(rng.randrange(10**6))).body
    functions = [start]
    for block in blocks:
        function, call = ast.parse(f"@quoted\ndef block():\n    unused: {rng.choice(['int', 'int8'])}\nblock()").body
        function.body += start, block, end
        functions += function, call
    source = ast.unparse(ast.Module(functions, []))

    def run_with(quoted):
        return transcript(source, lambda _, names: defined(source, names, "<program>", quoted=quoted, **NAMES))

    expected = run_with(lambda function: function)
    # From 3.12, CPython can mistake the variable of an inlined comprehension for a free one of the same name.
    assert run_with(fs.compile) == expected or any("cannot access free variable" in each for each in expected), source


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 600), marks=pytest.mark.slow)], ids=len)
def test_random_programs(seeds):
    for seed in seeds:
        check_program(random.Random(seed))


@pytest.mark.parametrize("check", [check_undeclared, check_declared, check_wrapping])
@pytest.mark.parametrize("seeds", [range(100), pytest.param(range(100, 3000), marks=pytest.mark.slow)], ids=len)
def test_random_arithmetic(check, seeds):
    for seed in seeds:
        check(random.Random(seed))
