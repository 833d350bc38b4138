"""Runs benchmarks in several fresh processes, prints the medians, records them and writes the performance page."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench import page, results


def run_once(pytest_args):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "pytest", "-q", "-o", "testpaths=bench", "-o", "python_files=bench_*.py"]
        done = subprocess.run([*command, f"--benchmark-json={report}", *pytest_args], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        found = json.loads(report.read_text())
    cases = {each["fullname"].removeprefix("bench/bench_"): each["extra_info"] for each in found["benchmarks"]}
    return found["machine_info"]["cpu"]["brand_raw"], {
        name.replace(".py::test_", ":"): each for name, each in cases.items()
    }


def rivals(values):
    """The sides that count as peers: not ours, nor those in (parentheses)."""
    return [name for name in values if name != "fastsite" and name[0] != "("]


def fastest(values):
    return min(rivals(values), key=values.get)


def peers_of(run):
    """Each peer with its target. One that has no target is there if its name is not in (parentheses)."""
    others = rivals(run["values"])
    return run["targets"] or dict.fromkeys(["fastest"] if len(others) > 1 else others)


def ratio(values, peer):
    theirs = values[fastest(values) if peer == "fastest" else peer]
    return theirs / values["fastsite"] if values["fastsite"] else float("inf")


def summarize(runs):
    """Each ratio is taken within a process, and then the median of those."""
    medians = {name: statistics.median(run["values"][name] for run in runs) for name in runs[0]["values"]}
    ratios = {}
    for peer, target in peers_of(runs[0]).items():
        named = fastest(medians) if peer == "fastest" else peer
        ratios[named] = [round(statistics.median(ratio(run["values"], peer) for run in runs), 3), target]
    return results.Case(float(f"{medians['fastsite']:.4g}"), runs[0]["unit"], ratios, len(runs)), medians


def describe(name, case, medians):
    verdicts = [
        f"{reached:.2f}× {peer}"
        + ("" if target is None else f" ({'target' if reached >= target else 'SHORT of'} {target:.3g})")
        for peer, (reached, target) in case.ratios.items()
    ]
    others = ", ".join(f"{side} {value:,.1f}" for side, value in medians.items() if side != "fastsite")
    return f"| {name} | {case.ours:,.1f} {case.unit} | {others} | {'; '.join(verdicts)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest, such as -k EXPR.")
    parser.add_argument("--processes", type=int, default=3, help="0 only writes the page again")
    parser.add_argument("--record", action="store_true", help="keep the figures, and write docs/performance.md")
    options, pytest_args = parser.parse_known_args()
    runs, machine = defaultdict(list), None
    for index in range(options.processes):
        # The slow cases start processes of their own, so once is enough.
        machine, cases = run_once(["-m", "not slow" if index else "", *pytest_args])
        for name, figures in cases.items():
            runs[name].append(figures)
    print(f"CPython {sys.version.split()[0]}, median of {options.processes} processes\n")
    print("| Case | fastsite | Others | Ratio |\n|---|---|---|---|")
    measured = {}
    for name, each in runs.items():
        measured[name], medians = summarize(each)
        print(describe(name, measured[name], medians))
    if options.record:
        if measured:
            results.record(measured, machine, is_complete=not pytest_args)
        page.write()


main()
