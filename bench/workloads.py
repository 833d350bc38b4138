"""Inputs and loops that the dispatch benchmarks share."""

import importlib
import itertools
import linecache
import random
import sys
from pathlib import Path

from tests.capi.building import build_clients

CALLS = 20_000
_sources = itertools.count()


def define(source, **names):
    """Runs `source` as a module of its own, so that no two sides share bytecode or its specialisations."""
    number = next(_sources)
    filename = f"<workload {number}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)  # ovld reads it.
    module = sys.modules[f"workload{number}"] = type(sys)(f"workload{number}")
    vars(module).update(names)
    exec(compile(source, filename, "exec"), vars(module))
    return vars(module)


def loop(statement, inputs, unpack="x", **names):
    """A side that runs `statement` for each input. Its time includes the loop's."""
    parameters = "".join(f", {name}={name}" for name in names)
    source = f"def run(inputs=inputs{parameters}):\n    for {unpack} in inputs:\n        {statement}\n"
    return define(source, inputs=inputs, **names)["run"]


def new_classes(count, *bases):
    return [type(f"C{i}", bases, {}) for i in range(count)]


def in_random_order(values, count=CALLS):
    return random.Random(1).choices(values, k=count)


def instances_of(classes):
    return in_random_order([cls() for cls in classes])


def compiled(name):
    """Builds bench/<name> afresh if it has changed, and imports it."""
    source = Path(__file__).with_name(name)
    folder = source.parent.parent / "build" / f"bench-{sys.implementation.cache_tag}{sys.abiflags}"
    folder.mkdir(parents=True, exist_ok=True)
    if not any(built.stat().st_mtime > source.stat().st_mtime for built in folder.glob(f"{source.stem}.*.so")):
        build_clients([source], folder)
    sys.path.append(str(folder))
    return importlib.import_module(source.stem)
