"""What a run learns about itself: which recipes pay, and when to start again."""

from __future__ import annotations

import numpy as np

from gamete.algorithms.stage import Stage
from gamete.backends.state import State

INTERVAL = 8


def adapts(stage: Stage) -> bool:
    return len(stage.recipes) > 1 or stage.restart_after > 0


def forget(stage: Stage, state: State, rows: np.ndarray) -> None:
    state.shares[rows] = 1 / len(stage.recipes)
    state.tries[rows] = state.gains[rows] = 0


def adapt(stage: Stage, state: State, rows: np.ndarray, generation: int) -> None:
    pass
