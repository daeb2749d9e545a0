"""The README's charts: the share of BBOB's targets reached, against evaluations and time."""

import numpy as np
from matplotlib.figure import Figure

# Each contender's label and colour, the same in both charts.
LINES = {
    "native": ("gamete, no settings", "#c51b29"),
    "genoxide CMA-ES": ("genoxide CMA-ES", "#0072b2"),
    "modcma CMA-ES": ("modcma CMA-ES", "#56b4e9"),
    "pycma": ("pycma CMA-ES", "#009e73"),
    "genoxide L-SHADE": ("genoxide L-SHADE", "#e69f00"),
    "genoxide L-BFGS-B": ("genoxide L-BFGS-B", "#777777"),
}


def _draw(curves, path, title, label, tick, lowest):
    figure = Figure((5.6, 4), layout="constrained")
    axes = figure.subplots()
    for name, (text, colour) in LINES.items():
        if name in curves:
            ours = {"linewidth": 3, "zorder": 3} if name == "native" else {"linewidth": 1.5}
            marker = "o" if len(curves[name]) < 10 else None
            axes.plot(*np.transpose(curves[name]), color=colour, label=text, marker=marker, **ours)
    axes.set(xscale="log", ylim=(0, 1), title=title, xlabel=label, ylabel="targets reached")
    axes.set_xlim(lowest, curves["native"][-1][0])
    axes.xaxis.set_major_formatter(lambda value, _: tick(value))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", frameon=False, fontsize=9)
    figure.savefig(path, dpi=130)


def _curves(entries):
    """Where a library has two kinds of restart, its CMA-ES is drawn at the better at each point."""
    curves = {name: entry["curve"] for name, entry in entries.items() if "curve" in entry}
    for name in curves:
        if (other := name.replace("CMA-ES", "BIPOP")) in curves:
            curves[name] = np.maximum(curves[name], curves[other])
    return curves


def _planned_runs(rows, contender):
    """It has a separate run for each budget, so it has points and no curve."""
    return [
        (10 * int(row.rpartition("-")[2]), entries[contender]["figure"])
        for row, entries in rows.items()
        if row.startswith("bbob/10-genes-") and contender in entries
    ]


def draw_charts(rows, folder):
    by_evaluations = _curves(rows.get("bbob/10-genes-10000", {}))
    if "native" in by_evaluations:
        _draw(
            by_evaluations | {"genoxide L-SHADE": _planned_runs(rows, "genoxide L-SHADE")},
            folder / "by-evaluations.png",
            "By evaluations (BBOB, 10 genes)",
            "evaluations",
            "{:,.0f}".format,
            100,
        )
    by_time = _curves(rows.get("bbob-time/200-ms", {}))
    if "native" in by_time:
        _draw(
            by_time,
            folder / "by-time.png",
            "By time (BBOB, 10 genes, one core)",
            "processor time, the fitness included",
            lambda seconds: f"{1000 * seconds:g} ms",
            5e-4,
        )
