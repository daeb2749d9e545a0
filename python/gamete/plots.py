"""Plots of results. Each draws on the matplotlib axes given, or on new ones, and returns them."""

# Reading a signature must not import matplotlib.
from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.front import indicators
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


def _along(result: Result, x: str) -> np.ndarray:
    if x not in ("generations", "evaluations"):
        raise ValueError(f"x must be 'generations' or 'evaluations', not {x!r}")
    spent = result.history["evaluations"]
    return spent if x == "evaluations" else np.arange(len(spent))


def _by_run(result: Result, column: str) -> np.ndarray:
    if column not in result.history:
        raise ValueError(f"this result's history has no {column!r}, only {list(result.history)}")
    return result.run_history[column] if result.run_history else result.history[column][None]


def _curve(axes: Axes, along: np.ndarray, runs: np.ndarray, label: str, **style: Any) -> Any:
    """Over several runs, the median and the band between the quartiles."""
    low, middle, high = np.quantile(runs, [0.25, 0.5, 0.75], axis=0, method="nearest")
    (line,) = axes.plot(along, middle, label=label, **style)
    if len(runs) > 1:
        axes.fill_between(along, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    return line


def _legend(axes: Axes) -> None:
    """Above the axes, where it can cover no data."""
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)


def _restarts(result: Result) -> np.ndarray:
    """The generations in which a lone population that had converged is scattered again."""
    if result._in_turns or np.size(result.nit) > 1 or "diversity" not in result.history:
        return np.zeros(0, int)
    spread = result.history["diversity"]
    return 1 + np.flatnonzero((spread[1:] > 0.5 * spread[0]) & (spread[1:] > 4 * spread[:-1]))


def _hypervolumes(result: Result, reference: Any) -> tuple[np.ndarray, np.ndarray]:
    """Some generations, and each run's largest hypervolume up to each. The last is the answer's."""
    fronts, table = result._costs(), result._snapshots
    if table is None:
        raise ValueError("a search of more than 1,024 runs keeps no history of its fronts")
    if reference is None and any(costs.size for costs in fronts):
        reference = result._signs() * indicators.just_beyond(np.concatenate(fronts))
    elif reference is None:
        raise ValueError("this result has no front")
    point, ends = result._reference(reference), np.ravel(result.nit)
    generations = np.unique([0, *table[:, 1], ends.max()]).astype(int)
    volumes = np.zeros((len(fronts), len(generations)))
    for run, answer in enumerate(np.ravel(result.hypervolume(reference))):
        own = table[table[:, 0] == run]
        for k in np.flatnonzero(generations < ends[run]):
            volumes[run, k] = indicators.hypervolume(own[own[:, 1] == generations[k], 2:], point)
        np.maximum.accumulate(volumes[run], out=volumes[run])
        volumes[run, generations >= ends[run]] = answer
    return generations, volumes


def convergence(
    result: Result,
    ax: Axes | None = None,
    *,
    x: str = "generations",
    label: str | None = None,
    reference: Any = None,
) -> Axes:
    """The best and the mean score. With a `label`, for comparing results, the best alone. In a
    single run of one method, such as `GA()` or `CMAES()`, restarts are marked.

    With several objectives it shows the hypervolume up to `reference`, which by default lies just
    beyond the answer. To compare results, give them the same one.
    """
    along, axes = _along(result, x), _axes(ax)
    if len(result.objectives) > 1:
        generations, volumes = _hypervolumes(result, reference)
        _curve(axes, along[generations], volumes, label or "hypervolume")
        axes.set(xlabel=x, ylabel="hypervolume")
    else:
        bests, name = _by_run(result, "best"), next(iter(result.objectives))
        line = _curve(axes, along, bests, label or "best", zorder=3)
        if label is None:
            # The mean leaps whenever another method takes its turn, so it stays in the background.
            alpha = 0.35 if result._in_turns else 1
            _curve(axes, along, _by_run(result, "mean"), "mean", linewidth=0.8, alpha=alpha)
        if len(restarts := _restarts(result)):
            marks = {"color": line.get_color(), "label": None if label else "restart"}
            axes.scatter(along[restarts], bests[0, restarts], marker="v", zorder=4, **marks)
        axes.set(xlabel=x, ylabel="score" if name == "fun" else name)
    if label or len(result.objectives) == 1:
        _legend(axes)
    drawn: Axes = axes
    return drawn


