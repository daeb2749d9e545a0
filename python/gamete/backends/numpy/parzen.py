"""How good the known points near each candidate are."""

import numpy as np

from gamete.backends import portable
from gamete.backends.numpy.linear import dot, total

# One gene that differs altogether does not make two points strangers.
_FARTHEST = 4
# Where nothing is known, it hopes for a fairly good merit.
_HOPE, _WEIGHT_OF_HOPE = 0.6, 0.3


def promise(candidates: np.ndarray, points: np.ndarray, merits: np.ndarray) -> np.ndarray:
    squares = np.fmin((candidates[:, None] - points) ** 2, _FARTHEST)
    distances = np.where(np.isnan(candidates[:, None]), 0, squares).cumsum(axis=2)[..., -1]
    padding = (0, -len(merits) % 8)
    weights = np.pad(portable.exp(-0.5 * distances), ((0, 0), padding))
    weighted = dot(weights, np.pad(merits, padding)) + _HOPE * _WEIGHT_OF_HOPE
    return np.where((distances == 0).any(axis=1), -1, weighted / (total(weights) + _WEIGHT_OF_HOPE))
