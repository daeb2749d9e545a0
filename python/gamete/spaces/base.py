"""What every space does."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gamete.backends.layout import Layout, check_rows, count_up_to, misfits
from gamete.support.checks import numeric_array, plain
from gamete.support.values import Value
lazy from gamete.backends.protocol import Backend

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
    """The genomes that a search chooses among: how they are stored, and what the fitness sees."""

    layout: Layout
    # Whether different stored rows can be the same genome to the fitness.
    has_synonyms = False

    @staticmethod
    def for_layout(layout: Layout) -> Space:
        """A bare space, whose genomes are the layout's own rows."""
        space = Space()
        space._derive(_settings={}, layout=layout)
        return space

    def standardise(self, backend: Backend, genomes: np.ndarray) -> None:
        """In place: gives synonyms the same stored row."""

    def count_up_to(self, most: int) -> int | None:
        """The number of genomes, or None if there are more than `most`."""
        return count_up_to(self.layout, most)

    def columns(self, batch: Any) -> dict[str, np.ndarray]:
        """A batch's genes by name, for a table."""
        return {f"x_{gene}": column for gene, column in enumerate(batch.T)}

    def names_a_gene(self, name: str) -> bool:
        """Whether a table's column of this name is one of `columns`."""
        return name.startswith("x_") and name[2:].isdecimal()

    def reader(self, backend: Backend) -> Reader:
        """A function from stored genomes to the form that a vectorized fitness sees."""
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

    def holds(self, backend: Backend, stored: np.ndarray) -> bool:
        """Whether all these stored rows are genomes of the space."""
        layout = self.layout
        return (layout.family == "bits" and not layout.ones) or not misfits(
            layout, backend.codec(layout).unpack(stored, None)
        ).any()

    def store(self, backend: Backend, genomes: Any, name: str) -> np.ndarray:
        """A caller's genomes in their stored form. Errors call them `name`."""
        words = backend.codec(self.layout).pack(self.encode(genomes, name))
        if words is None:
            raise ValueError(f"{name} does not fit the space")
        return words
