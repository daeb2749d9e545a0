"""Scales and rays in the space of the objectives. Every processor gives the same bits."""

import functools

import numpy as np

from gamete.backends.costs import LARGEST

_RAYS = 2048


def finite(costs: np.ndarray) -> np.ndarray:
    """Halved, so that differences are finite too. An infinite cost counts as the nearest other."""
    usable = np.abs(costs) < LARGEST
    if not usable.all():
        low = costs.min(axis=0, where=usable, initial=LARGEST)
        high = costs.max(axis=0, where=usable, initial=-LARGEST)
        costs = costs.clip(np.minimum(low, high), high)
    halves: np.ndarray = costs / 2
    return halves


def scaled(costs: np.ndarray, share: float = 1) -> np.ndarray:
    """Each objective's best becomes 0, and this share of its values come to lie within 1."""
    columns = finite(costs).T.copy()
    columns -= columns.min(axis=1, keepdims=True)
    ranges = columns.max(axis=1)
    if share < 1:
        place = int(share * len(costs))
        most = np.partition(columns, place, axis=1)[:, place]
        ranges = np.where(most > 1e-50 * ranges, most, ranges)
    points: np.ndarray = (columns / np.where(ranges > 0, ranges, 1)[:, None]).T.copy()
    return points


@functools.lru_cache(maxsize=8)
def even_rays(objectives: int) -> np.ndarray:
    """The reciprocals of directions, a column each, that pierce a cube's far faces evenly. They
    follow Roberts's (2018) low-discrepancy sequence."""
    shrink = 1.0  # The root of x ** (objectives - 1) + x ** objectives = 1, by bisection.
    for step in 0.5 ** np.arange(1, 40):
        powers = np.full(objectives, shrink - step).cumprod()
        shrink -= step * (powers[-2] + powers[-1] > 1)
    turns, faces = np.divmod(np.arange(_RAYS), objectives)
    on_face = (0.5 + np.full(objectives - 1, shrink).cumprod()[:, None] * (turns + 1)) % 1
    directions = np.vstack([np.ones(_RAYS), on_face.clip(min=1e-6)])
    rotated = (np.arange(objectives)[:, None] - faces) % objectives
    rays: np.ndarray = 1 / np.take_along_axis(directions, rotated, axis=0)
    return rays
