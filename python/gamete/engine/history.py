"""A few numbers per generation."""

from __future__ import annotations

import numpy as np

from gamete.engine.setup import Setup

# Above this many populations, only their sums are kept.
MOST_TRACKED = 1024


def _columns(table: np.ndarray, objectives: int) -> dict[str, np.ndarray]:
    names = ["best", "mean", "worst"]
    if objectives > 1:
        names = [f"{name}_{k}" for k in range(objectives) for name in names]
    return dict(zip([*names, "evaluations", "diversity"], np.moveaxis(table, -1, 0).copy()))


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    known = ~np.isnan(values)
    with np.errstate(all="ignore"):
        mean: np.ndarray = values.sum(axis, where=known) / known.sum(axis)
    return mean


def by_run(setup: Setup, table: np.ndarray, generations: np.ndarray) -> dict[str, np.ndarray]:
    """Columns of shape (runs, generations), from a table by generation and state row. A run that
    has stopped repeats its last entry."""
    last = generations.reshape(-1, 1, setup.members) - 1
    reached = np.minimum(np.arange(last.max() + 1)[:, None], last.max(axis=2, keepdims=True))
    members = table[np.minimum(reached, last), np.arange(last.size).reshape(last.shape)]
    merged = members[:, :, 0]
    if setup.members > 1:
        spent = members[..., -2].sum(axis=2)
        members[reached > last] = np.nan
        best, worst = (np.fmax, np.fmin) if setup.maximize else (np.fmin, np.fmax)
        merged = _mean(members, axis=2)
        merged[..., 0:-2:3] = best.reduce(members[..., 0:-2:3], axis=2)
        merged[..., 2:-2:3] = worst.reduce(members[..., 2:-2:3], axis=2)
        merged[..., -2] = spent
    columns = _columns(merged, setup.objectives)
    return columns | {"evaluations": columns["evaluations"].astype(np.int64)}


def over_runs(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: values[0] if len(values) == 1 else _mean(values, 0)
        for name, values in columns.items()
    }


class Totals:
    """The history of a large batch, added up tile by tile."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._rows = setup, 0
        # By generation: sums over the rows that made it, and over those that ended just before.
        self._sums = np.zeros((2, 0, 3 * setup.objectives + 2))

    def add(self, table: np.ndarray, generations: np.ndarray, summary: np.ndarray) -> None:
        length = int(generations.max())
        sums = np.zeros((2, max(length + 1, self._sums.shape[1]), self._sums.shape[2]))
        sums[0, :length] = table[:length]
        # The rows that lasted longest are most of them, and their sum is in the table already.
        early = (generations < length).nonzero()[0]
        ends = generations.take(early)
        for field, values in enumerate(summary.take(early, axis=0).T[:-1]):
            sums[1, :length, field] = np.bincount(ends, values, length)
        sums[1, length] = table[length - 1]
        with np.errstate(all="ignore"):
            sums[:, : self._sums.shape[1]] += self._sums
        self._sums, self._rows = sums, self._rows + len(generations)

    def columns(self) -> dict[str, np.ndarray]:
        setup = self._setup
        with np.errstate(all="ignore"):
            sums = (self._sums[0] + self._sums[1].cumsum(axis=0))[:-1]
        columns = _columns(sums / self._rows, setup.objectives)
        columns["evaluations"] = sums[:, -2] / max(1, self._rows // (setup.parts * setup.members))
        del columns["diversity"]
        return columns
