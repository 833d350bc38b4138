"""Multiple dispatch against each peer that supports the case. Times are for a whole call of an empty overload."""

import ast
import importlib.metadata
import inspect
import time

import pytest

from bench.peers import BY_ANNOTATION, PRELUDES, named, with_library
from bench.workloads import compiled, define, in_random_order, loop, new_classes

CALLS = 5000


def race_calls(race, target, source, inputs, statement="f(x)", libraries=BY_ANNOTATION, unpack="x", **names):
    """`source` is one text, or one for each library."""
    sources = source if isinstance(source, dict) else dict.fromkeys(libraries, source)
    sides = {}
    for library, text in sources.items():
        module = with_library(library, text, **names)
        subject = {"f": module["f"]} if "f" in module else {"h": module["Holder"]()}
        sides[library] = loop(statement, in_random_order(inputs, CALLS), unpack, **subject)
    race(sides, {"fastest": target}, CALLS, rounds=8)


def one_for_each(classes, parameters, indent=""):
    return "".join(f"{indent}def f({parameters.format(C=cls.__name__)}): pass\n" for cls in classes)


@pytest.mark.parametrize("count", [1, 2, 8, 64, 1000])
@pytest.mark.parametrize("arity", [1, 2, 3, 4])
def test_arguments_and_classes(race, arity, count):
    classes, names = new_classes(count), "abcd"[:arity]
    source = one_for_each(classes, ", ".join(f"{name}: {{C}}" for name in names))
    inputs = [tuple(cls() for _ in names) for cls in classes]
    # With 1,000 overloads the others, which are slower at every size, take minutes to set up.
    libraries = PRELUDES if count < 1000 else ["fastsite", "ovld"]
    call = ", ".join(names)
    race_calls(race, 2.5 if count <= 8 else 2, source, inputs, f"f({call})", libraries, call + ",", **named(classes))


