"""Where the kernel writes the numbers of compiled functions: a row per genome."""

from typing import Any

import numpy as np

from gamete.batches import Scores
from gamete.evaluation.answers import Score
from gamete.evaluation.compiled.base import FIELDS, MachineCode
from gamete.evaluation.reading import AnswerReader

# A function, and a field of its answer. Bare numbers count as its score.
Place = tuple[str, str]
# The blocks of columns: objectives, constraints and equalities, each in the order of Python's.
_BLOCKS: list[list[Place]] = [
    [("fitness", "score")],
    [("fitness", "constraints"), ("constraints", "score")],
    [("fitness", "equalities"), ("equalities", "score")],
]


class Table:
    """`seen` has the sizes that only an answer can tell. Until one has, no answer fits."""

    def __init__(
        self, codes: dict[str, MachineCode], reading: AnswerReader, seen: dict[Place, int]
    ) -> None:
        self._codes, self._reading, self._seen = codes, reading, seen
        # By function and field: the first column, and the number of columns or -1.
        self.columns = np.full((len(codes), len(FIELDS), 2), [0, -1], np.int64)
        self._spans: dict[Place, slice] = {}
        self._blocks, end = [], 0
        for block in _BLOCKS:
            first = end
            for name, field in block:
                if (size := self._size(name, field)) is not None:
                    self.columns[list(codes).index(name), FIELDS.index(field)] = end, size
                    self._spans[name, field] = slice(end, end := end + size)
            self._blocks.append(slice(first, end))
        self._objectives, self._constrained = reading.objectives, set(self._spans) - {*_BLOCKS[0]}
        # A wrong number of scores must reach the checks, which say what was expected.
        self.has_all_objectives = "fitness" not in codes or (
            self._blocks[0].stop == self._objectives.count
        )
        self.is_bare = self._objectives.count == 1 and self._spans == {_BLOCKS[0][0]: slice(0, 1)}

    def _size(self, name: str, field: str) -> int | None:
        code = self._codes.get(name)
        if not code or field not in code.sizes or (code.returns_score and name != "fitness"):
            return None
        return code.sizes[field] or self._seen.get((name, field))

    def fitted_to(self, answers: dict[str, Any]) -> Table:
        """The table for answers of the same sizes as these, by function."""
        seen = self._seen | {
            (name, field): np.size(getattr(answer, field, answer))
            for name, answer in answers.items()
            for field, size in self._codes[name].sizes.items()
            if size is None and not isinstance(answer, BaseException)
        }
        return self if seen == self._seen else Table(self._codes, self._reading, seen)

    def scores(self, numbers: np.ndarray) -> Scores:
        rows, count = _as_rows(numbers), self._objectives.count
        values, constraints, equalities = (rows[:, block].copy() for block in self._blocks)
        values = values if values.shape[1] else np.zeros((len(rows), count))
        scores = Scores(self._objectives.minimised(values if count > 1 else values.ravel()))
        if self._constrained:
            self._reading.constrain(scores, [constraints], [equalities])
        return scores

    def answers(self, numbers: np.ndarray) -> dict[str, list[Any]]:
        """By function, what it returned for each row. Rows that it did not write hold anything."""
        rows, answers = _as_rows(numbers), {}
        for name, code in self._codes.items():
            fields = [
                rows[:, span] if (span := self._spans.get((name, field))) else None
                for field in FIELDS
            ]
            listed = [[None] * len(rows) if own is None else _listed(own) for own in fields]
            answers[name] = list(map(Score, *listed)) if code.returns_score else listed[0]
        return answers


def _as_rows(numbers: np.ndarray) -> np.ndarray:
    return numbers if numbers.ndim == 2 else numbers[:, None]


def _listed(columns: np.ndarray) -> Any:
    return (columns[:, 0] if columns.shape[1] == 1 else columns).tolist()