def diversity(
    result: Result, ax: Axes | None = None, *, x: str = "generations", label: str | None = None
) -> Axes:
    """The mean distance between individuals, per gene: 0 for copies, 1 for opposites."""
    axes: Axes = _axes(ax)
    _curve(axes, _along(result, x), _by_run(result, "diversity"), label or "diversity")
    axes.set(xlabel=x, ylabel="distance between individuals, per gene", ylim=(0, None))
    if label:
        _legend(axes)
    return axes


def _parallel_axes(axes: Axes, fronts: list[np.ndarray], names: list[str]) -> None:
    """An upright axis for each objective, from its lowest score to its highest. Infinite scores
    lie just past the ends."""
    scores = np.ma.masked_invalid(np.concatenate(fronts))
    low, high = scores.min(axis=0).filled(0), scores.max(axis=0).filled(0)
    for run, own in enumerate(fronts):
        with np.errstate(all="ignore"):
            heights = np.where(high > low, (own / 2 - low / 2) / (high / 2 - low / 2), 0.5)
        axes.plot(heights.clip(-0.06, 1.06).T, color=f"C{run}", alpha=0.35, linewidth=1)
    axes.vlines(range(len(names)), 0, 1, color="black", linewidth=0.8)
    crowded = len(names) > 8
    for k, ends in enumerate(zip(low, high)):
        # Enough digits to tell the ends apart.
        digits = next((d for d in range(3, 17) if len({f"{end:.{d - 1}g}" for end in ends}) > 1), 3)
        for end, height, side in zip(ends, (-0.02, 1.02), ("top", "bottom")):
            text = f"{float(f'{end:.{digits}g}'):,.{max(digits, 7)}g}"
            axes.text(k, height, text, ha="center", va=side, rotation=90 * crowded)
    axes.set(
        xticks=range(len(names)),
        xticklabels=names,
        yticks=[],
        ylim=(-0.25, 1.25) if crowded else (-0.08, 1.08),
    )
    axes.tick_params(length=0, labelrotation=90 * crowded)
    axes.spines[:].set_visible(False)


def front(result: Result, ax: Axes | None = None) -> Axes:
    """The front's scores: points for two or three objectives, and else a line for each genome
    across an axis for each objective, which has its own scale."""
    fronts = [result._signs() * costs for costs in result._costs()]
    if not sum(map(len, fronts)):
        raise ValueError("this result has no front")
    axes, objectives = _axes(ax, "3d" if len(result.objectives) == 3 else None), result.objectives
    # A name is shown as it is, though it may hold the signs that start a formula.
    names = [name.replace("$", r"\$") for name in objectives]
    names = [f"objective {k}" if name == f"fun_{k}" else name for k, name in enumerate(names)]
    if len(names) == (3 if axes.name == "3d" else 2):
        for scores in fronts:
            axes.scatter(*scores.T, s=14)
        labels = (f"{name} ({way})" for name, way in zip(names, objectives.values()))
        axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), labels)))
        if axes.name == "3d":
            axes.view_init(25, 40)
            axes.locator_params(nbins=4)
            axes.set_box_aspect(None, zoom=0.9)
    else:
        _parallel_axes(axes, fronts, [f"{a}\n({b})" for a, b in zip(names, objectives.values())])
    if np.any(result.violation):
        axes.set_title("infeasible" if np.all(result.violation) else "some runs are infeasible")
    drawn: Axes = axes
    return drawn
