"""The part of the loop's record that takes the place of the best, with several objectives."""

import copy
from collections.abc import Callable

import numpy as np

from gamete.algorithms.base import Task
from gamete.backends.costs import costs_of
from gamete.batches import Batch, Columns, Population, Scores, places_in_runs
from gamete.front.archive import Archive, Front, as_batch
from gamete.front.indicators import has_advanced
from gamete.front.thinning import thinned

_TRIM_INTERVAL = 32
_MOST_IN_SNAPSHOT = 256
Favourites = Callable[[Task, np.ndarray], np.ndarray | None]


class FrontRecord:
    """Beside the archive it keeps two tables, whose rows are a run, a number, and costs:
    `snapshots` of the population, with the generation and NaN where infeasible, four times in each
    doubling of the generations; and `milestones`, the front and its violation at its last progress.
    """

    # The generations in which a run that has made any progress cannot run out of patience.
    excused = range(0)

    def __init__(
        self, task: Task, size: int, favourites: Favourites, patience: int | None, by_run: bool
    ) -> None:
        self._task, self.size, self._favourites = task, size, favourites
        self._patience, self._by_run = patience, by_run
        self.snapshots = [np.zeros((0, 2 + task.objectives))]
        self.clear()

    def clear(self) -> None:
        self.archive = Archive(self._task, self.size)
        self._milestones: dict[int, np.ndarray] = {}

    def copy(self) -> FrontRecord:
        other = copy.copy(self)
        other.archive, other.snapshots = copy.copy(self.archive), list(self.snapshots)
        other._milestones = dict(self._milestones)
        return other

    def reported(self, front: Front) -> Front:
        """A well-spread set of at most the population's size."""
        if len(front.genomes) <= self.size:
            return front
        costs, backend = costs_of(front.scores.values), self._task.backend
        # Each point comes once before any comes again, with another genome.
        turns = places_in_runs(backend.first_front(costs))
        if len(rows := np.flatnonzero(turns == 0)) <= self.size:
            return front.take(turns.argsort(kind="stable")[: self.size])
        favourites = self._favourites(self._task, costs := costs.take(rows, axis=0))
        return front.take(rows[thinned(backend, costs, self.size, favourites)])

    def answers(self, runs: np.ndarray) -> tuple[Batch, Scores]:
        """The reported fronts of these runs."""
        fronts = self.archive.fronts()
        return as_batch([self.reported(fronts[run]) for run in runs], runs)

    def close(
        self, runs: np.ndarray, population: Population, made: np.ndarray, last_improved: np.ndarray
    ) -> None:
        """Called when these runs have ended a generation, and `made` counts it."""
        for slot, run in enumerate(runs.tolist()):
            generation = made.item(run) - 1
            if self._by_run and generation % (1 << (generation >> 3).bit_length()) == 0:
                rows = slot, slice(0, None, -(-population.scores.shape[1] // _MOST_IN_SNAPSHOT))
                scores = np.where(
                    population.violations[rows][:, None], np.nan, population.scores[rows]
                )
                self.snapshots.append(_table(run, generation, scores))
            if generation % _TRIM_INTERVAL == 0:
                self.archive.trim(run)
            if self._patience:
                self.check_progress(run, generation, last_improved)

    def check_progress(self, run: int, generation: int, last_improved: np.ndarray) -> None:
        """A comparison costs much more than a generation, so it waits until patience runs out."""
        before = self._milestones.get(run)
        if not self._patience or (
            before is not None and generation < last_improved[run] + self._patience
        ):
            return
        scores = self.reported(self.archive.fronts()[run]).scores
        now = _table(run, scores.violated, costs_of(scores.values))
        if before is None or not len(before):
            advanced = before is None or len(now) > 0
        elif before[0, 1] or now[0, 1]:
            advanced = now[0, 1] < before[0, 1]
        else:
            advanced = has_advanced(before[:, 2:], now[:, 2:])
        advanced |= generation in self.excused and last_improved[run] > 0
        if advanced and (len(now) or not generation):
            self._milestones[run], last_improved[run] = now, generation

    def tables(self) -> Columns:
        milestones = [self.snapshots[0][:0], *self._milestones.values()]
        return {
            "snapshots": np.concatenate(self.snapshots),
            "milestones": np.concatenate(milestones),
        }

    def restore(self, tables: Columns) -> None:
        snapshots, milestones = tables["snapshots"], tables["milestones"]
        for table in (snapshots, milestones):
            if table.shape[1:] != self.snapshots[0].shape[1:] or np.isnan(table[:, :2]).any():
                raise ValueError("a table of its fronts has the wrong form")
        self.snapshots = [snapshots]
        runs = milestones[:, 0]
        self._milestones = {int(run): milestones[runs == run] for run in np.unique(runs)}


def _table(run: int, numbers: np.ndarray | int, costs: np.ndarray) -> np.ndarray:
    table = np.empty((len(costs), 2 + costs.shape[1]))
    table[:, 0], table[:, 1], table[:, 2:] = run, numbers, costs
    return table
