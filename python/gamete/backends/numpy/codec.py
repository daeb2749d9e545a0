"""Operators applied straight to a caller's rows."""

from typing import Any

import numpy as np

from gamete.backends.layout import Layout, misfits
from gamete.backends.numpy import storage
from gamete.backends.numpy.crossover import cross
from gamete.backends.numpy.mutation import flip_among, mutate
from gamete.backends.numpy.numbers import Lineage
from gamete.backends.numpy.random import row_keys


class Codec:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def _fit(self, rows: np.ndarray) -> bool:
        return self._layout.family in ("bits", "opaque") or not misfits(self._layout, rows).any()

    def pack(self, rows: np.ndarray, /) -> np.ndarray | None:
        return storage.pack(self._layout, rows) if self._fit(rows) else None

    def unpack(self, genomes: np.ndarray, chosen: np.ndarray | None, /) -> np.ndarray:
        return storage.unpack(self._layout, genomes if chosen is None else genomes[chosen])

    def cross(
        self, crossover: Any, first: np.ndarray, second: np.ndarray, key: int, /
    ) -> tuple[np.ndarray, np.ndarray] | None:
        if not (self._fit(first) and self._fit(second)):
            return None
        layout, count = self._layout, len(first)
        packed = layout.family == "bits"
        left, right = (
            storage.pack(layout, rows) if packed else rows.copy() for rows in (first, second)
        )
        own = np.arange(count)
        lineage = Lineage(first[None], np.zeros_like(own), own, own)
        both = crossover.kind != "differential"
        cross(
            crossover, layout, left, right, row_keys(np.array(key, np.uint64), count), both, lineage
        )
        if packed:
            return storage.unpack(layout, left), storage.unpack(layout, right)
        return left, right if both else right[:0]

    def mutate(self, mutation: Any, rows: np.ndarray, key: int, /) -> np.ndarray | None:
        if not self._fit(rows):
            return None
        mutated, keys = rows.copy(), np.array([key], np.uint64)
        mutate(mutation, self._layout, mutated, row_keys(keys, len(rows))[0])
        flip_among(mutation, self._layout, mutated[None], keys)
        return mutated
