"""Several algorithms that take turns, share the evaluations by their progress, and share finds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.algorithms.base import Optimizer, Task, best_and_counts
from gamete.algorithms.switching import Switching
from gamete.batches import Batch, Columns, Population, Scores
from gamete.support.reductions import lowest


class Part(NamedTuple):
    """`share` is its weight while no part makes progress, and `constrained_share` the same in a
    search with constraints. It gets up to `head_start` evaluations before the others, for as long
    as its optimizer `is_opening`."""

    optimizer: Optimizer
    share: float
    constrained_share: float
    head_start: int = 0
    hears: bool = True
    name: str = ""


class Portfolio(Switching):
    """The first part makes the first generation. After that and the head starts, each turn goes to
    the part that has been charged the least for its share. A turn that finds a new best is
    charged less, and turns grow with the search. The backend's `pass_turns` has the sums."""

    def __init__(self, task: Task, parts: Sequence[Part]) -> None:
        self.task, self._parts = task, [part.optimizer for part in parts]
        self.inner = {f"part_{k}": optimizer for k, optimizer in enumerate(self._parts)}
        self.part_names = tuple(part.name or part.optimizer.part_names[0] for part in parts)
        self.takes_initial, self.any_order = self._parts[0].takes_initial, True
        self.design = f"portfolio 2: {[part[1:] for part in parts]}"
        self._shares, self._hears = (
            np.array([part[1:3] for part in parts], float).T.copy(),
            [part.hears for part in parts],
        )
        self._shortest_turns = np.array([optimizer.shortest_turn for optimizer in self._parts])
        self._any_order = np.array([optimizer.any_order for optimizer in self._parts])
        self._numbers = np.arange(len(parts))
        self._eligible = self._all = np.ones(len(parts), np.bool_)
        runs, shape = task.runs, (task.runs, len(parts))
        self.state = best_and_counts(task) | {
            "charges": np.zeros(shape),
            "discounts": np.ones(shape),
            "head_starts": np.tile([part.head_start for part in parts], (runs, 1)),
            "widths": np.full(shape, np.inf),  # Evaluations per generation.
            "heard": np.full(shape, -1),  # The turn that found the best that it last heard of.
            "constrained": np.zeros(runs, np.bool_),
            # Of the turn: its part, the evaluations before it, its generations, and those left.
            **{name: np.zeros(runs, np.int64) for name in ("part", "before")},
            **{name: np.ones(runs, np.int64) for name in ("length", "left")},
        }
        # The recorder's `generation` counts turns here, so `last_improved` names a turn.
        self._add = task.backend.recorder(self.state, task.space.layout, np.nan).add
        self._counted, self._made = np.zeros(0, np.int64), 0

    def choices(self, runs: np.ndarray) -> np.ndarray:
        return self._numbers.take(self.state["part"].take(runs), mode="clip")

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
            self._pass_turns(due)
        return int(lowest(left[runs]))

    def _pass_turns(self, runs: np.ndarray) -> None:
        parts, opening = self.choices(runs), np.ones(len(runs), np.bool_)
        for number in set(parts[self.state["head_starts"][runs, parts] > 0].tolist()):
            opening[parts == number] = self._parts[number].is_opening(runs[parts == number])
        self.task.backend.pass_turns(
            self.state, runs, opening, self._eligible, self._shares, self._shortest_turns
        )
        parts = self.choices(runs)
        for number in set(parts.tolist()):
            if self._hears[number]:
                self._tell_of_best(number, runs[parts == number])

    def _tell_of_best(self, number: int, runs: np.ndarray) -> None:
        state = self.state
        values, violations, found = (
            state[name][runs] for name in ("best_score", "best_violation", "last_improved")
        )
        news = (
            (state["found_by"][runs] != number)
            & (found != state["heard"][runs, number])
            & (values == values)
        )
        state["heard"][runs, number] = found
        scores = Scores(values, violations if violations.any() else None)
        self._parts[number].hear(Batch(state["best_genome"], runs, runs), scores, news)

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
        self._note(batch, batch.part, scores)

    def _note(self, batch: Batch, parts: np.ndarray | int, scores: Scores) -> None:
        self._add(
            batch.genomes, batch.rows, batch.runs, parts, scores.values, scores.violations, None
        )
        if scores.constraints is not None:
            self.state["constrained"][:] = True

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        self._eligible = self._any_order
        batch = super().ask_more(runs, serial)
        batch.part, self._runs = self.choices(batch.runs), None
        return batch

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        self._note(batch, batch.part, scores)
        self.state["left"][batch.runs] -= 1
        for number in np.flatnonzero(self._any_order).tolist():
            if len(own := np.flatnonzero(batch.part == number)):
                self._parts[number].tell_late(batch.take(own), scores.take(own))

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """The first part takes them all. The others hear of the best at their next turn."""
        self._note(batch, 0, scores)
        self._parts[0].adopt(batch, scores)

    def elite(self, runs: np.ndarray) -> Population:
        best = (self.state[f"best_{name}"][runs] for name in ("genome", "score", "violation"))
        return self.population(runs).with_best(*best)

    def save(self) -> Columns:
        self._count_generations()
        return super().save()
