"""When a search ends. Rules never steer it, so a longer run extends a shorter one."""

import enum
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamete.batches import places_in_runs
from gamete.record import Record
from gamete.support.reductions import highest, lowest

NEVER = 2**62
# Generations in a row with nothing new to evaluate, after which the space counts as used up.
IDLE_LIMIT = 200
# Genomes in a row that preconditions may reject.
REJECTION_LIMIT = 100_000


class Reason(enum.IntEnum):
    RUNNING = 0
    GENERATIONS = 1
    EVALUATIONS = 2
    TARGET = 3
    PATIENCE = 4
    EXHAUSTED = 5
    SECONDS = 6
    CALLBACK = 7
    REJECTED = 8
    INTERRUPTED = 9


MESSAGES = {
    Reason.RUNNING: "still running",
    Reason.GENERATIONS: "reached the generation limit",
    Reason.EVALUATIONS: "reached the evaluation limit",
    Reason.TARGET: "reached the target",
    Reason.PATIENCE: "ran out of patience: the answer stopped improving",
    Reason.EXHAUSTED: "nothing new to evaluate: the space is exhausted or the population converged",
    Reason.SECONDS: "reached the time limit",
    Reason.CALLBACK: "stopped by the callback",
    Reason.REJECTED: f"the preconditions rejected {REJECTION_LIMIT:,} genomes in a row",
    Reason.INTERRUPTED: "interrupted",
}


class Rules(NamedTuple):
    """Limits for each run."""

    generations: int = NEVER
    evaluations: int = NEVER
    patience: int = NEVER
    idle: int = IDLE_LIMIT
    target: float = np.nan  # Minimised, like every score. NaN stands for none.
    epoch: int = 1  # Islands' progress is judged only at the end of every so many generations.


class Stopper:
    """Says which runs go on. It works out how many generations and evaluations are safe, in that no
    rule can stop a run within them, and looks again only then. The loop counts both down, and sets
    `safe_generations` to 0 when a run reaches the target."""

    def __init__(self, rules: Rules, record: Record) -> None:
        self.rules, self._record = rules, record
        self.reasons = np.zeros(len(record.generation), np.uint8)
        self.running = np.arange(len(self.reasons))
        self.safe_generations = self.safe_evaluations = 0

    def stop(self, reason: Reason, runs: np.ndarray | None = None) -> None:
        """Stops these runs, or all, unless they have stopped already."""
        runs = self.running if runs is None else runs
        self.reasons[runs[self.reasons[runs] == 0]] = int(reason)
        self.safe_generations = 0

    def review(self) -> np.ndarray:
        """The runs that go on: the same array for as long as they are the same runs."""
        record, rules, runs = self._record, self.rules, self.running
        if not len(runs):
            return runs
        made, safe = record.generation[runs], NEVER
        for reason, left in self._generations_left(runs, made):
            if (least := lowest(left)) <= 0:
                self.stop(reason, runs[left <= 0])
                least = int(left.min(where=left > 0, initial=NEVER)) if len(runs) > 1 else 0
            safe = min(safe, least)
        if highest(stopped := self.reasons[runs]):
            runs = self.running = runs[stopped == 0]
        if len(runs):
            latest = highest(made)
            self.safe_generations = min(safe, max(latest, 128))
            self.safe_evaluations = rules.evaluations - highest(record.evaluations[runs])
            record.reserve(latest + self.safe_generations)
        return runs

    def _generations_left(
        self, runs: np.ndarray, made: np.ndarray
    ) -> Iterator[tuple[Reason, np.ndarray]]:
        """By rule, in order of precedence: how many more generations each run can surely make."""
        record, rules = self._record, self.rules
        # Islands may be on other machines within an epoch, so their progress counts at its end.
        to_epoch_end = (1 - made) % rules.epoch if rules.epoch > 1 else 0
        if rules.target == rules.target:
            reached = (record.best_score[runs] <= rules.target) & (record.best_violation[runs] == 0)
            yield Reason.TARGET, np.where(reached, to_epoch_end, NEVER)
        if rules.generations < NEVER:
            yield Reason.GENERATIONS, rules.generations + 1 - made
        for reason, limit, since in (
            (Reason.PATIENCE, rules.patience, record.last_improved),
            (Reason.EXHAUSTED, rules.idle, record.last_evaluated),
        ):
            if limit < NEVER:
                left = since[runs] - made + (limit + 1)
                yield reason, left if rules.epoch == 1 else np.maximum(left, to_epoch_end)

    def over_budget(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """`runs` has an entry per evaluation wanted. If some runs cannot pay for all of theirs,
        this gives those runs, and the entries that they can pay for."""
        left = self.rules.evaluations - self._record.evaluations
        over = np.bincount(runs, minlength=len(left)) > np.maximum(left, 0)
        if not over.any():
            self.safe_evaluations = int(left[self.running].min())
            return None
        theirs = np.flatnonzero(over[runs])
        return np.flatnonzero(over), theirs[places_in_runs(runs[theirs]) < left[runs[theirs]]]
