"""When a search ends. Rules never steer it, so a longer run extends a shorter one."""

from __future__ import annotations

import enum
from typing import NamedTuple

import numpy as np

from gamete.backends.costs import order_by_merit
from gamete.backends.state import State

NEVER = 2**62
# Generations in a row with nothing to evaluate, after which the space counts as used up.
IDLE_LIMIT = 200


class Reason(enum.IntEnum):
    RUNNING = 0
    GENERATIONS = 1
    EVALUATIONS = 2
    TARGET = 3
    PATIENCE = 4
    EXHAUSTED = 5
    SECONDS = 6
    CALLBACK = 7
    INTERRUPTED = 8


MESSAGES = {
    Reason.RUNNING: "still running",
    Reason.GENERATIONS: "reached the generation limit",
    Reason.EVALUATIONS: "reached the evaluation limit",
    Reason.TARGET: "reached the target",
    Reason.PATIENCE: "ran out of patience: the best stopped improving",
    Reason.EXHAUSTED: "nothing new to evaluate: the space is exhausted or the population converged",
    Reason.SECONDS: "reached the time limit",
    Reason.CALLBACK: "stopped by the callback",
    Reason.INTERRUPTED: "interrupted",
}


class Rules(NamedTuple):
    """Limits for each unit."""

    generations: int = NEVER
    evaluations: int = NEVER
    patience: int = NEVER
    idle: int = IDLE_LIMIT
    target: float | None = None

    def reached(
        self, scores: np.ndarray, violations: np.ndarray | None, maximize: bool
    ) -> np.ndarray:
        if self.target is None:
            return np.zeros(scores.shape, np.bool_)
        good = scores >= self.target if maximize else scores <= self.target
        return good if violations is None else good & (violations == 0)

    def judge(
        self, state: State, teams: np.ndarray, done: int, cost: int, maximize: bool, settled: bool
    ) -> tuple[np.ndarray, int]:
        """Why each team of rows must stop, if it must, and for how many more generations none of
        the others can, the target apart. `cost` is the most that a generation takes. Until a
        generation is `settled`, only the hard limits count."""
        reasons = np.zeros(len(teams), np.uint8)
        left = [(Reason.GENERATIONS, np.full(len(teams), self.generations - done))]
        if self.evaluations < NEVER:
            left.append(
                (
                    Reason.EVALUATIONS,
                    (self.evaluations - state.evaluations[teams].sum(axis=1)) // cost,
                )
            )
        if settled and self.patience < NEVER:
            gained = state.improved[champions(state, teams, maximize)]
            left.append((Reason.PATIENCE, self.patience - done + gained))
        if settled and self.idle < NEVER:
            left.append((Reason.EXHAUSTED, self.idle - done + state.novel[teams].max(axis=1)))
        quiet = np.minimum.reduce([generations for _, generations in left])
        if quiet.min() <= 0:
            for reason, generations in reversed(left):
                reasons[generations <= 0] = reason
        if settled and self.target is not None:
            reached = self.reached(state.best_score[teams], state.best_violation[teams], maximize)
            reasons[reached.any(axis=1)] = Reason.TARGET
        return reasons, int(quiet.min(where=reasons == 0, initial=NEVER))


def champions(state: State, teams: np.ndarray, maximize: bool) -> np.ndarray:
    """The row of each team that holds its best ever."""
    if teams.shape[1] == 1:
        return teams[:, 0]
    best = order_by_merit(state.best_score[teams], state.best_violation[teams], maximize)[:, 0]
    rows: np.ndarray = teams[np.arange(len(teams)), best]
    return rows
