"""Rules on a stream of records, and the time that the command takes to start."""

import json
import os
import random
import subprocess
import sys
import time

import pytest
import simpleeval

import fastsite as fs
from fastsite.hosting import ScriptRuntime

FUNCTIONS = {"len": len, "abs": abs}
RULES = {
    "comparison": "age > 30",
    "conditions": "age >= 18 and country == 'NO' or score > 0.9 and not blocked",
    "arithmetic": "price * quantity * (1 - discount) > 100 and quantity % 2 == 0",
    "membership": "country in ('NO', 'SE', 'DK') and 18 <= age < 65",
    "nested": "address['city'] == 'Oslo' or tags[0] == 'new'",
    "calls": "len(name) > 3 and abs(score - 0.5) < 0.3",
    "method": "name.startswith('A') or 'vip' in tags",
}
ONE_LINERS = {"python": ("a.py", "print(1 + 2)"), "rules": ("a.rule", "1 + 2"), "lox": ("a.lox", "print 1 + 2;")}


def records():
    """Each is parsed by itself, as from a stream, so no two share their keys or their text."""
    pick = random.Random(0)
    for _ in range(1000):
        record = {
            "name": pick.choice(["Ada", "Alan", "Grace", "Edsger"]),
            "age": pick.randrange(90),
            "country": pick.choice(["NO", "SE", "US", "JP"]),
            "score": pick.random(),
            "blocked": pick.random() < 0.1,
            "price": round(pick.uniform(1, 100), 2),
            "quantity": pick.randrange(1, 9),
            "discount": pick.choice([0.0, 0.1, 0.25]),
            "address": {"city": pick.choice(["Oslo", "Bergen"])},
            "tags": pick.sample(["new", "vip", "late", "big"], 2),
        }
        yield json.loads(json.dumps(record))


@pytest.mark.parametrize("case", RULES)
def test_rule(race, case):
    text, stream = RULES[case], list(records())
    engine = ScriptRuntime().engine("rules")
    engine.allow(str.startswith, **FUNCTIONS)
    rule, code, names = engine.compile(text), compile(text, "<rule>", "eval"), {"__builtins__": FUNCTIONS}
    evaluator = simpleeval.EvalWithCompoundTypes(functions=dict(FUNCTIONS))
    parsed = evaluator.parse(text)

    def ours():
        return [rule(record) for record in stream]

    def with_eval():
        return [eval(code, names, record) for record in stream]

    def with_simpleeval():
        return [evaluator.eval(text, parsed) for evaluator.names in stream]

    assert ours() == with_eval() == with_simpleeval()
    for _ in range(100):
        ours()
    fs.finish_compiling()
    race(
        {"fastsite": ours, "eval": with_eval, "simpleeval": with_simpleeval}, {"simpleeval": 20, "eval": 2}, len(stream)
    )


@pytest.mark.parametrize("language", ONE_LINERS)
def test_start_up(record, tmp_path, language):
    """The time beyond that of `python -c pass`, with bytecode cached as it is in an installed package."""
    name, text = ONE_LINERS[language]
    (tmp_path / name).write_text(text)
    env = os.environ | {"PYTHONPYCACHEPREFIX": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": ""}

    def milliseconds(args, output):
        start = time.perf_counter()
        assert subprocess.run([sys.executable, *args], env=env, capture_output=True).stdout.strip() == output
        return (time.perf_counter() - start) * 1000

    def measure():
        sides = (["-c", "pass"], b""), (["-m", "fastsite", "run", tmp_path / name], b"3")
        bare, ours = map(min, zip(*[[milliseconds(*side) for side in sides] for _ in range(12)], strict=True))
        return {"fastsite": ours - bare, "allowed": 80, "(python -c pass)": bare}

    record(measure, {"allowed": 1}, "ms")
