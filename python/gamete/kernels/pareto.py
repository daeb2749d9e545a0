"""Fronts and crowding, for scores with a row per genome and a column per objective."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gamete.backends.costs import LARGEST, costs_of
from gamete.evaluation.answers import constraints_of, violations_of
from gamete.kernels.arguments import Compute, backend_of, table
from gamete.support.checks import maximizes, numeric_array, plain


def _costs(scores: Any, maximize: bool) -> tuple[np.ndarray, np.ndarray]:
    """Costs, and which rows have failed."""
    costs = costs_of(plain(table("scores", scores), np.float64), maximize)
    failed = np.zeros(len(costs), np.bool_)
    if costs.max(initial=0) == np.inf:
        failed = (costs == np.inf).any(axis=1)
        costs[failed] = np.inf
    return costs, failed


def non_dominated_sort(
    scores: ArrayLike,
    constraints: ArrayLike | None = None,
    *,
    direction: str = "minimize",
    **compute: Unpack[Compute],
) -> np.ndarray:
    """Each row's front; 0 is the non-dominated set.

    Infeasible rows come after the feasible, by their violation, and rows with a NaN come last.
    """
    backend = backend_of(**compute)
    costs, failed = _costs(scores, maximizes(direction))
    violations = (
        0.0
        if constraints is None
        else np.minimum(
            violations_of(constraints_of(constraints, len(costs), "constraints has")), LARGEST
        )
    )
    return backend.fronts(costs, np.where(failed, np.inf, violations))


def crowding_distance(
    scores: ArrayLike, fronts: ArrayLike | None = None, **compute: Unpack[Compute]
) -> np.ndarray:
    """Each row's room within its front, infinite at the ends. Without `fronts`, all are in one."""
    backend, costs = backend_of(**compute), _costs(scores, False)[0]
    levels = np.zeros(len(costs), np.int64) if fronts is None else numeric_array("fronts", fronts)
    if levels.shape != (len(costs),) or (
        len(costs)
        and (levels.dtype.kind not in "iu" or not 0 <= levels.min() <= levels.max() < len(costs))
    ):
        raise ValueError(f"fronts must be {len(costs)} integers from 0 to {len(costs) - 1}")
    return backend.crowding(costs, plain(levels, np.int64))
