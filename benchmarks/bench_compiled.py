"""Whole searches on a compiled fitness, per evaluation."""

import time

import numba
import numpy as np
import pytest

import gamete as gm

CITIES = np.random.default_rng(0).uniform(0, 1000, (100, 2))
DISTANCES = np.linalg.norm(CITIES[:, None] - CITIES, axis=2)
BOUNDS = [(-5.12, 5.12)] * 30


@numba.njit
def tour_length(order, distances):
    total = distances[order[-1], order[0]]
    for k in range(1, len(order)):
        total += distances[order[k - 1], order[k]]
    return total


@numba.njit
def measure_tours(orders, distances, count):
    total = 0.0
    for k in range(count):
        total += tour_length(orders[k % 16], distances)
    return total


@numba.njit
def rastrigin(x):
    total = 10.0 * len(x)
    for gene in x:
        total += gene * gene - 10 * np.cos(2 * np.pi * gene)
    return total


@numba.njit
def delayed_rastrigin(x, steps):
    delay = x[0]
    for _ in range(steps):
        delay = np.sqrt(abs(delay) + 1)
    return rastrigin(x) + 1e-300 * delay


def steps_for(seconds):
    def once():
        began = time.perf_counter()
        delayed_rastrigin(np.zeros(30), 100_000)
        return time.perf_counter() - began

    return round(100_000 * seconds / min(once() for _ in range(10)))


def search(fitness, space, threads=1, **options):
    """A call that gives its number of evaluations."""
    fitness = gm.compiled(fitness)
    return lambda: gm.minimize(fitness, space, seed=0, threads=threads, **options).nfev


@pytest.mark.parametrize("contender", ["native", "fitness alone"])
def test_tour(clock, contender):
    count, orders = 1_000_000, np.random.default_rng(0).random((16, 100)).argsort()

    def alone():
        measure_tours(orders, DISTANCES, count)
        return count

    whole = search(tour_length, gm.Permutation(100), args=(DISTANCES,), evaluations=count)
    run = whole if contender == "native" else alone
    clock("compiled/tour", contender, run, run(), seconds=3)


@pytest.mark.parametrize("contender", ["native", "genoxide"])
def test_rastrigin(clock, contender):
    """Against differential evolution on that library's built-in function."""
    run = search(rastrigin, gm.Reals(BOUNDS), algorithm=gm.GA(), evaluations=50_000)
    if contender == "genoxide":
        import genoxide as gx
        from genoxide.problems import Rastrigin

        def run():
            algorithm = gx.De(gx.Real(BOUNDS), objective="minimize", seed=0)
            return algorithm.run(Rastrigin(30), evaluations=50_000).evaluations

    clock("compiled/rastrigin", contender, run, run())


@pytest.fixture(scope="module")
def steps():
    return steps_for(20e-6)


@pytest.mark.parametrize("contender", ["native", "1 thread"])
def test_two_threads(clock, steps, contender):
    """The fitness takes 20 microseconds."""
    threads = 2 if contender == "native" else 1
    run = search(delayed_rastrigin, gm.Reals(BOUNDS), threads, args=(steps,), evaluations=30_000)
    clock("compiled/two-threads", contender, run, run(), seconds=3)
