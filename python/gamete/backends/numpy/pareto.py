"""Non-dominated sorting and crowding (Deb, Pratap, Agarwal and Meyarivan, 2002)."""

import bisect

import numpy as np

from gamete.backends.costs import LARGEST

_BLOCK = 64


def fronts(costs: np.ndarray, violations: np.ndarray) -> np.ndarray:
    found = np.empty(len(costs), np.int64)
    infeasible = violations > 0
    feasible = np.flatnonzero(~infeasible)
    order = feasible[np.lexsort(costs[feasible].T[::-1])]
    ordered = costs[order]
    distinct = np.ones(len(order), np.bool_)
    distinct[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    # In this order no row dominates an earlier one, so the first objective needs no more tests.
    place = _place_two if costs.shape[1] == 2 else _place_many
    levels = place(ordered[distinct, 1:])
    found[order] = levels[distinct.cumsum() - 1]
    by_violation = np.unique(violations[infeasible], return_inverse=True)[1]
    found[infeasible] = levels.max(initial=-1) + 1 + by_violation
    return found


def first_front(costs: np.ndarray) -> np.ndarray:
    order, marks = np.lexsort(costs.T[::-1]), np.zeros(len(costs), np.bool_)
    # In this order, only an earlier row can dominate or equal one.
    rest, kept = costs[order, 1:], np.zeros((0, costs.shape[1] - 1))
    for begin in range(0, len(rest), _BLOCK):
        block = rest[begin : begin + _BLOCK]
        rivals = np.concatenate([kept, block])
        beaten = np.tri(len(block), len(rivals), len(kept) - 1, np.bool_)
        for own, theirs in zip(block.T, rivals.T):
            beaten &= theirs <= own[:, None]
        marks[order[begin : begin + _BLOCK]] = free = ~beaten.any(axis=1)
        kept = np.concatenate([kept, block[free]])[-1 if rest.shape[1] == 1 else 0 :]
    _, firsts, groups = np.unique(costs, axis=0, return_index=True, return_inverse=True)
    return np.where(marks[firsts], firsts, -1).take(groups.ravel())


def _place_two(rest: np.ndarray) -> np.ndarray:
    lowest: list[float] = []
    levels = []
    for cost in rest[:, 0].tolist():
        level = bisect.bisect_right(lowest, cost)
        lowest[level : level + 1] = [cost]
        levels.append(level)
    return np.array(levels, np.int64)


def _place_many(rest: np.ndarray) -> np.ndarray:
    """A row lies one front behind the deepest that dominates it. Blocks keep memory linear."""
    levels, columns = np.zeros(len(rest), np.int32), np.ascontiguousarray(rest.T)
    for begin in range(0, len(rest), _BLOCK):
        end = min(begin + _BLOCK, len(rest))
        dominated = np.ones((end - begin, end), np.bool_)
        for column in columns:
            dominated &= column[:end] <= column[begin:end, None]
        within, own = np.tril(dominated[:, begin:], -1), levels[begin:end]
        own[:] = (dominated[:, :begin] * (levels[:begin] + 1)).max(axis=1, initial=0)
        while ((deeper := (within * (own + 1)).max(axis=1)) > own).any():
            np.maximum(own, deeper, out=own)
    return levels.astype(np.int64)


def crowding(costs: np.ndarray, fronts: np.ndarray) -> np.ndarray:
    distances = np.zeros(len(costs))
    sizes = np.bincount(fronts)
    sizes = sizes[sizes > 0]
    lasts = sizes.cumsum() - 1
    firsts = lasts - sizes + 1
    for column in costs.T if len(costs) else ():
        order = np.lexsort((column, fronts))
        values = column[order]
        # Infinite costs count as the nearest finite one; halves keep differences finite.
        halves = np.where(np.abs(values) < LARGEST, 0.5 * values, np.nan)
        low = np.repeat(np.fmin.reduceat(halves, firsts), sizes)
        high = np.repeat(np.fmax.reduceat(halves, firsts), sizes)
        halves = np.clip(0.5 * values, low, high)
        gaps = np.zeros(len(costs))
        with np.errstate(over="ignore"):  # Only across the end of a front, which is overwritten.
            np.divide(
                np.roll(halves, -1) - np.roll(halves, 1), high - low, out=gaps, where=high > low
            )
        # An objective that is constant over a front says nothing about it.
        gaps[firsts] = gaps[lasts] = np.where(
            (values[firsts] != values[lasts]) | (sizes < 3), np.inf, 0
        )
        distances[order] += gaps
    return distances


def pareto_order(costs: np.ndarray, violations: np.ndarray) -> np.ndarray:
    levels = fronts(costs, violations)
    order: np.ndarray = np.lexsort((-crowding(costs, levels), levels))
    return order
