"""Bytes choose calls of the tree factories, right or wrong. Each call is refused on purpose, or gives a usable tree."""

import contextlib
import inspect
import pickle
import random
import re
import traceback
import warnings

import fastsite as fs
from fastsite import expr as E
from tests.compiler.random_trees import BINDERS

WORDS = []
MOST_CALLS, MOST_PARTS = 24, 120
FACTORIES = [each for _, each in inspect.getmembers(E, inspect.isfunction) if each.__module__.endswith(".factories")]
TYPES = [object, fs.int64, fs.float64, fs.boolean, fs.uint8, fs.float32, fs.uint64, int, str, E.void, E.never]
TYPES += [fs.Array[fs.int32], fs.Vector[str], tuple, ValueError]
NAMES = [
    "a",
    "b",
    "add",
    "lt",
    "neg",
    "not_",
    "len",
    "real",
    "keyword_only",
    "var_positional",
    "var_keyword",
    "",
    "é .",
]
VALUES = [0, 1, -1, 3, 2**63, 0.5, float("nan"), True, None, "a", b"a", (1, 2), [], {}, abs, ValueError, BINDERS[0]]
SPANS = [("file", 1), ("file", 2, 3, 2, 5), ("file", 0), ("file", 2**40), ("", -1, -1), ()]
# These can ask for an integer of any size, in one step that no limit stops.
UNBOUNDED = {"pow", "ipow", "lshift", "ilshift", "mul", "imul"}

# What a value type says of a value, and what Python says of an argument.
CLEAR_ENOUGH = re.compile(r" takes (an?|True) |is out of range|too large|is not iterable|Span.__new__|__bool__")


def seeds():
    return [random.Random(seed).randbytes(100) for seed in range(50)]


class Maker:
    def __init__(self, data):
        self.choices = iter(data)
        self.variables = [E.variable("x"), E.variable("n", fs.int64), E.parameter("p"), E.variable("f", fs.float64)]
        self.labels = [E.label_target("out"), E.label_target("value", object)]
        self.parts = [E.constant(1), *self.variables]

    def pick(self, options):
        return options[next(self.choices, 0) % len(options)]

    def some(self, make):
        return [make() for _ in range(self.pick([1, 2, 0, 3]))]

    def part(self):
        return self.pick(self.parts[::-1])

    def operand(self):
        return self.pick([self.part, self.part, self.part, lambda: self.pick(VALUES)])()

    def anything(self):
        return self.pick(self.pick([self.parts, VALUES, TYPES, NAMES, self.labels, [self.parts[-2:]]]))

    def argument(self, parameter):
        """Most often something of the kind that the annotation asks for."""
        if self.pick(range(16)) == 15:
            return self.anything()
        kinds = {
            r"Iterable\[Variable": lambda: self.some(lambda: self.pick(self.variables)),
            r"tuple\[object, object": lambda: (self.operand(), self.operand()),
            r"^Variable": lambda: self.pick(self.variables),
            r"^LabelTarget": lambda: self.pick(self.labels),
            r"^(builtins\.)?type": lambda: self.pick(TYPES),
            r"^(str|Literal)": lambda: self.pick(NAMES),
            r"^(bool|int)": lambda: self.pick([False, True, 2, -1]),
            r"^Span": lambda: self.pick(SPANS),
            r"^Binder": lambda: self.pick(BINDERS),
            r"^Callable": lambda: lambda body=self.part(): body,  # noqa: B008
        }
        return next((make for kind, make in kinds.items() if re.search(kind, parameter.annotation)), self.operand)()

    def arguments(self, factory):
        args, kwargs = [], {}
        for parameter in inspect.signature(factory).parameters.values():
            if parameter.kind is parameter.VAR_POSITIONAL:
                args += self.some(lambda: self.argument(parameter))  # noqa: B023
            elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD:
                args.append(self.argument(parameter))
            elif self.pick([False, False, True]):
                kwargs[parameter.name] = self.argument(parameter)
        return args, kwargs

    def call_a_factory(self):
        factory = self.pick(FACTORIES)
        args, kwargs = self.arguments(factory)
        with refusals():
            made = factory(*args, **kwargs)
            assert isinstance(made, E.Part)
            if count_parts(made) <= MOST_PARTS:
                self.parts.append(made)
            self.variables += [made] * isinstance(made, E.Variable)
            self.labels += [made] * isinstance(made, E.LabelTarget)


def count_parts(part):
    return 1 + sum(map(count_parts, part.children))


@contextlib.contextmanager
def refusals():
    """Passes over the errors that say what was wrong. Those that come from deep inside by accident are findings."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        if not (place.line.startswith("raise") or CLEAR_ENOUGH.search(str(error))):
            raise


def check(data):
    maker = Maker(data)
    for _ in range(min(MOST_CALLS, 1 + len(data) // 5)):
        maker.call_a_factory()
    outcome = "refused"
    for tree in [part for part in maker.parts if isinstance(part, E.Node)][-2:]:
        with refusals():
            check_tree(E.lambda_(E.free_variables(tree), tree))
            outcome = "ran"
    return outcome


def check_tree(tree):
    assert E.Visitor().visit(tree) is tree and repr(tree)
    parts = list(E.walk(tree))
    copy = pickle.loads(pickle.dumps(tree))
    assert type(copy.force()) is type(tree.force()) and str(copy)
    # Defaults would be run by compiling.
    function = fs.compile(tree.replace(defaults=()), tier="interpret")
    assert fs.explain(function)
    if not any(getattr(part, "op", None) in UNBOUNDED for part in parts):
        run(function, [each.type() if isinstance(each.type, fs.ValueType) else 2 for each in tree.parameters])


def run(function, args):
    try:
        with warnings.catch_warnings(action="ignore"), fs.limits(steps=8):
            result = function(*args)
            for _ in range(3 * hasattr(result, "send")):
                result.send(None)
    except SystemError:
        raise
    except (Exception, fs.LimitExceeded) as error:
        assert traceback.format_exception(error)
