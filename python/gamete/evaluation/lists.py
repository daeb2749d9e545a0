"""Telling a list of columns, `[g, h]`, from a list of rows, `[g(x) for x in genomes]`."""

from typing import Any

import numpy as np


def _lists_arrays(answer: Any) -> bool:
    return (
        type(answer) is list
        and len(answer) > 0
        and all(getattr(item, "ndim", 0) == 1 and len(item) == len(answer[0]) for item in answer)
    )


class ListReader:
    """The lengths decide, unless there are as many arrays as genomes and as many numbers in each.
    Such a square list is read like the last one from the same source."""

    def __init__(self) -> None:
        self._gives_columns: dict[str, bool] = {}

    def is_unclear(self, answer: Any, count: int, source: str) -> bool:
        return (
            source not in self._gives_columns
            and _lists_arrays(answer)
            and len(answer) == len(answer[0]) == count
            and not np.array_equal(answer, np.transpose(answer))
        )

    def oriented(self, answer: Any, count: int, source: str) -> Any:
        """A list of columns becomes a tuple, which always holds columns."""
        if not _lists_arrays(answer):
            return answer
        if self.is_unclear(answer, count, source):
            raise ValueError(
                f"{source} a list of {count} arrays of {count} numbers, which could be rows or "
                "columns; use np.array(rows) or tuple(columns)"
            )
        if (len(answer) == count) != (len(answer[0]) == count):
            self._gives_columns[source] = len(answer[0]) == count
        return tuple(answer) if self._gives_columns.get(source) else answer
