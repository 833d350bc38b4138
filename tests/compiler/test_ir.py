"""The IR that trees lower to, what is known of its registers, and what the verifier refuses."""

import random

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite._fastsite import Code, Function
from fastsite.compiler.code import LambdaCode
from fastsite.compiler.ir import disassemble, frame_states, instructions
from fastsite.compiler.lowering import OPERATIONS

from .support import function_of


def listing(function):
    return [line.split(maxsplit=1)[1] for line in disassemble(function.code).splitlines()]


def test_operands_are_used_in_place():
    assert listing(function_of(lambda a, b: E.mul(E.add(a, 1), b))) == [
        "add %2, %0, 1",
        "mul %2, %2^, %1",
        "return %2^",
    ]


def test_a_typed_loop_boxes_nothing():
    function = function_of(lambda n: E.while_(E.gt(n, 0), E.update("sub", n, 1)), fs.int64)
    operations = [each.operation for each in instructions(function.code)[1:-1]]
    assert "sub_int" in [operation.name for operation in operations]
    assert not any(set(operation.operands) & set("Oo") for operation in operations)


def test_what_is_live_and_owned_at_a_loop_header_and_at_a_handler():
    def make(unused, items):
        item = E.variable("item")
        return E.try_(
            E.block(E.for_(item, items, E.call(print, item)), variables=[item]), E.catch(KeyError, E.neg(items))
        )

    code = function_of(make).code
    states = {each.operation.name: state for each, state in zip(instructions(code), frame_states(code), strict=True)}
    assert states["advance"] == ({1, 3}, {0, 1, 2, 3})
    assert states["enter_handler"] == ({1, 2}, {0, 1, 2})


def test_the_table_says_how_each_operation_runs():
    assert (OPERATIONS["add"].operands, OPERATIONS["add"].helper[0]) == ("Ooo", "object")
    assert (int, int) in OPERATIONS["add"].primitives
    assert OPERATIONS["jump"].helper is None and OPERATIONS["jump"].ends_block


def assemble(program, kinds=b"Iio", values=(None, 1, None)):
    code = LambdaCode(E.lambda_([], 0), 0, None)
    code.assemble(program, 3, kinds, values, (), 0, 0, False, False)
    return Function(code)


END = ("return", -6)


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ([], "runs off its end"),
        ([("move", 0, -6)], "runs off its end"),
        ([("dance", 0), END], "no such operation"),
        ([("move", 0), END], "number of operands"),
        ([("move", 6, 0), END], "no register 3"),
        ([("move", -6, 0), END], "kind 'o'"),
        ([("move", 0, -2), END], "kind 'I'"),
        ([("add_float", -2, -2, -2), END], "kind 'I'"),
        ([("jump", 1), END], "no instruction has that label"),
        ([("label", 1), ("jump", 1)], "goes backwards"),
        ([("label", 1), END, ("label", 1), END], "placed twice"),
        ([("clear", 2, 3), END], "not that many registers"),
        ([("jump_table", -2, 1), END], "runs off the end"),
        ([("load_free", 0, 0), END], "out of range"),
        ([("box_int", 0, -2, int), END], "not a scalar type"),
        ([("region", 1), END, ("region", None), ("label", 1), END], "begin with `catch`"),
        ([("site", 0, -6, -6), END], "not a call site"),
    ],
)
def test_the_verifier_refuses(program, reason):
    with pytest.raises(ValueError, match=reason):
        assemble(program)


def test_whatever_the_verifier_accepts_runs_safely():
    rng = random.Random(5)
    values = (None, 3, None, 2.5, None, "real", [1, 2], 7, E.Cell(1), KeyError(), ("a",), len)
    kinds = b"IiFf" + b"o" * 8
    choices = {
        "O": range(6), "o": [*range(6), *range(-24, -8, 2)], "I": [-2], "i": [-2, -4], "F": [-6], "f": [-6, -8],
        "L": ["end"], "B": ["start"], "n": range(3), "x": [0], "v": [fs.int8, fs.uint64, fs.float32, fs.boolean],
    }  # fmt: skip
    operations = [each for each in OPERATIONS.values() if each.name not in ("start", "enter_handler", "leave_handler")]
    accepted = 0
    for _ in range(4000):
        program = [("move", 0, -14), ("move", 2, -16), ("label", "start")]
        for operation in rng.choices(operations, k=2):
            letters = operation.operands.replace("*", "o" * rng.randrange(3)).replace("+", "O" * rng.randrange(3))
            program.append((operation.name, *[rng.choice(choices[letter]) for letter in letters]))
        values[6][:] = 1, 2
        try:
            function = assemble([*program, ("label", "end"), ("return", 0)], kinds, values)
            accepted += 1
            with fs.limits(steps=3):
                function()
        except (Exception, fs.LimitExceeded) as error:
            assert not isinstance(error, SystemError), program
    assert accepted > 3000


def test_code_with_no_compiler_behind_it():
    with pytest.raises(AttributeError, match="lower"):
        Function(Code(None, 0, None))()
    with pytest.raises(ValueError, match="needs 1 cells"):
        Function(Code(None, 1, None))
