"""How many evaluations the final check takes. They are set aside from the budget."""

import numpy as np

FINALISTS = 16
# The most fresh scores that are averaged, and the most points of a front that are scored again.
MOST_REPEATS, MOST_POINTS = 32, 100


def play_off_rounds(spent: np.ndarray | int) -> np.ndarray:
    return np.asarray(np.clip(spent // 1000, 0, MOST_REPEATS))


def repeats(spent: np.ndarray | int) -> np.ndarray:
    """The fresh scores of a noisy search's answer, after this many evaluations."""
    return np.asarray(np.clip(spent // 50, 1, MOST_REPEATS))


def evaluations_needed(budget: int, noisy: bool, objectives: int) -> int:
    if objectives > 1:
        return max(1, min(budget // (10 if noisy else 20), MOST_POINTS * (8 if noisy else 1)))
    return int(play_off_rounds(budget) * FINALISTS + repeats(budget)) if noisy else 1
