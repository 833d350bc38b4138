"""Runs the benchmarks in several fresh processes and prints the medians beside the peers'."""

import argparse
import json
import platform
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path


def run_once(pytest_args):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "pytest", "-q", "-o", "testpaths=bench", "-o", "python_files=bench_*.py"]
        done = subprocess.run([*command, f"--benchmark-json={report}", *pytest_args], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return {
            case["name"].removeprefix("test_"): case["extra_info"]
            for case in json.loads(report.read_text())["benchmarks"]
        }


def ratio(values, peer):
    if peer == "fastest":
        return min(v for name, v in values.items() if name != "fastsite" and name[0] != "(") / values["fastsite"]
    return values[peer] / values["fastsite"]


def describe(case, runs):
    """One row of a Markdown table. Each ratio is taken within a process, and then the median of those."""
    medians = {name: statistics.median(run["values"][name] for run in runs) for name in runs[0]["values"]}
    ours = medians.pop("fastsite")
    verdicts = []
    for peer, target in runs[0]["targets"].items():
        reached = statistics.median(ratio(run["values"], peer) for run in runs)
        verdicts.append(f"{reached:.2f}× {peer} ({'target' if reached >= target else 'SHORT of'} {target:.3g})")
    others = ", ".join(f"{name} {value:,.1f}" for name, value in medians.items())
    return f"| {case} | {ours:,.1f} {runs[0]['unit']} | {others} | {'; '.join(verdicts)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest, such as -k EXPR.")
    parser.add_argument("--processes", type=int, default=10)
    options, pytest_args = parser.parse_known_args()
    cases = defaultdict(list)
    for _ in range(options.processes):
        for case, figures in run_once(pytest_args).items():
            cases[case].append(figures)
    print(f"CPython {platform.python_version()}, median of {options.processes} processes\n")
    print("| Case | fastsite | Others | Ratio |\n|---|---|---|---|")
    for case, runs in cases.items():
        print(describe(case, runs))


main()
