"""Operators on real, integer and choice genes, all held as doubles."""

from typing import Any, NamedTuple

import numpy as np

from gamete.backends.keys import mix
from gamete.backends.layout import CHOICE, REAL, Layout
from gamete.backends.numpy.random import Purpose, below, couple, draw, draws, unit


class Lineage(NamedTuple):
    """Where each pair came from, for differential variation, which needs two more genomes."""

    populations: np.ndarray
    run: np.ndarray
    left: np.ndarray
    right: np.ndarray

    def of(self, pairs: np.ndarray) -> Lineage:
        return Lineage(self.populations, self.run[pairs], self.left[pairs], self.right[pairs])


def nearest_allowed(
    genes: Layout, values: np.ndarray, choices: np.ndarray | None = None
) -> np.ndarray:
    """The nearest values that the genes can take. A choice has no in-between."""
    inside: np.ndarray = np.clip(values, genes.low, genes.high)
    if not genes.kinds.any():
        return inside
    inside = np.where(genes.kinds == REAL, inside, np.rint(inside) + 0.0)
    return inside if choices is None else np.where(genes.kinds == CHOICE, choices, inside)


def any_value(genes: Layout, fractions: np.ndarray) -> np.ndarray:
    genes = genes._replace(low=genes.home_low, high=genes.home_high)
    width = genes.high - genes.low
    offsets = fractions * width
    if genes.kinds.any():
        offsets = np.where(genes.kinds == REAL, offsets, np.floor(fractions * (width + 1)))
    return nearest_allowed(genes, genes.low + offsets)


def _other_value(genes: Layout, current: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    drawn = genes.low + np.floor(fractions * (genes.high - genes.low))
    return nearest_allowed(genes, drawn + (drawn >= current))


def simulated_binary(
    eta: float, layout: Layout, a: np.ndarray, b: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Deb and Agrawal (1995). Half the genes take part; their values go either way."""
    words = draws(keys, Purpose.CROSS, layout.genes)
    u = unit(words)
    spread = np.exp(np.log(2 * np.minimum(u, 1 - u)) * np.copysign(1 / (eta + 1), 0.5 - u))
    keeps, swaps = words & 1 == 0, words & 2 != 0
    first, second = np.where(swaps, b, a), np.where(swaps, a, b)
    middle, reach = 0.5 * (a + b), spread * (0.5 * (first - second))
    return (
        np.where(keeps, a, nearest_allowed(layout, middle + reach, first)),
        np.where(keeps, b, nearest_allowed(layout, middle - reach, second)),
    )


def blend(
    alpha: float, layout: Layout, a: np.ndarray, b: np.ndarray, keys: np.ndarray, side: int
) -> np.ndarray:
    """BLX-alpha (Eshelman and Schaffer, 1993)."""
    u = unit(draws(keys, Purpose.CROSS, layout.genes, side * layout.genes))
    choices = np.where(u < 0.5, a, b) if layout.kinds.any() else None
    return nearest_allowed(layout, a + (u * (1 + 2 * alpha) - alpha) * (b - a), choices)


def differential(
    crossover: Any,
    layout: Layout,
    own: np.ndarray,
    mate: np.ndarray,
    keys: np.ndarray,
    side: int,
    lineage: Lineage,
) -> np.ndarray:
    """Storn and Price (1997); `greedy` is Zhang and Sanderson's (2009) step towards the mate."""
    size = lineage.populations.shape[1]
    first, last = np.minimum(lineage.left, lineage.right), np.maximum(lineage.left, lineage.right)
    # The donors differ from each other and, if the population has room, from both parents.
    parents = (1 + (first != last)) * (size >= 4)
    donors = []
    for slot in couple(draw(keys, Purpose.DONORS, 3 * side), size - parents):
        slot += (parents > 0) & (slot >= first)
        slot += (parents > 1) & (slot >= last)
        donors.append(lineage.populations[lineage.run, slot])
    plus, minus = donors
    fraction = unit(draw(keys, Purpose.DONORS, 3 * side + 1))[:, None]
    weight = crossover.lowest_weight + fraction * (
        crossover.highest_weight - crossover.lowest_weight
    )
    values = (own + weight * (mate - own) if crossover.greedy else mate) + weight * (plus - minus)
    values = np.where(values < layout.low, 0.5 * (own + layout.low), values)
    values = np.where(values > layout.high, 0.5 * (own + layout.high), values)
    taken = (
        unit(draws(keys, Purpose.CROSS, layout.genes, side * layout.genes)) < crossover.gene_rate
    )
    taken[np.arange(len(keys)), below(draw(keys, Purpose.DONORS, 3 * side + 2), layout.genes)] = (
        True
    )
    choices = np.where(plus == minus, mate, plus) if layout.kinds.any() else None
    return np.where(taken, nearest_allowed(layout, values, choices), own)


def mutated(
    mutation: Any, layout: Layout, columns: np.ndarray, old: np.ndarray, words: np.ndarray
) -> np.ndarray:
    """New values for genes in these columns."""
    per_gene = ("low", "high", "kinds", "home_low", "home_high")
    genes = layout._replace(**{name: getattr(layout, name)[columns] for name in per_gene})
    u, real = unit(words), genes.kinds == REAL
    if mutation.kind == "random_reset":
        return np.where(real, any_value(genes, u), _other_value(genes, old, u))
    if mutation.kind == "polynomial":  # Deb and Goyal (1996).
        size = 1 - np.exp(np.log(2 * np.minimum(u, 1 - u)) * (1 / (mutation.eta + 1)))
        step = np.where(u < 0.5, -size, size)
    else:  # Box and Muller (1958).
        step = (
            mutation.sigma * np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * unit(mix(words.copy())))
        )
    move = step * (genes.home_high - genes.home_low)
    if real.all():
        return nearest_allowed(genes, old + move)
    # An integer moves by at least one, and inwards from a bound.
    down = ((move < 0) & (old > genes.low)) | (old == genes.high)
    size = np.maximum(np.abs(move), 1)
    moved = np.where(real, move, np.where(down, -size, size))
    return nearest_allowed(genes, old + moved, _other_value(genes, old, u))
