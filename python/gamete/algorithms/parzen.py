"""For the first evaluations on a `Mixed` space: a model of where good genomes lie."""

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.backends.costs import order_by_merit
from gamete.backends.layout import CHOICE, REAL
from gamete.batches import Batch, Population, Scores, places_in_runs
from gamete.spaces import Mixed

MOST_GENES, MEMORY = 40, 256
_CANDIDATES = 32


class Parzen(Optimizer):
    """After Bergstra and others (2011). Candidates are drawn around the best genomes so far. Those
    are evaluated around which the good genomes outweigh the bad ones most."""

    any_order = True
    part_names = ("Parzen estimator",)
    shortest_turn = 4

    def __init__(self, task: Task, space: Mixed) -> None:
        self._space, self._size, layout = space, task.widened(8), space.layout
        super().__init__(task, self._size)
        self.design = f"Parzen 1: {self._size}"
        seen = Population.empty(task.runs, MEMORY, layout.words, 1).arrays
        self.state |= {f"seen_{name}": array for name, array in seen.items()}
        self.state["count"] = np.zeros(task.runs, np.int64)
        self._whole, self._choices = layout.kinds != REAL, layout.kinds == CHOICE
        # Every value of a whole number gets an equal part of the unit interval.
        self._low = layout.home_low - 0.5 * self._whole
        self._range = layout.home_high - layout.home_low + self._whole

    def ask(self, runs: np.ndarray) -> Batch:
        return self.ask_more(runs, 0)

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        genomes = np.concatenate([self._propose(run, serial) for run in runs.tolist()])
        return self.task.repaired(Batch(genomes, runs.repeat(self._size)))

    def _stored(self, points: np.ndarray) -> np.ndarray:
        layout, genes = self._space.layout, self._low + points * self._range
        genes = np.where(self._whole, np.rint(genes), genes).clip(layout.low, layout.high) + 0.0
        stored: np.ndarray = genes.view(np.uint64)
        return stored

    def _points(self, genomes: np.ndarray) -> np.ndarray:
        """In the unit cube, with NaN for inactive variables."""
        points = (genomes.view(np.float64) - self._low) / np.where(self._range > 0, self._range, 1)
        return np.where(self._space.active(self.task.backend, genomes), points, np.nan)

    def _propose(self, run: int, serial: int) -> np.ndarray:
        state, size, genes = self.state, self._size, len(self._low)
        rng, count = (
            self.task.rng(run, state["count"][run] + (serial << 32)),
            min(state["count"][run], MEMORY),
        )
        if count < 8:
            # A Latin hypercube, so that every option of a choice has its turn.
            return self._stored(
                (rng.random((size, genes)).argsort(axis=0) + rng.random((size, genes))) / size
            )
        order = order_by_merit(
            state["seen_scores"][run, :count, 0], state["seen_violations"][run, :count]
        )
        seen = self._points(state["seen_genomes"][run, order])
        good = 1 + int(0.8 * np.sqrt(count))
        width, shape = 0.6 / np.sqrt(count), (size * _CANDIDATES, genes)
        centres = seen[(good * rng.random(shape[0]) ** 2).astype(int)]
        near = centres + width * np.sqrt(6) * (rng.random(shape) - rng.random(shape))
        anew = np.isnan(centres) | (rng.random(shape) < 2.5 / genes)
        genomes = self._stored(
            np.where(anew, rng.random(shape), np.where(self._choices, centres, near))
        )
        self._space.standardise(self.task.backend, genomes)
        merits = np.maximum(1 - np.arange(count) / good, 0)
        widths = np.where(self._choices, 1e-9, 1.5 * width)
        promise = self.task.backend.promise(self._points(genomes) / widths, seen / widths, merits)
        best: np.ndarray = np.arange(size) * _CANDIDATES + promise.reshape(size, -1).argmax(axis=1)
        return genomes.take(best, axis=0)

    def tell(self, batch: Batch, scores: Scores) -> None:
        self.adopt(batch, scores)

    tell_late = tell

    def adopt(self, batch: Batch, scores: Scores) -> None:
        super().adopt(batch, scores)
        state = self.state
        places = batch.runs, (state["count"][batch.runs] + places_in_runs(batch.runs)) % MEMORY
        state["seen_genomes"][places], state["seen_scores"][places] = (
            batch.stored,
            scores.values[:, None],
        )
        state["seen_violations"][places] = scores.violated
        np.add.at(state["count"], batch.runs, 1)
