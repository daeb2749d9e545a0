"""NSGA-III's survival (Deb and Jain, 2014): the last front is spread over reference directions."""

import functools
import itertools
import math

import numpy as np

from gamete.backends.costs import LARGEST, costs_of, violation_keys
lazy from gamete.backends.ga_arrays import Offspring, Plan, State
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
    most = min(population, _MOST_DIRECTIONS)
    points = _lattice(objectives, most)
    # A coarse lattice lies wholly on the boundary, so a second one is shrunk into the middle.
    if not (points > 0).all(axis=1).any() and most - len(points) >= objectives:
        points = np.vstack(
            [points, (_lattice(objectives, most - len(points)) + 1 / objectives) / 2]
        )
    directions: np.ndarray = points / np.linalg.norm(points, axis=1, keepdims=True)
    return directions


def _normalised(costs: np.ndarray, leading: np.ndarray) -> np.ndarray:
    """Moves the ideal point to 0, and the plane through the extreme points to intercepts of 1."""
    finite = np.abs(costs) < LARGEST
    low = costs.min(axis=0, where=finite, initial=LARGEST) / 2
    high = costs.max(axis=0, where=finite, initial=-LARGEST) / 2
    shifted = np.clip(costs / 2, np.minimum(low, high), high) - np.minimum(low, high)
    shifted /= np.maximum(shifted.max(axis=0), 1e-300)
    front = shifted[leading]
    # Values that are nearly 0 count as 0, or a far outlier on an axis would be its extreme.
    snapped = np.where(front < 1e-3, 0, front)
    weights = np.where(np.eye(costs.shape[1]), 1, 1e6)
    extremes = front[[(snapped * weight).max(axis=1).argmin() for weight in weights]]
    scales = np.zeros(costs.shape[1])
    if abs(np.linalg.det(extremes)) > 1e-30:
        scales = np.linalg.solve(extremes, np.ones(len(extremes)))
    if not ((scales > 0) & (scales < 1e6)).all():
        scales = 1 / np.maximum(front.max(axis=0), 1e-6)
    normalised: np.ndarray = shifted * np.maximum(scales, 1)
    return normalised


def _order(
    backend: Backend, costs: np.ndarray, violations: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    size = len(costs) // 2
    fronts = backend.fronts(costs, violations)
    last = np.partition(fronts, size - 1)[size - 1]
    contenders = np.flatnonzero(fronts <= last)
    points = _normalised(costs[contenders], fronts[contenders] == 0)
    directions = reference_directions(costs.shape[1], size)
    blocks = np.array_split(points, len(points) // 512 + 1)
    niches = np.concatenate(
        [np.einsum("ik,jk->ij", block, directions).argmax(axis=1) for block in blocks]
    )
    distances = (points**2).sum(axis=1) - (points * directions[niches]).sum(axis=1) ** 2

    # Filling the emptiest niche again and again admits each by its turn within its niche:
    # earlier fronts first, then the nearest to an empty niche's direction, then any.
    nearest = np.lexsort((distances, fronts[contenders], niches))
    luck = rng.random(len(contenders))
    luck[nearest[np.unique(niches[nearest], return_index=True)[1]]] = -1
    queue = np.lexsort((luck, fronts[contenders], niches))
    turns = np.zeros(len(costs))
    turns[contenders[queue]] = np.arange(len(queue)) - np.searchsorted(niches[queue], niches[queue])
    order: np.ndarray = np.lexsort((rng.random(len(costs)), turns, fronts))
    return order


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
        offspring.order[slot] = _order(
            backend,
            costs_of(scores),
            violation_keys(scores[:, 0], violations),
            np.random.default_rng([int(state.keys[run]), int(state.generation[run])]),
        )
