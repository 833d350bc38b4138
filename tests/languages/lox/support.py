"""Runs Lox programs as `fastsite run` does, and reads the expectations in their comments."""

import io
import re
from typing import NamedTuple

from fastsite.hosting import ScriptError, ScriptRuntime


class Outcome(NamedTuple):
    output: list[str]
    errors: list[str]
    status: int


def run(script, **variables):
    runtime = ScriptRuntime(stdout=io.StringIO(), stderr=io.StringIO())
    engine, status = runtime.engine("lox"), 0
    try:
        engine.execute(script, variables)
    except ScriptError as error:
        status = engine.report(error)
    return Outcome(runtime.stdout.getvalue().splitlines(), runtime.stderr.getvalue().splitlines(), status)


def printed(script, **variables):
    outcome = run(script, **variables)
    assert (outcome.errors, outcome.status) == ([], 0)
    return outcome.output


def expected_of(path):
    """The comments have the book's forms. Where its two implementations differ, this takes the one in Java."""
    output, errors, status = [], [], 0
    for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
        if found := re.search(r"// expect: ?(.*)", line):
            output.append(found[1])
        elif found := re.search(r"// expect runtime error: (.*)", line):
            errors, status = [found[1], f"[line {number}]"], 70
        elif found := re.search(r"// (?:\[(?:java )?line (\d+)\] )?(Error.*)", line):
            errors, status = [*errors, f"[line {found[1] or number}] {found[2]}"], 65
    return Outcome(output, sorted(errors) if status == 65 else errors, status)


def outcome_of(path):
    """Of a stack trace, only the innermost line number counts."""
    output, errors, status = run(path)
    if status == 70:
        errors = [errors[0], errors[1].partition(" in ")[0]]
    return Outcome(output, sorted(errors) if status == 65 else errors, status)
