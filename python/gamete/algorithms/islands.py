"""Islands: populations of one run that evolve apart and now and then exchange their best."""

import numpy as np

from gamete.algorithms.base import Algorithm, Task
from gamete.algorithms.populations import Populations
from gamete.backends.costs import costs_of, violation_keys
from gamete.batches import Batch, Population, Scores
from gamete.support.checks import one_of, whole
from gamete.support.interrupts import Uninterrupted
from gamete.support.values import Value


class Islands(Value):
    """For `islands=`: `count` populations in each run, each searched by the call's algorithm.

    Every `interval` generations, copies of each island's best `migrants` replace the worst of the
    next island (`"ring"`) or of all the others (`"full"`), and at most half of any.
    """

    count: int
    topology: str
    interval: int
    migrants: int

    def __init__(
        self, count: int = 4, topology: str = "ring", interval: int = 20, migrants: int = 1
    ) -> None:
        self._set(
            count=whole("count", count, 1),
            topology=one_of("topology", topology, ("ring", "full")),
            interval=whole("interval", interval, 1),
            migrants=whole("migrants", migrants, 0),
        )


class OnIslands(Algorithm):
    def __init__(self, algorithm: Algorithm, islands: Islands) -> None:
        self.algorithm, self.islands = algorithm, islands

    def start(self, task: Task) -> Archipelago:
        return Archipelago(self.algorithm, task, self.islands)


class Archipelago(Populations):
    """Migrants move when the next generation is asked for, so a result shows an epoch's end."""

    def __init__(self, algorithm: Algorithm, task: Task, islands: Islands) -> None:
        super().__init__(algorithm, task, islands.count)
        self._islands = islands
        # Generations left in the epoch. The initial one comes on top of the first epoch's.
        self._left = self.state["left"] = np.full(task.runs, islands.interval + 1, np.int64)

    def ask(self, runs: np.ndarray) -> Batch:
        self._migrate_if_due(runs)
        self._asked_runs = runs
        return super().ask(runs)

    def tell(self, batch: Batch, scores: Scores) -> None:
        super().tell(batch, scores)
        self._left[self._asked_runs] -= 1

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        self._migrate_if_due(runs)
        return super().ask_more(runs, serial)

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        super().tell_late(batch, scores)
        self._left[batch.runs] -= 1

    def _migrate_if_due(self, runs: np.ndarray) -> None:
        if len(due := runs[self._left[runs] <= 0]):
            with Uninterrupted():
                self._migrate(due)
                self._left[due] = self._islands.interval

    def _migrate(self, runs: np.ndarray) -> None:
        islands, rows = self._islands, self.rows_of(runs).reshape(len(runs), -1)
        senders = min(1, self.count - 1) if islands.topology == "ring" else self.count - 1
        population = self.each.elite(rows.ravel())
        order = self._best_first(population)
        sizes = (~np.isnan(population.scores[..., 0])).sum(axis=1).reshape(rows.shape)
        # Every sender's best comes before any sender's second best.
        turns = np.arange(min(senders * min(islands.migrants, order.shape[1]), order.shape[1]))
        rank, distance = np.divmod(turns, max(1, senders))
        sources = (np.arange(self.count)[:, None] - 1 - distance) % self.count
        sources = np.arange(rows.size).reshape(rows.shape)[:, sources]
        welcome = turns < np.maximum(sizes // 2, 1)[..., None]
        leaving = sources[welcome], order[sources, rank][welcome]
        migrants = Population(*(array[leaving][:, None] for array in population.arrays.values()))
        places = np.zeros((len(migrants.scores), 1), np.int64)
        batch, scores = migrants.pick(places, rows.repeat(welcome.sum(axis=2).ravel()))
        if batch.count:
            self.each.adopt(batch, scores)

    def _best_first(self, population: Population) -> np.ndarray:
        if self.task.objectives == 1:
            return population.best_first()
        orders, backend = [], self.task.backend
        for scores, violations in zip(population.scores, population.violations):
            fronts = backend.fronts(costs_of(scores), violation_keys(scores[:, 0], violations))
            orders.append(np.lexsort((-backend.crowding(costs_of(scores), fronts), fronts)))
        return np.array(orders)
