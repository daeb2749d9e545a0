"""From a caller's arrays to the exact form that the backends take, and back."""

from typing import Any, NoReturn, TypedDict

import numpy as np

from gamete import backends
from gamete.backends.keys import seed_key
from gamete.backends.layout import INTEGER, MAX_ALPHABET, MAX_GENES, REAL, Layout, check_rows
from gamete.spaces.numeric import number_layout, read_bounds
from gamete.support.checks import numeric_array, plain, seed_or_fresh, whole
from gamete.support.machine import require_memory
lazy from gamete.backends.protocol import Backend


class Compute(TypedDict, total=False):
    backend: str
    threads: int | None


class Seeded(Compute, total=False):
    seed: int | None


def backend_of(backend: str = "native", threads: int | None = None) -> Backend:
    return backends.load(backend, threads)


def seeded(seed: int | None = None, **compute: Any) -> tuple[Backend, int]:
    return backend_of(**compute), seed_key(seed_or_fresh(seed))


def table(name: str, values: Any) -> np.ndarray:
    rows = numeric_array(name, values)
    if rows.ndim != 2 or not 1 <= rows.shape[1] <= MAX_GENES:
        raise ValueError(
            f"{name} must be 2-D, with a row each and at least one column; "
            f"its shape is {rows.shape}"
        )
    # A broadcast view can be far larger than the memory behind it.
    require_memory(3 * rows.nbytes, f"{name}, of shape {rows.shape},")
    return rows


def bit_layout(rows: np.ndarray) -> Layout:
    return Layout("bits", rows.shape[1], 1)


def order_layout(rows: np.ndarray) -> Layout:
    return Layout("permutation", rows.shape[1], 32)


def symbol_layout(rows: np.ndarray, alphabet: int) -> Layout:
    return Layout("symbols", rows.shape[1], 16, whole("alphabet", alphabet, 1, MAX_ALPHABET))


def bounded_layout(rows: np.ndarray, bounds: Any) -> Layout:
    """Integer arrays take the operators' integer forms. One pair of bounds serves every gene."""
    integers = rows.dtype.kind != "f"
    low, high = read_bounds(
        [bounds]
        if isinstance(bounds, (tuple, list)) and len(bounds) == 2 and np.isscalar(bounds[0])
        else bounds,
        integers,
    )
    if len(low) not in (1, rows.shape[1]):
        raise ValueError(f"bounds has {len(low)} pairs for {rows.shape[1]} genes")
    if len(low) == 1:
        low, high = low.repeat(rows.shape[1]), high.repeat(rows.shape[1])
    return number_layout(low, high, INTEGER if integers else REAL)


def as_rows(layout: Layout, rows: np.ndarray, name: str) -> np.ndarray:
    """The kernels check the values of their own type; any other is checked before it is cast."""
    if rows.dtype != layout.row_type:
        check_rows(layout, rows, name)
    return plain(rows, layout.row_type)


def like(result: np.ndarray, given: np.ndarray, layout: Layout) -> np.ndarray:
    """In the caller's type, if that holds every value the result could have."""
    if layout.family == "numbers":
        if given.dtype.kind == "f":
            return result
        lowest, highest = layout.low.min(), layout.high.max()
    else:
        lowest, highest = (
            0,
            {"bits": 2, "symbols": layout.alphabet}.get(layout.family, layout.genes) - 1,
        )
    if given.dtype.kind in "iu":
        fits = np.iinfo(given.dtype).min <= lowest and highest <= np.iinfo(given.dtype).max
    else:
        fits = lowest >= 0 and highest <= (
            1 if given.dtype.kind == "b" else 2 ** np.finfo(given.dtype).nmant
        )
    return result.astype(given.dtype if fits else np.int64, copy=False)


def explain(layout: Layout, **arrays: np.ndarray) -> NoReturn:
    for name, rows in arrays.items():
        check_rows(layout, rows, name)
    raise ValueError(f"{' or '.join(arrays)} changed while it was being read")
