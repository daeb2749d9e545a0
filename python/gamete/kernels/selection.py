"""Each returns the indices of `count` parents, as many as there are scores unless given."""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np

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
    scores: Any, count: int | None = None, *, size: int = 3, **options: Unpack[Directed]
) -> np.ndarray:
    return _select(selection.Tournament(size), scores, count, **options)


def roulette(
    scores: Any,
    count: int | None = None,
    *,
    squared: bool = False,
    offset: float | None = None,
    **options: Unpack[Directed],
) -> np.ndarray:
    return _select(selection.Roulette(squared=squared, offset=offset), scores, count, **options)


def stochastic_universal(
    scores: Any,
    count: int | None = None,
    *,
    squared: bool = False,
    offset: float | None = None,
    **options: Unpack[Directed],
) -> np.ndarray:
    return _select(
        selection.StochasticUniversal(squared=squared, offset=offset), scores, count, **options
    )


def linear_rank(
    scores: Any, count: int | None = None, *, pressure: float = 2.0, **options: Unpack[Directed]
) -> np.ndarray:
    return _select(selection.LinearRank(pressure), scores, count, **options)


def truncation(
    scores: Any, count: int | None = None, *, fraction: float = 0.5, **options: Unpack[Directed]
) -> np.ndarray:
    return _select(selection.Truncation(fraction), scores, count, **options)
