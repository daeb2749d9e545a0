"""Real vectors that evolve as bit strings."""

import math
from collections.abc import Sequence
from typing import Any
lazy from fractions import Fraction

import numpy as np

from gamete.backends.layout import REAL, Layout, check_rows
from gamete.spaces.base import Reader, Space, table_of
from gamete.spaces.numeric import number_layout, read_bounds
from gamete.support.checks import flag, whole
lazy from gamete.backends.protocol import Backend, Decoder

MAX_BITS = 64


def _bits_for(low: float, high: float, digits: int) -> int:
    # The bounds as they were typed: 0.1 is a tenth, not the double just above it.
    steps = math.ceil((Fraction(repr(high)) - Fraction(repr(low))) * 10**digits)
    if steps.bit_length() > MAX_BITS:
        raise ValueError(
            f"digits={digits} on ({low}, {high}) needs {steps.bit_length()} bits; "
            f"the most is {MAX_BITS}"
        )
    return max(1, steps.bit_length())


class BinaryReals(Space):
    """Real vectors that evolve as bits, most significant first, spread evenly over the bounds.

    A variable has the fewest bits that give `digits` decimal places (6 unless given), or `bits`:
    one length, or one per variable. With `gray`, they are in Gray code. The fitness sees float64.
    """

    bounds: tuple[tuple[float, float], ...]
    bits: tuple[int, ...]
    gray: bool
    _variables: Layout

    def __init__(
        self,
        bounds: Any,
        digits: int | None = None,
        gray: bool = False,
        *,
        bits: int | Sequence[int] | None = None,
    ) -> None:
        low, high = read_bounds(bounds)
        pairs = tuple(zip(low.tolist(), high.tolist()))
        if bits is None:
            places = 6 if digits is None else whole("digits", digits, 0, 300)
            needed = {pair: _bits_for(*pair, places) for pair in set(pairs)}
            lengths = [needed[pair] for pair in pairs]
        elif digits is not None:
            raise ValueError("give digits or bits, not both")
        else:
            given: Any = bits if np.ndim(bits) else [bits] * len(pairs)
            lengths = [whole("bits", length, 1, MAX_BITS) for length in given]
            if len(lengths) != len(pairs):
                raise ValueError(f"bits has {len(lengths)} lengths for {len(pairs)} variables")
        self._set(bounds=pairs, bits=tuple(lengths), gray=flag("gray", gray))
        self._derive(
            layout=Layout("bits", sum(lengths), 1), _variables=number_layout(low, high, REAL)
        )

    def decoder(self, backend: Backend) -> Decoder:
        return backend.decoder(
            np.array(self.bits, np.int64), self._variables.low, self._variables.high, self.gray
        )

    def reader(self, backend: Backend) -> Reader:
        decode = self.decoder(backend).decode
        return lambda genomes, chosen: decode(
            genomes, np.arange(len(genomes)) if chosen is None else chosen
        )

    def encode(self, genomes: Any, name: str = "genomes") -> np.ndarray:
        """The bits of the nearest points that the space holds."""
        values = table_of(name, genomes, len(self.bits))
        check_rows(self._variables, values, name)
        low, high, lengths = self._variables.low, self._variables.high, np.array(self.bits)
        largest = np.uint64(2**64 - 1) >> (64 - lengths).astype(np.uint64)
        nearest = np.rint((values - low) / np.where(high > low, high - low, 1) * largest)
        top = nearest >= largest
        levels = np.where(top, largest, np.where(top, 0, nearest).astype(np.uint64))
        if self.gray:
            levels ^= levels >> 1
        shifts = np.repeat(lengths.cumsum(), lengths) - 1 - np.arange(self.layout.genes)
        bits: np.ndarray = np.repeat(levels, lengths, axis=1) >> shifts.astype(np.uint64) & 1
        return bits.astype(np.bool_, order="C")
