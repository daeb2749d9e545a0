"""Mutations, in place on rows of genes. Bits may be packed words or booleans."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gamete.backends.layout import Layout
from gamete.backends.numpy import numbers, permutations
from gamete.backends.numpy.random import (
    LOW_HALF,
    Purpose,
    below,
    draw,
    draws,
    happens,
    row_keys,
    unit,
)
from gamete.backends.numpy.storage import pack

_MOST_HITS = 28


def mutate(
    mutation: Any, layout: Layout, genes: np.ndarray, keys: np.ndarray, distance: int = 0
) -> None:
    """`keys` are the pairs'; second children are `distance` rows after the first."""
    if mutation is None or getattr(mutation, "per_population", None):
        return
    if getattr(mutation, "per_child", None):
        side = int(distance > 0)  # Siblings share these draws, a half each.
        rows = np.flatnonzero(
            happens(draw(keys, Purpose.SITES) << 32 * (1 - side), mutation.children)
        )
        if mutation.per_child == 1 and layout.genes <= 32:
            # Crossovers of so few bits leave this half of a draw unused; it serves both children.
            bits = draw(keys[rows, None], Purpose.CROSS) >> 32
            columns = below(bits * layout.genes**side, layout.genes)
        else:
            columns = _distinct(keys[rows], mutation.per_child, layout.genes, side)
        return _flip(genes, (rows[:, None],), columns)
    keys = row_keys(keys, 1, distance)[:, 0]
    rate = 1 / layout.genes if mutation.rate is None else mutation.rate
    if mutation.kind == "bit_swap":
        return _swap_bits(layout, genes, keys, rate)
    if mutation.kind == "bit_burst":
        drawn = draw(keys, Purpose.MUTATE, 1)
        rows, steps = np.nonzero((3 + 2 * below(drawn >> 32, 15))[:, None] >> np.arange(5) & 1)
        columns = below(drawn, layout.genes)[rows] + steps
        inside = columns < layout.genes * (layout.genes > 1)
        return _flip(genes, (rows[inside],), columns[inside])
    if layout.family == "permutation" or mutation.kind == "swap":
        first_draw = draw(keys, Purpose.MUTATE)
        chosen = happens(first_draw, rate)
        if layout.genes > 1:
            genes[chosen] = permutations.rearranged(
                mutation, genes[chosen], keys[chosen], first_draw[chosen]
            )
        return
    sparse = rate <= 0.25 and rate * layout.genes <= 3 and layout.genes <= 2**20
    find = _hits if layout.family == "bits" and sparse else _sites
    sites: Any = find(rate, layout.genes, keys)
    if mutation.one_gene:
        sites = [(np.arange(len(keys)), below(draw(keys, Purpose.SITES), layout.genes))]
    for rows, columns in sites:
        if layout.family == "bits":
            _flip(genes, (rows,), columns)
            continue
        words, old = draw(keys[rows], Purpose.MUTATE, columns), genes[rows, columns]
        if layout.family == "numbers":
            genes[rows, columns] = numbers.mutated(mutation, layout, columns, old, words)
        elif layout.alphabet > 1:
            drawn = below(words, layout.alphabet - 1)
            genes[rows, columns] = drawn + (drawn >= old)


def flip_among(mutation: Any, layout: Layout, populations: np.ndarray, keys: np.ndarray) -> None:
    """For `per_population`, which `mutate` leaves alone."""
    if flips := getattr(mutation, "per_population", None):
        bits = populations.shape[1] * layout.genes
        rows, columns = np.divmod(_distinct(keys, min(flips, bits), bits), layout.genes)
        _flip(populations, (np.arange(len(keys))[:, None], rows), columns)


def _flip(genomes: np.ndarray, rows: tuple[np.ndarray, ...], columns: np.ndarray) -> None:
    if genomes.dtype == np.bool_:
        genomes[*rows, columns] ^= True
    else:
        np.bitwise_xor.at(genomes, (*rows, columns >> 6), (1 << (columns & 63)).view(np.uint64))


