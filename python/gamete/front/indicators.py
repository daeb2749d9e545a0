"""Numbers that describe a front. Its costs are minimised, a row per point."""

import math

import numpy as np
lazy import moocore

from gamete.backends.costs import LARGEST
from gamete.backends.geometry import even_rays, finite, scaled

# The time of an exact hypervolume grows exponentially with the objectives.
_MOST_EXACT, _MOST_OBJECTIVES = 7, 31
# The share by which a front's hypervolume must grow to count as progress.
_LEAST_GAIN = 1e-3


def hypervolume(costs: np.ndarray, reference: np.ndarray) -> float:
    if len(reference) > _MOST_OBJECTIVES:
        raise ValueError(f"a hypervolume has at most {_MOST_OBJECTIVES} objectives")
    inside = costs[(costs < reference).all(axis=1)]
    if not len(inside) or np.isinf(inside).any():
        return np.inf if len(inside) else 0.0
    if len(reference) <= _MOST_EXACT:
        return float(moocore.hypervolume(inside, ref=reference))
    # The estimate samples directions evenly, which only works in a cube.
    sides = reference - inside.min(axis=0)
    return float(moocore.hv_approx((inside - reference) / sides, ref=0)) * math.prod(sides.tolist())


def just_beyond(costs: np.ndarray) -> np.ndarray:
    """A reference point, past each objective's worst by a tenth of its range."""
    halves = finite(costs)
    low, high = 2 * halves.min(axis=0), 2 * halves.max(axis=0)
    margins = np.where(high > low, 0.1 * high - 0.1 * low, 0.1 * np.maximum(abs(high), 1))
    beyond: np.ndarray = np.minimum(high, LARGEST - margins) + margins
    return beyond


def compromise(costs: np.ndarray, weights: np.ndarray) -> int:
    """The point whose largest weighted shortfall from the best is least; then by their sum."""
    shortfalls = scaled(costs) * weights / weights.max()
    hopeless = ((costs == np.inf) & (weights > 0)).sum(axis=1)
    return int(np.lexsort((shortfalls.sum(axis=1), shortfalls.max(axis=1), hopeless))[0])


def has_advanced(before: np.ndarray, now: np.ndarray) -> bool:
    """By the mean reach along rays, which needs no reference and suits any count of objectives."""
    reaches, objectives = 1.1 - scaled(np.concatenate([before, now])), now.shape[1]

    def mean_reach(points: np.ndarray) -> float:
        lengths = np.zeros(even_rays(objectives).shape[1])
        for point in points:
            np.maximum(lengths, (point[:, None] * even_rays(objectives)).min(axis=0), out=lengths)
        return float(lengths.cumsum()[-1])

    old, new = map(mean_reach, np.split(reaches, [len(before)]))
    return bool(new > old * (1 + _LEAST_GAIN / objectives))
