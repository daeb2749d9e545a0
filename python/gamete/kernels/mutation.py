"""Each returns mutated copies of `genomes`, a row each."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gamete.backends.layout import Layout
from gamete.kernels.arguments import (
    Seeded,
    as_rows,
    bit_layout,
    bounded_layout,
    explain,
    like,
    order_layout,
    seeded,
    symbol_layout,
    table,
)
from gamete.operators import mutation


def _mutate(
    operator: mutation.Mutation,
    layout_of: Callable[[np.ndarray], Layout],
    genomes: Any,
    options: Seeded,
) -> np.ndarray:
    backend, key = seeded(**options)
    rows = table("genomes", genomes)
    layout = layout_of(rows)
    if (getattr(operator, "per_child", None) or 0) > layout.genes:
        raise ValueError(f"per_child is more than the {layout.genes} bits of a genome")
    mutated = backend.codec(layout).mutate(operator, as_rows(layout, rows, "genomes"), key)
    if mutated is None:
        explain(layout, genomes=rows)
    return like(mutated, rows, layout)


def bit_flip(
    genomes: ArrayLike,
    rate: float | None = None,
    *,
    per_child: int | None = None,
    children: float | None = None,
    per_population: int | None = None,
    **options: Unpack[Seeded],
) -> np.ndarray:
    """Copies of the rows with bits flipped: at a rate, or by a count per child or in all."""
    operator = mutation.BitFlip(
        rate, per_child=per_child, children=children, per_population=per_population
    )
    return _mutate(operator, bit_layout, genomes, options)


def bit_swap(genomes: ArrayLike, rate: float = 1.0, **options: Unpack[Seeded]) -> np.ndarray:
    """Copies of the rows, in a share `rate` of which a one and a zero change places."""
    return _mutate(mutation.BitSwap(rate), bit_layout, genomes, options)


def random_reset(
    genomes: ArrayLike, alphabet: int, rate: float | None = None, **options: Unpack[Seeded]
) -> np.ndarray:
    """Copies of the rows, with each symbol changed to another with probability `rate`."""
    return _mutate(
        mutation.RandomReset(rate), lambda rows: symbol_layout(rows, alphabet), genomes, options
    )


def polynomial(
    genomes: ArrayLike,
    bounds: ArrayLike,
    rate: float | None = None,
    *,
    eta: float = 20.0,
    **options: Unpack[Seeded],
) -> np.ndarray:
    """Copies of the rows, with each gene moved by a polynomial step with probability `rate`."""
    return _mutate(
        mutation.Polynomial(eta, rate), lambda rows: bounded_layout(rows, bounds), genomes, options
    )


def gaussian(
    genomes: ArrayLike,
    bounds: ArrayLike,
    rate: float | None = None,
    *,
    sigma: float = 0.1,
    **options: Unpack[Seeded],
) -> np.ndarray:
    """Copies of the rows, with each gene moved by a normal step with probability `rate`."""
    return _mutate(
        mutation.Gaussian(sigma, rate), lambda rows: bounded_layout(rows, bounds), genomes, options
    )


def swap(genomes: ArrayLike, rate: float = 1.0, **options: Unpack[Seeded]) -> np.ndarray:
    """Copies of the permutations, in a share `rate` of which two items change places."""
    return _mutate(mutation.Swap(rate), order_layout, genomes, options)


def insertion(
    genomes: ArrayLike, rate: float = 1.0, *, longest: int = 1, **options: Unpack[Seeded]
) -> np.ndarray:
    """Copies of the permutations, in a share `rate` of which a block of items moves."""
    return _mutate(mutation.Insertion(rate, longest=longest), order_layout, genomes, options)


def inversion(genomes: ArrayLike, rate: float = 1.0, **options: Unpack[Seeded]) -> np.ndarray:
    """Copies of the permutations, in a share `rate` of which a segment is reversed."""
    return _mutate(mutation.Inversion(rate), order_layout, genomes, options)


def scramble(genomes: ArrayLike, rate: float = 1.0, **options: Unpack[Seeded]) -> np.ndarray:
    """Copies of the permutations, in a share `rate` of which a segment is shuffled."""
    return _mutate(mutation.Scramble(rate), order_layout, genomes, options)
