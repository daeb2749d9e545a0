"""The textbook GA as a NumPy user would write it, free to draw its random numbers as it likes."""

import numpy as np


def _bits(rng, work, mothers, fathers, crossed):
    swapped = rng.integers(2, size=mothers.shape, dtype=bool)
    if work.one_point:
        swapped = np.arange(work.genes) >= rng.integers(1, work.genes, (len(mothers), 1))
    changes = (mothers ^ fathers) & swapped & crossed
    children = np.concatenate([mothers ^ changes, fathers ^ changes])
    children.flat[_mutated(rng, work, children)] ^= True
    return children


def _reals(rng, work, mothers, fathers, crossed):
    low, high = np.transpose(work.space.bounds)
    draws = rng.random(mothers.shape)
    spread = np.where(draws < 0.5, 2 * draws, 0.5 / (1 - draws)) ** (1 / 16)
    spread = np.where(crossed & rng.integers(2, size=draws.shape, dtype=bool), spread, 1)
    middle, reach = (mothers + fathers) / 2, spread * (mothers - fathers) / 2
    children = np.concatenate([middle + reach, middle - reach])
    places = _mutated(rng, work, children)
    draws = rng.uniform(-1, 1, len(places))
    steps = np.sign(draws) * (1 - np.abs(draws) ** (1 / 21))
    children.flat[places] += steps * (high - low)[places % work.genes]
    return children.clip(low, high)


def _mutated(rng, work, children):
    """Drawing only the places is much faster than drawing a number for every gene."""
    return rng.integers(children.size, size=rng.binomial(children.size, work.gene_rate))


def _orders(rng, work, mothers, fathers, crossed):
    first, second = np.concatenate([mothers, fathers]), np.concatenate([fathers, mothers])
    places, rows = np.arange(work.genes), np.arange(len(first))[:, None]

    def stretches():
        start, end = np.sort(rng.integers(work.genes, size=(2, len(first), 1)), axis=0)
        return (start <= places) & (places <= end), start + end - places

    kept = stretches()[0] | ~np.concatenate([crossed, crossed])
    taken = np.empty_like(kept)
    taken[rows, first] = kept
    first[~kept] = second[~taken[rows, second]]
    inverted, mirrored = stretches()
    return first[rows, np.where(inverted, mirrored, places)]


def _first_population(rng, work):
    shape = (work.population, work.genes)
    if work.family == "bits":
        return rng.integers(2, size=shape, dtype=bool)
    if work.family == "numbers":
        return rng.uniform(*np.transpose(work.space.bounds), shape)
    return rng.permuted(np.broadcast_to(np.arange(work.genes), shape), axis=1)


def in_plain_numpy(work, generations, seed=0):
    breed = {"bits": _bits, "numbers": _reals, "permutation": _orders}[work.family]
    size = work.population

    def run():
        rng = np.random.default_rng(seed)
        population = _first_population(rng, work)
        scores = work.fitness(population)
        for _ in range(generations):
            entrants = rng.integers(size, size=(size, 3))
            parents = population[entrants[np.arange(size), scores[entrants].argmin(axis=1)]]
            crossed = rng.random((size // 2, 1)) < work.crossover_rate
            children = breed(rng, work, parents[::2], parents[1::2], crossed)
            children[0] = population[scores.argmin()]
            population, scores = children, work.fitness(children)
        return scores.min()

    return run
