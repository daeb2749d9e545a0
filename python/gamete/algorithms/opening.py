"""Starting any algorithm, with the user's initial genomes first."""

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.switching import FOREVER, Switching
from gamete.batches import Batch, Scores
from gamete.support.checks import shown


def start(algorithm: Algorithm, task: Task) -> Optimizer:
    optimizer = algorithm.start(task)
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"{algorithm!r}.start() returned {shown(optimizer)}, not an Optimizer")
    if task.initial is None or optimizer.takes_initial:
        return optimizer
    return Opening(optimizer, task.initial)


class _Initial(Optimizer):
    def __init__(self, later: Optimizer, initial: np.ndarray, opened: np.ndarray) -> None:
        super().__init__(later.task)
        self._later, self._initial, self._opened = later, initial, opened

    def ask(self, runs: np.ndarray) -> Batch:
        genomes = np.tile(self._initial, (len(runs), 1))
        return self.task.repaired(Batch(genomes, runs.repeat(len(self._initial))))

    def tell(self, batch: Batch, scores: Scores) -> None:
        self._later.adopt(batch, scores)
        self._opened[batch.runs] = True


class Opening(Switching):
    """A first generation of the initial genomes, which the algorithm adopts before its own."""

    def __init__(self, later: Optimizer, initial: np.ndarray) -> None:
        self.task, self.inner, self._later = later.task, {"later": later}, later
        self.state = {"opened": np.zeros(later.task.runs, np.bool_)}
        self.keeps_best, self.any_order = later.keeps_best, later.any_order
        self.part_names = later.part_names
        self._first = _Initial(later, initial, self.state["opened"])
        # These concern the algorithm alone, whichever generation it is.
        vars(self).update(population=later.population, centre=later.centre, elite=later.elite)

    def choices(self, runs: np.ndarray) -> np.ndarray:
        return self.state["opened"].take(runs)

    def chosen(self, number: int) -> Optimizer:
        return self._later if number else self._first

    def switch(self, runs: np.ndarray) -> int:
        return FOREVER if self.choices(runs).all() else 1

    def adopt(self, batch: Batch, scores: Scores) -> None:
        self._first.tell(batch, scores)
        self._runs = None

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        return self._later.ask_more(runs, serial) if serial else self.ask(runs)

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        if self.choices(batch.runs).all():
            return self._later.tell_late(batch, scores)
        self.adopt(batch, scores)
