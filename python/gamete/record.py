"""What the loop knows of a search, whatever the algorithm: the best, the counts and the history."""

import copy
from typing import Any

import numpy as np

from gamete.algorithms.base import Task, best_and_counts
from gamete.batches import EVALUATED, Batch, Population, Scores
from gamete.evaluation.ledger import Ledger
lazy from gamete.front.record import FrontRecord

# Above this many runs, the history has only their sums.
MOST_HISTORIES = 1024


class Record:
    """Each array's first axis is the run."""

    best_genome: np.ndarray
    best_score: np.ndarray
    best_violation: np.ndarray
    # Per objective the best, mean and worst score, then the evaluations and the diversity.
    summary: np.ndarray
    generation: np.ndarray  # The next to be made; 0 is the initial one.
    evaluations: np.ndarray
    failures: np.ndarray
    rejections: np.ndarray  # By preconditions, since the last evaluation.
    last_improved: np.ndarray  # The last generation with a new best.
    last_evaluated: np.ndarray  # The last with a genome that was not known.
    best_row: np.ndarray  # Where a new best stood in the last batch.
    found_by: np.ndarray  # The part of the algorithm that found the best.

    def __init__(
        self,
        task: Task,
        by_run: bool,
        keeps_trials: bool,
        best_ever: bool,
        target: float,
        front: FrontRecord | None,
    ) -> None:
        runs, fields = task.runs, 3 * task.objectives + 2
        arrays = best_and_counts(task)
        vars(self).update(arrays)
        self.arrays = {name: array for name, array in arrays.items() if name != "best_row"}
        # The summaries by generation and run, or their sums by generation. Later rows are unused.
        self.history = np.zeros((0, runs, fields) if by_run else (0, fields))
        self.extras: dict[int, dict[str, Any]] = {}  # Of each run's best.
        self.front = front  # With several objectives, in place of the best.
        self.last_error = ""  # The text of the last failure under `on_error="nan"`.
        self.trials = Ledger() if keeps_trials else None
        self._task, self._best_ever, self._target = task, best_ever, target
        self._recorder = task.backend.recorder(arrays, task.space.layout, target)

    def copy(self) -> Record:
        by_run, front = self.history.ndim == 3, self.front and self.front.copy()
        other = Record(self._task, by_run, False, self._best_ever, self._target, front)
        for mine, theirs in zip(self.arrays.values(), other.arrays.values()):
            theirs[...] = mine
        other.extras, other.trials = dict(self.extras), copy.copy(self.trials)
        if other.trials:
            other.trials.chunks = list(other.trials.chunks)
        other.use_history(self.history.copy())
        return other

    def use_history(self, history: np.ndarray) -> None:
        self.history = history
        self._recorder.keep_history(history, self._best_ever)

    def reserve(self, generations: int) -> None:
        """Makes room in the history for so many generations in all."""
        if (kept := len(self.history)) < generations:
            longer = np.zeros((generations + kept // 2, *self.history.shape[1:]))
            longer[:kept] = self.history
            self.use_history(longer)

    def add(
        self,
        batch: Batch,
        scores: Scores,
        ended: np.ndarray | None = None,
        population: Population | None = None,
    ) -> bool:
        """Counts the evaluations and keeps the best. With a `population`, it also closes a
        generation of the `ended` runs. Returns whether a new best meets the target."""
        recorder = self._recorder
        if has_extras := scores.extras or self.extras:
            self.best_row[:] = -1
        reached = recorder.add(
            batch.genomes,
            batch.rows,
            batch.runs,
            batch.part,
            scores.values,
            scores.violations,
            scores.sources,
        )
        if has_extras:
            self._keep_extras(scores)
        if self.trials:
            self._add_trials(self.trials, batch, scores)
        if self.front:
            self.front.archive.add(batch, scores)
        if population and ended is not None:
            self.close(ended, population)
        return reached

    def _keep_extras(self, scores: Scores) -> None:
        for run in np.flatnonzero(self.best_row >= 0).tolist():
            self.extras[run] = extras_at(scores, self.best_row[run])
        errors = (scores.extras or {}).get("error", ())
        self.last_error = next(filter(None, errors[::-1]), self.last_error)

    def forget_best(self) -> None:
        self.best_score[:], self.best_violation[:] = np.nan, 0
        self.extras.clear()
        if self.front:
            self.front.clear()

    def add_checks(self, batch: Batch, scores: Scores) -> None:
        """Counts evaluations that are no part of the search, and so cannot change its best."""
        np.add.at(self.evaluations, batch.runs, 1)
        np.add.at(self.failures, batch.runs, np.isnan(scores.first))
        if self.trials:
            self._add_trials(self.trials, batch, scores)

    def _add_trials(self, trials: Ledger, batch: Batch, scores: Scores) -> None:
        if scores.sources is not None:
            paid = np.flatnonzero(scores.sources == EVALUATED)
            batch, scores = batch.take(paid), scores.take(paid)
        trials.add(
            batch, Scores(scores.values, scores.violations, None, scores.extras), self.generation
        )

    def close(self, runs: np.ndarray, population: Population) -> None:
        """Ends a generation of these runs."""
        self._recorder.close(runs, population.genomes, population.scores, population.violations)
        if self.front:
            self.front.close(runs, population, self.generation, self.last_improved)


def extras_at(scores: Scores, row: Any) -> dict[str, Any]:
    """One genome's extras, as plain Python values where they are scalars."""
    extras = {
        name: column[row] for name, column in (scores.extras or {}).items() if name != "error"
    }
    return {
        name: extra.item()
        if isinstance(extra, np.generic)
        else copy.copy(extra)
        if isinstance(extra, np.ndarray)
        else extra
        for name, extra in extras.items()
    }
