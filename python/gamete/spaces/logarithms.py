"""Genes that are stored as their logarithms."""

import functools
lazy import decimal

import numpy as np

from gamete.backends import portable
lazy from gamete.backends.protocol import Backend


@functools.lru_cache(maxsize=1024)
def exact_log(value: float) -> float:
    """Correctly rounded, and so the same everywhere."""
    return float(decimal.Decimal(value).ln(decimal.Context(prec=40)))


class LogScales:
    """`genes` are the columns on a log scale; `low` and `high` are all columns' own bounds."""

    def __init__(self, genes: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        if (low[genes] <= 0).any():
            raise ValueError(f"low must be above 0 where log=True, not {low[genes].min()}")
        self.genes, self.low, self.high = genes, low, high
        self.stored_bounds = low.copy(), high.copy()
        for bounds in self.stored_bounds:
            bounds[genes] = list(map(exact_log, bounds[genes].tolist()))
        self._ends = [bounds[genes] for bounds in (low, high, *self.stored_bounds)]

    def take(self, rows: np.ndarray) -> np.ndarray:
        """The rows in their stored form."""
        if not len(self.genes):
            return rows
        (low, high, first, last), values, stored = self._ends, rows[:, self.genes], rows.copy()
        inside = portable.log(values).clip(first, last)
        stored[:, self.genes] = np.where(
            values == low, first, np.where(values == high, last, inside)
        )
        return stored

    def undo(self, backend: Backend, rows: np.ndarray) -> np.ndarray:
        """In place. A gene at its bound gives exactly the bound that the user wrote."""
        (low, high, first, last), genes = self._ends, rows.take(self.genes, axis=1)
        values = np.minimum(np.maximum(backend.exp(genes.ravel()).reshape(genes.shape), low), high)
        rows[:, self.genes] = np.where(genes == first, low, np.where(genes == last, high, values))
        return rows
