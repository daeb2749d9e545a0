"""Runs the benchmark suites and prints every row as a ratio. Other arguments go to pytest."""

import argparse
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from aims import aim_of
from gamete.backends.native import instruction_set

PACKAGES = ("gamete", "numpy", "genoxide", "pymoo", "pygad", "deap", "scipy")


def run_suites(path, arguments):
    command = [sys.executable, "-m", "pytest", Path(__file__).parent, "-q", "--benchmark-quiet"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command += [f"--benchmark-json={path}", *arguments]
    return subprocess.run(command, env=one_thread, stdout=sys.stderr).returncode


def spelled(figure, unit):
    if unit != "s":
        return f"{figure:.4g} {unit}".strip()
    scales = [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    scale, name = next((pair for pair in scales if figure >= pair[0]), scales[-1])
    return f"{figure / scale:.3g} {name}"


def rows_of(results):
    rows = defaultdict(dict)
    for benchmark in results["benchmarks"]:
        rows[benchmark["group"]][benchmark["extra_info"]["contender"]] = benchmark["extra_info"]
    return {row: entries for row, entries in rows.items() if "native" in entries}


def line_of(row, entries):
    aim, native = aim_of(row), entries["native"]
    figure = aim.figure({name: entry["figure"] for name, entry in entries.items()})
    others = [
        f"{name} {spelled(entry['figure'], entry['unit'])}"
        for name, entry in entries.items()
        if name != "native"
    ]
    bars = [f"{bar:g}" if bar and bar < float("inf") else "-" for bar in (aim.floor, aim.goal)]
    return [
        row,
        spelled(native["figure"], native["unit"]),
        f"{figure:.{3 if aim.gain else 4}g}x" if aim.reference else "",
        " / ".join(bars),
        aim.verdict(figure),
        ", ".join(others or map(str, native.get("all", []))),
    ]


def print_table(results):
    machine = results["machine_info"]
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PACKAGES)
    print(f"{machine['cpu']['brand_raw']}, {machine['cpu']['count']} cores, {instruction_set()}")
    print(f"Python {machine['python_version']}, {versions}\n")
    lines = [["Row", "gamete", "Ratio", "Floor / goal", "Meets", "Beside it"], ["---"] * 6]
    lines += [line_of(*row) for row in rows_of(results).items()]
    widths = [*(max(map(len, column)) for column in list(zip(*lines))[:-1]), 0]
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")


def draw_chart(results, path):
    from matplotlib.figure import Figure

    rows = {row: entries for row, entries in rows_of(results).items() if "genoxide" in entries}
    rows = {row: entries for row, entries in rows.items() if entries["native"]["unit"] == "s"}
    figure = Figure((8, 4.2), layout="constrained")
    axes = figure.subplots()
    names = {
        "genoxide": "genoxide",
        "numpy": "gamete's NumPy backend",
        "pymoo": "pymoo",
        "pygad": "PyGAD",
        "deap": "DEAP",
    }
    for (name, label), marker in zip(names.items(), "osD^v"):
        ratios = {
            row: entries[name]["figure"] / entries["native"]["figure"]
            for row, entries in rows.items()
            if name in entries
        }
        axes.plot(ratios.values(), [list(rows).index(row) for row in ratios], marker, label=label)
    axes.axvline(1, color="black")
    axes.set(xscale="log", yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("time per generation, in multiples of gamete's (one thread)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", metavar="FILE", help="draw the speeds beside the peers'")
    parser.add_argument("--json", metavar="FILE", help="keep pytest-benchmark's results")
    options, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(options.json or f"{folder}/results.json")
        status = run_suites(path, rest)
        results = json.loads(path.read_text())
    print_table(results)
    if options.chart:
        draw_chart(results, options.chart)
    return status


if __name__ == "__main__":
    sys.exit(main())
