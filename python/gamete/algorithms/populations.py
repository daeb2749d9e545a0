"""Several populations in each run, for islands and races."""

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.opening import start
from gamete.batches import Batch, Population, Scores, places_in_runs


class Populations(Optimizer):
    """Each run has `count` populations, which are adjacent runs of the optimizer `each`."""

    takes_initial = True
    _runs: np.ndarray | None = None
    _rows: np.ndarray

    def __init__(self, algorithm: Algorithm, task: Task, count: int) -> None:
        divided = task._replace(
            runs=task.runs * count,
            first_run=task.first_run * count,
            least_batch=-(-task.least_batch // count),
        )
        self.task, self.count, self.each = task, count, start(algorithm, divided)
        self.state, self.inner = {}, {"each": self.each}
        self.keeps_best, self.any_order = self.each.keeps_best, self.each.any_order
        self.part_names, self.catching_up = self.each.part_names, self.each.catching_up

    def rows_of(self, runs: np.ndarray) -> np.ndarray:
        """The numbers of these runs' populations: the same array again for the same runs."""
        if runs is not self._runs:
            self._runs, self._rows = runs, (runs[:, None] * self.count + range(self.count)).ravel()
        return self._rows

    def ask(self, runs: np.ndarray) -> Batch:
        asked = self.asked = self.each.ask(self.rows_of(runs))
        return Batch(asked.genomes, asked.runs // self.count, asked.rows, asked.part)

    def tell(self, batch: Batch, scores: Scores) -> None:
        self.each.tell(self.asked, scores)

    def population(self, runs: np.ndarray) -> Population:
        arrays = self.each.population(self.rows_of(runs)).arrays.values()
        return Population(*(array.reshape(len(runs), -1, *array.shape[2:]) for array in arrays))

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """Deals the genomes out in turn."""
        rows = batch.runs * self.count + places_in_runs(batch.runs) % self.count
        self.each.adopt(Batch(batch.genomes, rows, batch.rows), scores)

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        asked = Batch.join([self.each.ask_more(self.rows_of(runs), serial)])
        asked.runs, numbers = np.divmod(asked.runs, self.count)
        asked.tags = np.asarray(asked.tags) * self.count + numbers
        return asked

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        tags, numbers = np.divmod(np.asarray(batch.tags), self.count)
        rows = batch.runs * self.count + numbers
        self.each.tell_late(Batch(batch.genomes, rows, batch.rows, batch.part, tags), scores)

    def centre(self, runs: np.ndarray) -> np.ndarray | None:
        return self.each.centre(runs * self.count)
