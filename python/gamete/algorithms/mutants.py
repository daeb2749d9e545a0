"""A small, greedy GA on the best genome so far, which changes a gene or two at a time."""

from __future__ import annotations

import numpy as np

from gamete.algorithms.base import Task
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.ga.phase import Phase
from gamete.backends.ga_arrays import Recipe
from gamete.batches import Batch, Scores
from gamete.operators.crossover import Uniform
from gamete.operators.mutation import Polynomial, RandomReset
from gamete.operators.selection import Truncation
from gamete.operators.survival import Best

_RECIPES = (Recipe(None, RandomReset()), Recipe(Uniform(), Polynomial(10)))


class Mutants(Evolution):
    """Where genes hardly interact, it jumps between the optima that stop every other search."""

    part_names = ("mutation",)

    def __init__(self, task: Task) -> None:
        phase = Phase(24, Truncation(0.1), _RECIPES, Best(distinct=True))
        super().__init__(task, [phase], fixed_size=False)

    def hear(self, best: Batch, scores: Scores, foreign: np.ndarray) -> None:
        state, runs = self._state, best.runs
        new = foreign & (scores.values != state.scores[runs, state.leader[runs], 0])
        if new.any():
            self.adopt(best.take(new), scores.take(new))
