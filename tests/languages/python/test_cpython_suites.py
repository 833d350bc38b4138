"""CPython's own tests, with the test modules and the modules that they test run as guests."""

import json
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

from .suites import find_test_package

pytestmark = [
    pytest.mark.skipif(find_test_package() is None, reason="CPython's tests are not installed"),
    pytest.mark.interpreted,  # each has a process of its own, whose tier FASTSITE_TIER sets
]

LANGUAGE = ["grammar", "scope", "generators", "exceptions", "with", "patma"]
MORE_LANGUAGE = [
    *["asyncgen", "augassign", "class", "coroutines", "decorators", "dictcomps", "except_star", "exception_variations"],
    *["extcall", "fstring", "funcattrs", "genexps", "keywordonlyarg", "listcomps", "metaclass", "named_expressions"],
    *["positional_only_arg", "raise", "subclassinit", "super", "type_annotations", "typing", "unpack", "unpack_ex"],
    *["yield_from", *(["type_aliases", "type_params"] if sys.version_info >= (3, 12) else [])],
]
MODULES = [
    *["argparse", "base64", "calendar", "configparser", "contextlib", "copy", "dataclasses", "difflib", "enum"],
    *["fractions", "functools", "graphlib", "ipaddress", "json", "optparse", "plistlib", "pprint", "shlex", "string"],
    *["textwrap", "tomllib"],
]
QUICK = {*LANGUAGE, "graphlib", "textwrap"}

# The tests that fail, by the reason. docs/python-differences.md explains each.
EXPECTED = {
    "sys.settrace sees no guest": ["*.TestTracing.*"],
    "f_lineno of a frame after a clean-up block": ["*.PEP626Tests.*"],
    "bytecode": [
        *["*.test_annotations_constant_fold", "*.test_refcycle", "*.FunctionPropertiesTest.test*___code__*"],
        "*.FunctionPropertiesTest.test___builtins__",
    ],
    "frame objects": ["*.testSettingException", "*.NameErrorTests.test_name_error_suggestions", "*.test_bpo_45813_2"],
    "C code that takes only CPython's generators": ["*.test_raise_and_yield_from"],
}


def outcome_of(*arguments):
    command = [sys.executable, "-X", "faulthandler", "-m", f"{__package__}.suites", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=Path(__file__).parents[3])
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def cases():
    for name in LANGUAGE + MORE_LANGUAGE + MODULES:
        yield pytest.param(name, marks=[] if name in QUICK else [pytest.mark.slow])


@pytest.mark.parametrize("name", list(cases()))
def test_a_suite_passes(name):
    modules = [name] if name in MODULES else []
    outcome = outcome_of(f"test_{name}", *modules)
    assert outcome["run"] > 0
    assert outcome["guests"] == modules
    patterns = [pattern for patterns in EXPECTED.values() for pattern in patterns]
    failed = {test for test in outcome["failed"] if not any(fnmatch(test, pattern) for pattern in patterns)}
    assert not failed or failed <= set(outcome_of("--plain", f"test_{name}", *modules)["failed"])
