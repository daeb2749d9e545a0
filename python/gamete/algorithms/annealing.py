"""Simulated annealing for discrete spaces, in ever longer cycles, with a weight per constraint."""

from typing import Any

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.algorithms.ga.defaults import on_part
from gamete.backends.ga_arrays import Recipe
from gamete.backends.layout import Layout
from gamete.batches import Batch, Columns, Population, Scores
from gamete.operators.mutation import (
    BitBurst,
    BitFlip,
    BitSwap,
    Insertion,
    Inversion,
    OneGene,
    Polynomial,
    RandomReset,
    Swap,
)
from gamete.support.machine import memory_allows

# The first entry of a run's `notes`.
_UNSCORED = 1
# The most numbers that a run keeps of what each change did.
_MOST_EFFECTS = 2**23


def _moves(layout: Layout) -> list[Any]:
    if layout.parts:
        return [
            on_part(layout, number, Recipe(None, move)).mutation
            for number, part in enumerate(layout.parts)
            for move in _moves(part)
        ]
    if layout.family == "bits":
        return [BitSwap()] if layout.ones else [BitFlip(per_child=1), BitSwap(), BitBurst()]
    if layout.family == "symbols":
        return [OneGene(RandomReset()), Swap()]
    if layout.family == "numbers":
        return [OneGene(RandomReset()), OneGene(Polynomial(20))]
    return [Inversion(), Insertion(), Swap(), Insertion(longest=4)]


def _schedule(layout: Layout) -> np.ndarray:
    """The share of worse neighbours that pass at a cycle's start, and the logarithm of its fall;
    how fast weights change; the first cycle's evaluations, and the next one's factor."""
    # An order has about n * n neighbours, of which only a few times n are of any use.
    orders = sum(part.genes for part in layout.parts or (layout,) if part.family == "permutation")
    rate, evaluations = min(0.03, 0.4 / max(orders, 1)), 40 * layout.genes + 10 * orders**2
    # Weights must change little in the time that it takes to try every gene.
    return np.array([rate, 3, min(0.03, 12 / layout.genes), evaluations, 1.5])


class Annealing(Optimizer):
    """It first descends as far as it can, from the best that any part has found."""

    part_names = ("annealing",)

    def __init__(self, task: Task) -> None:
        layout, runs, least = task.space.layout, task.runs, task.widened(16)
        # So few neighbours of a long order pass that larger batches waste none, and take less time.
        long_order = layout.family == "permutation" and 40 <= layout.genes <= 2000
        size = max(least, 64) if long_order else least
        super().__init__(task, size)
        self._moves, schedule = _moves(layout), _schedule(layout)
        self.design = f"annealing 2: {least} to {size}, {self._moves}, {schedule.tolist()}"
        self.state |= {
            "current": np.zeros((runs, layout.words), np.uint64),
            # The stage, the temperature, and the cycle's evaluations so far and in all.
            "notes": np.zeros((runs, 4)),
            # For each kind of move, and last for guided ones: recent tries, and those that passed.
            "successes": np.zeros((runs, 2, len(self._moves) + 1)),
            # The size of its batches, and the neighbours that have passed since that was chosen.
            "pace": np.tile(np.array([least, 0], np.int64), (runs, 1)),
            "keys": task.keys(),
            "generation": np.zeros(runs, np.int64),
        }
        self._arrays = {
            "genomes": np.zeros((runs * size, layout.words), np.uint64),
            "moves": np.zeros((runs, size, 4), np.int64),
            "schedule": schedule,
            "least_size": np.array([least], np.int64),
        }
        self._everyone = Population(*(self.state[name] for name in Population.__slots__))
        self._runs = np.zeros(0, np.int64)
        self._bind(task.constraints)

    def _bind(self, constraints: int) -> None:
        layout, state, runs = self.task.space.layout, self.state, self.task.runs
        padded, alphabet = constraints + 8 - constraints % 8, layout.alphabet or 2
        strings = layout.family in ("bits", "symbols") and not layout.ones and alphabet > 1
        rows = layout.genes * alphabet * bool(strings)
        rows *= rows * padded <= _MOST_EFFECTS and memory_allows(8 * runs * rows * padded)
        # By gene and symbol: what it adds to the score and to each constraint, as last seen.
        state["effects"] = np.zeros((runs, rows, padded))
        # The current genome's score and constraints, their weights, and the first weights.
        state["values"] = np.zeros((runs, 3, padded))
        state["values"][:, 1, 0], state["constraints"] = 1, np.full(runs, constraints)
        np.minimum(state["notes"][:, 0], _UNSCORED, out=state["notes"][:, 0])
        self._constraints = constraints
        self._kernel = self.task.backend.annealer(
            layout, self._moves, state, self._arrays, constraints
        )

    def ask(self, runs: np.ndarray) -> Batch:
        self._kernel.ask(runs)
        if runs is not self._runs:
            most, sizes = self.state["genomes"].shape[1], self.state["pace"][runs, 0]
            rows = (runs[:, None] * most + np.arange(most))[np.arange(most) < sizes[:, None]]
            self._runs, self._batch = runs, Batch(self._arrays["genomes"], runs.repeat(sizes), rows)
        return self.task.repaired(self._batch) if self.task.repair else self._batch

    def tell(self, batch: Batch, scores: Scores) -> None:
        if scores.constraints is not None and scores.constraints.shape[1] != self._constraints:
            self._bind(scores.constraints.shape[1])
        if self._kernel.tell(self._runs, scores.values, scores.violations, scores.constraints):
            self._runs = self._runs.copy()  # So that the next `ask` makes its batch anew.

    def hear(self, best: Batch, scores: Scores, news: np.ndarray) -> None:
        """Under constraints it keeps to its own way, on which the weights depend."""
        stages = self.state["notes"][:, 0]
        moved = best.runs[news & ((stages[best.runs] == 0) | (not self._constraints))]
        self.state["current"][moved], stages[moved] = best.genomes[moved], _UNSCORED

    def population(self, runs: np.ndarray) -> Population:
        return self._everyone if len(runs) == self.task.runs else self._everyone.take(runs)

    def restore(self, saved: Columns) -> None:
        self._bind(int(saved.get("constraints", self.state["constraints"]).max()))
        super().restore(saved)
        self._runs, sizes = self._runs.copy(), self.state["pace"][:, 0]
        if (
            sizes.min() < self._arrays["least_size"][0]
            or sizes.max() > self._arrays["moves"].shape[1]
        ):
            raise ValueError("the size of a batch is out of range")
        placed = self.state["current"][self.state["notes"][:, 0] != 0]
        if not self.task.space.holds(self.task.backend, placed):
            raise ValueError("a genome lies outside the space")
