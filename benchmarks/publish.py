"""Merges files of figures into the published ones, then remakes the manual's tables and charts.

In each of `PAGES`, a table stands between `<!-- KIND: PATTERN... -->` and `<!-- end -->`. The
patterns choose the rows, and `KINDS` has the kinds.
"""

import argparse
import fnmatch
import functools
import math
import re
from pathlib import Path

import figures
from aims import aim_of
from charts import draw_charts

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS / "performance.md", DOCS / "speed.md"]
MARKED = re.compile(r"(<!-- ([a-z ]+): (.*?) -->\n).*?(<!-- end -->)", re.S)
HEADINGS = {
    "native": "gamete",
    "GA()": "gamete's `GA()`",
    "numpy": "gamete's NumPy backend",
    "pygad": "PyGAD",
    "deap": "DEAP",
}


def _seeds(entries):
    own = entries["native"].get("seeds", "")
    others = sorted({entry.get("seeds", own) for entry in entries.values()} - {own})
    return f"{own} (some {' or '.join(map(str, others))})" if others else str(own)


def _ratio(row, entries):
    ratio = figures.judged(row, entries) if aim_of(row).reference else math.nan
    return "" if math.isnan(ratio) else f"{float(f'{ratio:.3g}'):,g}x"


def _markdown(headings, lines):
    lines = [headings, ["---"] * len(headings), *lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def table(rows, with_ratio=False):
    """A column for each contender. The ratio is the one that `aims.py` defines for the row."""
    columns = {"Row": [f"`{name}`" for name in rows]}
    contenders = dict.fromkeys(["native", *(name for row in rows.values() for name in row)])
    for contender in sorted(contenders, key=lambda name: not name.startswith(("native", "GA()"))):
        columns[HEADINGS.get(contender, contender.replace("native", "gamete"))] = [
            figures.spelled(row[contender]) if contender in row else "" for row in rows.values()
        ]
        if contender == "native" and with_ratio:
            columns["Ratio"] = [_ratio(*row) for row in rows.items()]
    if any(seeds := list(map(_seeds, rows.values()))):
        columns["Seeds"] = seeds
    return _markdown(list(columns), zip(*columns.values()))


def grid(rows):
    """Only the ratios: that of the row `a/b` stands in line `a` and column `b`."""
    lines, columns = (dict.fromkeys(part) for part in zip(*(name.split("/") for name in rows)))
    ratios = {name: _ratio(name, entries) for name, entries in rows.items()}
    return _markdown(
        ["Row", *columns],
        [[f"`{line}`", *(ratios.get(f"{line}/{each}", "") for each in columns)] for line in lines],
    )


def note(rows):
    return "".join(entries["native"]["text"] + "\n" for entries in rows.values())


KINDS = {
    "rows": table,
    "rows with ratio": functools.partial(table, with_ratio=True),
    "ratios": grid,
    "note": note,
}


def filled(page, rows):
    def fill(match):
        opening, kind, patterns, closing = match.groups()
        names = [name for pattern in patterns.split() for name in fnmatch.filter(rows, pattern)]
        chosen = {name: rows[name] for name in names if "native" in rows[name]}
        text = KINDS[kind](chosen) if chosen else "This has not been measured yet.\n"
        return f"{opening}\n{text}\n{closing}"

    return MARKED.sub(fill, page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", nargs="*", help="from `report.py --figures`")
    rows = figures.read(figures.PUBLISHED, *parser.parse_args().files)
    figures.write(figures.PUBLISHED, rows)
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8"), rows), "utf-8")
    draw_charts(rows, DOCS / "images")


if __name__ == "__main__":
    main()
