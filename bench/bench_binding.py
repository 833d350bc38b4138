"""Messages through `fs.python` and a guest language, against CPython's own operations. Times include the loop's."""

import gc
import operator
import time
import tracemalloc
from collections import deque
from types import SimpleNamespace

import pytest

import fastsite as fs
from bench.workloads import CALLS, define, in_random_order, loop
from fastsite import expr as E
from fastsite import messages as M

COUNTS = [1, 4, 64]


def target_for(count):
    return {"CPython": 1.2 if count == 64 else 1.0}


def send(message, *operands, language=fs.python):
    return E.dynamic(language.binder(message), *operands)


def tree_loop(body, inputs):
    """An interpreted side that runs `body(x)` for each input."""
    x, xs = E.variable("x"), E.parameter("xs")
    function = fs.compile(E.lambda_([xs], E.block(E.for_(x, xs, body(x)), variables=[x])), tier="interpret")
    return lambda: function(inputs)


def method_of(in_trees):
    if in_trees:
        return fs.compile(E.lambda_([E.parameter("self")], None), tier="interpret")
    return define("def method(self): pass")["method"]


def instances(count, slots=False, in_trees=False, special=None):
    """Each side's methods are written in its own language."""
    made = []
    for number in range(count):
        members = {"method": method_of(in_trees)} | ({"__slots__": ("a", "b")} if slots else {})
        if special:
            parameters = [E.parameter("self"), E.parameter("other")]
            compiled = fs.compile(E.lambda_(parameters, None), tier="interpret")
            members[special] = compiled if in_trees else define("def f(self, other): pass")["f"]
        instance = type(f"C{number}", (), members)()
        instance.a, instance.b = None, number
        made.append(instance)
    return in_random_order(made)


MEMBER_CASES = {
    "read": ("x.b", lambda x: send(M.GetMember("b"), x)),
    "write": ("x.b = x", lambda x: send(M.SetMember("b"), x, x)),
    "call": ("x.method()", lambda x: send(M.InvokeMember("method"), x)),
}


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("storage", ["attributes", "slots"])
@pytest.mark.parametrize("case", MEMBER_CASES)
def test_member_in_a_tree(race, case, storage, count):
    statement, body = MEMBER_CASES[case]
    ours, theirs = (instances(count, storage == "slots", in_trees) for in_trees in (True, False))
    race({"fastsite": tree_loop(body, ours), "CPython": loop(statement, theirs)}, target_for(count), per=CALLS)


@pytest.mark.parametrize("count", COUNTS)
def test_python_method_in_a_tree(race, count):
    statement, body = MEMBER_CASES["call"]
    inputs = instances(count)
    sides = {"fastsite": tree_loop(body, inputs), "CPython": loop(statement, inputs)}
    # What CPython's own C code needs to call the methods, with no look-up and no loop of bytecode.
    methods = [type(each).method for each in inputs]
    sides["(calls from C)"] = lambda: deque(map(operator.call, methods, inputs), 0)
    race(sides, target_for(count), per=CALLS)


OPERATOR_CASES = {
    "index": ("x[1]", lambda x: send(M.GetIndex(), x, 1), "__getitem__", [[1, 2], (1, 2), {1: 2}, "ab"]),
    "add": ("x + x", lambda x: send(M.Binary("+"), x, x), "__add__", [1000, 1.5, "ab", (1,)]),
}


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("case", OPERATOR_CASES)
def test_built_in_operator_in_a_tree(race, case, count):
    statement, body, _, values = OPERATOR_CASES[case]
    inputs = in_random_order(values[:count])
    race({"fastsite": tree_loop(body, inputs), "CPython": loop(statement, inputs)}, target_for(count), per=CALLS)


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("case", OPERATOR_CASES)
def test_special_method_in_a_tree(race, case, count):
    statement, body, special, _ = OPERATOR_CASES[case]
    ours, theirs = (instances(count, in_trees=in_trees, special=special) for in_trees in (True, False))
    race({"fastsite": tree_loop(body, ours), "CPython": loop(statement, theirs)}, target_for(count), per=CALLS)


def expandos(count):
    """Of as many shapes. The shapes come from rules, as those of a guest's program would."""
    made = [fs.Expando() for _ in range(count)]
    for number, each in enumerate(made):
        fs.python.site(M.SetMember(f"key{number}"))(each, None)
        fs.python.site(M.SetMember("b"))(each, number)
    assert len({fs.Shape.of(each) for each in made}) == count
    return in_random_order(made)


class ByCode(fs.Language):
    def invoke(self, request, target, *args):
        target.guard_code()
        return super().invoke(request, target, *args)


def callees(count):
    return in_random_order([fs.compile(E.lambda_([], number), tier="interpret") for number in range(count)])


FLAT_CASES = {
    "shapes": (expandos, fs.python, M.GetMember("b")),
    "callees": (callees, fs.python, M.Invoke()),
    "guarded callees": (callees, ByCode(), M.Invoke()),
}


