"""Scores as costs: lower is better, and NaN becomes +inf, behind even an infinite score."""

import sys

import numpy as np

LARGEST = sys.float_info.max


def costs_of(scores: np.ndarray, maximize: bool = False) -> np.ndarray:
    costs: np.ndarray = np.fmin(np.minimum(-scores if maximize else scores, LARGEST), np.inf)
    return costs


def violation_keys(scores: np.ndarray, violations: np.ndarray | float) -> np.ndarray:
    """What to sort by first (Deb, 2000). A genome with no score comes after all others. If a
    precondition rejected it, its violation still orders it among its kind."""
    with np.errstate(all="ignore"):
        rejected = LARGEST / 4 * (2 + np.divide(violations, 1 + violations))
    unscored = np.where((violations > 0) & (violations < np.inf), rejected, np.inf)
    return np.where(np.isnan(scores), unscored, np.minimum(violations, LARGEST / 4))


def order_by_merit(scores: np.ndarray, violations: np.ndarray | float) -> np.ndarray:
    """Along the last axis, best first; ties keep their order."""
    order: np.ndarray = np.lexsort((costs_of(scores), violation_keys(scores, violations)))
    return order


def beats(
    scores: np.ndarray, violations: np.ndarray, rivals: np.ndarray, rival_violations: np.ndarray
) -> np.ndarray:
    """Where the first of two scored genomes is strictly the better."""
    own, other = violation_keys(scores, violations), violation_keys(rivals, rival_violations)
    better: np.ndarray = (own < other) | ((own == other) & (costs_of(scores) < costs_of(rivals)))
    return better
