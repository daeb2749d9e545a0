"""Decoding and distance."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from gamete.kernels.arguments import Compute, as_rows, backend_of, bit_layout, explain, table
from gamete.spaces.numeric import read_bounds
from gamete.support.checks import flag, numeric_array


def decode(
    bits: ArrayLike, bounds: ArrayLike, gray: bool = False, **compute: Unpack[Compute]
) -> np.ndarray:
    """Rows of bits as rows of float64. The variables share a row's bits equally, each with its
    most significant bit first, and in Gray code with `gray`."""
    backend, rows = backend_of(**compute), table("bits", bits)
    low, high = read_bounds(bounds)
    length, rest = divmod(rows.shape[1], len(low))
    if rest:
        raise ValueError(
            f"bits has {rows.shape[1]} columns, which {len(low)} variables cannot share equally"
        )
    layout = bit_layout(rows)
    packed = backend.codec(layout).pack(as_rows(layout, rows, "bits"))
    if packed is None:
        explain(layout, bits=rows)
    return backend.decoder(
        np.full(len(low), length, np.int64), low, high, flag("gray", gray)
    ).decode(packed, np.arange(len(packed)))


def hamming(genomes: ArrayLike, target: ArrayLike, **compute: Unpack[Compute]) -> np.ndarray:
    """The number of bits in which each row differs from `target`."""
    backend, rows, wanted = (
        backend_of(**compute),
        table("genomes", genomes),
        numeric_array("target", target),
    )
    if wanted.shape != rows.shape[1:]:
        raise ValueError(f"target must have the shape {rows.shape[1:]}, not {wanted.shape}")
    layout = bit_layout(rows)
    return backend.hamming(
        as_rows(layout, rows, "genomes"), as_rows(layout, wanted[None], "target")[0]
    )
