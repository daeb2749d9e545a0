"""Every non-dominated point that a search has evaluated."""

from typing import NamedTuple

import numpy as np

from gamete.algorithms.base import Task
from gamete.backends.costs import LARGEST, costs_of
from gamete.batches import Batch, Scores, places_in_runs
from gamete.front.thinning import evenly_sampled

# A run's front is cut to half of this, or of what fits in the words, when it has grown past it.
MOST_POINTS, _MOST_WORDS = 100_000, 2**26
# So that merges are few, arrivals wait until there are twice as many as the fronts have, or until
# they fill one of these.
_LEAST_MERGE, _LEAST_WORDS = 2048, 2**18


class Front(NamedTuple):
    """One run's points in the order of their evaluation. Its arrays are never changed."""

    genomes: np.ndarray
    scores: Scores

    def take(self, rows: np.ndarray) -> Front:
        return Front(self.genomes.take(rows, axis=0), self.scores.take(rows))


def as_batch(fronts: list[Front], runs: np.ndarray) -> tuple[Batch, Scores]:
    """The fronts of these runs, one after the other."""
    genomes, scores = zip(*fronts)
    # An empty front has no extras, and would turn the others' numbers into objects.
    some = [each for each in scores if len(each.values)]
    owners = runs.repeat(list(map(len, genomes)))
    return Batch(np.concatenate(genomes), owners), Scores.join(some or scores)


class Archive:
    """Of distinct genomes with equal scores it keeps the first `size`, and of infeasible ones the
    least violating. What it holds does not depend on when it is read."""

    def __init__(self, task: Task, size: int) -> None:
        self._size, self._backend, words = size, task.backend, task.space.layout.words
        self._cap = max(min(MOST_POINTS, _MOST_WORDS // words), 2 * size)
        empty = Front(np.zeros((0, words), np.uint64), Scores.failed(0, task.objectives))
        self._fronts = [empty] * task.runs
        # The genomes and runs of the arrivals go straight into arrays that are used again.
        self._genomes, self._runs = empty.genomes, np.zeros(0, np.int64)
        self._scores: list[Scores] = []
        self._waiting = 0

    def __copy__(self) -> Archive:
        other, fronts = object.__new__(Archive), list(self.fronts())
        vars(other).update(vars(self), _fronts=fronts, _scores=[], _runs=self._runs[:0])
        return other

    def add(self, batch: Batch, scores: Scores) -> None:
        if self._waiting + batch.count > len(self._runs):
            self._make_room(batch.count)
        rows = slice(self._waiting, self._waiting + batch.count)
        batch.genomes.take(batch.rows, 0, self._genomes[rows], "clip")
        self._runs[rows], self._waiting = batch.runs, rows.stop
        self._scores.append(Scores(scores.values, scores.violations, None, scores.extras))

    def _make_room(self, count: int) -> None:
        words, kept = self._genomes.shape[1], sum(len(front.genomes) for front in self.fronts())
        room = max(4 * count, 2 * kept, len(self._fronts) * min(256, _LEAST_WORDS // words))
        room = max(room, min(_LEAST_MERGE, _LEAST_WORDS // words))
        if room > len(self._runs):
            room += room // 4
            self._genomes, self._runs = np.empty((room, words), np.uint64), np.empty(room, np.int64)

    def fronts(self) -> list[Front]:
        if self._waiting:
            arrived, runs = Front(self._genomes, Scores.join(self._scores)), self._runs
            rows = np.flatnonzero(~np.isnan(arrived.scores.first))
            groups = [rows]
            if len(self._fronts) > 1:
                rows = rows[runs[rows].argsort(kind="stable")]
                groups = np.split(rows, np.flatnonzero(np.diff(runs[rows])) + 1)
            for own in filter(len, groups):
                self._fronts[runs[own[0]]] = self._merged(self._fronts[runs[own[0]]], arrived, own)
        self._scores, self._waiting = [], 0
        return self._fronts

    def _merged(self, front: Front, arrived: Front, own: np.ndarray) -> Front:
        old, new = len(front.genomes), arrived.scores
        new = new if len(own) == len(new.values) else new.take(own)
        scores = Scores.join([front.scores, new]) if old else new
        rows, values = np.arange(old + len(own)), scores.values
        if scores.violations is not None:
            rows = np.flatnonzero(scores.violations == scores.violations.min())
            values = values.take(rows, axis=0)
        firsts = self._backend.first_front(np.minimum(values, LARGEST))
        places = np.flatnonzero(firsts >= 0)
        rows, firsts = rows[places], firsts[places]
        staying, coming = rows[: (middle := rows.searchsorted(old))], rows[middle:]
        merged = Front(np.empty((len(rows), front.genomes.shape[1]), np.uint64), scores.take(rows))
        front.genomes.take(staying, 0, merged.genomes[:middle], "clip")
        arrived.genomes.take(own[coming - old], 0, merged.genomes[middle:], "clip")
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
                rows = evenly_sampled(self._backend, costs_of(front.scores.values), self._cap // 2)
                self._fronts[run] = front.take(rows)

    def entries(self) -> tuple[Batch, Scores]:
        """Every run's front, in a form that `add` takes back."""
        return as_batch(self.fronts(), np.arange(len(self._fronts)))
