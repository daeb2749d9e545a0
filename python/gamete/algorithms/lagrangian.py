"""Ranking a population by an augmented Lagrangian, which lets it cross infeasible ground."""

import itertools

import numpy as np

from gamete.batches import Batch, Columns, Scores


class Lagrangian:
    """Each constraint has a multiplier, which grows while the population violates it (Atamna, Auger
    and Hansen, 2020). Its penalty is measured by its own spread in the population, so that the
    constraints' scales do not matter."""

    def __init__(self, state: Columns, runs: int, constraints: int) -> None:
        self._state = state
        state["multipliers"] = np.zeros((runs, constraints))

    def resize(self, constraints: int) -> None:
        if (shape := self._state["multipliers"].shape)[1] != constraints:
            self._state["multipliers"] = np.zeros((shape[0], constraints))

    def forget(self, runs: np.ndarray) -> None:
        self._state["multipliers"][runs] = 0

    def merits(self, batch: Batch, scores: Scores) -> np.ndarray:
        """Lower is better. It also updates the multipliers, so it is called once a generation."""
        constraints, state = np.asarray(scores.constraints), self._state
        self.resize(constraints.shape[1])
        merits = np.full(batch.count, np.nan)
        ends = np.flatnonzero(batch.runs[1:] != batch.runs[:-1]) + 1
        with np.errstate(all="ignore"):
            sound = np.isfinite(scores.values + constraints.sum(axis=1))
            for begin, end in itertools.pairwise([0, *ends.tolist(), batch.count]):
                rows = begin + np.flatnonzero(sound[begin:end])
                if len(rows):
                    multipliers = state["multipliers"][batch.runs[begin]]
                    merits[rows] = _merits(scores.values[rows], constraints[rows], multipliers)
            # With no values to weigh, such as after a precondition, the violation alone must do.
            rest = ~sound & (scores.violated < np.inf) & (scores.violated > 0)
            merits[rest] = 1e300 * (1 + scores.violated[rest] / (1 + scores.violated[rest]))
            merits[~sound & (scores.violated == 0)] = scores.values[~sound & (scores.violated == 0)]
        return merits


def _merits(values: np.ndarray, constraints: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    count = len(values)
    means = constraints.sum(axis=0) / count
    variances = ((constraints - means) ** 2).sum(axis=0) / count
    lagrangian = values + (constraints * multipliers).sum(axis=1)
    spread = np.abs(lagrangian - lagrangian.sum() / count).sum() / count
    spread = spread or np.abs(values).max() or 1.0
    penalties = spread / (variances + 0.1 * np.maximum(means, 0) ** 2 + 1e-200)
    penalties = np.minimum(penalties, 1e200)
    active = np.maximum(constraints, -multipliers / penalties)
    merits: np.ndarray = values + (active * (multipliers + penalties / 2 * active)).sum(axis=1)
    multipliers[:] = np.clip(multipliers + penalties * means / 5, 0, 1e100)
    return merits
