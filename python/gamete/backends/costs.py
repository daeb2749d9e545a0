"""Scores as costs: lower is better, and NaN becomes +inf, behind even an infinite score."""

from __future__ import annotations

import sys

import numpy as np

LARGEST = sys.float_info.max


def costs_of(scores: np.ndarray, maximize: bool) -> np.ndarray:
    costs: np.ndarray = np.fmin(np.minimum(-scores if maximize else scores, LARGEST), np.inf)
    return costs


def violations_of(scores: np.ndarray, violations: np.ndarray | float) -> np.ndarray:
    """Violations to sort by first (Deb, 2000): a failed evaluation is behind any."""
    return np.where(np.isnan(scores), np.inf, np.minimum(violations, LARGEST))


def order_by_merit(
    scores: np.ndarray, violations: np.ndarray | float, maximize: bool
) -> np.ndarray:
    """Along the last axis, best first; ties keep their order."""
    order: np.ndarray = np.lexsort((costs_of(scores, maximize), violations_of(scores, violations)))
    return order
