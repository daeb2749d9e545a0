"""Keeping the loop's record: each run's best, its counts, and a summary of every generation."""

import types
from typing import Any

import numpy as np

from gamete.backends.costs import beats, costs_of, order_by_merit, violation_keys
from gamete.backends.layout import CHOICE, Layout
from gamete.backends.numpy.storage import genes_of

# Where a score came from.
_EVALUATED, _REJECTED = 0, 2


def spread_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's lowest, mean and highest, leaving out NaN, summed in the kernels' order."""
    runs, count = values.shape
    known = ~np.isnan(values)
    scaled = np.zeros((runs, -(-count // 8) * 8))
    with np.errstate(all="ignore"):
        np.multiply(values, 2.0**-32, out=scaled[:, :count], where=known)
        sums = scaled.reshape(runs, -1, 8).sum(axis=1)
        for half in (4, 2, 1):
            sums = sums[:, :half] + sums[:, half:]
        mean = sums[:, 0] / known.sum(axis=1) * 2.0**32
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    return lowest, np.clip(mean, lowest, highest), highest


def diversity_of(layout: Layout, genomes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean distance per gene, from 0 to 1, over a few pairs about half a population apart."""
    halves, runs = sizes[:, None] // 2, np.arange(len(genomes))[:, None]
    firsts = np.arange(min(genomes.shape[1] // 2, 8))
    seconds = np.where(firsts < halves, halves + (firsts + 1) % np.maximum(halves, 1), firsts)
    total = _distances(layout, genomes[runs, firsts], genomes[runs, seconds])
    mean: np.ndarray = total / (halves[:, 0].clip(1, 8) * layout.genes)
    return mean


def _distances(layout: Layout, first: np.ndarray, second: np.ndarray) -> Any:
    if layout.parts:
        return sum(
            _distances(p, first[..., own], second[..., own]) for p, own in layout.placed_parts()
        )
    a, b = genes_of(layout, first), genes_of(layout, second)
    if layout.family == "numbers":
        width = np.where(layout.home_high > layout.home_low, layout.home_high - layout.home_low, 1)
        gaps = np.where(layout.kinds == CHOICE, a != b, np.minimum(np.abs(a - b), width) / width)
        # In fixed point, which sums to the same in any order.
        return (np.rint(gaps * 2.0**36) * 2.0**-36).sum(axis=(1, 2))
    return (np.bitwise_count(a ^ b) if layout.family == "bits" else a != b).sum(axis=(1, 2))


class Recorder:
    def __init__(self, record: dict[str, np.ndarray], layout: Layout, target: float) -> None:
        self._record, self._layout, self._target = types.SimpleNamespace(**record), layout, target

    def add(
        self,
        genomes: np.ndarray,
        rows: np.ndarray,
        runs: np.ndarray,
        parts: np.ndarray | int,
        scores: np.ndarray,
        violations: np.ndarray | None,
        sources: np.ndarray | None,
        /,
    ) -> bool:
        record = self._record
        self._count(runs, scores if scores.ndim == 1 else scores[:, 0], sources)
        if scores.ndim > 1 or not len(runs):
            return False
        keys = (
            (costs_of(scores),)
            if violations is None
            else (costs_of(scores), violation_keys(scores, violations))
        )
        order = np.lexsort((*keys, runs))
        best = order[np.diff(runs[order], prepend=-1) > 0]
        violated, owners = (
            np.zeros(len(best)) if violations is None else violations[best],
            runs[best],
        )
        better = beats(
            scores[best], violated, record.best_score[owners], record.best_violation[owners]
        )
        best, violated, owners = best[better], violated[better], owners[better]
        record.best_genome[owners], record.best_row[owners] = genomes[rows[best]], best
        record.best_score[owners], record.best_violation[owners] = scores[best], violated
        record.found_by[owners] = parts if isinstance(parts, int) else parts[best]
        record.last_improved[owners] = record.generation[owners]
        return bool(((scores[best] <= self._target) & (violated == 0)).any())

    def _count(self, runs: np.ndarray, scores: np.ndarray, sources: np.ndarray | None) -> None:
        record, total = self._record, len(self._record.generation)
        evaluated = np.ones(len(runs), np.bool_) if sources is None else sources == _EVALUATED
        counts = np.bincount(runs[evaluated], minlength=total)
        record.evaluations += counts
        record.failures += np.bincount(runs[evaluated & np.isnan(scores)], minlength=total)
        record.rejections[counts > 0] = 0
        if sources is not None:
            # Only those after a run's last evaluation are rejections in a row.
            last = np.full(total, -1)
            last[runs[evaluated]] = np.flatnonzero(evaluated)
            rejected = (sources == _REJECTED) & (np.arange(len(runs)) > last[runs])
            rejections = np.bincount(runs[rejected], minlength=total)
            record.rejections += rejections
            counts += rejections
        np.copyto(record.last_evaluated, record.generation, where=counts > 0)

    def keep_history(self, history: np.ndarray, best_ever: bool, /) -> None:
        self._history, self._best_ever = history, best_ever

    def close(
        self,
        runs: np.ndarray,
        genomes: np.ndarray,
        scores: np.ndarray,
        violations: np.ndarray | None,
        /,
    ) -> None:
        record, objectives = self._record, scores.shape[2]
        summary = np.full((len(runs), 3 * objectives + 2), np.nan)
        for k in range(objectives):
            summary[:, 3 * k : 3 * k + 3] = np.transpose(spread_of(scores[..., k]))
        if objectives == 1 and self._best_ever:
            summary[:, 0] = record.best_score[runs]
        elif objectives == 1 and violations is not None:
            leaders = order_by_merit(scores[..., 0], violations)[:, 0]
            summary[:, 0] = scores[np.arange(len(runs)), leaders, 0]
        summary[:, -2] = record.evaluations[runs]
        if self._history.ndim == 3:
            sizes = (~np.isnan(scores[..., 0]) * np.arange(scores.shape[1])).max(axis=1) + 1
            summary[:, -1] = diversity_of(self._layout, genomes, sizes)
            self._history[record.generation[runs], runs] = summary
        else:
            with np.errstate(all="ignore"):
                np.add.at(self._history, record.generation[runs], summary)
        record.summary[runs] = summary
        record.generation[runs] += 1
