"""Spaces of numbers within bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike

from gamete.backends.layout import INTEGER, REAL, Layout, check_rows
from gamete.spaces.base import Reader, Space, table_of
from gamete.spaces.logarithms import LogScales
from gamete.support.checks import numeric_array, plain, shown
lazy from gamete.backends.protocol import Backend

# Operators need room to add and scale reals, and doubles must hold every integer exactly.
LARGEST_REAL = 1e250
LARGEST_INTEGER = 10**15
# The width of a gene's home, in first steps of a search.
HOME_SCALES = 4


def read_bounds(
    bounds: Any, integers: bool = False, open_ends: bool = False
) -> tuple[np.ndarray, np.ndarray]:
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
    if open_ends:
        pairs = np.nan_to_num(pairs, nan=np.nan, posinf=LARGEST_REAL, neginf=-LARGEST_REAL)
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
    return Layout(
        "numbers", len(low), 64, 0, low, high, np.full(len(low), kinds, np.uint64), low, high
    )


def _per_gene(name: str, values: Any, genes: int | None) -> np.ndarray:
    array = numeric_array(name, values).astype(np.float64)
    if array.ndim > 1 or not array.size or (array.ndim and genes not in (None, array.size)):
        wanted = "a number for each variable" if genes is None else f"one number, or {genes}"
        raise ValueError(f"{name} must be {wanted}, but its shape is {array.shape}")
    if not (np.abs(array) <= LARGEST_REAL).all():
        raise ValueError(f"{name} must be finite, and within {LARGEST_REAL:.0e} of 0")
    return np.full(genes or array.size, array)


class Reals(Space):
    """Real vectors. The fitness sees float64.

    Parameters
    ----------
    bounds
        A (low, high) pair per variable, or a `scipy.optimize.Bounds`.
    log
        Searches every variable, or each one marked True, evenly over its orders of magnitude.
    start
        A first guess. With it, `bounds` may be left out, or may have infinite ends.
    scale
        How far from `start` the answer may be: one number, or one per variable. Unless given, it is
        half of each start's size, or 1 for a start of 0.
    """

    bounds: tuple[tuple[float, float], ...] | None
    start: tuple[float, ...] | None
    _logs: LogScales

    def __init__(
        self,
        bounds: ArrayLike | None = None,
        log: bool | Sequence[bool] = False,
        *,
        start: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> None:
        if start is None and (bounds is None or scale is not None):
            raise TypeError("Reals needs bounds, or start=; scale= goes with start=")
        if bounds is None:
            low = np.full(len(_per_gene("start", start, None)), -LARGEST_REAL)
            high = -low
        else:
            low, high = read_bounds(bounds, open_ends=start is not None)
        marks = np.asarray(log)
        if marks.dtype != np.bool_ or marks.shape not in ((), low.shape):
            raise TypeError(f"log must be True or False, or {len(low)} of them, not {shown(log)}")
        logs = LogScales(np.flatnonzero(np.full(len(low), marks)), low, high)
        guess = None if start is None else _per_gene("start", start, len(low))
        reach = None if scale is None else _per_gene("scale", scale, len(low))
        self._set(
            bounds=None if bounds is None else tuple(zip(low.tolist(), high.tolist())),
            log=(marks.item() if marks.ndim == 0 else tuple(marks.tolist()))
            if marks.any()
            else None,
            start=None if guess is None else tuple(guess.tolist()),
            scale=None if reach is None else tuple(reach.tolist()),
        )
        self._derive(
            layout=number_layout(*logs.stored_bounds, REAL),
            _logs=logs,
            log=self._settings["log"] or False,
        )
        if guess is not None:
            self._derive(layout=self._near(self.encode(guess, "start")[0], reach))

    def _near(self, start: np.ndarray, scale: np.ndarray | None) -> Layout:
        """On a log scale, a scale of 1 is a factor of e."""
        layout = self.layout
        if scale is None:
            scale = own_scale(start)
            scale[self._logs.genes] = 1
        elif (scale <= 0).any():
            raise ValueError(f"scale must be above 0, not {scale.min()}")
        ends = (
            np.clip(start + side * HOME_SCALES / 2 * scale, layout.low, layout.high)
            for side in (-1, 1)
        )
        return layout._replace(home_low=next(ends), home_high=next(ends))

    def reader(self, backend: Backend) -> Reader:
        unpack, logs = super().reader(backend), self._logs
        if not len(logs.genes):
            return unpack
        return lambda genomes, chosen: logs.undo(backend, unpack(genomes, chosen))

    def encode(self, genomes: Any, name: str) -> np.ndarray:
        rows = table_of(name, genomes, self.layout.genes)
        check_rows(self.layout._replace(low=self._logs.low, high=self._logs.high), rows, name)
        return self._logs.take(plain(rows, np.float64))


def own_scale(guess: np.ndarray) -> np.ndarray:
    """How far off a guess may be, when nothing else is known."""
    return np.where(guess == 0, 1, np.abs(guess) / 2)


class Integers(Space):
    """Integer vectors within a (low, high) pair per variable, inclusive. The fitness sees int64."""

    bounds: tuple[tuple[int, int], ...]

    def __init__(self, bounds: ArrayLike) -> None:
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
