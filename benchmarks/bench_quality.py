"""What the defaults find with no setting but a budget: the median of nine seeds.

Peers run their usual GA at a population of 100; pymoo, which is slow, has three seeds.
"""

import functools

import numpy as np
import pytest

import gamete as gm
import tasks
from contenders import Workload, in_genoxide, in_pymoo

TASKS = {
    "rastrigin": (lambda: tasks.landscape("rastrigin", 30), 100_000),
    **{
        f"{name}-{budget}": (lambda name=name: tasks.nist(name), budget)
        for name in ("Misra1a", "Rat43", "MGH09")
        for budget in (30_000, 15_000)
    },
    "berlin52": (lambda: tasks.tour("berlin52"), 500_000),
    "kroA100": (lambda: tasks.tour("kroA100"), 500_000),
    "ta011": (lambda: tasks.flow_shop("ta011"), 200_000),
    "ta041": (lambda: tasks.flow_shop("ta041"), 200_000),
    "knapsack": (lambda: tasks.knapsack("1_1000"), 200_000),
}
# With no floor: to show where the default is strong, and where it is not.
LANDSCAPES = [
    *((name, 10, True, 20_000) for name in tasks.LANDSCAPES),
    ("rastrigin", 30, True, 100_000),
    ("ellipsoid", 100, False, 100_000),
    ("rosenbrock", 2, False, 100),
]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def by_gamete(task, budget, seed):
    options = {"constraints": task.constraints, "evaluations": budget, "vectorized": True}
    result = gm.minimize(task.fitness, task.space, seed=seed, **options)
    return result.fun if result.success else np.inf


def by_scipy(task, budget, seed):
    from scipy.optimize import differential_evolution

    generations = budget // (15 * len(task.space.bounds)) - 1
    options = {"tol": 0, "polish": False, "vectorized": True, "updating": "deferred", "seed": seed}
    return differential_evolution(
        lambda x: task.fitness(x.T), task.space.bounds, maxiter=generations, **options
    ).fun


def by_peer(library, **options):
    def search(task, budget, seed):
        work = Workload(task.space, task.fitness, constraints=task.constraints)
        return library(work, budget // 100 - 1, seed, **options)()

    return search


SEARCHES = {
    "native": by_gamete,
    "genoxide": by_peer(in_genoxide),
    "pymoo": by_peer(in_pymoo, distinct=True),
    "scipy": by_scipy,
}


@pytest.fixture
def median(quick):
    def median(contender, search):
        if quick and contender in ("pymoo", "scipy"):
            pytest.skip("takes too long")
        seeds = 1 if quick else 3 if contender == "pymoo" else 9
        return lambda: np.median([search(seed) for seed in range(seeds)])

    return median


@pytest.mark.parametrize("contender", SEARCHES)
@pytest.mark.parametrize("name", TASKS)
def test_excess_over_the_optimum(record, median, name, contender):
    task, budget = TASKS[name][0](), TASKS[name][1]
    if contender == "scipy" and not isinstance(task.space, gm.Reals):
        pytest.skip("takes only reals")
    search = median(contender, lambda seed: task.excess(SEARCHES[contender](task, budget, seed)))
    record(f"excess/{name}", contender, search)


@pytest.mark.parametrize("contender", ["native", "genoxide", "scipy"])
@pytest.mark.parametrize(("name", "genes", "rotated", "budget"), LANDSCAPES)
def test_other_landscapes(record, median, quick, name, genes, rotated, budget, contender):
    if quick:
        pytest.skip("takes too long")
    task = tasks.landscape(name, genes, rotated)
    search = median(contender, functools.partial(SEARCHES[contender], task, budget))
    record(f"landscape/{'rotated-' * rotated}{name}-{genes}", contender, search)


def test_sines(record, median):
    search = median("native", lambda seed: gm.solve(gm.problems.Sines(), seed=seed).fun - 1)
    record("excess/sines", "native", search)


@pytest.mark.parametrize("contender", ["native", "native, half budget", "genoxide", "pymoo"])
@pytest.mark.parametrize("name", ["zdt1", "zdt2", "zdt3", "dtlz2"])
def test_hypervolume(record, quick, name, contender):
    """After 25,000 evaluations, up to 1.1 in every objective."""
    from pymoo.indicators.hv import HV
    from pymoo.problems import get_problem

    source = get_problem(name)
    problem, volume = gm.interop.from_pymoo(source), HV(np.full(source.n_obj, 1.1))
    work = Workload(problem.space, problem.fitness, objectives=source.n_obj)

    def search(seed):
        if contender == "pymoo":
            return volume(in_pymoo(work, 249, seed, distinct=True)())
        if contender == "genoxide":
            return volume(np.array(in_genoxide(work, 249, seed)()))
        budget = 25_000 if contender == "native" else 12_500
        return volume(gm.solve(problem, evaluations=budget, seed=seed).fun)

    seeds = 1 if quick else 9
    record(f"hypervolume/{name}", contender, lambda: np.median(list(map(search, range(seeds)))))
