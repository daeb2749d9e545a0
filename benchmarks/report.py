"""Runs the benchmarks and prints every row beside its floor and goal.

Other arguments go to pytest: `-m quality` chooses what the searches find, `-m "not quality"` the
speeds, and `-k` any part.
"""

import argparse
import importlib.metadata
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import figures
from aims import aim_of
from gamete.backends.native import instruction_set

PACKAGES = [
    "numpy",
    "numba",
    "genoxide",
    "modcma",
    "cma",
    "optuna",
    "scipy",
    "pymoo",
    "pygad",
    "deap",
    "ioh",
]


def run_suites(path, arguments):
    command = [sys.executable, "-m", "pytest", Path(__file__).parent, "-q", "--benchmark-quiet"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command += [f"--figures={path}", *arguments]
    return subprocess.run(command, env=one_thread, stdout=sys.stderr).returncode


def machine():
    from cpuinfo import get_cpu_info

    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PACKAGES)
    return (
        f"The times were measured on {os.cpu_count()} cores ({get_cpu_info()['brand_raw']},"
        f" {instruction_set()}), on {platform.system()}, Python {platform.python_version()},"
        f" {versions}."
    )


def line_of(row, entries):
    aim, figure = aim_of(row), figures.judged(row, entries)
    others = [f"{name} {figures.spelled(entries[name])}" for name in entries if name != "native"]
    return [
        row,
        figures.spelled(entries["native"]),
        f"{figure:.4g}x" if aim.reference else "",
        " / ".join("-" if bar is None else f"{bar:g}" for bar in (aim.floor, aim.goal)),
        aim.verdict(figure),
        ", ".join(others),
    ]


def print_table(rows):
    lines = [["Row", "gamete", "Ratio", "Floor / goal", "Meets", "Beside it"], ["---"] * 6]
    measured = [row for row in rows if "figure" in rows[row].get("native", ())]
    lines += [line_of(row, rows[row]) for row in measured]
    widths = [*(max(map(len, column)) for column in list(zip(*lines))[:-1]), 0]
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--figures", metavar="FILE", help="add the figures to this file")
    parser.add_argument("--read", metavar="FILE", nargs="+", help="print these, and run nothing")
    options, rest = parser.parse_known_args()
    if options.read:
        return print_table(figures.read(*options.read))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(options.figures or f"{folder}/figures.jsonl").resolve()
        path.touch()
        status = run_suites(path, rest)
        rows = figures.read(path)
        if any(entry.get("unit") == "s" for row in rows.values() for entry in row.values()):
            figures.add(path, [{"row": "machine", "contender": "native", "text": machine()}])
    print(machine(), end="\n\n")
    print_table(rows)
    return status


if __name__ == "__main__":
    sys.exit(main())