@pytest.mark.parametrize("caller", ["tree", "Python"])
@pytest.mark.parametrize("case", FLAT_CASES)
def test_1000_at_one_site(race, case, caller):
    """Flat is taken to mean within twice the cost of four, which all fit the processor's first cache."""
    make, language, message = FLAT_CASES[case]

    def side(count):
        if caller == "Python":
            return loop("f(x)", make(count), f=language.site(message))
        return tree_loop(lambda x: send(message, x, language=language), make(count))

    sides = {"fastsite": side(1000), "4 at the site": side(4), "(1 at the site)": side(1)}
    if make is callees:
        functions = [define(f"def f(): return {number}")["f"] for number in range(1000)]
        sides["(CPython with 1,000)"] = loop("x()", in_random_order(functions))
    race(sides, {"4 at the site": 0.5}, CALLS)


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("case", ["attribute", "slot", "method"])
def test_member_site_from_python(race, case, count):
    inputs = instances(count, slots=case == "slot")
    message, peer = (
        (M.InvokeMember("method"), operator.methodcaller("method"))
        if case == "method"
        else (M.GetMember("b"), operator.attrgetter("b"))
    )
    sides = {"fastsite": fs.python.site(message), "operator": peer}
    race({name: loop("f(x)", inputs, f=f) for name, f in sides.items()}, {"operator": 1 / 1.1}, per=CALLS)


@pytest.mark.parametrize("values", [[1], [1000], [1.5], ["ab"], [1000, 1.5, "ab", (1,)]], ids=repr)
def test_add_site_from_python(race, values):
    sides = {"fastsite": fs.python.site(M.Binary("+")), "operator": operator.add}
    inputs = in_random_order(values)
    race({name: loop("f(x, x)", inputs, f=f) for name, f in sides.items()}, {"operator": 1 / 1.1}, per=CALLS)


@pytest.mark.parametrize("classes", [1, 2])
def test_site_of_an_overloaded_function(race, classes):
    source = "@dispatch\ndef f(x: int): pass\n@dispatch\ndef f(x: str): pass"
    overloaded, inputs = define(source, dispatch=fs.dispatch)["f"], in_random_order([1, "a"][:classes])
    sides = {"fastsite": fs.python.site(M.Invoke()), "operator.call": operator.call}
    race({name: loop("f(g, x)", inputs, f=f, g=overloaded) for name, f in sides.items()}, {"operator.call": 1}, CALLS)


BIND_CASES = {
    "GetMember": (M.GetMember("b"), 1),
    "SetMember": (M.SetMember("b"), 2),
    "InvokeMember": (M.InvokeMember("method"), 1),
    "Binary": (M.Binary("=="), 2),
}


@pytest.mark.parametrize("case", BIND_CASES)
def test_bind_for_a_new_class(record, case):
    message, arity = BIND_CASES[case]

    def nanoseconds_each(run, count):
        start = time.perf_counter()
        run()
        return (time.perf_counter() - start) / count * 1e9

    def measure():
        direct, best = loop("f(x)", range(CALLS), f=method_of(False)), {}
        for _ in range(7):
            operands = [(each,) * arity for each in dict.fromkeys(instances(200))]
            first, second = (loop("f(*x)", operands, f=site) for site in [fs.python.site(message) for _ in range(2)])
            for name, taken in {
                "fastsite": nanoseconds_each(first, len(operands)),
                "(from L2)": nanoseconds_each(second, len(operands)),
                "2,500 calls": 2500 * nanoseconds_each(direct, CALLS),
            }.items():
                best[name] = min(best.get(name, taken), taken)
        return best

    record(measure, {"2,500 calls": 1}, "ns")


@pytest.mark.parametrize("caller", ["tree", "Python"])
def test_class_written_on_every_call(race, caller):
    """The target, that it does not bind each time, is taken as at most three times the cost in CPython."""
    ours, theirs = instances(1), instances(1)
    cls, site = type(ours[0]), fs.python.site(M.GetMember("b"))
    if caller == "tree":
        side = tree_loop(lambda x: E.block(send(M.SetMember("count"), cls, x), send(M.GetMember("b"), x)), ours)
    else:
        side = loop("cls.count = x; f(x)", ours, cls=cls, f=site)
    sides = {"fastsite": side, "CPython": loop("cls.count = x; x.b", theirs, cls=type(theirs[0]))}
    race(sides, {"CPython": 1 / 3}, per=CALLS)
    assert site.stats.binds <= 1


def bytes_kept(make):
    gc.collect()
    tracemalloc.start()
    try:
        _kept = make()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_memory_of_four_members(record):
    def each(cls):
        held = [None] * CALLS

        def fill():
            for i in range(CALLS):
                held[i] = cls(a=None, b=None, c=None, d=None)

        return bytes_kept(fill) / CALLS

    record(
        lambda: {"fastsite": each(fs.Expando), "SimpleNamespace": each(SimpleNamespace)},
        {"SimpleNamespace": 2},
        "bytes",
    )


def test_memory_left_by_a_million_keys(record):
    """A family keeps its newest 64 shapes, so a constant amount stays."""

    def use(count):
        for number in range(count):
            fs.Fields(fs.Expando())[f"key {count} {number}"] = number

    def measure():
        fewer, million = (bytes_kept(lambda count=count: use(count)) for count in (10**5, 10**6))
        return {"fastsite": million, "(100,000 keys)": fewer, "a byte for ten keys": 10**5}

    record(measure, {"a byte for ten keys": 1}, "bytes")
