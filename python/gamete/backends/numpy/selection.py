"""Choosing parents from a row of costs per run: lower is better, and +inf has failed."""

from typing import Any

import numpy as np

from gamete.backends.costs import LARGEST
from gamete.backends.numpy.random import LOW_HALF, Purpose, draw, random_order, row_keys, unit


def select(
    selection: Any, costs: np.ndarray, maximize: bool, keys: np.ndarray, count: int
) -> np.ndarray:
    if selection.kind == "tournament":
        return _tournaments(selection.size, costs, keys, count)
    if selection.kind == "linear_rank":
        weights = _rank_weights(selection.pressure, costs)
    elif selection.kind == "truncation":
        kept = max(1, int(selection.fraction * costs.shape[1] + 0.5))
        weights = np.zeros(costs.shape)
        np.put_along_axis(weights, costs.argsort(kind="stable")[:, :kept], 1, axis=1)
    else:
        weights = _score_weights(selection, costs, maximize)
    if selection.kind == "stochastic_universal":
        phase = unit(draw(keys, Purpose.SELECT))[:, None]
        return _spin(weights, (random_order(keys, count) + phase) / count)
    return _spin(weights, unit(draw(row_keys(keys, count), Purpose.SELECT)))


def _tournaments(size: int, costs: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """A pair's draws serve two parents; each half of a draw, as many entrants as 16 bits name."""
    runs, individuals = costs.shape
    per_word = max(1, 16 // (individuals - 1 | 1).bit_length())
    pair_keys = row_keys(keys, (count + 1) // 2)
    starts = np.arange(0, runs * individuals, individuals)[:, None]
    leaders, lowest = np.zeros((runs, count), np.int64), np.empty(0)
    for entrant in range(size):
        if entrant % per_word == 0:
            words = draw(pair_keys, Purpose.SELECT, entrant // per_word)
            bits = np.concatenate([words, words >> 32], axis=1)[:, :count]
        bits = (bits & LOW_HALF) * individuals
        rivals = (bits >> 32).view(np.int64)
        cost = costs.take(rivals + starts)
        leaders = np.where(cost < lowest, rivals, leaders) if entrant else rivals
        lowest = np.minimum(cost, lowest) if entrant else cost
    return leaders


def _score_weights(selection: Any, costs: np.ndarray, maximize: bool) -> np.ndarray:
    lowest = costs.min(axis=1, keepdims=True)
    highest = costs.max(axis=1, keepdims=True, where=costs < LARGEST, initial=-np.inf)
    shifted = (highest > 0) & (maximize and selection.offset is None)
    anchor = np.where(shifted | (not maximize), highest, 0)
    extra = shifted if selection.offset is None else selection.offset
    with np.errstate(all="ignore"):
        # In quarters, so that no sum overflows.
        raw = np.maximum((anchor * 0.25 - costs * 0.25) + extra * 0.25, 0)
        heaviest = raw.max(axis=1, keepdims=True)
        extreme = (lowest == -np.inf) | (lowest >= LARGEST)
        weights = np.where(~extreme & (heaviest > 0), raw / heaviest, 1)
    weights *= costs <= np.where(extreme, lowest, highest)
    return weights * weights if selection.squared else weights


def _rank_weights(pressure: float, costs: np.ndarray) -> np.ndarray:
    """Baker (1985). Equal costs share the mean of their ranks."""
    individuals = costs.shape[1]
    order = costs.argsort()
    ordered = np.take_along_axis(costs, order, axis=1)
    begins = np.ones(costs.shape, np.bool_)
    begins[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(begins)
    ties = np.diff(starts, append=costs.size)
    places = np.repeat(2 * (starts % individuals) + ties - 1, ties) / max(1, individuals - 1)
    weights = np.empty(costs.shape)
    np.put_along_axis(
        weights, order, pressure - (pressure - 1) * places.reshape(costs.shape), axis=1
    )
    return weights


def _spin(weights: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """For each fraction of a wheel, the first slot that ends beyond it."""
    ends = weights.cumsum(axis=1)
    targets = np.minimum(fractions, 1 - 2.0**-52) * ends[:, -1:]
    if len(ends) == 1:
        slots: np.ndarray = np.searchsorted(ends[0], targets, side="right")
        return slots
    found, span = np.zeros(targets.shape, np.int64), ends.shape[1]
    while span > 1:
        middle = found + span // 2
        found = np.where(np.take_along_axis(ends, middle - 1, axis=1) <= targets, middle, found)
        span -= span // 2
    return found
