"""What a run learns about itself: which recipes pay, and when to start again."""

from __future__ import annotations

import numpy as np

from gamete.algorithms.stage import Stage
from gamete.backends.state import State

INTERVAL = 8
# The part of the children that is shared equally, so that no recipe is written off.
_EXPLORED = 0.2
# What is left of the counts after each interval.
_MEMORY = 0.9
# Imagined tries at the average success rate, which steady the estimate of a little-used recipe.
_PRIOR = 4


def adapts(stage: Stage) -> bool:
    return len(stage.recipes) > 1 or stage.restart_after > 0


def forget(stage: Stage, state: State, rows: np.ndarray) -> None:
    state.shares[rows] = 1 / len(stage.recipes)
    state.tries[rows] = state.wins[rows] = 0


def adapt(stage: Stage, state: State, rows: np.ndarray, generation: int) -> None:
    if (count := len(stage.recipes)) > 1:
        tries, wins = state.tries[rows, :count], state.wins[rows, :count]
        average = (wins.sum(axis=1, keepdims=True) + 1e-9) / (tries.sum(axis=1, keepdims=True) + 1)
        rates = (wins + _PRIOR * average) / (tries + _PRIOR)
        state.shares[rows, :count] = _EXPLORED / count + (1 - _EXPLORED) * rates / rates.sum(
            axis=1, keepdims=True
        )
        state.tries[rows, :count], state.wins[rows, :count] = _MEMORY * tries, _MEMORY * wins
    if stage.restart_after:
        _restart_stalled(stage, state, rows, generation)


def _restart_stalled(stage: Stage, state: State, rows: np.ndarray, generation: int) -> None:
    """A run starts afresh when its leader has stood still for long, or for a fifth of that in a
    population whose scores are all alike. Its best ever stays on record, out of the population."""
    leaders = state.leader[rows]
    scores = state.scores[rows, leaders, 0]
    violations = state.violations[rows, leaders] if state.violations.size else np.zeros(len(rows))
    before, violated, since = state.watch[rows].T
    with np.errstate(all="ignore"):
        moved = (np.abs(scores - before) > 1e-12 * np.abs(scores)) | (violations != violated)
        moved |= np.isnan(before) & ~np.isnan(scores)
        alike = np.abs(state.summary[rows, 1] - scores) <= 1e-9 * np.abs(scores)
    stalled = ~moved & ((generation - since) * (1 + 4 * alike) >= stage.restart_after)
    renewed = moved | stalled
    state.watch[rows[renewed]] = np.column_stack(
        [scores, violations, np.full(len(rows), generation)]
    )[renewed]
    if stalled.any():
        state.fresh[rows[stalled]] = True
        forget(stage, state, rows[stalled])
