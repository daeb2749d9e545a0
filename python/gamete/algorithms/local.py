"""A local search over real genes: quasi-Newton descents on finite differences."""

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.algorithms.scales import first_scales, random_points
from gamete.backends.layout import REAL, Layout
from gamete.batches import Batch, Columns, Population, Scores

# A gradient of more genes would cost more evaluations than most searches have.
_MOST_GENES = 4096
_LINE, _MOST_GENOMES = 8, 128  # The fewest genomes on a line, and the most in a batch.
# Rows of a run's `vectors` and `values`, and entries of its `notes`.
_POINT, _ANCHOR, _SCALES = range(3)
_PHASE, _STEPS, _MAY_BLUR, _BEST_EVER = 0, 3, -2, -1
_ENDED = 2


def _real_genes(layout: Layout) -> np.ndarray:
    free: np.ndarray = (layout.kinds == REAL) & (layout.low < layout.high)
    return free


def suits(layout: Layout) -> bool:
    return bool(_real_genes(layout).any()) and layout.genes <= _MOST_GENES


def padding(task: Task) -> float:
    """How many times as many evaluations a gradient and a line take in the task's wide batches."""
    gradient = 1 + int(_real_genes(task.space.layout).sum())
    return (task.widened(gradient) + task.widened(_LINE)) / (gradient + _LINE)


class LocalSearch(Optimizer):
    """If it `opens`, the first descent starts in the middle of the space, and looks past ripples.
    Others start from another algorithm's best, or at random. Integers and choices keep the values
    that they start with."""

    part_names = ("local search",)

    def __init__(self, task: Task, opens: bool = True) -> None:
        layout, runs, self._opens = task.space.layout, task.runs, opens
        free = _real_genes(layout)
        # A line or a gradient on both sides, and a retreat to feasible ground.
        capacity = task.widened(min(max(_LINE, 2 * int(free.sum()) + 1) + 1, _MOST_GENOMES))
        super().__init__(task, capacity)
        # Enough for a gradient on both sides and its line, with one to spare.
        self.shortest_turn = max(6, (2 * layout.genes + 1) // capacity + 3)
        self.design = f"local search 2: {task.least_batch}"
        padded = layout.genes + -layout.genes % 8
        self.state |= {
            # The point being probed, the last one, the genes' scales, the step's direction, the
            # model's diagonal, the retreat, the Lagrangian's gradient without and with the bounds'
            # share, the point where the last lap ended, and that lap's stride in scales.
            "vectors": np.zeros((runs, 10, padded)),
            # The last steps, and how the gradient changed over each.
            "pairs": np.zeros((runs, 2, max(8, min(6 * layout.genes, 2**14 // padded)), padded)),
            "notes": np.full((runs, 20), np.inf),  # The kernels name these.
            "keys": task.keys(),
            "retried": np.full(runs, np.inf),  # The score from which it last tried again.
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
        self.state["notes"][:, _MAY_BLUR] = opens

    def _bind(self, constraints: int) -> None:
        runs, _, padded = self.state["vectors"].shape
        # The score and the constraints at each gene's two probes.
        self.state["probed"] = np.zeros((runs, 1 + constraints, 2, padded))
        # The same at the point and at the last one; the constraints' multipliers and weights.
        self.state["values"] = np.zeros((runs, 4, 1 + constraints))
        self._constraints = constraints
        self._kernel = self.task.backend.descents(
            self.task.space.layout, self.state, self._batch, self.task.least_batch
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
            self._begin_anew(np.flatnonzero(self.state["notes"][:, _PHASE] == _ENDED))

    def _begin_anew(self, runs: np.ndarray) -> None:
        """A descent may have ended for a stale model. So one that leads tries again from where it
        stands, for as long as that gains. Any other starts at random."""
        state, genes = self.state, self.task.space.layout.genes
        state["descents"][runs] += 1
        points = random_points(self.task, state["keys"][runs], state["descents"][runs])
        for place, run in enumerate(runs.tolist()):
            if self._constraints == 0 and self._leads_anew(run):
                state["retried"][run] = state["values"][run, _ANCHOR, 0]
                points[place] = state["vectors"][run, _ANCHOR, :genes]
        self._begin(runs, points)

    def _leads_anew(self, run: int) -> bool:
        notes, score = self.state["notes"][run], float(self.state["values"][run, _ANCHOR, 0])
        margin = 1e-6 * abs(score)
        leads = notes[_STEPS] > 0 and score - margin <= notes[_BEST_EVER]
        return bool(leads and score + margin < self.state["retried"][run])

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
