"""Runs the benchmarks and prints every row beside its floor and goal.

Other arguments go to pytest: `-m quality` chooses what the searches find, `-m "not quality"` the
speeds, and `-k` any part.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import figures
from aims import aim_of


def run_suites(path, arguments):
    command = [sys.executable, "-m", "pytest", Path(__file__).parent, "-q", "--benchmark-quiet"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command += [f"--figures={path}", *arguments]
    return subprocess.run(command, env=one_thread, stdout=sys.stderr).returncode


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
    lines += [line_of(row, entries) for row, entries in rows.items() if "native" in entries]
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
        print_table(figures.read(path))
    return status


if __name__ == "__main__":
    sys.exit(main())
