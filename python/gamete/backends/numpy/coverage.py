"""Choosing points that cover a front, by the shifted distance of Li, Yang and Liu (2014)."""

import numpy as np

from gamete.backends.costs import LARGEST
from gamete.backends.numpy.linear import sum_rows
from gamete.backends.numpy.pareto import fronts, pareto_order

# The work is quadratic, so more points than this go by crowding.
_MOST_POINTS = 2048


def _gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each point and other, the square of how far the point must worsen to be dominated."""
    squares = np.zeros((len(points), len(others)))
    for own, theirs in zip(points.T, others.T):
        squares += np.maximum(theirs - own[:, None], 0) ** 2
    return squares


def _scaled(costs: np.ndarray) -> np.ndarray:
    """Nine in ten values come to lie within 0 and 1."""
    costs = costs.clip(-1e300, 1e300)
    low, most, high = np.sort(costs, axis=0)[[0, len(costs) * 9 // 10, -1]]
    ranges = np.where(most > low, most - low, high - low)
    with np.errstate(all="ignore"):
        return np.where(ranges > 0, np.minimum((costs - low) / ranges, 1e100), 0)


def _choose(costs: np.ndarray, violations: np.ndarray, keep: int) -> np.ndarray:
    """Marks whole fronts, and then as much of the next as there is room for."""
    levels = fronts(costs, violations)
    order = levels.argsort(kind="stable")
    last = order[keep - 1]
    order = order[: keep if violations[last] > 0 else (levels <= levels[last]).sum()]
    kept, points = np.zeros(len(costs), np.bool_), _scaled(costs[order])
    kept[order], gaps = True, _gaps(points, points)
    np.fill_diagonal(gaps, np.inf)
    # The ends of the front go last, or it would shrink.
    ends = (points.T + 1e-3 * sum_rows(points.T)).argmin(axis=1)
    gaps[ends], gaps[ends, ends] = np.inf, 1e150 * 1e150
    gaps[levels[order] < levels[last]] = np.inf
    for _ in range(len(order) - keep):
        point = gaps.argmin() // len(order)
        kept[order[point]], gaps[point], gaps[:, point] = False, np.inf, np.inf
    return kept


def coverage_order(costs: np.ndarray, violations: np.ndarray, keep: int) -> np.ndarray:
    if len(costs) > _MOST_POINTS:
        return pareto_order(costs, violations)
    # Rows with no score have larger violations than this, and stay last under every tolerance.
    anything, order = LARGEST / 4, np.arange(len(costs))
    infeasible = np.sort(violations[(violations > 0) & (violations <= anything)])
    each, first = keep * 2 // 5 * bool(len(infeasible)), 0
    tiers = [(keep - 2 * each, 0.0)]
    if each:
        tiers += [(each, infeasible[len(infeasible) * 2 // 5]), (each, anything)]
    for count, tolerance in tiers:
        rows, first = order[first:], first + count
        kept = _choose(
            costs[rows], np.where(violations[rows] > tolerance, violations[rows], 0), count
        )
        rows[:] = rows[(~kept).argsort(kind="stable")]
    # Early places win more tournaments. With nothing feasible, small violations may be a trap.
    if violations.min() > 0:
        order[keep - 2 * each : keep] = np.roll(order[keep - 2 * each : keep], each)
    return order


def pick_by_gaps(points: np.ndarray, given: np.ndarray, count: int) -> np.ndarray:
    chosen, gaps = given.tolist(), np.full(len(points), np.inf)
    for pick in range(count):
        if pick == len(chosen):
            chosen.append(gaps.argmax())
        np.minimum(gaps, _gaps(points, points[chosen[pick], None])[:, 0], out=gaps)
        gaps[chosen[pick]] = -1
    return np.array(chosen, np.int64)
