"""The latest figures for each Python, from which the performance page is written."""

import json
import platform
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "results"
PEERS = "ovld plum-dispatch multimethod multipledispatch numba llvmlite cinderx lupa simpleeval jinja2 pyperformance"


class Case(NamedTuple):
    ours: float
    unit: str
    ratios: dict
    """For each peer, its figure divided by ours, and the target for that or None."""
    processes: int


def load(python):
    """What the figures were taken with, and the cases by `file:test[parameters]`."""
    path = FOLDER / f"{python}.json"
    found = json.loads(path.read_text()) if path.exists() else {"setting": {}}
    return found.pop("setting"), {name: Case(*fields) for name, fields in found.items()}


def record(measured, machine, is_complete):
    """A complete run replaces every figure, so that a case which is gone leaves the page."""
    python = "{}.{}".format(*sys.version_info) + sys.abiflags
    _, cases = load(python)
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    peers = {name: installed[name] for name in PEERS.split() if name in installed}
    setting = {"python": platform.python_version(), "machine": machine, "peers": peers}
    entries = {"setting": setting} | ({} if is_complete else cases) | measured
    FOLDER.mkdir(exist_ok=True)
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
    (FOLDER / f"{python}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
