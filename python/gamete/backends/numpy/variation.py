"""A recipe's operators on stored rows: part by part, and keeping a subset's size."""

from typing import Any

import numpy as np

from gamete.backends.keys import subkeys
from gamete.backends.layout import Layout
from gamete.backends.numpy import crossover, mutation
from gamete.backends.numpy.numbers import Lineage
from gamete.backends.numpy.random import Purpose, draws, row_keys
from gamete.backends.numpy.storage import genes_of, pack, unpack_bits


def resize_subsets(
    layout: Layout, genomes: np.ndarray, pools: np.ndarray | None, keys: np.ndarray
) -> None:
    """Sets or clears random bits until each has its size. With `pools`, only bits in those."""
    bits = unpack_bits(genomes.copy(), layout.genes)
    excess = bits.sum(axis=1, keepdims=True) - layout.ones
    closed = bits != (excess > 0)
    if pools is not None:
        closed |= ~unpack_bits(pools, layout.genes)
    ranks = np.lexsort((draws(keys, Purpose.SHUFFLE, layout.genes), closed)).argsort()
    genomes[:] = pack(layout, bits ^ (ranks < np.abs(excess)))


def cross(
    operator: Any,
    layout: Layout,
    left: np.ndarray,
    right: np.ndarray,
    keys: np.ndarray,
    both: bool,
    lineage: Lineage,
) -> None:
    for number, (part, words) in enumerate(layout.placed_parts()):
        own = lineage._replace(populations=lineage.populations[..., words])
        part_keys = subkeys(keys, np.array([number]))
        cross(
            operator and operator[number],
            part,
            left[:, words],
            right[:, words],
            part_keys,
            both,
            own,
        )
    if layout.parts or operator is None:
        return
    # What both parents have stays in a subset, and nothing comes in that neither has.
    differing = left ^ right if layout.ones else None
    lineage = lineage._replace(populations=genes_of(layout, lineage.populations))
    crossover.cross(
        operator, layout, genes_of(layout, left), genes_of(layout, right), keys, both, lineage
    )
    for side, children in enumerate((left, right)[: 1 + both] if layout.ones else ()):
        resize_subsets(layout, children, differing, subkeys(keys, np.array([side])))


def mutate(
    operator: Any, layout: Layout, genomes: np.ndarray, keys: np.ndarray, distance: int
) -> None:
    for number, (part, words) in enumerate(layout.placed_parts()):
        part_keys = subkeys(keys, np.array([number]))
        mutate(operator and operator[number], part, genomes[:, words], part_keys, distance)
    if layout.parts or operator is None:
        return
    mutation.mutate(operator, layout, genes_of(layout, genomes), keys, distance)
    if layout.ones and operator.kind == "bit_flip":
        resize_subsets(layout, genomes, None, row_keys(keys, 1, distance)[:, 0])
