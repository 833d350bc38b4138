"""Code that runs once: loading a module of about 2,000 lines from source, and calling a tenth of its functions."""

import builtins
import importlib.util
import types
from pathlib import Path

import pytest

import fastsite as fs
from fastsite.languages.python import translate

TARGETS = {"CPython": 1 / 3}

# Four functions in forty lines, with no comments or docstrings to make the load light.
SECTION = """
def total_{n}(rows, scale={n}):
    total = 0
    for name, value in rows:
        if value > {n} and not name.startswith("_"):
            total += value * scale
        else:
            total -= len(name)
    return total

def describe_{n}(rows, *, width=8):
    lines = [f"{{name:<{{width}}}} {{value}}" for name, value in rows if value]
    try:
        first = lines[{n}]
    except IndexError:
        first = None
    return {{"first": first, "count": len(lines)}}

class Account{n}:
    limit = {n}

    def __init__(self, rows):
        self.balances = dict(rows)
        self.history = []
        self.is_open = True

    def move(self, source="a", target="b", amount=1):
        if not self.is_open or amount > self.limit + 1:
            raise ValueError("cannot move %d from %s" % (amount, source))
        self.balances[source] -= amount
        self.balances[target] += amount
        self.history.append((source, target, amount))
        return self.balances[target]

DEFAULTS_{n} = {{
    "name": "section {n}",
    "sizes": (1, 2, {n}),
    "scale": {n} / 4,
}}

"""
ROWS = [("a", 3), ("b", 70), ("_c", 0)]


def loaded(source, as_guest):
    namespace = {"__name__": "module", "__builtins__": vars(builtins)}
    if as_guest:
        fs.compile(translate(source, "module.py"), globals=namespace)()
    else:
        exec(compile(source, "module.py", "exec"), namespace)
    return namespace


def test_dense_module(race):
    source = "".join(SECTION.format(n=n) for n in range(50))

    def run(as_guest):
        module = loaded(source, as_guest)
        return [
            (module[f"total_{n}"](ROWS), module[f"describe_{n}"](ROWS), module[f"Account{n}"](ROWS).move())
            for n in range(0, 50, 10)
        ]

    assert source.count("\n") == 2000
    assert run(True) == run(False)
    race({"fastsite": lambda: run(True), "CPython": lambda: run(False)}, TARGETS)


def functions_in(namespace):
    classes = [each for each in namespace.values() if isinstance(each, type) and each.__module__ == "module"]
    members = [member for owner in [namespace, *map(vars, classes)] for member in owner.values()]
    return [each for each in members if isinstance(each, types.FunctionType) and each.__globals__ is namespace]


@pytest.mark.parametrize("name", ["difflib", "ipaddress", "mailbox"])
def test_standard_module(race, name):
    """In place of calls, which would need arguments, every tenth function is made ready to run."""
    source = Path(importlib.util.find_spec(name).origin).read_bytes()

    def run():
        for function in functions_in(loaded(source, True))[::10]:
            function.prepare()

    # Importing ipaddress already calls more than a tenth of its functions.
    targets = {} if name == "ipaddress" else TARGETS
    race({"fastsite": run, "CPython": lambda: functions_in(loaded(source, False))}, targets)
