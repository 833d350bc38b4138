import abc
import collections.abc
import os
import pickle
import subprocess
import sys
import tarfile
import warnings

import multipledispatch as theirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsite import multipledispatch as ours
from tests.support import new_class, outcome, returning

BOTH = pytest.mark.parametrize("package", [theirs, ours], ids=["multipledispatch", "fastsite"])

A, B = new_class("A"), new_class("B")
AB, Sized = new_class("AB", A, B), new_class("Sized", A, __len__=returning(0))
CLASSES = st.sampled_from([object, A, B, AB, Sized, int, bool, collections.abc.Sized])
ITEMS = CLASSES | st.tuples(CLASSES, CLASSES)
SIGNATURES = st.builds(
    lambda fixed, rest: (*fixed, *([item] for item in rest)), st.lists(ITEMS, max_size=3), st.lists(ITEMS, max_size=1)
)
CALLS = st.lists(st.sampled_from([A(), B(), AB(), Sized(), 1, True, None]), max_size=4)


def build(package, table):
    dispatcher = package.Dispatcher("f")
    for number, (signature, refuses) in enumerate(table):

        def implementation(*args, number=number, refuses=refuses, **kwargs):
            if refuses:
                raise package.MDNotImplementedError
            return number, kwargs

        dispatcher.add(signature, implementation)
    return dispatcher


def names(signature):
    return tuple(cls.__name__ for cls in signature)


@given(st.lists(st.tuples(SIGNATURES, st.booleans()), max_size=7), st.lists(CALLS, max_size=12))
def test_random_tables_agree_with_the_package(table, calls):
    found = []
    for package in (theirs, ours):
        dispatcher, pairs = build(package, table), []
        # Signatures that supersede each other are ordered by their hashes, which are arbitrary.
        if any(
            a != b and theirs.conflict.supercedes(a, b) and theirs.conflict.supercedes(b, a)
            for a in dispatcher.funcs
            for b in dispatcher.funcs
        ):
            return
        order = outcome(dispatcher.reorder, lambda _, ambiguous, pairs=pairs: pairs.extend(ambiguous))
        if not isinstance(order, list):
            found.append(order[0])
            continue
        results = [outcome(dispatcher, *args, key=1) for args in calls * 2]
        found.append((list(map(names, order)), {frozenset(map(names, pair)) for pair in pairs}, results))
    assert found[0] == found[1]


@BOTH
def test_the_decorator_gathers_by_name_in_a_namespace(package):
    first, second = {}, {}

    @package.dispatch(int, (int, str), namespace=first)
    def f(x, y):
        return "first"

    @package.dispatch(namespace=first)
    def f(x: float):  # noqa: F811
        """On floats."""
        return "annotated"

    package.dispatch(int, int, namespace=second)(lambda x, y: "second")
    assert (f(1, "a"), f(1.5), second["<lambda>"](1, 1), first) == ("first", "annotated", "second", {"f": f})
    assert (str(f), f.name, f.__name__, f._help(1.5)) == ("<dispatched f>", "f", "f", "On floats.")
    assert "Inputs: <float>\n----------------\nOn floats.\n\nOther signatures:\n    int, " in f.__doc__
    assert 'return "annotated"' in f._source(1.5)
    with pytest.raises(NotImplementedError, match="Could not find signature for f: <str>"):
        f("a")


@BOTH
@pytest.mark.parametrize(
    ("signature", "message"), [((1,), "non-type: 1"), (([int], int), "last element"), (([int, str],), "exactly one")]
)
def test_bad_signatures(package, signature, message):
    with pytest.raises(TypeError, match=message):
        package.Dispatcher("f").add(signature, abs)


@BOTH
def test_an_ambiguity_warns_at_first_use(package):
    f = build(package, [((A, object), False), ((object, A), False)])
    with pytest.warns(package.conflict.AmbiguityWarning, match=r"@dispatch\(A, A\)"):
        f(A(), A())
    with warnings.catch_warnings(action="error"):
        f(A(), B())


def class_with_methods(package):
    class Holder:
        @package.dispatch(int)
        def __init__(self, number):
            self.value = number

        @package.dispatch()
        def __init__(self, text: str):  # noqa: F811
            self.value = len(text)

        @package.dispatch([int])
        def add(self, *numbers):
            return self.value + sum(numbers)

    return Holder


@BOTH
def test_methods(package):
    cls = class_with_methods(package)
    assert (cls(1).add(2, 3), cls("ab").add()) == (6, 2)
    assert isinstance(vars(cls)["add"], package.dispatcher.MethodDispatcher)


def test_saved_methods_keep_their_receivers():
    cls = class_with_methods(ours)
    first, second = cls(1).add, cls(2).add
    assert (first(), second(), cls.add(cls(3), 1)) == (1, 2, 4)


@BOTH
def test_a_subclass_can_use_the_members(package):
    class Logging(package.Dispatcher):
        def __init__(self):
            super().__init__("logging")
            self.rules = self.target = []

        def add(self, signature, func):
            self.rules.append(signature)
            super().add(signature, func)

        def dispatch(self, *types):
            return super().dispatch(*types) or returning("default")

    f = Logging()
    f.register((int, str))(returning("known"))
    assert (f(1), f(None), len(f.rules)) == ("known", "default", 3)
    f._cache[(int,)] = returning("cached")
    assert f(1) == f._cache[(int,)]() == "cached"
    del f.funcs[(int,)], f._ordering
    f._cache.clear()
    assert (f(1), f.ordering, len(list(f.dispatch_iter(str)))) == ("default", [(str,)], 1)
    f.funcs[(int,)] = returning("direct")
    f._cache = {}
    assert f(1) == "direct"


def test_a_late_abc_registration_is_seen():
    base, cls, f = abc.ABCMeta("Base", (), {}), new_class(), ours.Dispatcher("f")
    f.add(([base],), returning("base"))
    pytest.raises(NotImplementedError, f, cls())
    base.register(cls)
    assert f(cls()) == "base"


def test_it_pickles():
    f = ours.Dispatcher("f", doc="Text.")
    f.add(([int],), max)
    copied = pickle.loads(pickle.dumps(f))
    assert (copied(1, 2), copied.doc, copied.ordering) == (2, "Text.", f.ordering)


SWAP = """
import importlib, sys
for name in ("", ".conflict", ".core", ".dispatcher", ".utils", ".variadic"):
    sys.modules["multipledispatch" + name] = importlib.import_module("fastsite.multipledispatch" + name)
"""


@pytest.mark.packaging
def test_the_suite_of_etuples_passes_with_ours_swapped_in(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "download", "--no-deps", "--no-binary=etuples", "etuples==0.3.10"], cwd=tmp_path, check=True)
    subprocess.run(
        [*pip, "install", "--target=libraries", "--no-deps", "cons", "logical-unification", "toolz"],
        cwd=tmp_path,
        check=True,
    )
    with tarfile.open(tmp_path / "etuples-0.3.10.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "libraries" / "swap.py").write_text(SWAP)
    project = tmp_path / "etuples-0.3.10"

    def summary(*plugins):
        command = [sys.executable, "-m", "pytest", "-q", "-rA", *plugins, "tests"]
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "libraries")}
        output = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True).stdout
        return sorted(line.split()[1] for line in output.splitlines() if line.startswith("PASSED"))

    passed = summary("-p", "swap")
    assert passed == summary()
    assert len(passed) >= 10
