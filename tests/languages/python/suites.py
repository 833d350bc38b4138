"""Runs one of CPython's test modules, with it and the modules that it tests loaded through the front end.

    python -m tests.languages.python.suites [--plain] [--verbose] test_textwrap textwrap

The last line of output is JSON. With --plain CPython runs everything, which shows the tests that fail here anyway.
FASTSITE_CPYTHON_TESTS names a folder `test`, for a Python that was installed without one.
"""

import argparse
import builtins
import doctest
import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys
import tempfile
import unittest

import fastsite as fs
from fastsite.languages.python import translate

# These keep most of their programs in strings, which the built-in `exec` would hand to CPython.
MOSTLY_TEXT = {"test_listcomps", "test_named_expressions", "test_type_aliases", "test_type_params"}


def run_as_guest(tree, namespace):
    namespace.setdefault("__builtins__", vars(builtins))
    return fs.compile(tree, globals=namespace)()


def run_doctests_as_guests():
    doctest.compile = lambda source, filename, mode, *flags: translate(source, filename, mode)
    doctest.exec = run_as_guest


def exec_as_guest(source, namespace=None, local_names=None):
    if isinstance(source, str) and namespace is not None and (local_names is None or local_names is namespace):
        run_as_guest(translate(source), namespace)
    elif namespace is None:
        exec(source, sys._getframe(1).f_globals, sys._getframe(1).f_locals)
    else:
        exec(source, namespace, local_names)


class GuestLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module):
        run_as_guest(translate(self.get_data(self.path), self.path), vars(module))


class GuestFinder:
    def __init__(self, names):
        self.names = names

    def covers(self, name):
        return any(name == each or name.startswith(each + ".") for each in self.names)

    def find_spec(self, name, path=None, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name, path) if self.covers(name) else None
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = GuestLoader(name, spec.origin)
        return spec


def find_test_package():
    folder = os.environ.get("FASTSITE_CPYTHON_TESTS") or os.path.join(os.path.dirname(os.__file__), "test")
    return folder if os.path.exists(os.path.join(folder, "test_grammar.py")) else None


def run(suite, modules, plain, verbose):
    package = importlib.util.spec_from_file_location("test", os.path.join(find_test_package(), "__init__.py"))
    sys.modules["test"] = importlib.util.module_from_spec(package)
    importlib.import_module("test.support").use_resources = []
    # What the front end itself imports must be loaded before any of it becomes a guest.
    fs.compile(translate("def f(): yield 1 + len([])\nlist(f())"), globals={})()
    finder = GuestFinder([f"test.{suite}", *modules])
    for name in list(filter(finder.covers, sys.modules)):
        del sys.modules[name]
    if not plain:
        sys.meta_path.insert(0, finder)
        run_doctests_as_guests()
    module = importlib.import_module(f"test.{suite}")
    if suite in MOSTLY_TEXT and not plain:
        module.exec = sys.modules["test.support"].exec = exec_as_guest
    tests = unittest.defaultTestLoader.loadTestsFromModule(module)
    result = unittest.TestResult()
    tests.run(result)
    failures = {getattr(test, "test_case", test).id(): text for test, text in result.errors + result.failures}
    for name, text in failures.items() if verbose else ():
        print(f"===== {name}\n{text}", file=sys.__stdout__)
    guests = [name for name in modules if isinstance(importlib.import_module(name).__spec__.loader, GuestLoader)]
    return {"run": result.testsRun - len(result.skipped), "failed": sorted(failures), "guests": guests}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print(f"\n{json.dumps(run(**vars(parser.parse_args())))}", file=sys.__stdout__)
