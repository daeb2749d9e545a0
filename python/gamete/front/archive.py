"""Every non-dominated point that a search has evaluated."""

from typing import NamedTuple

import numpy as np

from gamete.algorithms.base import Task
from gamete.backends.costs import costs_of
from gamete.batches import Batch, Scores, places_in_runs
from gamete.front.thinning import least_crowded

# A run's front is cut to half of this, or of what fits in the words, when it has grown past it.
MOST_POINTS, _MOST_WORDS = 100_000, 2**26
# Arrivals wait until there are this many, or as many as the fronts have, so that merges are few.
_LEAST_MERGE = 4096


class Front(NamedTuple):
    """One run's points in the order of their evaluation. Its arrays are never changed."""

    genomes: np.ndarray
    scores: Scores

    def take(self, rows: np.ndarray) -> Front:
        return Front(self.genomes.take(rows, axis=0), self.scores.take(rows))


class Archive:
    """Of distinct genomes with equal scores it keeps the first `size`, and of infeasible ones the
    least violating. What it holds does not depend on when it is read."""

    def __init__(self, task: Task, size: int) -> None:
        self._size, self._backend, words = size, task.backend, task.space.layout.words
        self._cap = max(min(MOST_POINTS, _MOST_WORDS // words), 2 * size)
        empty = Front(np.zeros((0, words), np.uint64), Scores.failed(0, task.objectives))
        self._fronts = [empty] * task.runs
        self._arrivals: list[tuple[np.ndarray, np.ndarray, Scores]] = []
        self._waiting, self._room = 0, max(_LEAST_MERGE, 256 * task.runs)

    def __copy__(self) -> Archive:
        other = object.__new__(Archive)
        vars(other).update(vars(self), _fronts=list(self.fronts()), _arrivals=[])
        other._waiting = 0
        return other

    def add(self, batch: Batch, scores: Scores) -> None:
        plain = Scores(scores.values, scores.violations, None, scores.extras)
        self._arrivals.append((batch.stored, batch.runs.copy(), plain))
        self._waiting += batch.count
        if self._waiting >= self._room:
            self.fronts()

    def fronts(self) -> list[Front]:
        if self._arrivals:
            stored, owners, parts = zip(*self._arrivals)
            arrived = Front(np.concatenate(stored), Scores.join(parts))
            runs = np.concatenate(owners)
            rows = np.flatnonzero(~np.isnan(arrived.scores.first))
            rows = rows[runs[rows].argsort(kind="stable")]
            for own in np.split(rows, np.flatnonzero(np.diff(runs[rows])) + 1) if len(rows) else ():
                self._fronts[runs[own[0]]] = self._merged(self._fronts[runs[own[0]]], arrived, own)
            self._arrivals, self._waiting = [], 0
            self._room = max(self._room, sum(len(front.genomes) for front in self._fronts))
        return self._fronts

    def _merged(self, front: Front, arrived: Front, own: np.ndarray) -> Front:
        old, new = len(front.genomes), arrived.scores.take(own)
        scores = Scores.join([front.scores, new]) if old else new
        rows = np.flatnonzero(scores.violated == scores.violated.min())
        firsts = self._backend.first_front(costs_of(scores.values.take(rows, axis=0)))
        places = np.flatnonzero(firsts >= 0)
        rows, firsts = rows[places], firsts[places]
        staying, coming = np.split(rows, [rows.searchsorted(old)])
        genomes = front.genomes.take(staying, axis=0), arrived.genomes.take(own[coming - old], 0)
        merged = Front(np.concatenate(genomes), scores.take(rows))
        if np.array_equal(firsts, places):
            return merged
        # Only genomes that share their scores with another can be repeats.
        tied = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
        stored = merged.genomes[tied]
        distinct = np.sort(np.unique(stored.view(f"V{stored[0].nbytes}"), return_index=True)[1])
        kept = np.ones(len(rows), np.bool_)
        kept[tied] = False
        kept[tied[distinct]] = places_in_runs(firsts[tied[distinct]]) < self._size
        return merged.take(np.flatnonzero(kept))

    def trim(self, run: int) -> None:
        if len(self._fronts[run].genomes) + self._waiting > self._cap:
            front = self.fronts()[run]
            if len(front.genomes) > self._cap:
                rows = least_crowded(self._backend, costs_of(front.scores.values), self._cap // 2)
                self._fronts[run] = front.take(rows)

    def entries(self) -> tuple[Batch, Scores]:
        """Every run's front, in a form that `add` takes back."""
        genomes, scores = zip(*self.fronts())
        runs = np.arange(len(genomes)).repeat(list(map(len, genomes)))
        some = [each for each in scores if len(each.values)]
        return Batch(np.concatenate(genomes), runs), Scores.join(some or scores)
