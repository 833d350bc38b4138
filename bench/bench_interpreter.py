"""Compiled trees against CPython running the same function."""

import functools
import operator
import random

import pytest

import fastsite as fs
from fastsite import expr as E


@pytest.fixture(autouse=True)
def interpreter_alone():
    """By default these functions would become machine code, in a process that has run for long enough."""
    previous = fs.configure(tier="interpret")
    yield
    fs.configure(**previous)


def python_sum(n):
    i = s = 0
    while i < n:
        s = s + (i if i < 10 else i * i % 7)
        i = i + 1
    return s


def tree_sum(number, real, arithmetic=E):
    n, i, s = E.parameter("n", number), E.variable("i", number), E.variable("s", number)
    term = E.condition(arithmetic.lt(i, 10), i, arithmetic.mod(arithmetic.mul(i, i), 7))
    step = E.block(E.assign(s, arithmetic.add(s, term)), E.assign(i, arithmetic.add(i, 1)))
    return E.lambda_(
        [n], E.block(E.assign(i, 0), E.assign(s, 0), E.while_(arithmetic.lt(i, n), step), s, variables=[i, s])
    )


def python_collatz(n):
    steps = 0
    while n > 0:
        x = n
        while x != 1:
            x = x // 2 if x % 2 == 0 else 3 * x + 1
            steps += 1
        n -= 1
    return steps


def tree_collatz(number, real):
    n, x, steps = E.parameter("n", number), E.variable("x", number), E.variable("steps", number)
    following = E.condition(E.eq(E.mod(x, 2), 0), E.floordiv(x, 2), E.add(E.mul(3, x), 1))
    inner = E.while_(E.ne(x, 1), E.block(E.assign(x, following), E.update("add", steps, 1)))
    outer = E.while_(E.gt(n, 0), E.block(E.assign(x, n), inner, E.update("sub", n, 1)))
    return E.lambda_([n], E.block(E.assign(steps, 0), outer, steps, variables=[x, steps]))


def python_integrate(n):
    x = total = 0.0
    while n > 0:
        total += 4.0 / (1.0 + x * x) - x * 0.5
        x += 0.001
        n -= 1
    return total


def tree_integrate(number, real):
    n, x, total = E.parameter("n", number), E.variable("x", real), E.variable("total", real)
    height = E.sub(E.truediv(4.0, E.add(1.0, E.mul(x, x))), E.mul(x, 0.5))
    step = E.block(E.update("add", total, height), E.update("add", x, 0.001), E.update("sub", n, 1))
    start = E.assign(x, 0.0), E.assign(total, 0.0)
    return E.lambda_([n], E.block(*start, E.while_(E.gt(n, 0), step), total, variables=[x, total]))


def python_sieve(n):
    marks = [0] * n
    count, i = 0, 2
    while i < n:
        if marks[i] == 0:
            count += 1
            j = i * i
            while j < n:
                marks[j] = 1
                j += i
        i += 1
    return count


def tree_sieve(number, real):
    n = E.parameter("n", number)
    count, i, j = (E.variable(name, number) for name in ("count", "i", "j"))
    empty = E.mul(E.list_(0), n) if number is object else E.zeros(fs.uint8, n)
    marks = E.variable("marks", empty.type)
    strike = E.while_(E.lt(j, n), E.block(E.assign(E.index(marks, j), 1), E.update("add", j, i)))
    found = E.block(E.update("add", count, 1), E.assign(j, E.mul(i, i)), strike)
    search = E.while_(E.lt(i, n), E.block(E.if_(E.eq(E.index(marks, i), 0), found), E.update("add", i, 1)))
    start = E.assign(marks, empty), E.assign(count, 0), E.assign(i, 2)
    return E.lambda_([n], E.block(*start, search, count, variables=[marks, count, i, j]))


def python_fib(n):
    return n if n < 2 else python_fib(n - 1) + python_fib(n - 2)


def tree_fib(number, real):
    """It finds itself in a variable, as Python's does."""
    n, fib = E.parameter("n", number), E.variable("fib")
    first, second = (E.convert(E.call(fib, E.sub(n, back)), number) for back in (1, 2))
    function = E.lambda_([n], E.condition(E.lt(n, 2), n, E.add(first, second)), returns=number)
    return E.block(E.assign(fib, function), variables=[fib])


LOOPS = {
    "sum": (python_sum, tree_sum, 20_000),
    "collatz": (python_collatz, tree_collatz, 300),
    "integrate": (python_integrate, tree_integrate, 20_000),
    "sieve": (python_sieve, tree_sieve, 20_000),
}
OPERANDS = {"typed": (fs.int64, fs.float64), "object": (object, object)}


def race_on(race, compiled, python, argument, targets):
    assert compiled(argument) == python(argument)
    race({"fastsite": lambda: compiled(argument), "CPython": lambda: python(argument)}, targets)


@pytest.mark.parametrize("operands", OPERANDS)
@pytest.mark.parametrize("program", LOOPS)
def test_interpreted_loop(race, program, operands):
    python, make_tree, size = LOOPS[program]
    compiled = fs.compile(make_tree(*OPERANDS[operands]))
    race_on(race, compiled, python, size, {"CPython": 4 if operands == "typed" else 1.2})


@pytest.mark.parametrize("operands", OPERANDS)
def test_interpreted_fib(race, operands):
    fib = fs.compile(tree_fib(*OPERANDS[operands]))()
    race_on(race, fib, python_fib, 20, {"CPython": 1.5 if operands == "typed" else 1.2})


