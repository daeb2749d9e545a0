"""What every space does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.backends.layout import Layout, check_rows
from gamete.checks import numeric_array, plain
from gamete.values import Value

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend

# From stored words, and which of them or None for all, to a new batch as the fitness sees it.
Reader = Callable[[np.ndarray, np.ndarray | None], Any]


def table_of(name: str, values: object, columns: int) -> np.ndarray:
    """A genome per row; a single genome may come bare."""
    rows = numeric_array(name, values)
    if rows.ndim == 1 and len(rows) in (0, columns):
        rows = rows.reshape(-1, columns)
    if rows.ndim != 2 or rows.shape[1] != columns:
        raise ValueError(
            f"{name} must have {columns} values per genome, but its shape is {rows.shape}"
        )
    return rows


class Space(Value):
    layout: Layout

    def reader(self, backend: Backend) -> Reader:
        return backend.codec(self.layout).unpack

    def split(self, batch: Any) -> Sequence[Any]:
        """A batch's genomes one by one."""
        genomes: Sequence[Any] = batch
        return genomes

    def encode(self, genomes: Any, name: str) -> np.ndarray:
        """A caller's genomes as the layout's rows; what does not fit is refused, never cast."""
        rows = table_of(name, genomes, self.layout.genes)
        check_rows(self.layout, rows, name)
        return plain(rows, self.layout.row_type)

    def store(self, backend: Backend, genomes: Any, name: str) -> np.ndarray:
        words = backend.codec(self.layout).pack(self.encode(genomes, name))
        if words is None:
            raise ValueError(f"{name} does not fit the space")
        return words
