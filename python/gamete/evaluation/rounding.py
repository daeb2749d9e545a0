"""Telling a changed score from one that was rounded differently."""

import numpy as np

from gamete.batches import Scores


def _differs(fresh: np.ndarray, kept: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """By more than rounding, which near zero is judged against `scale`, a typical value."""
    with np.errstate(all="ignore"):
        # Values that single precision holds exactly were probably computed in it.
        single = (
            (fresh.astype(np.float32) == fresh)
            & (kept.astype(np.float32) == kept)
            & (fresh != np.rint(fresh))
        )
        allowed = np.where(single, 1e-6, 1e-10) * np.abs(kept) + 1e-13 * scale
        close = (fresh == kept) | (np.isfinite(kept) & (np.abs(fresh - kept) <= allowed))
    different: np.ndarray = ~(close | np.isnan(fresh) | np.isnan(kept))
    return different


def have_changed(fresh: Scores, kept: Scores, history: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Marks the genomes with another score or violation. NaN, on either side, is no evidence."""
    if fresh.violations is kept.violations is None and (fresh.values == kept.values).all():
        return np.zeros(len(runs), np.bool_)
    # The first generation's best score stands for the size of the fitness's terms, up to 1.
    scale = np.fmin(np.abs(history[0, runs, :1]), 1) if history.ndim == 3 and len(history) else 1
    rows = (scores.values.reshape(len(runs), -1) for scores in (fresh, kept))
    changed = _differs(next(rows), next(rows), scale).any(axis=1)
    changed |= _differs(fresh.violated, kept.violated, 1e3)
    if fresh.constraints is not None and kept.constraints is not None:
        same_count = fresh.constraints.shape == kept.constraints.shape
        changed |= not same_count or _differs(fresh.constraints, kept.constraints, 1e3).any(axis=1)
    known: np.ndarray = changed & ~np.isnan(fresh.first) & ~np.isnan(kept.first)
    return known
