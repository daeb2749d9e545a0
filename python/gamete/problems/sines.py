"""The minimum of 3 - sin(2x)^2 - sin(2y)^2 on [0, 6]^2, over bit strings."""

import numpy as np

from gamete.algorithms.base import Task
from gamete.algorithms.ga import GA
from gamete.batches import Scores
from gamete.evaluation.kernel import Evaluate
from gamete.operators.crossover import OnePoint
from gamete.operators.mutation import BitFlip
from gamete.operators.selection import Roulette
from gamete.problem import BuiltInProblem
from gamete.spaces import BinaryReals
from gamete.support.checks import one_of


class Sines(BuiltInProblem):
    """Minimise 3 - sin(2x)^2 - sin(2y)^2 on [0, 6]^2. The minimum is 1, at odd multiples of pi / 4.

    46 bits give x and y to six decimal places. The default preset is Gray code under the adaptive
    GA. `"classic"` is plain code, a population of 10, roulette, one-point crossover at 0.6, and
    four flips a generation, for 100,000 generations.
    """

    space: BinaryReals

    def __init__(self, preset: str = "default") -> None:
        classic = one_of("preset", preset, ("default", "classic")) == "classic"
        space = BinaryReals([(0, 6)] * 2, digits=6, gray=not classic)
        if classic:
            algorithm = GA(10, Roulette(), OnePoint(0.6), BitFlip(per_population=4), elites=0)
            super().__init__(space, "minimize", algorithm=algorithm, generations=100_000)
        else:
            super().__init__(space, "minimize", algorithm=GA(), evaluations=10_000)
        self.identity = {"preset": preset}

    @staticmethod
    def function(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The function itself, in NumPy."""
        values: np.ndarray = 3 - np.sin(2 * x) ** 2 - np.sin(2 * y) ** 2
        return values

    def evaluator(self, task: Task, generations: np.ndarray) -> Evaluate:
        sines = self.space.decoder(task.backend).sines
        return lambda batch, _: Scores(sines(batch.genomes, batch.rows))
