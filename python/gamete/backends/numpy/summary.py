"""The few numbers that describe each population."""

from __future__ import annotations

import numpy as np

from gamete.backends.layout import CHOICE, Layout
from gamete.backends.numpy.storage import genes_of


def spread_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's lowest, mean and highest, leaving out NaN, summed in the kernels' order."""
    runs, count = values.shape
    known = ~np.isnan(values)
    scaled = np.zeros((runs, -(-count // 8) * 8))
    with np.errstate(all="ignore"):
        np.multiply(values, 2.0**-32, out=scaled[:, :count], where=known)
        sums = scaled.reshape(runs, -1, 8).sum(axis=1)
        for half in (4, 2, 1):
            sums = sums[:, :half] + sums[:, half:]
        mean = sums[:, 0] / known.sum(axis=1) * 2.0**32
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    return lowest, np.clip(mean, lowest, highest), highest


def diversity_of(layout: Layout, populations: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The mean distance per gene, from 0 to 1, over a few pairs about half a population apart."""
    half = populations.shape[1] // 2
    firsts = np.arange(min(half, 8))
    a = genes_of(layout, populations[runs[:, None], firsts])
    b = genes_of(layout, populations[runs[:, None], half + (firsts + 1) % half])
    if layout.family == "numbers":
        width = np.where(layout.high > layout.low, layout.high - layout.low, 1)
        gaps = np.where(layout.kinds == CHOICE, a != b, np.abs(a - b) / width)
        # In fixed point, which sums to the same in any order.
        distances = np.rint(gaps * 2.0**36) * 2.0**-36
    else:
        distances = np.bitwise_count(a ^ b) if layout.family == "bits" else a != b
    mean: np.ndarray = distances.sum(axis=(1, 2)) / (len(firsts) * layout.genes)
    return mean