class ByClasses(fs.Binder):
    def __init__(self, target):
        self.target = target

    def bind(self, call):
        return fs.Rule(fs.Guard.exact_types(*map(type, call.args)), self.target)


class DynamicArithmetic:
    def __getattr__(self, name):
        return lambda *operands: E.dynamic(ByClasses(getattr(operator, name)), *operands)


def test_interpreted_loop_of_dynamic_nodes(race):
    race_on(race, fs.compile(tree_sum(object, object, DynamicArithmetic())), python_sum, 20_000, {"CPython": 1.2})


class Person:
    def __init__(self, age):
        self.age = age


def predicate_case(name):
    x, numbers = E.parameter("x"), random.Random(1).choices(range(100), k=1000)
    if name == "number":
        return lambda x: x > 30 and x % 2 == 0, E.lambda_([x], E.and_also(E.gt(x, 30), E.eq(E.mod(x, 2), 0))), numbers
    if name == "item":
        return lambda x: x["age"] > 30, E.lambda_([x], E.gt(E.index(x, "age"), 30)), [{"age": n} for n in numbers]
    if name == "record":
        tree = E.or_else(E.eq(E.index(x, "city"), "Oslo"), E.lt(E.mul(E.index(x, "price"), 1.25), 50))
        records = [{"city": ["Oslo", "Lima", "Pune"][n % 3], "price": n * 0.75} for n in numbers]
        return lambda x: x["city"] == "Oslo" or x["price"] * 1.25 < 50, E.lambda_([x], tree), records
    if name == "call":
        tree = E.lambda_([x], E.call_method(x, "startswith", "1"))
        return lambda x: x.startswith("1"), tree, list(map(str, numbers))
    return lambda x: x.age > 30, E.lambda_([x], E.gt(E.member(x, "age"), 30)), [Person(n) for n in numbers]


CALLERS = {
    "python": "for value in values: predicate(value)",
    "filter": "list(filter(predicate, values))",
    "sorted": "sorted(values, key=predicate)",
}


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("reads", ["number", "item", "member", "record", "call"])
def test_compiled_predicate(race, reads, caller):
    python, tree, values = predicate_case(reads)

    def side(predicate):
        # Each side has code of its own, so that CPython specialises the call for it alone.
        namespace = {}
        exec(f"def run(predicate, values):\n    {CALLERS[caller]}", namespace)
        return lambda: namespace["run"](predicate, values)

    compiled = fs.compile(tree)
    assert list(map(compiled, values)) == list(map(python, values))
    # The least that any callable other than a function costs: this one does next to nothing, in C.
    floor = functools.partial(operator.is_, None)
    sides = {"fastsite": side(compiled), "lambda": side(python), "(partial of is_)": side(floor)}
    race(sides, {"lambda": 1}, per=len(values))


class Account:
    def __init__(self):
        self.total = 0

    def add(self, amount):
        self.total += amount


def other_program(name):
    """Programs whose time goes to things other than arithmetic. They have no target."""
    items, item, result = E.parameter("items"), E.variable("item"), E.variable("result")

    def each(start, step):
        return E.lambda_(
            [items], E.block(E.assign(result, start), E.for_(item, items, step), result, variables=[item, result])
        )

    counted = E.assign(E.index(result, item), E.add(E.call_method(result, "get", item, 0), 1))
    closure = E.call(E.lambda_([], E.add(item, 1)))
    generator = E.lambda_([], E.block(E.for_(item, items, E.yield_(E.mul(item, 2))), variables=[item]))
    failure = E.try_(E.index({}, item), E.catch(KeyError, E.update("add", result, 1)))
    return {
        "dict": (each(E.call(dict), counted), "r = {}", "r[x] = r.get(x, 0) + 1"),
        "builtins": (each(E.list_(), E.call_method(result, "append", E.call(abs, item))), "r = []", "r.append(abs(x))"),
        "python method": (each(E.call(Account), E.call_method(result, "add", item)), "r = Account()", "r.add(x)"),
        "closures": (each(0, E.assign(result, closure)), "r = 0", "r = (lambda: x + 1)()"),
        "generator": (E.lambda_([items], E.call(sum, E.call(generator))), "return sum(x * 2 for x in items)", "pass"),
        "exceptions": (each(0, failure), "r, d = 0, {}", "try: d[x]\n  except KeyError: r += 1"),
    }[name]


@pytest.mark.parametrize("program", ["dict", "builtins", "python method", "closures", "generator", "exceptions"])
def test_interpreted_other(race, program):
    tree, start, step = other_program(program)
    namespace, items = {"Account": Account}, random.Random(1).choices(range(100), k=1000)
    exec(f"def python(items):\n {start}\n for x in items:\n  {step}\n return r", namespace)
    python, compiled = namespace["python"], fs.compile(tree)
    assert program == "python method" or compiled(items) == python(items)
    race({"fastsite": lambda: compiled(items), "CPython": lambda: python(items)}, {}, per=len(items))


@pytest.mark.parametrize("limit", [{"steps": 10**12}, {"seconds": 3600}], ids=lambda limit: next(iter(limit)))
def test_interpreted_loop_under_a_limit(race, limit):
    compiled = fs.compile(tree_sum(object, object))

    def limited():
        with fs.limits(**limit):
            compiled(20_000)

    race({"fastsite": limited, "(no limit)": lambda: compiled(20_000), "CPython": lambda: python_sum(20_000)}, {})
