"""The user's `repair` and the space's own standard form, applied to stored genomes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.spaces import Space
lazy from gamete.backends.protocol import Backend


class Repair:
    def __init__(
        self, repair: Callable[[Any], Any] | None, space: Space, backend: Backend, vectorized: bool
    ) -> None:
        self._repair, self._space, self._backend = repair, space, backend
        self._read, self._vectorized = space.reader(backend), vectorized

    def __call__(self, genomes: np.ndarray, rows: np.ndarray) -> None:
        if self._repair is None:
            chosen = genomes[rows]
            self._space.standardise(self._backend, chosen)
            genomes[rows] = chosen
            return
        batch = self._read(genomes, rows)
        if self._vectorized:
            repaired = self._repair(batch)
        else:
            repaired = [self._repair(genome) for genome in self._space.split(batch)]
        if repaired is None or (isinstance(repaired, list) and any(x is None for x in repaired)):
            raise TypeError("the repair returned None; expected the repaired genome")
        stored = self._space.store(self._backend, repaired, "the repair's result")
        if len(stored) != len(rows):
            raise ValueError(f"the repair returned {len(stored)} genomes; expected {len(rows)}")
        genomes[rows] = stored
