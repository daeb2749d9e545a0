"""CMA-ES, a run at a time. `gamete.algorithms.cmaes` describes the arrays."""

import dataclasses
from typing import NamedTuple

import numpy as np

from gamete.backends import portable
from gamete.backends.costs import costs_of, order_by_merit, violation_keys
from gamete.backends.keys import subkey
from gamete.backends.layout import REAL, Layout
from gamete.backends.numpy import linear
from gamete.backends.numpy.linear import dot, sum_rows
from gamete.backends.numpy.random import Purpose, draws, unit


class _Rates(NamedTuple):
    effective_parents: float
    expected_length: float
    step_path: float
    step_damping: float
    shape_path: float
    rank_one: float
    rank_mu: float
    scale_path: float
    scale_one: float
    scale_mu: float
    factor_interval: float
    patience: float


@dataclasses.dataclass
class _Progress:
    age: float
    path_variance: float
    least_pivot: float
    best: float
    best_median: float
    median_age: float
    flat_ages: float
    best_ever: float


def _normals(key: int, count: int) -> np.ndarray:
    """Box and Muller (1958). Each eight draws give eight cosines and then eight sines."""
    words = draws(np.array(key, np.uint64), Purpose.SAMPLE, -(-count // 16) * 8).reshape(-1, 8)
    radius = np.sqrt(-2 * portable.log(unit(words << 32)))
    squared = portable.sine_squared(unit(words >> 33 << 33))
    sine = 2 * np.sqrt(squared * (1 - squared)) * np.where(words >> 32 & 1, -1, 1)
    return np.stack([radius * (1 - 2 * squared), radius * sine], axis=1).ravel()[:count]


class _Distribution:
    def __init__(
        self, layout: Layout, state: dict[str, np.ndarray], samples: dict[str, np.ndarray], run: int
    ) -> None:
        size, capacity, genes = state["size"][run], state["weights"].shape[1], layout.genes
        self.layout, self.size, self.genes = layout, size, genes
        self.mean, self.scales, self.step_path, *rest = state["vectors"][run]
        self.shape_path, self.scale_path, self.least_scales = rest
        self.correlated, self.matrices = state["matrices"].shape[1] > 0, state["matrices"][run]
        self.rank_weights = state["weights"][run, :size]
        self.rates, self.progress = _Rates(*state["rates"][run]), _Progress(*state["progress"][run])
        self.normals, self.steps = samples["draws"][run, :, :size]
        self.genomes = samples["genomes"][run * capacity :][:size].view(np.float64)

    def drawn(self) -> np.ndarray:
        drawn: np.ndarray = (self.mean + self.scales * self.steps)[:, : self.genes]
        return drawn

    def sampled(self) -> np.ndarray:
        inside = self.drawn().clip(self.layout.low, self.layout.high)
        return np.where(self.layout.kinds == REAL, inside, np.rint(inside) + 0.0)

    def overshoots(self) -> np.ndarray:
        """A genome is clipped to the bounds for its score. It is then ranked a little lower for the
        squared length, in scales, of what was clipped off (Hansen and others, 2009)."""
        drawn, scales, over = self.drawn(), self.scales[: self.genes], np.zeros_like(self.steps)
        inside = drawn.clip(self.layout.low, self.layout.high)
        over[:, : self.genes] = np.where(
            (self.genomes == inside) & (scales > 0), (drawn - inside) / scales, 0
        )
        lengths: np.ndarray = dot(over, over)
        return lengths

    def sample(self, key: int) -> None:
        self.normals[:] = _normals(key, self.normals.size).reshape(self.normals.shape)
        self.normals[:, self.genes :] = 0
        self.steps[:] = (
            linear.multiply(self.normals, self.matrices[1]) if self.correlated else self.normals
        )
        self.genomes[:] = self.sampled()

    def has_stalled(self, costs: np.ndarray) -> bool:
        """Whether the scores, from best to worst, say that going on is of no use."""
        progress, patience = self.progress, self.rates.patience
        best, median, high = costs[[0, self.size // 2, 3 * self.size // 4]]
        progress.flat_ages = progress.flat_ages + 1 if high == best else 0
        if median < progress.best_median:
            progress.best_median, progress.median_age = median, progress.age
        # How far the scores have fallen lately, which in a valley is far more than their spread.
        gain, finite = progress.best - best, progress.best < np.inf and best < np.inf
        progress.best = progress.best - gain / (10 + patience / 8) if finite else best
        promise = max(high - best, abs(gain))
        converged = promise < 1e-13 * abs(best) or promise < 1e-2 * (best - progress.best_ever)
        return bool(
            converged or progress.flat_ages > 10 or progress.age - progress.median_age > patience
        )

    def real_steps(self, weights: np.ndarray) -> None:
        """A genome that was repaired or sampled long ago counts by the step that it really
        took. That is shortened if it is unlikely, and never weighs against (Hansen, 2011)."""
        genes, steps = self.genes, self.steps[:, : self.genes]
        differs = (self.genomes != self.sampled()) & (self.scales[:genes] > 0)
        taken = ((self.genomes - self.mean[:genes]) / self.scales[:genes]).clip(-1e50, 1e50)
        steps[differs], changed = taken[differs], differs.any(axis=1)
        weights[changed] = np.maximum(weights[changed], 0)
        for row in np.flatnonzero(changed & (weights > 0)):
            normal = self.steps[row]
            normal = linear.divide_by_upper(normal, self.matrices[1]) if self.correlated else normal
            shrink = min(
                (np.sqrt(genes) + 2 * genes / (genes + 2)) / np.sqrt(dot(normal, normal)), 1
            )
            self.steps[row], self.normals[row] = shrink * self.steps[row], shrink * normal

    def learn(self, order: np.ndarray) -> bool:
        """False if the distribution has broken down."""
        weights, genes = np.zeros(self.size), self.genes
        weights[order] = self.rank_weights
        self.real_steps(weights)
        parents = order[weights[order] > 0]
        shift, normal_shift = (
            sum_rows(weights[parents, None] * rows[parents]) for rows in (self.steps, self.normals)
        )
        # From a little outside a bound, most genomes land exactly on it.
        moved, margin = (self.mean + self.scales * shift)[:genes], 2 * self.scales[:genes]
        self.mean[:genes] = moved.clip(self.layout.low - margin, self.layout.high + margin)
        total, lengths = sum_rows(weights[order]), dot(self.normals, self.normals)
        weights = np.where(weights < 0, weights * genes / (lengths + 1e-30), weights)
        self.learn_scales(weights, total, self.follow_paths(shift, normal_shift))
        self.progress.age += 1
        return not self.correlated or self.learn_correlations(weights, total)

    def follow(self, path: np.ndarray, rate: float, gain: float, shift: np.ndarray) -> None:
        path[:] = (1 - rate) * path + gain * np.sqrt(
            rate * (2 - rate) * self.rates.effective_parents
        ) * shift

    def follow_paths(self, shift: np.ndarray, normal_shift: np.ndarray) -> float:
        """Returns the logarithm of the change in the step size."""
        rates, progress, rate, genes = self.rates, self.progress, self.rates.step_path, self.genes
        self.follow(self.step_path, rate, 1, normal_shift)
        progress.path_variance = (1 - rate) * (1 - rate) * progress.path_variance + rate * (
            2 - rate
        )
        squared = dot(self.step_path, self.step_path)
        # While the step size must still grow, the other paths wait.
        gain = float(squared < progress.path_variance * (2 + 4 / (genes + 1)) * genes)
        self.follow(self.shape_path, rates.shape_path, gain, shift)
        self.follow(self.scale_path, rates.scale_path, gain, shift)
        excess = np.sqrt(squared) / rates.expected_length - np.sqrt(progress.path_variance)
        # On a plateau the ranks say nothing, and only larger steps can leave it.
        return float(min(rate / rates.step_damping * excess, 1)) + 0.1 * (progress.flat_ages > 0)

    def learn_scales(self, weights: np.ndarray, total: np.ndarray, log_step: float) -> None:
        """The stronger the correlations, the more a change of one scale would disturb them."""
        damping = 6 * max(1, 2 / self.progress.least_pivot - 2) if self.correlated else 2
        path = self.scale_path
        variance = sum_rows(weights[:, None] * self.steps * self.steps)
        change = self.rates.scale_one * (path * path - 1) + self.rates.scale_mu * (variance - total)
        self.scales *= portable.exp((change / damping).clip(-1, 1) + log_step)
        # An integer that could no longer change would be lost to the search.
        whole = np.flatnonzero(self.layout.kinds != REAL)
        self.scales[whole] = np.maximum(self.scales[whole], self.least_scales[whole])

    def learn_correlations(self, weights: np.ndarray, total: np.ndarray) -> bool:
        rates, (matrix, factor), genes = self.rates, self.matrices, self.genes
        rows = np.vstack([self.steps, self.shape_path])
        weighted = np.r_[rates.rank_mu * weights, rates.rank_one][:, None] * rows
        decay = 1 - rates.rank_one - rates.rank_mu * total
        # The kernels keep whole blocks of eight columns on and above the diagonal.
        kept = np.arange(len(self.mean)) >= np.arange(genes)[:, None] // 8 * 8
        matrix[:] = np.where(kept, decay * matrix + linear.multiply(weighted.T[:genes], rows), 0)
        if self.progress.age % rates.factor_interval:
            return True
        deviations = np.ones(len(self.mean))
        deviations[:genes] = np.sqrt(np.maximum(matrix.diagonal(), 1e-20))
        self.scales *= deviations
        self.shape_path *= 1 / deviations
        matrix[:] = matrix * (1 / deviations[:genes, None]) * (1 / deviations)
        self.progress.least_pivot = linear.factorise(matrix, factor)
        return self.progress.least_pivot > 0

    def update(self, scores: np.ndarray, violations: np.ndarray | None) -> bool:
        """Returns whether the run has nothing more to gain."""
        order = order_by_merit(scores, 0 if violations is None else violations)
        costs, feasible = costs_of(scores)[order], True
        if violations is not None:
            # While most are infeasible, progress is that of the violations.
            keys = violation_keys(scores, violations)[order]
            feasible = keys[self.size // 2] == 0 or keys[0] == np.inf
            costs = costs if feasible else keys
        stalled = self.has_stalled(costs)
        spread = np.abs(np.diff(costs_of(scores)[order[[0, self.size // 2]]])[0])
        weight = spread / self.genes if spread < 1e300 else 0
        keys = violation_keys(scores, 0 if violations is None else violations)
        order = np.lexsort((costs_of(scores) + weight * self.overshoots(), keys))
        if not self.learn(order) or (stalled and feasible):
            return True
        matters = self.scales > 1e-15 * np.abs(self.mean) + self.least_scales
        return not (matters.any() and (self.scales < 1e200).all())


class Cmaes:
    def __init__(
        self, layout: Layout, state: dict[str, np.ndarray], samples: dict[str, np.ndarray]
    ) -> None:
        self._layout, self._state, self._samples = layout, state, samples

    def ask(self, runs: np.ndarray, attempt: int, /) -> None:
        for run in runs.tolist():
            key, generation = (int(self._state[name][run]) for name in ("keys", "generation"))
            distribution = _Distribution(self._layout, self._state, self._samples, run)
            distribution.sample(subkey(key, generation + (attempt << 32)))

    def tell(
        self,
        runs: np.ndarray,
        scores: np.ndarray,
        violations: np.ndarray | None,
        merits: np.ndarray | None,
        /,
    ) -> bool:
        state, count = self._state, 0
        for run in runs.tolist():
            distribution = _Distribution(self._layout, state, self._samples, run)
            size = distribution.size
            own = slice(count, count := count + size)
            state["genomes"][run, :size] = distribution.genomes.view(np.uint64)
            state["scores"][run, :size, 0], violated = scores[own], None
            if violations is not None:
                violated = state["violations"][run, :size] = violations[own]
            ranked = (scores[own], violated) if merits is None else (merits[own], None)
            with np.errstate(all="ignore"):
                state["spent"][run] = distribution.update(*ranked)
            state["progress"][run] = list(vars(distribution.progress).values())
            state["generation"][run] += 1
        return bool(state["spent"][runs].any())
