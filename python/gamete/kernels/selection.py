"""Each returns the indices of `count` parents, as many as there are scores unless given."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gamete.kernels.arguments import Seeded, seeded
from gamete.operators import selection
from gamete.support.checks import maximizes, numeric_array, plain, whole
from gamete.support.machine import require_memory


class Directed(Seeded, total=False):
    direction: str  # "maximize" unless given


def _select(
    operator: selection.Selection,
    scores: Any,
    count: int | None,
    direction: str = "maximize",
    **options: Any,
) -> np.ndarray:
    backend, key = seeded(**{"threads": 1} | options)
    values = numeric_array("scores", scores)
    if values.ndim != 1 or not len(values):
        raise ValueError(
            f"scores must be one row of at least one number; its shape is {values.shape}"
        )
    count = len(values) if count is None else whole("count", count, 0)
    require_memory(64 * max(count, len(values)), f"choosing {count:,} of {len(values):,}")
    return backend.select(operator, plain(values, np.float64), maximizes(direction), count, key)


def tournament(
    scores: ArrayLike, count: int | None = None, *, size: int = 3, **options: Unpack[Directed]
) -> np.ndarray:
    """The indices of `count` parents, each the best of `size` drawn with replacement."""
    return _select(selection.Tournament(size), scores, count, **options)


def roulette(
    scores: ArrayLike,
    count: int | None = None,
    *,
    squared: bool = False,
    offset: float | None = None,
    **options: Unpack[Directed],
) -> np.ndarray:
    """The indices of `count` parents, each drawn in proportion to its weight."""
    return _select(selection.Roulette(squared=squared, offset=offset), scores, count, **options)


def stochastic_universal(
    scores: ArrayLike,
    count: int | None = None,
    *,
    squared: bool = False,
    offset: float | None = None,
    **options: Unpack[Directed],
) -> np.ndarray:
    """The indices of `count` parents, by roulette's weights under evenly spaced pointers."""
    return _select(
        selection.StochasticUniversal(squared=squared, offset=offset), scores, count, **options
    )


def linear_rank(
    scores: ArrayLike,
    count: int | None = None,
    *,
    pressure: float = 2.0,
    **options: Unpack[Directed],
) -> np.ndarray:
    """The indices of `count` parents, by weights that fall evenly with rank."""
    return _select(selection.LinearRank(pressure), scores, count, **options)


def truncation(
    scores: ArrayLike,
    count: int | None = None,
    *,
    fraction: float = 0.5,
    **options: Unpack[Directed],
) -> np.ndarray:
    """The indices of `count` parents, drawn evenly among the best `fraction`."""
    return _select(selection.Truncation(fraction), scores, count, **options)
