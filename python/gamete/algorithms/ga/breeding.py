"""Making the generations of one phase, through the backend's engine."""

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.algorithms.ga.own_operators import StepwiseBreeder
from gamete.algorithms.ga.phase import Phase
from gamete.backends.costs import order_by_merit
from gamete.backends.ga_arrays import NEW, Offspring, State
from gamete.batches import Batch, Scores, places_in_runs
lazy from gamete.algorithms.ga.directions import order_by_directions

# How often duplicates are bred again to fill a wide batch.
_ATTEMPTS = 16
_MOST_KEPT_BATCHES = 256


class Breeding(Optimizer):
    """Works on the runs of `state` that are in this phase."""

    _runs: np.ndarray | None = None

    def __init__(self, task: Task, phase: Phase, state: State) -> None:
        self.task, self._state, self._plan = task, state, phase.plan(task)
        self._offspring = Offspring(self._plan, task.runs)
        self._engine = task.backend.ga_engine(self._plan, state, self._offspring)
        self._stepwise = StepwiseBreeder(task, phase, self._plan, state, self._offspring)
        seeded = task.initial is not None and phase.start == 0
        self._fused = not (phase.has_functions or task.repair or seeded or task.least_batch > 1)
        self._by_directions = self._plan.survival == "given_order"
        # By count. Making a batch's views anew would cost as much as breeding a small generation.
        self._batches: dict[int, Batch] = {}

    def _activate(self, runs: np.ndarray) -> None:
        self._engine.activate(runs)
        self._runs = runs

    def ask(self, runs: np.ndarray) -> Batch:
        if runs is not self._runs:
            self._activate(runs)
        count = self._engine.ask() if self._fused else self._breed(runs, 0)
        batch = self._batches.get(count) or self._batch_of(count)
        batch.genomes = self._offspring.genomes
        return batch

    def _batch_of(self, count: int) -> Batch:
        offspring = self._offspring
        batch = Batch(offspring.genomes, offspring.pending_runs[:count], offspring.pending[:count])
        if len(self._batches) < _MOST_KEPT_BATCHES:
            self._batches[count] = batch
        return batch

    def _breed(self, runs: np.ndarray, serial: int) -> int:
        """In a wide batch, a duplicate would leave a worker idle, so it is bred again."""
        offspring, plan = self._offspring, self._plan
        self._stepwise.breed(self._engine, runs, serial * _ATTEMPTS)
        count = self._engine.list_pending()
        for attempt in range(1, _ATTEMPTS if self.task.least_batch > 1 else 1):
            new = offspring.origins[: len(runs) * plan.width].reshape(len(runs), -1) == NEW
            full = new[:, : plan.children].all(axis=1)
            if full.all():
                break
            rows = np.flatnonzero(new | full[:, None])
            pairs = new[:, : plan.pairs] | full[:, None]
            kept = offspring.genomes[rows], offspring.mates.copy(), offspring.recipes.copy()
            self._stepwise.breed(self._engine, runs, serial * _ATTEMPTS + attempt)
            offspring.genomes[rows] = kept[0]
            for notes, before in zip((offspring.mates, offspring.recipes), kept[1:]):
                marks = np.tile(pairs, notes.shape[1] // plan.pairs)
                np.copyto(notes[: len(runs)], before[: len(runs)], where=marks)
            count = self._engine.list_pending()
        return count

    def tell(self, batch: Batch, scores: Scores) -> None:
        if not self._by_directions:
            return self._engine.tell(scores.values, scores.violations)
        self._engine.absorb(scores.values, scores.violations)
        runs = np.asarray(self._runs)
        order_by_directions(self.task.backend, self._plan, self._state, self._offspring, runs)
        self._engine.commit()

    def reassess(self, runs: np.ndarray, constrained: bool) -> None:
        self._activate(runs)
        self._engine.reassess(constrained)

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """Each run's first arrivals replace its worst individuals."""
        state, size = self._state, self._plan.population
        turns = places_in_runs(batch.runs)
        batch, scores, turns = (
            batch.take(turns < size),
            scores.take(turns < size),
            turns[turns < size],
        )
        runs, slots, counts = np.unique(batch.runs, return_inverse=True, return_counts=True)
        order = state.costs[runs, :size].argsort(kind="stable")
        places = batch.runs, order[slots, size - counts[slots] + turns]
        state.genomes[places], state.violations[places] = batch.stored, scores.violated
        state.scores[places] = scores.values.reshape(batch.count, -1)
        self.reassess(runs, scores.violations is not None)

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        """A child's tag is its place among its run's children."""
        self._activate(runs)
        batch = self._batch_of(self._breed(runs, serial))
        return Batch(batch.stored, batch.runs.copy(), tags=batch.rows % self._plan.width)

    def _individuals_as_last_scored(self, batch: Batch, scores: Scores, runs: np.ndarray) -> Scores:
        """Under noise they are scored again, but only some of those results may have arrived."""
        state, size = self._state, self._plan.population
        values, violations = state.scores[runs, :size], state.violations[runs, :size]
        places = np.asarray(batch.tags) % size
        same = (state.genomes[batch.runs, places] == batch.stored).all(axis=1)
        rescored = runs.searchsorted(batch.runs[same]), places[same]
        values[rescored] = scores.values.reshape(batch.count, -1)[same]
        violations[rescored] = scores.violated[same]
        values = values.reshape(-1, *scores.values.shape[1:])
        return Scores(values, None if scores.violations is None else violations.ravel())

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        """The results take the places of a generation's children; any other child has failed."""
        plan, state, offspring = self._plan, self._state, self._offspring
        runs, slots = np.unique(batch.runs, return_inverse=True)
        self._activate(runs)
        self._engine.ask()
        # Where there are too many, the best are taken. One objective of several cannot tell which.
        merits = scores.first if plan.objectives == 1 else np.isnan(scores.first) * 1.0
        order = order_by_merit(merits, scores.violated)
        if plan.width > plan.population:
            order = order[np.asarray(batch.tags)[order] < plan.population]
        # A child competes with its own parent under one-to-one survival, and otherwise with all.
        own = plan.survival == "one_to_one"
        places = np.asarray(batch.tags)[order] if own else places_in_runs(batch.runs[order])
        rows, best = np.unique(
            slots[order] * plan.width + places % plan.children, return_index=True
        )
        offspring.genomes[rows] = batch.stored[order[best]]
        entries = np.full(len(offspring.genomes), batch.count)
        entries[rows] = order[best]
        pending = offspring.pending[: self._engine.list_pending()]
        parts = [scores, Scores.failed(1, plan.objectives)]
        if plan.width > plan.population:
            parts.append(self._individuals_as_last_scored(batch, scores, runs))
            second_halves = entries.reshape(-1, plan.width)[: len(runs), plan.population :]
            second_halves.flat = batch.count + 1 + np.arange(second_halves.size)
        known = Scores.join(parts)
        self.tell(batch, known.take(entries[pending]))
        # It is no longer known which recipe made which child.
        state.shares[runs], state.tries[runs], state.wins[runs] = 1 / len(plan.recipes), 0, 0
