"""Several algorithms that take turns, share the evaluations by their progress, and share finds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.algorithms.base import Optimizer, Task, best_and_counts
from gamete.algorithms.switching import Switching
from gamete.batches import Batch, Columns, Population, Scores

# A turn that finds a new best is charged only this part of its evaluations.
_DISCOUNT = 0.25
# A turn takes about this part of the evaluations so far, so that turns are few.
_TURN = 0.12


class Part(NamedTuple):
    """`share` is its weight while no part makes progress. It gets up to `head_start` evaluations
    before the others, for as long as its optimizer `is_opening`."""

    optimizer: Optimizer
    share: float
    head_start: float = 0


class Portfolio(Switching):
    """The first part makes the first generation. After that, each turn goes to the part that has
    been charged the least for its share."""

    takes_initial = True

    def __init__(self, task: Task, parts: Sequence[Part]) -> None:
        self.task, self._parts = task, [part.optimizer for part in parts]
        self.inner = {f"part_{k}": optimizer for k, optimizer in enumerate(self._parts)}
        self.part_names = tuple(optimizer.part_names[0] for optimizer in self._parts)
        self.any_order = self._parts[0].any_order
        self.design = f"portfolio 1: {[part[1:] for part in parts]}"
        self._shares = np.array([part.share for part in parts])
        self._shortest_turns = np.array([optimizer.shortest_turn for optimizer in self._parts])
        self._any_order = np.array([optimizer.any_order for optimizer in self._parts])
        self._eligible = self._all = np.ones(len(parts), np.bool_)
        self.state = best_and_counts(task) | {
            "charges": np.tile([-part.head_start / part.share for part in parts], (task.runs, 1)),
            "widths": np.full((task.runs, len(parts)), np.inf),  # Evaluations per generation.
            # Of the turn: its part, its generations, those left, and the evaluations before it.
            **{
                name: np.zeros(task.runs, np.int64) for name in ("part", "length", "left", "before")
            },
        }
        self.state["length"][:] = self.state["left"][:] = 1
        # The recorder's `generation` counts turns here, so `last_improved` names a turn.
        self._note = task.backend.recorder(self.state, task.space.layout, np.nan).add
        self._counted, self._made = np.zeros(0, np.int64), 0

    def choices(self, runs: np.ndarray) -> np.ndarray:
        return self.state["part"].take(runs).clip(0, len(self._parts) - 1)

    def chosen(self, number: int) -> Optimizer:
        return self._parts[number]

    def _count_generations(self) -> None:
        """They are counted in a plain number between switches, which is much quicker."""
        self.state["left"][self._counted] -= self._made
        self._made = 0

    def switch(self, runs: np.ndarray) -> int:
        self._count_generations()
        self._counted, left = runs, self.state["left"]
        if len(due := runs[(left[runs] <= 0) | ~self._eligible[self.choices(runs)]]):
            self._charge(due)
            self._begin_turn(due)
        return int(left[runs].min())

    def _charge(self, runs: np.ndarray) -> None:
        state, parts = self.state, self.choices(runs)
        spent = np.maximum(
            state["evaluations"][runs] - state["before"][runs], state["length"][runs]
        )
        improved = state["last_improved"][runs] == state["generation"][runs]
        charges = state["charges"][runs, parts]
        for number in set(parts[charges < 0].tolist()):
            charges[(parts == number) & (charges < 0) & ~self._parts[number].is_opening(runs)] = 0
        discounts = np.where(improved & (charges >= 0), _DISCOUNT, 1)
        state["charges"][runs, parts] = charges + spent * discounts / self._shares[parts]
        state["widths"][runs, parts] = spent / state["length"][runs]

    def _begin_turn(self, runs: np.ndarray) -> None:
        state = self.state
        charges = np.where(self._eligible, state["charges"][runs], np.inf)
        parts = state["part"][runs] = charges.argmin(axis=1)
        if self._eligible is not self._all:  # A part that sits out saves nothing up.
            state["charges"][runs] = np.maximum(
                state["charges"][runs], charges.min(axis=1)[:, None]
            )
        spent = state["before"][runs] = state["evaluations"][runs]
        wanted = _TURN * spent * np.sqrt(self._shares[parts]) / state["widths"][runs, parts]
        state["length"][runs] = state["left"][runs] = np.maximum(
            wanted, self._shortest_turns[parts]
        )
        state["generation"][runs] += 1
        for number in set(parts.tolist()):
            some = runs[parts == number]
            values, violations = state["best_score"][some], state["best_violation"][some]
            self._parts[number].hear(
                Batch(state["best_genome"], some, some),
                Scores(values, violations if violations.any() else None),
                (state["found_by"][some] != number) & ~np.isnan(values),
            )

    def _regroup(self, runs: np.ndarray) -> None:
        super()._regroup(runs)
        self._number = self._parts.index(self._only) if self._only else -1

    def ask(self, runs: np.ndarray) -> Batch:
        if runs is not self._runs or self._steady <= 0:
            self._eligible = self._all
            self._regroup(runs)
        if self._only:
            batch = self._only.ask(runs)
            batch.part = self._number
            return batch
        batch = super().ask(runs)
        batch.part = self.choices(batch.runs)
        return batch

    def tell(self, batch: Batch, scores: Scores) -> None:
        Switching.tell(self, batch, scores)
        self._made += 1
        self._note(
            batch.genomes,
            batch.rows,
            batch.runs,
            batch.part,
            scores.values,
            scores.violations,
            None,
        )

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        self._eligible = self._any_order
        batch = super().ask_more(runs, serial)
        batch.part, self._runs = self.choices(batch.runs), None
        return batch

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        self._note(
            batch.genomes,
            batch.rows,
            batch.runs,
            batch.part,
            scores.values,
            scores.violations,
            None,
        )
        self.state["left"][batch.runs] -= 1
        for number in np.flatnonzero(self._any_order).tolist():
            if len(own := np.flatnonzero(batch.part == number)):
                self._parts[number].tell_late(batch.take(own), scores.take(own))

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """The first part takes them all. The others hear of the best at their next turn."""
        self._note(batch.genomes, batch.rows, batch.runs, 0, scores.values, scores.violations, None)
        self._parts[0].adopt(batch, scores)

    def elite(self, runs: np.ndarray) -> Population:
        best = (self.state[f"best_{name}"][runs] for name in ("genome", "score", "violation"))
        return self.population(runs).with_best(*best)

    def save(self) -> Columns:
        self._count_generations()
        return super().save()
