"""The minimum of 3 - sin(2x)^2 - sin(2y)^2 on [0, 6]^2, over bit strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gamete.algorithms import GA
from gamete.checks import one_of
from gamete.operators.crossover import OnePoint
from gamete.operators.mutation import BitFlip
from gamete.operators.selection import Roulette
from gamete.problem import KernelProblem, Scorer
from gamete.spaces import BinaryReals

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend


class Sines(KernelProblem):
    """46 bits give x and y to six decimal places. The minimum is 1, at odd multiples of pi / 4.

    The default is Gray code under the adaptive GA. `classic` is plain code, a population of 10,
    roulette, one-point crossover at 0.6, and four flips a generation, for 100,000 generations.
    """

    space: BinaryReals

    def __init__(self, preset: str = "default") -> None:
        classic = one_of("preset", preset, ("default", "classic")) == "classic"
        space = BinaryReals([(0, 6)] * 2, digits=6, gray=not classic)
        if classic:
            algorithm = GA(10, Roulette(), OnePoint(0.6), BitFlip(per_population=4), elites=0)
            super().__init__(space, "minimize", algorithm, generations=100_000)
        else:
            super().__init__(space, "minimize", None, evaluations=10_000)

    @staticmethod
    def function(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        values: np.ndarray = 3 - np.sin(2 * x) ** 2 - np.sin(2 * y) ** 2
        return values

    def scorer(self, backend: Backend, parts: np.ndarray) -> Scorer:
        sines = self.space.decoder(backend).sines
        return lambda genomes, scores, rows, occasion: sines(genomes, scores)
