"""Choosing a well-spread set from a front."""

import functools

import numpy as np

from gamete.backends.geometry import even_rays, scaled
lazy from gamete.backends.protocol import Backend

# Picking by gaps takes time in proportion to the points times the picks.
_MOST_PAIRS = 2**24
# Picking by volume chooses from a few times as many points, and needs many rays for each pick.
_CANDIDATES, _MOST_BY_VOLUME = 6, 300


def evenly_sampled(backend: Backend, costs: np.ndarray, size: int) -> np.ndarray:
    """Each point's chance goes with its crowding distance, so dense stretches are thinned most.
    It takes time that is nearly linear, and the best in each objective stay."""
    room = backend.crowding(costs, np.zeros(len(costs), np.int64)).clip(1e-9, 1e3)
    # The roomiest points are certain, and the others share the places that are left.
    ranked = np.sort(room)[::-1]
    factors = (size - np.arange(size)) / ranked[::-1].cumsum()[::-1][:size]
    factor = factors[np.argmax(factors * ranked[:size] <= 1)]
    order = costs[:, 0].argsort(kind="stable")
    marks = np.minimum(factor * room[order], 1).cumsum().searchsorted(np.arange(size) + 0.5)
    return np.unique(order.take(marks, mode="clip"))


def thinned(
    backend: Backend, costs: np.ndarray, size: int, favourites: np.ndarray | None = None
) -> np.ndarray:
    """The rows of `size` points: an algorithm's `favourites` or else the front's ends, and then
    those that add the most to them."""
    if len(costs) * size > _MOST_PAIRS:
        return evenly_sampled(backend, costs, size)
    points, objectives = scaled(costs, 0.9), costs.shape[1]
    if favourites is not None:
        return backend.pick_by_gaps(points, favourites[:size], size)
    # An end may not be far worse in the other objectives for next to no gain in its own.
    nearness = points.T + 1e-4 * functools.reduce(np.add, points.T)
    ends = np.unique(np.where(-np.inf == costs.T, -1, nearness).argmin(axis=1))[:size]
    if not 3 <= objectives <= 10 or size > _MOST_BY_VOLUME:
        return backend.pick_by_gaps(points, ends, size)
    rows = backend.pick_by_gaps(points, ends, min(len(costs), _CANDIDATES * size))
    # The later candidates may be far outliers, so the first set the reference.
    worst = points[rows[:size]].max(axis=0)
    reaches = np.maximum(1.1 - points[rows] / np.where(worst > 0, worst, 1), 0)
    return rows.take(backend.pick_by_volume(reaches, even_rays(objectives), len(ends), size))
