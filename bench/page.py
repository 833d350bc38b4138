"""Writes docs/performance.md and its chart, from the words in page.md and the recorded figures.

A line of page.md that is `{{ name argument... }}` stands for what the function of that name in PARTS gives.
"""

import re
import statistics
from collections import defaultdict
from pathlib import Path

from bench import results

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
PYTHONS = ("3.14", "3.11")
LONGEST_LIST = 60


def selected(cases, patterns):
    return {name: case for name, case in cases.items() if any(re.match(pattern, name) for pattern in patterns)}


def split(name):
    """The test's name in words, and its parameters."""
    test, _, parameters = name.partition(":")[2].partition("[")
    return test.replace("_", " "), parameters.removesuffix("]")


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 10 else f"{value:.2f}"


def spread(values, target=None):
    ends = dict.fromkeys([min(values), max(values)] if values else [])
    shown = [f"**{number(end)}**" if target is not None and end < target else number(end) for end in ends]
    return "–".join(dict.fromkeys(shown))


def ratios_against(cases, names, position):
    """The fastest peer may be another one on another Python, so peers are matched by their place."""
    found = [list(cases[name].ratios.values()) for name in names if name in cases]
    return [each[position][0] for each in found if position < len(each)]


def markdown(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def table(figures, *patterns, apart=False, pythons=PYTHONS):
    """One row for each test and target, with the range over its cases."""
    cases, groups = figures[pythons[0]], defaultdict(list)
    for name, case in selected(cases, patterns).items():
        for position, (_, target) in enumerate(case.ratios.values() or [(None, None)]):
            groups[name if apart else name.partition("[")[0], position, target].append(name)
    rows = []
    for (_, position, target), names in groups.items():
        listed = ", ".join(split(name)[1] for name in names)
        title = split(names[0])[0] + (f": {listed}" if len(listed) <= LONGEST_LIST else f": {len(names)} cases")
        peers = dict.fromkeys(peer.strip("()") for name in names for peer in list(cases[name].ratios)[position:][:1])
        ours = f"{spread([cases[name].ours for name in names])} {cases[names[0]].unit}"
        if cases[names[0]].unit == "ns" and min(cases[name].ours for name in names) >= 1e5:
            ours = f"{spread([cases[name].ours / 1e6 for name in names])} ms"
        reached = [spread(ratios_against(figures[python], names, position), target) for python in pythons]
        rows.append([title.removesuffix(": "), ours, ", ".join(peers), f"{target:.3g}" if target else "", *reached])
    return markdown(["Case", f"Ours on {pythons[0]}", "Against", "Target", *pythons], rows)


def mean_of(cases, pattern):
    """The geometric mean of the ratios to the first peer."""
    ratios = ratios_against(cases, selected(cases, [pattern]), 0)
    return statistics.geometric_mean(ratios) if ratios else None


def mean(figures, pattern, target):
    means = {python: mean_of(figures[python], pattern) for python in PYTHONS}
    said = [f"{spread([value], float(target))} on {python}" for python, value in means.items() if value]
    return f"{' and '.join(said)} (target {target})"


def losses(figures):
    """The cases on 3.14 that miss their target, the worst of each test first."""
    missed = defaultdict(list)
    for name, case in figures[PYTHONS[0]].items():
        for peer, (reached, target) in case.ratios.items():
            if target is not None and reached < target:
                missed[name.partition("[")[0]].append((reached / target, reached, target, peer, split(name)[1]))
    rows = []
    for test, found in sorted(missed.items(), key=lambda item: min(item[1])[0]):
        _, reached, target, peer, parameters = min(found)
        title = f"{test.partition(':')[0].replace('_', ' ')}: {split(test)[0]}"
        rows.append([title, str(len(found)), parameters, peer.strip("()"), number(reached), f"{target:.3g}"])
    return markdown(["Test", "Cases short", "The worst", "Against", "Reached", "Target"], rows)


def setting(figures):
    settings = {python: results.load(python)[0] for python in PYTHONS}
    first = settings[PYTHONS[0]]
    processes = spread([case.processes for cases in figures.values() for case in cases.values()]).replace(".00", "")
    peers = ", ".join(f"{name} {version}" for name, version in first["peers"].items())
    pythons = " and ".join(each["python"] for each in settings.values() if each)
    return f"These figures are from CPython {pythons}, on {first['machine']}, in {processes} processes, with {peers}."


PARTS = {
    "table": table,
    "each": lambda figures, *patterns: table(figures, *patterns, apart=True),
    "table_for": lambda figures, python, *patterns: table(figures, *patterns, pythons=[python]),
    "mean": mean,
    "losses": losses,
    "setting": setting,
    "bar": lambda figures, *_: "",
}


def template():
    return (HERE / "page.md").read_text("utf-8")


def text():
    figures = {python: results.load(python)[1] for python in (*PYTHONS, "3.14t")}
    shown = [each for found in re.findall(r"{{ (?:table|each) (.*?) }}", template()) for each in found.split()]
    if not figures[PYTHONS[0]]:
        raise ValueError(f"there are no figures for {PYTHONS[0]} yet: make bench PY={PYTHONS[0]}")
    if left_out := figures[PYTHONS[0]].keys() - selected(figures[PYTHONS[0]], shown).keys():
        raise ValueError(f"page.md has no table for {sorted(left_out)}")

    def fill(found):
        name, *arguments = found[1].split()
        return PARTS[name](figures, *arguments)

    return re.sub(r"\n{3,}", "\n\n", re.sub(r"{{ (.*?) }}", fill, template()))


def draw_chart():
    """A bar for each `{{ bar pattern label }}`."""
    from matplotlib import pyplot

    cases = results.load(PYTHONS[0])[1]
    bars = {label: mean_of(cases, pattern) for pattern, label in re.findall(r"{{ bar (\S+) (.*?) }}", template())}
    bars = {label: value for label, value in bars.items() if value}
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fastsite", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(8, 0.9 + 0.3 * len(bars)), layout="constrained")
    colours = ["#2a78b5" if value >= 1 else "#c8553d" for value in bars.values()]
    drawn = axes.barh(list(bars), [value - 1 for value in bars.values()], left=1, color=colours)
    axes.bar_label(drawn, [f"{number(value)}×" for value in bars.values()], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(
        xscale="log", xlim=(0.5, 1.6 * max(bars.values())), xlabel="The peer's time divided by ours, on CPython 3.14"
    )
    ticks = [tick for tick in (0.5, 1, 2, 5, 10, 20, 50, 100) if tick < axes.get_xlim()[1]]
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "performance.svg", metadata={"Date": None})


def write():
    (DOCS / "performance.md").write_text(text(), "utf-8")
    draw_chart()
