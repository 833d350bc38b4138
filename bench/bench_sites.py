"""Single dispatch through each interface. Times are for a whole call of an empty Python target."""

import collections.abc
import compileall
import functools
import sys

import ovld
import pytest

import fastsite as fs
from bench.workloads import CALLS, compiled, define, in_random_order, instances_of, loop, new_classes
from tests.support import run_python, use_up_version_tags

ABCS = [collections.abc.Mapping, collections.abc.Sequence, collections.abc.Set]
COUNTS = [1, 2, 4, 8, 64, 1000]


def empty_functions(classes, parameters="x: C{i}"):
    source = "".join(f"def f{i}({parameters.format(i=i)}): pass\n" for i in range(len(classes)))
    names = define(source, **{f"C{i}": cls for i, cls in enumerate(classes)})
    return {cls: names[f"f{i}"] for i, cls in enumerate(classes)}


def registered(decorator, table):
    function = decorator(lambda *args: None)
    for cls, implementation in table.items():
        function.register(cls, implementation)
    return function


def with_ovld(table):
    function = ovld.Ovld()
    for implementation in table.values():
        function.register(implementation)
    function.compile()
    return function.dispatch  # The plain function that the decorator returns.


class TableBinder(fs.Binder):
    def __init__(self, table):
        self.table = table

    def bind(self, call):
        cls = type(call.args[0])
        return fs.Rule(fs.Guard.exact_type(0, cls, members=()), self.table[cls])


INTERFACES = {
    "singledispatch": lambda table: registered(fs.singledispatch, table),
    "by_type": lambda table: fs.by_type(table.__getitem__),
    "CallSite": lambda table: fs.CallSite(TableBinder(table)),
}


def sides_for(ours, classes, extra=(), statement="f(x)"):
    table, inputs = empty_functions([*classes, *extra]), instances_of(classes)
    functions = {
        "fastsite": ours(table),
        "ovld": with_ovld(table),
        "functools": registered(functools.singledispatch, table),
    }
    functions["(direct call)"] = table[classes[0]]
    return {name: loop(statement, inputs, f=function) for name, function in functions.items()}


def targets_for(count, slack=1.0):
    return {"ovld": 2.5 / slack, "functools": 5 / slack} if count <= 8 else {"ovld": 2 / slack}


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("interface", INTERFACES)
def test_classes(race, interface, count):
    race(sides_for(INTERFACES[interface], new_classes(count)), targets_for(count), CALLS, rounds=8)


@pytest.mark.parametrize("count", [1, 8, 1000])
def test_abcs_registered(race, count):
    """The arguments' classes are virtual or real subclasses, so that the rules depend on the ABCs."""
    parents = new_classes(count)
    children = [type("Child", (parent,), {}) for parent in parents]
    for child in children[::2]:
        collections.abc.Hashable.register(child)
    table, inputs = empty_functions(parents + ABCS), instances_of(children)
    functions = {
        "fastsite": registered(fs.singledispatch, table),
        "ovld": with_ovld(table),
        "functools": registered(functools.singledispatch, table),
        "fastsite without ABCs": registered(fs.singledispatch, empty_functions(parents)),
    }
    sides = {name: loop("f(x)", inputs, f=function) for name, function in functions.items()}
    race(sides, {**targets_for(count, 1.2), "fastsite without ABCs": 1 / 1.2}, CALLS, rounds=8)


@pytest.mark.parametrize("count", [1, 8, 64])
def test_methods(race, count):
    classes = new_classes(count)
    table, inputs = empty_functions(classes, "self, x"), instances_of(classes)
    holders = {
        name: type("Holder", (), {"method": registered(library.singledispatchmethod, table)})()
        for name, library in {"fastsite": fs, "functools": functools}.items()
    }
    race({name: loop("h.method(x)", inputs, h=holder) for name, holder in holders.items()}, {"functools": 5}, CALLS, 8)


@pytest.mark.parametrize("kind", ["int", "str", "instance"])
def test_1000_keys_of_one_class(race, kind):
    (cls,) = new_classes(1)
    keys = [{"int": 1000 + i, "str": f"key{i}", "instance": cls()}[kind] for i in range(1000)]
    table = dict(zip(keys, empty_functions(new_classes(1000)).values(), strict=True))
    by_class = sides_for(INTERFACES["by_type"], new_classes(1000))
    sides = {
        "fastsite": loop("f(x)", in_random_order(keys), f=fs.by_value(table.__getitem__)),
        "by_type with 1,000 classes": by_class["fastsite"],
        "ovld with 1,000 classes": by_class["ovld"],
    }
    race(sides, {"by_type with 1,000 classes": 1 / 1.2, "ovld with 1,000 classes": 2 / 1.2}, CALLS, rounds=8)


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize("interface", ["singledispatch", "CallSite", "by_type(members=())", "by_type"])
def test_class_written_between_calls(race, benchmark, interface, count):
    classes = new_classes(count)
    for cls in classes:
        use_up_version_tags(cls)
    ours = INTERFACES.get(interface, lambda table: fs.by_type(table.__getitem__, members=()))
    sides = sides_for(ours, classes, statement="type(x).scratch = 1; f(x)")
    sides["unwritten"] = sides_for(ours, new_classes(count))["fastsite"]
    sides["writes"] = loop("type(x).scratch = 1", instances_of(classes))
    sides["loop"] = loop("pass", instances_of(classes))
    race(sides, {**targets_for(count, 1.2), "unwritten": 1 / 1.2}, CALLS, rounds=8)
    values = benchmark.extra_info["values"]
    writes = values.pop("writes") - values.pop("loop")
    values.update({name: value - writes for name, value in values.items() if name != "unwritten"})


@pytest.mark.parametrize(("count", "most"), [(1, 3), (1000, 12)])
def test_c_api(race, count, most):
    c_loops, classes = compiled("c_loops.c"), new_classes(count)
    site = fs.CallSite(TableBinder(dict.fromkeys(classes, c_loops.new_target())))
    inputs = tuple(instances_of(classes))
    sides = {"fastsite": lambda: c_loops.through_site(site, inputs), "indirect call": lambda: c_loops.plainly(inputs)}
    race(sides, {"indirect call": 1 / most}, CALLS)


def test_first_call_of_each_class(race):
    """Defining a function for 8 bases, and calling it once for each of 200 subclasses."""
    bases = new_classes(8)
    table, inputs = empty_functions(bases), [cls() for base in bases for cls in new_classes(25, base)]
    makers = {
        "fastsite": INTERFACES["singledispatch"],
        "functools": lambda table: registered(functools.singledispatch, table),
        "ovld": with_ovld,
    }
    race({name: lambda make=make: [*map(make(table), inputs)] for name, make in makers.items()}, {}, len(inputs), 5)


def test_import(record):
    def milliseconds(statement):
        return (
            float(run_python(f"import time\nt = time.perf_counter()\n{statement}\nprint(time.perf_counter() - t)"))
            * 1e3
        )

    def measure():
        compileall.compile_dir(fs.__path__[0], quiet=True)  # As pip has done for the peer.
        statements = {"fastsite": "from fastsite import singledispatch", "ovld": "import ovld"}
        runs = [{name: milliseconds(statement) for name, statement in statements.items()} for _ in range(4)]
        return {name: min(run[name] for run in runs) for name in statements}

    record(measure, {"ovld": 4}, "ms")


def test_size_of_an_uncalled_site(record):
    record(lambda: {"fastsite": sys.getsizeof(fs.CallSite(fs.Binder())), "limit": 200}, {"limit": 1}, "bytes")
