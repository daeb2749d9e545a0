"""Spaces of numbers within bounds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.backends.layout import INTEGER, REAL, Layout
from gamete.spaces.base import Reader, Space
from gamete.support.checks import numeric_array

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend

# Operators need room to add and scale reals, and doubles must hold every integer exactly.
LARGEST_REAL = 1e250
LARGEST_INTEGER = 10**15


def read_bounds(bounds: Any, integers: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Lows and highs, from pairs or a `scipy.optimize.Bounds`."""
    if hasattr(bounds, "lb"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    pairs = numeric_array("bounds", bounds).astype(np.float64)
    if pairs.size == 0:
        raise ValueError("bounds is empty: a space needs at least one variable")
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(
            f"bounds must be a (low, high) pair per variable, but its shape is {pairs.shape}"
        )
    low, high = pairs.T.copy() + 0.0
    limit = LARGEST_INTEGER if integers else LARGEST_REAL
    for wrong, rule in (
        (~(np.abs(pairs) <= limit).all(axis=1), f"must be finite, and within {limit:.0e} of 0"),
        (low > high, "must have low <= high"),
        ((pairs != np.rint(pairs)).any(axis=1) if integers else np.False_, "must be integers"),
    ):
        if wrong.any():
            index = wrong.argmax()
            raise ValueError(f"bounds {rule}, but bounds[{index}] is ({low[index]}, {high[index]})")
    return low, high


def number_layout(low: np.ndarray, high: np.ndarray, kinds: Any) -> Layout:
    return Layout("numbers", len(low), 64, 0, low, high, np.full(len(low), kinds, np.uint64))


class Reals(Space):
    """Real vectors, with a (low, high) pair per variable. The fitness sees float64."""

    bounds: tuple[tuple[float, float], ...]

    def __init__(self, bounds: Any) -> None:
        low, high = read_bounds(bounds)
        self._set(bounds=tuple(zip(low.tolist(), high.tolist())))
        self._derive(layout=number_layout(low, high, REAL))


class Integers(Space):
    """Integer vectors within a (low, high) pair per variable, inclusive. The fitness sees int64."""

    bounds: tuple[tuple[int, int], ...]

    def __init__(self, bounds: Any) -> None:
        low, high = read_bounds(bounds, integers=True)
        self._set(bounds=tuple(zip(map(int, low), map(int, high))))
        self._derive(layout=number_layout(low, high, INTEGER))

    def reader(self, backend: Backend) -> Reader:
        unpack = super().reader(backend)
        return lambda genomes, chosen: unpack(genomes, chosen).astype(np.int64)

    def encode(self, genomes: Any, name: str) -> np.ndarray:
        # The sum turns -0 into 0, so that equal genomes have equal words.
        rows: np.ndarray = super().encode(genomes, name) + 0.0
        return rows
