"""Plots of results. Each draws on the matplotlib axes given, or on new ones, and returns them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["convergence", "diversity", "front"]


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError("plots need matplotlib: install gamete with its `plot` extra") from error


def _axes(ax: Axes | None, projection: str | None = None) -> Any:
    if ax is not None:
        return ax
    require_matplotlib()
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot(projection=projection)


def _curve(ax: Axes, result: Result, column: str, label: str, x: str) -> None:
    """Over several runs, the median and the band between the quartiles."""
    if column not in result.history:
        raise ValueError(f"this result's history has no {column!r}, only {list(result.history)}")
    if x not in ("generations", "evaluations"):
        raise ValueError(f"x must be 'generations' or 'evaluations', not {x!r}")
    spent = result.history["evaluations"]
    along = spent if x == "evaluations" else np.arange(len(spent))
    runs = result.run_history[column] if result.run_history else result.history[column][None]
    low, middle, high = np.quantile(runs, [0.25, 0.5, 0.75], axis=0, method="nearest")
    (line,) = ax.plot(along, middle, label=label)
    if len(runs) > 1:
        ax.fill_between(along, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    ax.set_xlabel(x)


def convergence(
    result: Result, ax: Axes | None = None, *, x: str = "generations", label: str | None = None
) -> Axes:
    """The best and the mean score. With a `label`, for comparing results, the best alone."""
    axes: Axes = _axes(ax)
    _curve(axes, result, "best", label or "best", x)
    if label is None:
        _curve(axes, result, "mean", "mean", x)
    axes.set_ylabel("score")
    axes.legend()
    return axes


def diversity(
    result: Result, ax: Axes | None = None, *, x: str = "generations", label: str | None = None
) -> Axes:
    """The mean distance between members, per gene: 0 for copies, 1 for opposites."""
    axes: Axes = _axes(ax)
    _curve(axes, result, "diversity", label or "diversity", x)
    axes.set_ylabel("distance between members, per gene")
    axes.set_ylim(bottom=0)
    if label:
        axes.legend()
    return axes


def front(result: Result, ax: Axes | None = None) -> Axes:
    """The non-dominated scores: points for two or three objectives, else a line per genome."""
    fronts = result.fun if isinstance(result.fun, list) else [result.fun]
    if np.ndim(fronts[0]) != 2:
        raise ValueError("a front needs a result with objectives=2 or more")
    objectives = fronts[0].shape[1]
    axes = _axes(ax, "3d" if objectives == 3 else None)
    names = [f"objective {k}" for k in range(objectives)]
    if objectives == (3 if axes.name == "3d" else 2):
        for scores in fronts:
            axes.scatter(*scores.T, s=14)
        axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names)))
    else:
        for run, scores in enumerate(fronts):
            axes.plot(scores.T, color=f"C{run}", alpha=0.3)
        axes.set(xticks=range(objectives), xticklabels=names, ylabel="score")
    drawn: Axes = axes
    return drawn
