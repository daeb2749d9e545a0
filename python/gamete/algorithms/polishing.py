"""The local search on a genome's numbers, while its other parts stay as they are in the best."""

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.algorithms.local import LocalSearch
from gamete.batches import Batch, Population, Scores
from gamete.spaces import Space


class Polishing(Optimizer):
    """For a layout whose first part is numbers. It must hear of a genome before its first turn."""

    part_names = LocalSearch.part_names

    def __init__(self, task: Task) -> None:
        numbers = Space.for_layout(task.space.layout.parts[0])
        self.task, self._words = task, numbers.layout.words
        self._local = LocalSearch(task._replace(space=numbers, repair=None), opens=False)
        self.inner, self.shortest_turn = {"local": self._local}, self._local.shortest_turn
        self.state = {"best": np.zeros((task.runs, task.space.layout.words), np.uint64)}

    def hear(self, best: Batch, scores: Scores, news: np.ndarray) -> None:
        self.state["best"][best.runs] = genomes = best.stored
        self._local.hear(Batch(genomes[:, : self._words], best.runs), scores, news)

    def ask(self, runs: np.ndarray) -> Batch:
        asked = self._asked = self._local.ask(runs)
        genomes = self.state["best"][asked.runs]
        genomes[:, : self._words] = asked.stored
        return self.task.repaired(Batch(genomes, asked.runs))

    def tell(self, batch: Batch, scores: Scores) -> None:
        self._local.tell(self._asked, scores)

    def population(self, runs: np.ndarray) -> Population:
        own = self._local.population(runs)
        genomes = self.state["best"][runs, None].repeat(own.genomes.shape[1], axis=1)
        genomes[..., : self._words] = own.genomes
        return Population(genomes, own.scores, own.violations)