@pytest.mark.parametrize("count", [64, 1000])
def test_any_pair_of_classes(race, count):
    """Two arguments drawn independently from the subclasses of four bases."""
    bases = new_classes(4)
    objects = [cls() for base in bases for cls in new_classes(count // 4, base)]
    source = "".join(f"def f(a: {a.__name__}, b: {b.__name__}): pass\n" for a in bases for b in bases)
    drawn = in_random_order(objects, 100_000)
    pairs = list(zip(drawn[::2], drawn[1::2], strict=True))
    modules = {library: with_library(library, source, **named(bases)) for library in ("fastsite", "ovld")}
    sides = {library: loop("f(a, b)", pairs, "a, b", f=module["f"]) for library, module in modules.items()}
    race(sides, {"fastest": 2}, len(pairs), rounds=5)


@pytest.mark.parametrize(
    ("parameters", "statement", "libraries"),
    [
        pytest.param("x: {C}, *, y: int", "f(x, y=1)", ["fastsite", "ovld"], id="keyword_only"),
        pytest.param("x: {C}, y: int", "f(x, y=1)", ["fastsite", "ovld"], id="by_name"),
        pytest.param("x: {C}, y: int = 1", "f(x)", BY_ANNOTATION, id="default"),
    ],
)
def test_keywords_and_defaults(race, parameters, statement, libraries):
    classes = new_classes(8)
    source, inputs = one_for_each(classes, parameters), [cls() for cls in classes]
    race_calls(race, 2, source, inputs, statement, libraries, **named(classes))


def test_overloaded_methods(race):
    classes = new_classes(8)
    source = "class Holder:\n" + one_for_each(classes, "self, x: {C}", "    ")
    race_calls(race, 2, source, [cls() for cls in classes], "h.f(x)", **named(classes))


@pytest.mark.parametrize("count", [8, 1000])
@pytest.mark.parametrize("make", [int, str])
def test_literals(race, make, count):
    values = [make(1000 + n) for n in range(count)]
    source = "".join(f"def f(x: Literal[{value!r}]): pass\n" for value in values) + f"def f(x: {make.__name__}): pass"
    race_calls(race, 2, source, [*values, make(0)], libraries=BY_ANNOTATION[: 4 if count < 1000 else 2])


@pytest.mark.parametrize("count", [8, 1000])
def test_classes_as_arguments(race, count):
    classes = new_classes(count)
    libraries = BY_ANNOTATION[: 4 if count < 1000 else 2]
    race_calls(race, 2, one_for_each(classes, "x: type[{C}]"), classes, libraries=libraries, **named(classes))


def test_next_overload(race):
    classes = new_classes(8)
    last = "def f(x: object): pass\n"
    bodies = "".join(f"def f(x: {cls.__name__}{{extra}}): return {{call}}(x)\n" for cls in classes)
    sources = {
        "fastsite": "from fastsite import NEXT\n" + last + bodies.format(extra=", *, call_next=NEXT", call="call_next"),
        "ovld": "from ovld import call_next\n" + last + bodies.format(extra="", call="call_next"),
    }
    race_calls(race, 2, sources, [cls() for cls in classes], **named(classes))


def test_predicates(race):
    source = """{imports}
def negative(x): return x < 0
def large(x): return x > 100
def f(x: {0}): pass
def f(x: {1}): pass
def f(x: int): pass
"""
    spellings = {
        "fastsite": ("from fastsite import when", "Annotated[int, when({})]"),
        "ovld": ("from ovld import Dependent", "Dependent[int, {}]"),
        "plum": ("from beartype.vale import Is", "Annotated[int, Is[{}]]"),
        "multimethod": ("from multimethod import parametric", "parametric(int, {})"),
    }
    sources = {
        library: source.format(form.format("negative"), form.format("large"), imports=imports)
        for library, (imports, form) in spellings.items()
    }
    race_calls(race, 1.5, sources, [-5, 5, 500])


CONTAINERS = {
    "list": (["list[int]", "list[str]", "list[float]"], [[1, 2, 3], ["a", "b", "c"], [0.5, 1.5, 2.5]]),
    "tuple": (["tuple[int, str]", "tuple[str, int]", "tuple[int, int]"], [(1, "a"), ("a", 1), (1, 1)]),
    "dict": (["dict[str, int]", "dict[str, str]"], [{"a": 1, "b": 2}, {"a": "x", "b": "y"}]),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_small_containers(race, kind):
    annotations, inputs = CONTAINERS[kind]
    race_calls(race, 1.5, "".join(f"def f(x: {annotation}): pass\n" for annotation in annotations), inputs)


def race_program(race, bodies, data, present, method):
    """`bodies` maps class names, the most specific first, to an expression in `x`. `present` has the data's classes."""
    receiver, indent = ("self, ", "    ") if method else ("", "")
    name, head = ("visit", "class Holder:\n") if method else ("f", "")
    names = {"ast": ast, "NoneType": type(None), "BareTable": compiled("bare_table.pyx").BareTable, "present": present}
    overloads = head + "".join(f"{indent}def {name}({receiver}x: {c}): return {body}\n" for c, body in bodies.items())
    modules = {library: with_library(library, overloads, **names) for library in PRELUDES if library[0] != "("}
    if not method:  # ovld's own fastest spelling of recursion.
        modules["ovld recurse"] = with_library(
            "ovld", "from ovld import recurse\n" + overloads.replace(" f(y", " recurse(y"), **names
        )
    chain = "".join(f"{indent}    if isinstance(x, {cls}): return {body}\n" for cls, body in bodies.items())
    modules["isinstance chain"] = define(f"{head}{indent}def {name}({receiver}x):\n{chain}", **names)
    pairs = ", ".join(f"({cls}, lambda {receiver}x: {body})" for cls, body in bodies.items())
    table = f"{{cls: next(f for base, f in [{pairs}] if issubclass(cls, base)) for cls in present}}"
    modules["(bare C table)"] = define(f"{head}{indent}{name} = BareTable({table}, {int(method)})\n", **names)
    functions = {side: module["Holder"]().visit if method else module["f"] for side, module in modules.items()}
    assert all(function(data) == functions["fastsite"](data) for function in functions.values())
    sides = {side: lambda function=function: function(data) for side, function in functions.items()}
    race(sides, {"fastest": 1, "(bare C table)": 1 / 1.1}, rounds=5)


def test_serializer(race):
    """The data is the metadata and the file list of each installed distribution."""
    data = [
        {
            "metadata": dist.metadata.json,
            "files": [
                (str(file), file.size, file.hash and file.hash.value.encode(), file.suffix == ".py")
                for file in dist.files[:40]
            ],
            "suffixes": frozenset(file.suffix for file in dist.files),
            "megabytes": sum(file.size or 0 for file in dist.files) / 1e6,
        }
        for dist in importlib.metadata.distributions()
        if dist.files
    ]
    bodies = {
        "NoneType": "'null'",
        "bool": "'true' if x else 'false'",
        "int": "str(x)",
        "float": "repr(x)",
        "str": "x",
        "bytes": "x.decode()",
        "list": "[ f(y) for y in x]",
        "tuple": "[ f(y) for y in x]",
        "frozenset": "[ f(y) for y in x]",
        "dict": "{key: f(y) for key, y in x.items()}",
    }
    present = [type(None), bool, int, float, str, bytes, list, tuple, frozenset, dict]
    race_program(race, bodies, data, present, method=False)


def test_syntax_tree_visitor(race):
    """It counts the names that the standard library's `inspect` module uses."""
    tree = ast.parse(inspect.getsource(inspect))
    bodies = {
        "ast.Name": "1",
        "ast.Constant": "0",
        "ast.Attribute": "self.visit(x.value)",
        "ast.Call": "self.visit(x.func) + self.visit(x.args) + self.visit(x.keywords)",
        "ast.Assign": "self.visit(x.targets) + self.visit(x.value)",
        "ast.If": "self.visit(x.test) + self.visit(x.body) + self.visit(x.orelse)",
        "ast.Compare": "self.visit(x.left) + self.visit(x.comparators)",
        "ast.Expr": "self.visit(x.value)",
        "ast.Return": "self.visit(x.value)",
        "list": "sum([self.visit(y) for y in x])",
        "ast.AST": "sum([self.visit(getattr(x, field)) for field in x._fields])",
        "object": "0",
    }
    race_program(race, bodies, tree, {*map(type, ast.walk(tree)), list, str, int, type(None)}, method=True)


def milliseconds_to_define_and_call(library, count):
    classes = new_classes(count)
    source = f"import time\nstart = time.perf_counter()\n{one_for_each(classes, 'x: {C}')}for x in inputs: f(x)"
    start = with_library(library, source, inputs=[cls() for cls in classes], **named(classes))["start"]
    return (time.perf_counter() - start) * 1e3


def best_of_three(cases):
    runs = [{name: milliseconds_to_define_and_call(*case) for name, case in cases.items()} for _ in range(3)]
    return {name: min(run[name] for run in runs) for name in cases}


def test_defining_200_and_calling_each(record):
    record(lambda: best_of_three({library: (library, 200) for library in BY_ANNOTATION}), {"fastest": 1}, "ms")


def test_defining_2000_and_calling_each(record):
    cases = {"fastsite": ("fastsite", 2000), "200 in fastsite": ("fastsite", 200)}
    record(lambda: best_of_three(cases), {"200 in fastsite": 1 / 15}, "ms")
