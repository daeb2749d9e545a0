"""`gamete sines`."""

import argparse
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from gamete import plots
from gamete.api import solve
from gamete.cli import common
from gamete.problems import Sines
from gamete.result import Result


def register(commands: Any) -> None:
    parser = common.add_command(
        commands, "sines", "Minimise 3 - sin(2x)^2 - sin(2y)^2 on bit strings.", _run
    )
    parser.add_argument("--preset", choices=("default", "classic"), default="default")
    parser.add_argument("--generations", type=int, metavar="N")
    parser.add_argument("--plot", metavar="FILE", help="draw the population and the convergence")


def _run(arguments: argparse.Namespace) -> None:
    common.check_outputs(arguments.plot)
    figure = arguments.plot and common.new_figure(arguments.plot, 10)
    result = solve(
        Sines(arguments.preset),
        generations=arguments.generations,
        **common.compute_options(arguments),
    )
    x, y = result.x
    common.report(
        arguments,
        {"x": [x, y], "fun": result.fun, "evaluations": result.nfev, "seed": result.seed},
        f"f({x:.7f}, {y:.7f}) = {result.fun:.13f}\n{result.nfev:,} evaluations, seed {result.seed}",
    )
    if figure:
        _draw(figure, result)
        common.save_figure(figure, arguments.plot)


def _draw(figure: Figure, result: Result) -> None:
    landscape, curve = figure.subplots(1, 2)
    x, y = np.meshgrid(*[np.linspace(0, 6, 200)] * 2)
    figure.colorbar(landscape.contourf(x, y, Sines.function(x, y), 14, cmap="Blues_r"), label="f")
    landscape.scatter(*result.x, s=260, marker="*", color="gold", edgecolor="black", label="best")
    landscape.scatter(*result.population.T, s=16, color="crimson", label="last population")
    landscape.set(xlabel="x", ylabel="y", aspect="equal")
    landscape.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    plots.convergence(result, curve)
    curve.plot(np.minimum.accumulate(result.history["best"]), "k--", label="best so far")
    for line in curve.lines:
        line.set_ydata(np.maximum(line.get_ydata() - 1, 1e-16))
    curve.set(yscale="log", ylabel="score above the minimum of 1")
    curve.relim()
    curve.autoscale_view()
    curve.legend(loc="upper right")
