"""Where a search over numbers begins, and how long its first steps are."""

import numpy as np

from gamete.algorithms.base import Task
from gamete.backends.keys import subkeys
from gamete.backends.layout import REAL
from gamete.spaces.numeric import HOME_SCALES, own_scale


def first_scales(task: Task, step: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The middle of the genes' home, and a part of its width. An initial guess takes the middle's
    place, and where it is tiny beside that width, its own size sets the scale."""
    layout = task.space.layout
    middle = layout.home_low / 2 + layout.home_high / 2
    scales = (layout.home_high - layout.home_low) * (step or 1 / HOME_SCALES)
    if task.initial is None:
        return np.where(layout.kinds == REAL, middle, np.rint(middle)), scales
    guesses = task.initial.view(np.float64)
    if step is None and getattr(task.space, "start", None) is None:
        own = np.maximum(own_scale(np.abs(guesses).max(axis=0)), np.ptp(guesses, axis=0) / 2)
        scales = np.where(own < scales / 20, own, scales)
    return guesses[0], scales


def random_points(task: Task, keys: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each key, a point of the genes' home that depends only on the key and its step."""
    layout = task.space.layout
    words = subkeys(subkeys(keys, ~steps)[:, None], np.arange(layout.genes))
    whole = layout.kinds != REAL
    offsets = (words >> 11) * 2.0**-53 * (layout.home_high - layout.home_low + whole)
    points: np.ndarray = layout.home_low + np.where(whole, np.floor(offsets), offsets)
    return points.clip(layout.low, layout.high)
