"""A local search over real genes: quasi-Newton descents on finite differences."""

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.algorithms.scales import first_scales, random_points
from gamete.backends.layout import REAL, Layout
from gamete.batches import Batch, Columns, Population, Scores

# A gradient of more genes would cost more evaluations than most searches have.
_MOST_GENES = 4096
_FEWEST_GENOMES, _MOST_GENOMES = 8, 128
# Rows of a run's `vectors`, and entries of its `notes`.
_POINT, _ANCHOR, _SCALES = range(3)
_PHASE, _BEST_EVER = 0, -1
_ENDED = 2


def _real_genes(layout: Layout) -> np.ndarray:
    free: np.ndarray = (layout.kinds == REAL) & (layout.low < layout.high)
    return free


def suits(layout: Layout) -> bool:
    return bool(_real_genes(layout).any()) and layout.genes <= _MOST_GENES


class LocalSearch(Optimizer):
    """If it `opens`, the first descent starts in the middle of the space. Others start from another
    algorithm's best, or at random. Integers and choices keep the values that they start with."""

    part_names = ("local search",)

    def __init__(self, task: Task, opens: bool = True) -> None:
        layout, runs, self._opens = task.space.layout, task.runs, opens
        free, self._least = _real_genes(layout), task.widened(_FEWEST_GENOMES)
        capacity = task.widened(min(max(_FEWEST_GENOMES, 2 * int(free.sum()) + 1), _MOST_GENOMES))
        super().__init__(task, capacity)
        # Enough for a gradient on both sides and its line, with one to spare.
        self.shortest_turn = max(6, (2 * layout.genes + 1) // capacity + 3)
        self.design = f"local search 1: {self._least}"
        padded = layout.genes + -layout.genes % 8
        self.state |= {
            # The point being probed, the last one, the genes' scales, the step's direction, the
            # model's diagonal, and the Lagrangian's gradient without and with the bounds' share.
            "vectors": np.zeros((runs, 7, padded)),
            # The last steps, and how the gradient changed over each.
            "pairs": np.zeros((runs, 2, max(8, min(6 * layout.genes, 2**14 // padded)), padded)),
            "notes": np.full((runs, 14), np.inf),  # The kernels name these.
            "keys": task.keys(),
            **{name: np.zeros(runs, np.int64) for name in ("generation", "descents")},
        }
        self._batch = {
            "genomes": np.zeros((runs * capacity, layout.genes), np.uint64),
            **{name: np.zeros(runs * capacity, np.int64) for name in ("rows", "runs")},
        }
        self._batches: dict[int, Batch] = {}  # By count.
        self._everyone = Population(*(self.state[name] for name in Population.__slots__))
        self._bind(task.constraints)
        centre, scales = first_scales(task)
        self._scales = scales * free
        self._begin(np.arange(runs), centre)

    def _bind(self, constraints: int) -> None:
        runs, _, padded = self.state["vectors"].shape
        # The score and the constraints at each gene's two probes.
        self.state["probed"] = np.zeros((runs, 1 + constraints, 2, padded))
        # The same at the point and at the last one; the constraints' multipliers and weights.
        self.state["values"] = np.zeros((runs, 4, 1 + constraints))
        self._constraints = constraints
        self._kernel = self.task.backend.descents(
            self.task.space.layout, self.state, self._batch, self._least
        )

    def _begin(self, runs: np.ndarray, points: np.ndarray) -> None:
        state, genes = self.state, self.task.space.layout.genes
        vectors = np.zeros((len(runs), *state["vectors"].shape[1:]))
        vectors[:, _POINT, :genes] = vectors[:, _ANCHOR, :genes] = points
        vectors[:, _SCALES, :genes] = self._scales
        state["vectors"][runs] = vectors
        state["values"][runs] = state["notes"][runs, :_BEST_EVER] = 0

    def ask(self, runs: np.ndarray) -> Batch:
        self._runs, count = runs, self._kernel.ask(runs)
        if not (batch := self._batches.get(count)):
            arrays = self._batch
            batch = Batch(arrays["genomes"], arrays["runs"][:count], arrays["rows"][:count])
            if len(runs) == 1:
                self._batches[count] = batch
        return self.task.repaired(batch) if self.task.repair else batch

    def tell(self, batch: Batch, scores: Scores) -> None:
        if scores.constraints is not None and scores.constraints.shape[1] != self._constraints:
            self._bind(scores.constraints.shape[1])
        if self._kernel.tell(self._runs, scores.values, scores.violations, scores.constraints):
            runs = np.flatnonzero(self.state["notes"][:, _PHASE] == _ENDED)
            self.state["descents"][runs] += 1
            self._begin(
                runs,
                random_points(self.task, self.state["keys"][runs], self.state["descents"][runs]),
            )

    def hear(self, best: Batch, scores: Scores, news: np.ndarray) -> None:
        """It leaves its own descent to polish a best that another part has found."""
        state, runs = self.state, best.runs
        state["notes"][runs, _BEST_EVER] = np.where(scores.violated == 0, scores.values, np.inf)
        if self._opens:
            news = news & (state["generation"][runs] > 0)
        if news.any():
            self._begin(runs[news], best.stored[news].view(np.float64))

    def is_opening(self, runs: np.ndarray) -> np.ndarray:
        first: np.ndarray = self.state["descents"][runs] == 0
        return first

    def population(self, runs: np.ndarray) -> Population:
        return self._everyone if len(runs) == self.task.runs else self._everyone.take(runs)

    def restore(self, saved: Columns) -> None:
        self._bind(max(0, saved.get("values", self.state["values"]).shape[-1] - 1))
        super().restore(saved)
