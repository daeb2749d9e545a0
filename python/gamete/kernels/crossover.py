"""Row i of `first` mates with row i of `second`, at `rate`; each returns two arrays of children."""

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
    table,
)
from gamete.operators import crossover
from gamete.support.checks import plain

Children = tuple[np.ndarray, np.ndarray]


def _parents(first: Any, second: Any) -> Children:
    """In one type that holds both exactly."""
    a, b = table("first", first), table("second", second)
    if a.shape != b.shape:
        raise ValueError(f"first and second must have one shape, not {a.shape} and {b.shape}")
    if a.dtype == b.dtype:
        return a, b
    common = np.result_type(a, b)
    if common.kind == "f" and any(
        x.dtype.kind in "iu" and x.size and max(-int(x.min()), int(x.max())) > 2**53 for x in (a, b)
    ):
        raise TypeError(f"no type holds both first ({a.dtype}) and second ({b.dtype}) exactly")
    return a.astype(common), b.astype(common)


def _cross(
    operator: crossover.Crossover,
    layout_of: Callable[[np.ndarray], Layout],
    first: Any,
    second: Any,
    options: Seeded,
) -> Children:
    backend, key = seeded(**options)
    a, b = _parents(first, second)
    layout = layout_of(a)
    children = backend.codec(layout).cross(
        operator, as_rows(layout, a, "first"), as_rows(layout, b, "second"), key
    )
    if children is None:
        explain(layout, first=a, second=b)
    return like(children[0], a, layout), like(children[1], a, layout)


def _exchange(operator: crossover.Crossover, first: Any, second: Any, options: Seeded) -> Children:
    """Genes of any type only change places, so they go through as raw bytes."""
    a, b = _parents(first, second)
    if a.dtype == np.bool_:
        return _cross(operator, bit_layout, a, b, options)
    if a.itemsize > 8:
        raise TypeError(f"first and second must have genes of at most 64 bits, not {a.dtype}")
    backend, key = seeded(**options)
    layout = Layout("opaque", a.shape[1], 8 * a.itemsize)
    raw = [plain(rows, rows.dtype).view(layout.row_type) for rows in (a, b)]
    left, right = backend.codec(layout).cross(operator, raw[0], raw[1], key) or explain(
        layout, first=a, second=b
    )
    return left.view(a.dtype), right.view(a.dtype)


def one_point(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of rows, which exchange every gene after a cut."""
    return _exchange(crossover.OnePoint(rate), first, second, options)


def two_point(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of rows, which exchange the genes between two cuts."""
    return _exchange(crossover.TwoPoint(rate), first, second, options)


def uniform(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of rows, which exchange each gene with probability 1/2."""
    return _exchange(crossover.Uniform(rate), first, second, options)


def sbx(
    first: ArrayLike,
    second: ArrayLike,
    bounds: ArrayLike,
    *,
    eta: float = 15.0,
    rate: float = 1.0,
    **options: Unpack[Seeded],
) -> Children:
    """Two children of each pair of rows, by simulated binary crossover."""
    return _cross(
        crossover.SBX(eta, rate), lambda rows: bounded_layout(rows, bounds), first, second, options
    )


def blend(
    first: ArrayLike,
    second: ArrayLike,
    bounds: ArrayLike,
    *,
    alpha: float = 0.5,
    rate: float = 1.0,
    **options: Unpack[Seeded],
) -> Children:
    """Two children of each pair of rows, uniform over the parents' widened interval."""
    return _cross(
        crossover.Blend(alpha, rate),
        lambda rows: bounded_layout(rows, bounds),
        first,
        second,
        options,
    )


def differential(
    first: ArrayLike,
    second: ArrayLike,
    bounds: ArrayLike,
    *,
    weight: float | tuple[float, float] = (0.5, 1.0),
    gene_rate: float = 0.9,
    greedy: bool = False,
    **options: Unpack[Seeded],
) -> np.ndarray:
    """One child for each row of `first`, the population, which also gives the differences."""
    if len(table("first", first)) == 1:
        raise ValueError("first must have at least two rows to take a difference from")
    operator = crossover.Differential(weight, gene_rate, greedy=greedy)
    return _cross(operator, lambda rows: bounded_layout(rows, bounds), first, second, options)[0]


def order(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of permutations: a segment kept, the rest in the mate's order."""
    return _cross(crossover.Order(rate), order_layout, first, second, options)


def partially_mapped(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of permutations, by partially mapped crossover."""
    return _cross(crossover.PartiallyMapped(rate), order_layout, first, second, options)


def edge_recombination(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of permutations, built from the parents' edges."""
    return _cross(crossover.EdgeRecombination(rate), order_layout, first, second, options)


def inver_over(
    first: ArrayLike, second: ArrayLike, *, rate: float = 1.0, **options: Unpack[Seeded]
) -> Children:
    """Two children of each pair of permutations, by inversions that bring in the mate's edges."""
    return _cross(crossover.InverOver(rate), order_layout, first, second, options)