def _swap_bits(layout: Layout, genomes: np.ndarray, keys: np.ndarray, rate: float) -> None:
    words = pack(layout, genomes) if genomes.dtype == np.bool_ else genomes
    ones = np.bitwise_count(words).sum(axis=1, dtype=np.int64)
    rows = np.flatnonzero(
        happens(draw(keys, Purpose.MUTATE), rate) & (ones > 0) & (ones < layout.genes)
    )
    words, ones, drawn = words[rows], ones[rows], draw(keys[rows], Purpose.MUTATE, 1)
    _flip(genomes, (rows,), _nth_set_bit(words, below(drawn, ones)))
    _flip(genomes, (rows,), _nth_set_bit(~words, below(drawn >> 32, layout.genes - ones)))


def _nth_set_bit(words: np.ndarray, number: np.ndarray) -> np.ndarray:
    rows, reached = np.arange(len(words)), np.bitwise_count(words).cumsum(axis=1, dtype=np.int64)
    column = (reached > number[:, None]).argmax(axis=1)
    word = words[rows, column]
    left = number - reached[rows, column] + np.bitwise_count(word)
    bits = np.unpackbits(word.view(np.uint8), bitorder="little").reshape(-1, 64)
    found: np.ndarray = 64 * column + (bits.cumsum(axis=1, dtype=np.int8) > left[:, None]).argmax(1)
    return found


def hit_thresholds(rate: float, genes: int) -> Iterator[int]:
    """A genome has hit k if 32 random bits reach threshold k. Their number is then Poisson, with a
    mean such that a bit's hits are odd at exactly `rate`."""
    mean = -0.5 * math.log1p(-2 * rate) * genes
    chance, total = math.exp(-mean), 0.0
    for hit in range(_MOST_HITS):
        total += chance
        chance *= mean / (hit + 1)
        yield int(total * 2**32 + 0.5)


def _hits(rate: float, genes: int, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each row's hits, at uniform places."""
    per_word = max(1, 20 // (genes - 1 | 1).bit_length())
    rows, bits = np.arange(len(keys)), draw(keys, Purpose.SITES)
    luck = bits >> 32
    for hit, threshold in enumerate(hit_thresholds(rate, genes)):
        live = np.flatnonzero(luck >= threshold)
        if not len(live):
            return
        rows, luck, bits = rows[live], luck[live], bits[live]
        if hit and hit % per_word == 0:
            bits = draw(keys[rows], Purpose.SITES, hit // per_word)
        bits = (bits & LOW_HALF) * genes
        yield rows, (bits >> 32).view(np.int64)


def _sites(rate: float, genes: int, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and columns that mutate. A row's k-th draw gives its k-th geometric gap."""
    if rate <= 0:
        return
    scale = 0 if rate >= 1 else 1 / math.log1p(-max(rate, 1e-300))
    batch = int(rate * genes + 2 * math.sqrt(rate * genes)) + 1
    rows, reached, drawn = np.arange(len(keys)), np.full((len(keys), 1), -1), 0
    while len(rows):
        gaps = np.log(unit(draws(keys[rows], Purpose.SITES, batch, drawn))) * scale
        columns = reached + (np.minimum(gaps, genes).astype(np.int64) + 1).cumsum(axis=1)
        inside = columns < genes
        yield rows[np.nonzero(inside)[0]], columns[inside]
        rows, reached, drawn = rows[inside[:, -1]], columns[inside[:, -1], -1:], drawn + batch


def _distinct(keys: np.ndarray, count: int, limit: int, side: int = 0) -> np.ndarray:
    """Floyd's sampling: for each key, `count` different values below `limit`."""
    words, lasts = draws(keys, Purpose.MUTATE, count) >> 32 * side, np.arange(limit - count, limit)
    values = (
        (words % (lasts + 1).view(np.uint64)).view(np.int64)
        if limit >> 32
        else below(words, lasts + 1)
    )
    for i in range(1, count):
        values[(values[:, :i] == values[:, i : i + 1]).any(axis=1), i] = lasts[i]
    return values
