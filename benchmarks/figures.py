"""A file of measured figures, by row and contender. Separate runs can add to the same file."""

import json
from pathlib import Path

from aims import aim_of

PUBLISHED = Path(__file__).with_name("figures.jsonl")


def read(*paths):
    """Each row's entries by contender. A later entry replaces an earlier one."""
    rows = {}
    for path in paths:
        for entry in map(json.loads, Path(path).read_text("utf-8").splitlines()):
            rows.setdefault(entry["row"], {})[entry["contender"]] = entry
    return rows


def add(path, entries):
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in entries)


def write(path, rows):
    Path(path).write_text("")
    add(path, (entry for entries in rows.values() for entry in entries.values()))


def judged(row, entries):
    """The number that the row's floor and goal apply to."""
    return aim_of(row).figure({name: entry["figure"] for name, entry in entries.items()})


def spelled(entry):
    figure, unit = entry["figure"], entry["unit"]
    if figure == float("inf"):
        return "not reached"
    if unit == "%":
        return f"{100 * figure:.3g}%"
    if unit != "s":
        digits = f"{figure:,.0f}" if 1000 <= figure < 1e7 else f"{figure:.{3 + (figure > 0.1)}g}"
        return f"{digits} {unit}".strip()
    scales = [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    scale, name = next((pair for pair in scales if figure >= 0.9995 * pair[0]), scales[-1])
    return f"{figure / scale:.3g} {name}"
