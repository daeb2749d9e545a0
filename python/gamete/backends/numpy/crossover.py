"""Crossovers, in place on rows of genes; bit strings stay packed."""

from typing import Any

import numpy as np

from gamete.backends.layout import Layout
from gamete.backends.numpy import numbers, permutations
from gamete.backends.numpy.random import Purpose, below, draw, draws, happens
from gamete.backends.numpy.storage import unpack_bits

_ALL_BITS = np.uint64(2**64 - 1)


def cross(
    crossover: Any,
    layout: Layout,
    left: np.ndarray,
    right: np.ndarray,
    keys: np.ndarray,
    both: bool,
    lineage: numbers.Lineage,
) -> None:
    if crossover is None:
        return
    first_draw = draw(keys, Purpose.WHETHER_TO_CROSS)
    chosen = happens(first_draw, crossover.rate)
    if crossover.kind in ("one_point", "two_point", "uniform"):
        return _exchange(_exchanged(crossover.kind, layout, keys, first_draw, chosen), left, right)
    a, b, keys = left[chosen], right[chosen], keys[chosen]
    if crossover.kind == "sbx":
        left[chosen], right[chosen] = numbers.simulated_binary(crossover.eta, layout, a, b, keys)
        return
    for side, (rows, own, mate) in enumerate([(left, a, b), (right, b, a)][: 1 + both]):
        if crossover.kind == "blend":
            rows[chosen] = numbers.blend(crossover.alpha, layout, a, b, keys, side)
        elif crossover.kind == "differential":
            rows[chosen] = numbers.differential(
                crossover, layout, own, mate, keys, side, lineage.of(chosen)
            )
        elif layout.genes > 1:
            rows[chosen] = permutations.CROSSOVERS[crossover.kind](own, mate, keys, side)


def _exchanged(
    kind: str, layout: Layout, keys: np.ndarray, first_draw: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """Marks the genes that each pair exchanges: as words for bits, else as booleans."""
    genes, packed = layout.genes, layout.family == "bits"
    if kind == "uniform":
        coins = draws(keys, Purpose.CROSS, (genes + 63) // 64)
        coins[~chosen] = 0
        return coins if packed else unpack_bits(coins, genes)

    def from_cut(cuts: np.ndarray) -> np.ndarray:
        cuts = np.where(chosen, cuts, genes)[:, None]
        if not packed:
            return np.arange(genes, dtype=np.int32) >= cuts.astype(np.int32)
        marks: np.ndarray = _ALL_BITS << np.maximum(cuts - 64 * np.arange(layout.words), 0).view(
            np.uint64
        )
        return marks

    cut = below(first_draw, genes - 1) + 1
    if kind == "one_point" or genes < 3:
        return from_cut(cut)
    other = below(draw(keys, Purpose.CROSS), genes - 2) + 1
    marks: np.ndarray = from_cut(cut) ^ from_cut(other + (other >= cut))
    return marks


def _exchange(marks: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    bits = f"u{left.itemsize}"
    left, right = left.view(bits), right.view(bits)
    change = left ^ right
    if marks.dtype == np.bool_:
        change *= marks
    else:
        change &= marks
    left ^= change
    right ^= change
