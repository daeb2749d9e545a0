"""A fitness that a kernel computes on the stored genomes, with no Python call for any."""

from collections.abc import Callable

import numpy as np

from gamete.algorithms.base import Task
from gamete.batches import Batch, Scores

# Scores outside the search count as generations from here on, so selection never saw their worlds.
FIRST_CHECK = 2**62
# Takes a batch and, outside the search, the number of each entry's check.
Evaluate = Callable[[Batch, np.ndarray | None], Scores]


class KernelFitness:
    # False where scoring a child costs less than finding that it copies a parent.
    finds_copies = True

    def evaluator(self, task: Task, generations: np.ndarray) -> Evaluate:
        """It gives minimised scores. `generations` always has each run's current one."""
        raise NotImplementedError
