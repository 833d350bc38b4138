import pytest

import fastsite as fs
from fastsite import expr as E


def outcome(function, value):
    try:
        return function(value)
    except (TypeError, ValueError) as error:
        return type(error), str(error)


@pytest.mark.parametrize(
    ("count", "star"), [(count, star) for count in (0, 1, 2, 3, 9) for star in (None, *range(min(count, 3)))]
)
def test_unpacking_is_python_s(count, star):
    names = [f"v{index}" for index in range(count)]
    targets = ", ".join(["*" * (index == star) + name for index, name in enumerate(names)])
    exec(f"def expected(value):\n [{targets}] = value\n return [{', '.join(names)}]", scope := {})
    value, variables = E.parameter("value"), [E.variable(name) for name in names]
    unpack = E.unpack(value, variables, star)
    for node in unpack, unpack.reduced:
        function = fs.compile(E.lambda_([value], E.block(node, E.list_(*variables), variables=variables)))
        for size in range(11):
            for make in tuple, list, iter, dict.fromkeys, len:
                assert outcome(function, make(range(size))) == outcome(scope["expected"], make(range(size)))


def test_targets_may_be_typed_captured_or_the_source():
    source, typed, captured = E.parameter("source"), E.variable("typed", fs.int32), E.variable("captured")
    unpack = E.unpack(source, [typed, source, captured])
    body = E.block(unpack, E.tuple_(typed, source, E.call(E.lambda_([], captured))), variables=[typed, captured])
    assert fs.compile(E.lambda_([source], body))([1, [2], "3"]) == (1, [2], "3")
    assert str(unpack) == "[typed, source, captured] = source"
