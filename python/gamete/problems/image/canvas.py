"""Gathering the pixels' outcomes into pictures, and into a result for each."""

import copy
import threading
from typing import Any

import numpy as np

from gamete.call.outcome import Outcome
from gamete.call.report import TEXTS, mean_history, verdicts_of
from gamete.options import Setup
from gamete.result import Result
from gamete.stopping import Reason
from gamete.support.machine import require_memory

_SUMS = ("scores", "violations", "evaluations", "failures")


def _ranked(reasons: Any) -> Any:
    """Where pixels end differently, any other reason comes before the target."""
    return (reasons + 1) * (reasons != int(Reason.TARGET))


class Canvas:
    """A picture for each of the call's runs. Tiles may come in any order, from any thread."""

    def __init__(self, setup: Setup, shape: tuple[int, ...]) -> None:
        self._setup, self._shape, self._pixels = setup, shape, shape[0] * shape[1]
        pictures = setup.runs or 1
        require_memory(3 * pictures * self._pixels, f"{pictures:,} pictures")
        self.colours = np.zeros((pictures * self._pixels, 3), np.uint8)
        # By picture: its pixels so far and their `_SUMS`; the last generation, reason, verdict.
        self._sums, self._latest = (
            np.zeros((pictures, 1 + len(_SUMS))),
            np.zeros((pictures, 3), np.int64),
        )
        self._histories: dict[int, np.ndarray] = {}
        self._lock = threading.Lock()

    def paint(self, first: int, outcome: Outcome) -> None:
        count, stored = len(outcome.scores), outcome.genomes.view(np.uint8)
        for channel in range(3):  # Long columns copy faster than short rows.
            self.colours[first : first + count, channel] = stored[:, channel]
        pictures = np.arange(first // self._pixels, (first + count - 1) // self._pixels + 1)
        starts = np.maximum(pictures * self._pixels - first, 0)
        sums = [
            np.diff([*starts, count]),
            *(np.add.reduceat(getattr(outcome, name), starts) for name in _SUMS),
        ]
        verdicts = verdicts_of(
            outcome.scores, outcome.violations, outcome.evaluations, self._setup.target
        )
        latest = [
            np.maximum.reduceat(values, starts)
            for values in (outcome.generations, _ranked(outcome.reasons), verdicts)
        ]
        self._count(first, pictures, sums, latest, outcome.history)

    def count_tile(
        self, runs: range, score: int, history: np.ndarray, reason: Reason, missed: bool
    ) -> None:
        """For pixels of one picture whose `colours` have been written, from their sums."""
        sums = [len(runs), score, 0, history[-1, 3], 0]
        latest = [len(history), _ranked(int(reason)), int(missed)]
        self._count(runs.start, runs.start // self._pixels, sums, latest, history)

    def _count(
        self, first: int, pictures: Any, sums: list[Any], latest: list[Any], history: np.ndarray
    ) -> None:
        with self._lock:
            self._sums[pictures] += np.transpose(sums)
            self._latest[pictures] = np.maximum(self._latest[pictures], np.transpose(latest))
            self._histories[first] = history

    @property
    def begun(self) -> bool:
        return bool(self._histories)

    def mean_score(self) -> float:
        return float(-self._sums[:, 1].sum() / self._sums[:, 0].sum())

    def result_with(self, first: int, outcome: Outcome) -> Result:
        """The result if this tile were added."""
        other = copy.copy(self)
        other.colours, other._sums, other._latest = (
            self.colours.copy(),
            self._sums.copy(),
            self._latest.copy(),
        )
        other._histories = dict(self._histories)
        other.paint(first, outcome)
        return other.result()

    def result(self) -> Result:
        """A pixel that has not been searched is black."""
        setup, (painted, scores, violations, evaluations, failures) = self._setup, self._sums.T
        generations, reasons, verdicts = self._latest.T
        reasons = np.where(reasons == 0, int(Reason.TARGET), reasons - 1)
        reasons[painted < self._pixels] = Reason.INTERRUPTED
        fields: list[Any] = [
            self.colours.reshape(-1, *self._shape),
            -scores / self._pixels,
            evaluations.astype(np.int64),
            np.maximum(generations - 1, 0),
            (verdicts == 0) & (reasons != int(Reason.INTERRUPTED)),
            TEXTS[reasons, verdicts],
            violations,
            failures.astype(np.int64),
            np.full(len(painted), type(setup.method).__name__, object),
            [{} for _ in painted],
        ]
        if setup.runs is None:
            fields = [fields[0][0], *(field.item() for field in fields[1:-1]), {}]
        histories = [self._histories[first] for first in sorted(self._histories)]

        def history() -> tuple[Any, None]:
            columns = mean_history(setup.objectives, histories, int(painted.sum()))
            return columns | {"evaluations": (columns["evaluations"] * painted.max()).round()}, None

        tables = {"histories": history, "individuals": lambda: (None, None), "trials": lambda: None}
        fields += [setup.seed, setup.batch, "maximize", {"fun": "maximize"}, tables]
        return Result(*fields)
