"""Seeded random Python programs, and what running one shows.

    python -m tests.languages.python.random_programs 0 20000

`program(seed)` always ends. `transcript(source, run)` is its log: values, the order of effects, errors and their lines.
"""

import random
import sys
import warnings

import fastsite as fs
from fastsite.languages.python import translate

from .random_world import World

NUMBERS, LISTS, THINGS = ["i", "j", "k"], ["xs", "ys"], ["a", "b", "__c"]
ERRORS = ["ValueError", "KeyError", "ZeroDivisionError", "TypeError", "NameError", "ArithmeticError", "Exception"]
LITERALS = ["0", "1", "2", "3", "-1", "7", "255", "2.5", "-0.0", "True", "2**62", "-(2**63)", "10**20"]

# A field in braces is a method of Writer.
NUMBER_FORMS = [
    *["({number} + {number})", "({number} - {number})", "({number} * {number} % 1009)", "({number} / 4)"],
    *["({number} // {number})", "({number} % 7)", "(-{number})", "(int({number}) >> 1 & 255 ^ 9 | 2)"],
    *["({number} if {test} else {number})", "({number} or {number})", "({number} and {number})", "log({number})"],
    *["len({items})", "sum({items})", "{list_name}[{index}]", "box.n", "table.get({index}, {number})", "({test})"],
    *["max({number}, {number})", "(lambda i, j={number}: {inner_number})({number})", "{walrus}", "{call}"],
    *["sum({inner_number} for {loop_name} in {iterable})", "abs({number})", "{suspension}"],
]
LIST_FORMS = [
    *["[{number}, {number}]", "[*{items}, {number}][:4]", "{list_name}[{index}:][:3]", "{list_name}[::-1][:3]"],
    *["[{inner_number} for {loop_name} in {iterable} if {inner_test}]", "list(range({index}))", "sorted({items})"],
    *["[m + n for m in {iterable} for n in range(2) if {inner_test}]", "[1, 2, 3]", "list(({number}, {number}))"],
    "{closures}",
    "list({{{inner_number} % 3: {inner_number} for {loop_name} in {iterable}}}.values())",
]
THING_FORMS = [
    *["{number}", "{items}", "None", "'text'", "{spy}", "({spy} + {thing})", "({thing} * {spy})", "(-{spy})"],
    *["{spy}[{number}]", "{spy}[{number}:{number}]", "{spy}.field", "{spy}.__hidden", "({number}, {spy})"],
    *["{spy}({thing}, key={thing})", "{spy}.method(*{items}, {number}, **dict(z={number}))", "{spy}({thing})"],
    *["({spy} < {spy} <= {thing})", "({thing} in {spy})", "({spy} if {test} else {thing})", "({spy} and {thing})"],
    *[
        "({spy} or {thing})",
        "{{'k': {number}, **dict(m={number})}}",
        "f'{{i!r:>4}}|{{a}}{{j:{{2}}}}'",
        "Point({number}, {number})",
    ],
]
TEST_FORMS = [
    *["{number} < {number}", "{number} == {number}", "{number} <= {number} < {number}", "not {number}", "not {spy}"],
    *["{number} in {items}", "{number} not in (1, 2, 3)", "{thing_name} is None", "({test} and {test})"],
    *["({test} or {test})", "(not ({test}))", "isinstance({thing_name}, int)", "bool({spy} > {number})"],
]
CONDITIONS = ["{test}", "{test}", "{spy}", "{spy} < {spy} < {spy}", "{spy} and {test} or {spy}", "{number}"]
PATTERNS = [
    *["0", "1 | 2 | 'text'", "None", "[]", "[i, j]", "[i, *xs]", "[*_, k]", "(int(i), a)", "int() | float() as j"],
    *["{{'k': i}}", "{{'k': 1, **b}}", "Point(i, j)", "Point(x=0, y=k)", "[1, *_, 3] | [_, _]", "str(a)", "box.n"],
]
SIMPLE_STATEMENTS = [
    *["{number_name} = {number}", "{number_name} = {number}", "{number_name} += {number}", "{list_name} = {items}"],
    *["{thing_name} = {thing}", "log({thing})", "log({number})", "log((i, j, k))", "log({items})", "{call}"],
    *["{number_name}, {number_name} = {number}, {number}", "{number_name}, *{list_name} = {items}", "{thing}"],
    *["{number_name} = box.n = {number}", "{list_name}[{index}] = {number}", "{list_name}[{index}] -= {number}"],
    *["{spy}[{number}] = {thing}", "{spy}.field = {thing}", "{spy}[{number}] += {number}", "{spy}.field *= {number}"],
    *["box.n += {number}", "table[{index}] = {number}", "{list_name}.append({number})", "del {spy}[{number}], {spy}.x"],
    *["({number_name}, {spy}.x), {spy}[{number_name}] = ({number}, {number}), {thing}", "{suspension}", "{jump}"],
    *[
        "{list_name}[0], {list_name}[-1] = {list_name}[-1], {list_name}[0]",
        "{jump}",
        "{rare}",
        "log(({thing_name}, xs))",
    ],
]
RARE_STATEMENTS = [
    *["del {thing_name}", "del {number_name}", "raise {error}({number})", "raise {error} from {error}()", "raise"],
    *[
        "assert {test}, {number}",
        "import math as {thing_name}; {thing_name} = 0",
        "{number_name}, {number_name} = {items}",
    ],
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.functions, self.has_locals = [], [], False
        self.indent = self.depth = self.count = 0
        self.kind, self.in_loop, self.is_restricted, self.may_jump = "module", False, False, True

    def __getitem__(self, field):
        return getattr(self, field)()

    def pick(self, forms, leaves=None):
        if leaves and (self.depth > 2 or self.random.random() < 0.35):
            return self.random.choice(leaves)
        self.depth += 1
        text = self.random.choice(forms).format_map(self)
        self.depth -= 1
        return text

    def within(self, write, **state):
        outer = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        result = write()
        vars(self).update(outer)
        return result

    def number_name(self):
        return self.pick(NUMBERS)

    def closures(self):
        if self.kind == "class" and (3, 12) <= sys.version_info < (3, 14):
            return "[1, 2]"  # CPython itself crashes if the class also reads the captured name
        return "[f() for f in [lambda: {inner_number} for {loop_name} in {iterable}]]".format_map(self)

    def loop_name(self):
        # From 3.12, CPython loses a free variable that is also the variable of a comprehension.
        return "n" if self.is_restricted else self.number_name()

    def list_name(self):
        return self.pick(LISTS)

    def thing_name(self):
        return self.pick(THINGS)

    def error(self):
        return self.pick(ERRORS)

    def index(self):
        return self.pick(["0", "0", "1", "-1", "2"])

    def spy(self):
        return f"Spy({self.random.randrange(100)})"

    def number(self):
        return self.pick(NUMBER_FORMS, NUMBERS * 5 + LITERALS)

    def items(self):
        return self.pick(LIST_FORMS, [f"{name}[:4]" for name in LISTS])

    def thing(self):
        return self.pick(THING_FORMS, THINGS)

    def test(self):
        return self.pick(TEST_FORMS, ["i < j", "k != 1", "j >= 2"])

    def inner_number(self):
        return self.within(self.number, is_restricted=True)

    def inner_test(self):
        return self.within(self.test, is_restricted=True)

    def iterable(self):
        return self.within(self.items, is_restricted=True)

    def walrus(self):
        return self.number() if self.is_restricted else f"({self.number_name()} := {self.number()})"

    def suspension(self):
        forms = {
            "generator": ["((yield {number}) or 1)", "((yield from {items}) or 2)"],
            "coroutine": [
                "(await pause({number}))",
                "sum([{inner_number} async for {loop_name} in stream({iterable})])",
            ],
        }
        return self.pick(["{number}"] if self.is_restricted else forms.get(self.kind, ["{number}"]))

    def call(self):
        if not self.functions:
            return self.number()
        arguments = self.pick(["{number}", "{number}, {number}", "{number}, j={number}", "*{items}", "{number}, k=1"])
        return self.random.choice(self.functions).format(arguments)

    def jump(self):
        jumps = ["break", "continue"] * self.in_loop + ["return {number}"] * (self.kind not in ("module", "class"))
        return self.pick(jumps if jumps and self.may_jump else ["pass"])

    def rare(self):
        return self.pick(RARE_STATEMENTS)

    def line(self, form):
        self.lines.append("    " * self.indent + form.format_map(self))

    def suite(self, header, *first, size=3, last=None, **state):
        def write():
            for form in first:
                self.line(form)
            for _ in range(self.random.randint(1, size)):
                self.statement()
            if last:
                self.line(last)

        self.line(header)
        self.within(write, **{"indent": self.indent + 1, "functions": self.functions[:], **state})

    def maybe(self, header):
        if self.random.random() < 0.4:
            self.suite(header)

    def statement(self):
        if self.indent > 4 or self.random.random() < 0.45 + 0.07 * self.indent:
            return self.line(self.random.choice(SIMPLE_STATEMENTS))
        kinds = [self.if_, self.if_, self.for_, self.while_, self.try_, self.try_, self.with_, self.match, self.def_]
        return self.random.choice([*kinds, self.class_, self.try_star])()

    def if_(self):
        self.suite(f"if {self.random.choice(CONDITIONS)}:")
        self.maybe("elif {test}:")
        self.maybe("else:")

    def for_(self):
        headers = ["for {number_name} in {items}:", "for i, j in enumerate({items}):", "for box.n in range(3):"]
        headers += ["async for {number_name} in stream({items}):"] * (self.kind == "coroutine")
        self.suite(self.random.choice(headers), in_loop=True)
        self.maybe("else:")

    def while_(self):
        self.suite(f"while again({len(self.lines)}) and {{test}}:", in_loop=True)
        self.maybe("else:")

    def try_(self):
        self.suite("try:")
        handlers = ["except {error}:", "except ({error}, {error}) as b:", "except Exception as e:"]
        chosen = self.random.sample(handlers, self.random.randrange(3))
        for header in chosen:
            self.suite(header, "log(sys.exception())")
        if chosen:
            self.maybe("else:")
        if not chosen or self.random.random() < 0.3:
            self.suite("finally:", "log(sys.exception())")

    def try_star(self):
        self.suite("try:", last="raise ExceptionGroup('group', [{error}(1), {error}(2)])")
        for _ in range(self.random.randint(1, 2)):
            self.suite("except* {error} as e:", "log(e)", may_jump=False)

    def with_(self):
        items = ["Manager({number})", "Manager({number}) as {number_name}", "Manager(1), Manager({number}) as box.n"]
        prefix = self.random.choice(["", "async "]) if self.kind == "coroutine" else ""
        self.suite(f"{prefix}with {self.random.choice(items)}:")

    def match(self):
        self.line(self.random.choice(["match {thing}:", "match {items}:", "match {number}:"]))
        self.indent += 1
        for pattern in self.random.sample(PATTERNS, 3):
            self.suite(f"case {pattern}{self.random.choice(['', '', ' if {test}'])}:", size=2)
        self.maybe("case _:")
        self.indent -= 1

    def def_(self, method=None):
        self.count += 1
        name, kind = method or f"f{self.count}", self.random.choice(["function", "function", "generator", "coroutine"])
        if self.random.random() < 0.2:
            self.line("@logged({number})")
        header = f"{'async ' * (kind == 'coroutine')}def {name}({'self, ' * bool(method)}i, j={{number}}, *rest, k=2):"
        shared = "nonlocal" if self.kind not in ("module", "class") else "global"
        first = self.random.choice(["xs, ys, a, b, __c = [i, j], [k, 1, 2], 0, rest, None", f"{shared} xs, ys, a, b"])
        first = [first, "__c = 5", *["log(super().describe())"] * bool(method), *["yield i"] * (kind == "generator")]
        if shared == "nonlocal" and not self.has_locals:
            first[0] = "global xs, ys, a, b"
        state = {"kind": kind, "in_loop": False, "may_jump": True, "has_locals": not first[0].startswith("global")}
        self.suite(header, *first, size=5, last="return {number}", **state)
        call = f"{name}({{}})"
        call = call if kind == "function" else f"drive({call})"
        if not method and self.kind != "class":
            self.functions.append(call)
            for _ in range(2):
                self.line(f"log({call.format('{number}')})")
        return call.replace(name, f"C{{0}}().{name}").replace("{}", "{{number}}")

    def class_(self):
        self.count += 1
        number, state = self.count, {"kind": "class", "in_loop": False, "is_restricted": True}
        self.suite(f"class C{number}(Base):", "__c = 3", size=2, **state)
        call = self.within(lambda: self.def_("method"), indent=self.indent + 1, **state)
        self.line(f"log({call.format(number)})")


def program(seed):
    writer = Writer(seed)
    writer.line("i, j, k, xs, ys, a, b, __c = 1, 2, 3, [4, 5, 6], [0.5, 8], None, 'b', 9")
    for _ in range(6):
        writer.line("try:")
        writer.within(writer.random.choice([writer.def_, writer.statement]), indent=1, functions=[])
        writer.line("except Exception as error: failed(error)")
    writer.line("log((i, j, k, xs, ys))")
    return "\n".join(writer.lines) + "\n"


def run_in_cpython(source, namespace):
    exec(compile(source, "<program>", "exec"), namespace)


def run_as_guest(source, namespace, **options):
    fs.compile(translate(source, "<program>"), globals=namespace, **options)()


def transcript(source, run):
    world = World()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            run(source, world.namespace())
        except (Exception, BaseExceptionGroup) as error:
            world.failed(error)
    return world.entries[:]


def disagreement(seed, **options):
    """The first entries in which the front end differs from CPython, or None."""
    source = program(seed)
    expected = transcript(source, run_in_cpython)
    actual = transcript(source, lambda source, namespace: run_as_guest(source, namespace, **options))
    pairs = zip([*expected, "the end"], [*actual, "the end"], strict=False)
    return next(((index, *pair) for index, pair in enumerate(pairs) if pair[0] != pair[1]), None)


if __name__ == "__main__":
    failures = 0
    for seed in range(*map(int, sys.argv[1:])):
        if found := disagreement(seed):
            failures += 1
            print(seed, *found, sep="\n    ", flush=True)
    sys.exit(f"{failures} programs differ" if failures else 0)
