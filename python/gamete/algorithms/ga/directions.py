"""NSGA-III's survival (Deb and Jain, 2014): the last front is spread over reference directions."""

import functools
import itertools
import math

import numpy as np

from gamete.backends.costs import costs_of, violation_keys
from gamete.backends.ga_arrays import Offspring, Plan, State
from gamete.backends.geometry import finite
lazy from gamete.backends.protocol import Backend

# With more, associating individuals with directions would take time quadratic in the population.
_MOST_DIRECTIONS = 2000


def _lattice(objectives: int, most: int) -> np.ndarray:
    """Das and Dennis's (1998) finest even lattice on the simplex with at most `most` points."""
    divisions = 1
    while math.comb(objectives + divisions, divisions + 1) <= most:
        divisions += 1
    picks = np.array(list(itertools.combinations_with_replacement(range(objectives), divisions)))
    points = np.zeros((len(picks), objectives))
    np.add.at(points, (np.arange(len(picks))[:, None], picks), 1 / divisions)
    return points


@functools.lru_cache(maxsize=8)
def reference_directions(objectives: int, population: int) -> np.ndarray:
    """A unit column each. The last is repeated to fill the kernel's last vector."""
    most = min(population, _MOST_DIRECTIONS)
    points = _lattice(objectives, most)
    # A coarse lattice lies wholly on the boundary, so a second one is shrunk into the middle.
    if not (points > 0).all(axis=1).any() and most - len(points) >= objectives:
        inner = (_lattice(objectives, most - len(points)) + 1 / objectives) / 2
        points = np.vstack([points, inner])
    columns = np.pad(points, ((0, -len(points) % 8), (0, 0)), "edge").T
    return np.ascontiguousarray(columns / np.sqrt(functools.reduce(np.add, columns**2)))


def _plane_through(points: np.ndarray) -> np.ndarray:
    """The reciprocals of its intercepts, by Gauss and Jordan. LAPACK rounds by processor."""
    rows = np.column_stack([points, np.ones(len(points))])
    with np.errstate(all="ignore"):
        for k in range(len(rows)):
            pivot = rows[k] / rows[k, k]
            rows -= rows[:, k, None] * pivot
            rows[k] = pivot
    return rows[:, -1]


def _normalised(costs: np.ndarray, leading: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Moves the ideal point to 0, and the plane through the extreme points to intercepts of 1.
    `corners` has each objective's extreme point so far and then the ideal one, and is updated."""
    known = corners[:-1][~np.isnan(corners[:-1, 0])]
    columns = finite(np.concatenate([known, costs])).T.copy()
    ideal = np.fmin(columns.min(axis=1), corners[-1] / 2)
    shifted = columns - ideal[:, None]
    rivals = np.flatnonzero(np.concatenate([np.ones(len(known), np.bool_), leading]))
    front = shifted.take(rivals, axis=1)
    # The extremes so far give the scale, unless they have collapsed onto each other.
    worst = np.maximum(front.max(axis=1), np.maximum(1e-6 * shifted.max(axis=1), 1e-300))
    units = shifted[:, : len(known)].max(axis=1, initial=0)
    units = np.where(units > 1e-3 * worst, units, worst)
    front /= units[:, None]
    # Values that are nearly 0 count as 0, or a far outlier on an axis would be its extreme.
    snapped = np.where(front < 1e-3, 0, front)
    weights = np.where(np.eye(len(ideal)), 1, 1e6)[..., None]
    extremes = [(snapped * weight).max(axis=0).argmin() for weight in weights]
    corners[:-1], corners[-1] = 2 * columns[:, rivals[extremes]].T, 2 * ideal
    scales = _plane_through(front[:, extremes].T)
    if not ((scales > 0) & (scales < 1e6)).all():
        scales = units / worst
    scales = np.maximum(scales, units / np.maximum(shifted.max(axis=1), units))
    points: np.ndarray = (shifted[:, len(known) :] / units[:, None] * scales[:, None]).T.copy()
    return points


def _associate(
    backend: Backend, points: np.ndarray, population: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's niche, its depth along that direction, and its squared distance from it."""
    directions = reference_directions(points.shape[1], population)
    niches = backend.nearest_rays(points, directions)
    own = directions.take(niches, axis=1)
    depths = functools.reduce(np.add, points.T * own)
    return niches, depths, functools.reduce(np.add, (points.T - depths * own) ** 2)


def _first_of_each(niches: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The first place of the lowest key in each niche."""
    lowest = np.full(niches.max() + 1, np.inf)
    np.minimum.at(lowest, niches, keys)
    places = np.flatnonzero(keys == lowest[niches])
    return places.take(np.unique(niches[places], return_index=True)[1])


def best_by_direction(backend: Backend, costs: np.ndarray, population: int) -> np.ndarray:
    """For each direction, the point of a front that is nearest both to it and to the ideal one."""
    corners, everyone = (
        np.full((costs.shape[1] + 1, costs.shape[1]), np.nan),
        np.ones(len(costs), np.bool_),
    )
    for _ in range(2):  # The first pass finds the scale for the second.
        points = _normalised(costs, everyone, corners)
    niches, depths, distances = _associate(backend, points, population)
    return _first_of_each(niches, depths + 5 * np.sqrt(distances))


def _order(
    backend: Backend,
    costs: np.ndarray,
    violations: np.ndarray,
    corners: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    size = len(costs) // 2
    fronts = backend.fronts(costs, violations)
    last = np.partition(fronts, size - 1)[size - 1]
    contenders = rng.permutation(np.flatnonzero(fronts <= last))
    if violations[contenders].max() > 0:
        return fronts.argsort(kind="stable")
    contenders = contenders[fronts[contenders].argsort(kind="stable")]
    levels = fronts[contenders]
    points = _normalised(costs.take(contenders, axis=0), levels == 0, corners)
    niches, _, distances = _associate(backend, points, size)

    # Filling the emptiest niche again and again admits each by its turn within its niche:
    # earlier fronts first, then the nearest to an empty niche's direction, then any.
    keys = (2 * niches + 1).astype(np.uint16)
    keys[_first_of_each(niches, np.where(levels < last, -1, distances))] -= 1
    queue = keys.argsort(kind="stable")
    counts = np.bincount(niches)
    turns = np.empty(len(queue), np.int64)
    turns[queue] = np.arange(len(queue)) - (counts.cumsum() - counts).repeat(counts)
    turns = np.where(levels < last, 0, np.minimum(turns + 1, 2**16 - 1)).astype(np.uint16)
    return np.concatenate([contenders[turns.argsort(kind="stable")], np.flatnonzero(fronts > last)])


def order_by_directions(
    backend: Backend, plan: Plan, state: State, offspring: Offspring, active: np.ndarray
) -> None:
    size = plan.population
    for slot, run in enumerate(active.tolist()):
        if state.restarting[run]:
            continue
        # Under noise, the individuals' new scores are in the offspring.
        rows, individuals = slice(slot * plan.width, (slot + 1) * plan.width), 2 * size - plan.width
        scores = np.concatenate([offspring.scores[rows], state.scores[run, :individuals]])
        violations = np.concatenate(
            [offspring.violations[rows], state.violations[run, :individuals]]
        )
        if plan.noisy:
            state.corners[run] = np.nan  # The most extreme scores ever are mostly luck.
        offspring.order[slot] = _order(
            backend,
            costs_of(scores),
            violation_keys(scores[:, 0], violations),
            state.corners[run],
            np.random.default_rng([int(state.keys[run]), int(state.generation[run])]),
        )
