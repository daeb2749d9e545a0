"""How a genome is stored, as a row of 64-bit words, and which rows are genomes."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

MAX_GENES = 2**30
MAX_ALPHABET = 2**16
REAL, INTEGER, CHOICE = range(3)

_NOTHING = np.empty(0)
_ROW_TYPES = {"bits": np.bool_, "symbols": np.int64, "numbers": np.float64, "permutation": np.int64}


class Layout(NamedTuple):
    """`family` is bits, symbols, numbers, permutation, `parts` for several of those one after the
    other, or opaque for genes with no meaning."""

    family: str
    genes: int
    gene_bits: int
    alphabet: int = 0
    low: np.ndarray = _NOTHING
    high: np.ndarray = _NOTHING
    kinds: np.ndarray = _NOTHING
    # Where numbers are sampled, which also sets the size of a mutation: within the bounds, or near
    # the start where there are none.
    home_low: np.ndarray = _NOTHING
    home_high: np.ndarray = _NOTHING
    ones: int = 0  # The size of a subset, or 0 where any number of bits may be set.
    parts: tuple[Layout, ...] = ()

    @property
    def words(self) -> int:
        if self.parts:
            return sum(part.words for part in self.parts)
        return (self.genes * self.gene_bits + 63) // 64

    def placed_parts(self) -> list[tuple[Layout, slice]]:
        """Each part, with its words."""
        ends = itertools.accumulate(part.words for part in self.parts)
        return [(part, slice(end - part.words, end)) for part, end in zip(self.parts, ends)]

    @property
    def row_type(self) -> np.dtype:
        """The type of unpacked rows."""
        return np.dtype(_ROW_TYPES.get(self.family, f"u{self.gene_bits // 8}"))


def joined(layouts: Iterable[Layout]) -> Layout:
    """One after the other. Numbers that meet become one part."""
    parts: list[Layout] = []
    for part in (part for layout in layouts for part in layout.parts or (layout,)):
        if parts and parts[-1].family == part.family == "numbers":
            last = parts.pop()
            arrays = {
                name: np.concatenate([getattr(last, name), getattr(part, name)])
                for name in ("low", "high", "kinds", "home_low", "home_high")
            }
            part = part._replace(genes=last.genes + part.genes, **arrays)  # type: ignore[arg-type]
        parts.append(part)
    whole = Layout("parts", sum(part.genes for part in parts), 64, parts=tuple(parts))
    return whole if len(parts) > 1 else parts[0]


def count_up_to(layout: Layout, most: int) -> int | None:
    """The number of genomes, or None if there are more than `most`."""
    choices: Iterable[float]
    if layout.family == "numbers":
        free = layout.low < layout.high
        if (layout.kinds[free] == REAL).any():
            return None
        choices = (layout.high[free] - layout.low[free] + 1)[:64].tolist()
    elif layout.ones:
        choices = [math.comb(layout.genes, min(layout.ones, layout.genes - layout.ones, 64))]
    elif layout.family == "permutation":
        choices = range(1, min(layout.genes, 64) + 1)
    else:
        choices = [layout.alphabet or 2] * min(layout.genes, 64)
    count = math.prod(map(int, choices))
    return count if count <= most else None


def misfits(layout: Layout, rows: np.ndarray) -> np.ndarray:
    """Marks the genes, of any numeric type, that keep their rows from being genomes."""
    low: np.ndarray | int = 0
    high: np.ndarray | int = {"bits": 2, "symbols": layout.alphabet}.get(
        layout.family, layout.genes
    ) - 1
    discrete: np.ndarray | bool = True
    if layout.family == "numbers":
        low, high, discrete = layout.low, layout.high, layout.kinds != REAL
    wrong: np.ndarray = ~((rows >= low) & (rows <= high))
    if rows.dtype.kind == "f" and np.any(discrete):
        wrong |= discrete & (rows != np.rint(rows))
    if layout.ones and not wrong.any():
        wrong |= rows.sum(axis=1, keepdims=True) != layout.ones
    if layout.family == "permutation" and not wrong.any():
        items = rows.astype(np.intp, copy=False)
        places = np.arange(layout.genes, dtype=np.int32)
        last_place = np.full(rows.shape, -1, np.int32)
        np.put_along_axis(last_place, items, places, axis=1)
        if last_place.min(initial=0) < 0:
            wrong = np.take_along_axis(last_place, items, axis=1) != places
    return wrong


def check_rows(layout: Layout, rows: np.ndarray, name: str) -> None:
    wrong = misfits(layout, rows)
    if not wrong.any():
        return
    row, column = divmod(int(wrong.argmax()), layout.genes)
    if layout.ones and wrong[row].all():
        raise ValueError(
            f"{name} has {rows[row].sum():.0f} chosen in row {row}; expected {layout.ones}"
        )
    if layout.family == "numbers":
        low, high = layout.low[column], layout.high[column]
        wanted = (
            f"a number from {low} to {high}"
            if layout.kinds[column] == REAL
            else f"an integer from {low:.0f} to {high:.0f}"
        )
    else:
        wanted = {
            "bits": "0 or 1",
            "symbols": f"an integer from 0 to {layout.alphabet - 1}",
            "permutation": f"each of 0 to {layout.genes - 1} once in the row",
        }[layout.family]
    raise ValueError(
        f"{name} has {rows[row, column]} at row {row}, column {column}; expected {wanted}"
    )
