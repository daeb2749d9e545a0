"""Each library's searches behind one call: `search(task, evaluations, seed)` gives the best score.

All run on one thread and call the task's own fitness. A search that finds nothing feasible gives
infinity.
"""

import contextlib
import functools

import numpy as np

import gamete as gm
from contenders import Workload, in_pymoo


class Finished(Exception):
    """Ends any library's search from inside its fitness."""


class _BudgetSpent(Exception):
    """Ends a search that has no limit on its evaluations."""


def by_gamete(task, evaluations, seed, algorithm=None):
    result = gm.minimize(
        task.fitness,
        task.space,
        algorithm=algorithm,
        constraints=task.constraints,
        equalities=task.equalities,
        evaluations=evaluations,
        vectorized=True,
        seed=seed,
        threads=1,
    )
    return np.inf if result.violation > 0 else result.fun


def _run_genoxide(algorithm, task, evaluations):
    def constrained(batch):
        return task.fitness(batch).astype(float), task.violation(batch)

    fitness = constrained if task.constraints or task.equalities else task.fitness
    result = algorithm.run(fitness, evaluations=evaluations, batch=True)
    return np.inf if result.violation else result.best_fitness


def by_genoxide(kind, task, evaluations, seed, **settings):
    import genoxide as gx

    genome = gx.Real(task.space.bounds)
    algorithm = getattr(gx, kind)(genome, objective="minimize", seed=seed, **settings)
    return _run_genoxide(algorithm, task, evaluations)


def by_genoxide_cmaes(task, evaluations, seed, **settings):
    """Its first step is that of the other peers, a fifth of each range."""
    return by_genoxide("Cmaes", task, evaluations, seed, initial_step=0.2, **settings)


def by_l_bfgs_b(task, evaluations, seed):
    """With restarts. It reaches more targets with these tolerances than with its usual ones."""
    settings = {"memory": 20, "gradient_tolerance": 1e-8, "function_tolerance": 1e-14}
    return by_genoxide("Lbfgsb", task, evaluations, seed, restarts=10**6, **settings)


def by_l_shade(task, evaluations, seed):
    """It plans for its budget, as only the annealing below does too."""
    return by_genoxide("De", task, evaluations, seed, l_shade=evaluations)


def _moves_in_genoxide(task):
    """Its genome and its usual small change for the task's space, and the task on that genome."""
    import genoxide as gx

    space, genes = task.space, task.space.layout.genes
    if isinstance(space, gm.Subset):
        # It has no subsets, so the items with the lowest ranks in an order are the chosen ones.
        on_ranks = task._replace(fitness=lambda ranks: task.fitness(ranks < space.size))
        return gx.Permutation(genes), gx.SwapMutation(), on_ranks
    if isinstance(space, gm.Bits):
        return gx.Binary(genes), gx.BitFlip(rate=1 / genes), task
    if isinstance(space, gm.Symbols):
        return gx.Integer((0, space.alphabet - 1), genes), gx.UniformMutation(count=1), task
    return gx.Permutation(genes), getattr(gx, f"{task.move}Mutation")(), task


def by_genoxide_local_search(task, evaluations, seed, anneal=False):
    """Iterated local search, or annealing that cools to a thirtieth over the budget. Each step
    takes the best of 4 neighbours."""
    import genoxide as gx

    genes = task.space.layout.genes
    if anneal:
        # It needs a temperature. This one is near the effect of changing one gene.
        sample = gm.Run(task.space, gm.GA(100, elites=0), seed=seed).ask()
        first = max(float(np.std(task.fitness(sample))) / genes**0.5, 1e-3)
        settings = {"acceptance": gx.Annealing(2 * first, 30 ** (-4 / evaluations))}
    else:
        settings = {"restart": (10 * genes, 3)}
    genome, move, task = _moves_in_genoxide(task)
    settings |= {"neighbor": move, "neighbors": 4, "objective": "minimize", "seed": seed}
    return _run_genoxide(gx.LocalSearch(genome, **settings), task, evaluations)


def by_modcma(task, evaluations, seed, restarts="ipop", covariance="COVARIANCE"):
    """Active CMA-ES in C++, with its fastest sampler."""
    from modcma import c_maes

    low, high = np.transpose(task.space.bounds).astype(float)
    settings = c_maes.preset(
        restarts,
        len(low),
        active=True,
        matrix_adaptation=covariance,
        bound_correction="SATURATE",
        center_placement="UNIFORM",
        fast_sampling=True,
        budget=evaluations,
        sigma0=0.2 * np.mean(high - low),
        lb=low,
        ub=high,
        seed=seed + 1,
    )
    search = c_maes.ModularCMAES(settings)
    search.run(task.fitness, vectorized=True)
    return search.p.stats.global_best.y


def by_pycma(task, evaluations, seed, **options):
    """With IPOP restarts, on genes scaled to their ranges."""
    import cma

    low, high = np.transpose(task.space.bounds)
    rng = np.random.default_rng(seed)
    options |= {"bounds": [0, 1], "maxfevals": evaluations, "seed": seed + 1, "verbose": -9}
    best = [np.inf]

    def scaled(points):
        scores = task.fitness(low + np.array(points) * (high - low))
        best[0] = min(best[0], scores.min())
        return scores.tolist()

    start = functools.partial(rng.uniform, 0.1, 0.9, len(low))
    options |= {"eval_final_mean": False, "verb_log": 0}
    cma.fmin2(None, start, 0.2, options, restarts=9, parallel_objective=scaled)
    return best[0]


def by_scipy(task, evaluations, seed):
    from scipy.optimize import differential_evolution

    generations = evaluations // (15 * len(task.space.bounds)) - 1
    options = {"tol": 0, "polish": False, "vectorized": True, "updating": "deferred", "seed": seed}
    return differential_evolution(
        lambda x: task.fitness(x.T), task.space.bounds, maxiter=generations, **options
    ).fun


def by_slsqp(task, evaluations, seed):
    """SciPy's sequential quadratic programming, from random starts until the budget is spent. A
    point's score and constraints count as one evaluation."""
    from scipy.optimize import minimize

    rng, spent, best = np.random.default_rng(seed), 0, np.inf

    @functools.lru_cache(4 * len(task.space.bounds))
    def values(*genes):
        nonlocal spent, best
        if (spent := spent + 1) > evaluations:
            raise _BudgetSpent
        batch = np.array([genes])
        score = task.fitness(batch)[0]
        if score < best and task.violation(batch)[0] == 0:
            best = score
        # SciPy wants values of at least 0, and may miss by a rounding error without the margin.
        slack = -1e-8 - task.constraints(batch)[0] if task.constraints else np.empty(0)
        return score, slack, task.equalities(batch)[0] if task.equalities else np.empty(0)

    settings = {"method": "SLSQP", "bounds": task.space.bounds, "tol": 1e-10}
    settings["constraints"] = [
        {"type": "ineq", "fun": lambda x: values(*x)[1]},
        {"type": "eq", "fun": lambda x: values(*x)[2]},
    ]
    with contextlib.suppress(_BudgetSpent):
        while True:
            start = rng.uniform(*np.transpose(task.space.bounds))
            minimize(lambda x: values(*x)[0], start, **settings)
    return best


def by_genoxide_ga(task, evaluations, seed):
    import genoxide as gx

    genome, move, task = _moves_in_genoxide(task)
    crossover = gx.OrderCrossover() if isinstance(genome, gx.Permutation) else gx.UniformCrossover()
    settings = {"select": gx.Tournament(3), "crossover": crossover, "mutation": move}
    algorithm = gx.Ga(genome, population_size=100, objective="minimize", seed=seed, **settings)
    return _run_genoxide(algorithm, task, evaluations)


def by_pymoo_ga(task, evaluations, seed):
    work = Workload(task.space, task.fitness, constraints=task.constraints and task.violation)
    return in_pymoo(work, evaluations // 100 - 1, seed, distinct=True)()


SEARCHES = {
    "native": by_gamete,
    "GA()": functools.partial(by_gamete, algorithm=gm.GA()),
    "genoxide CMA-ES": functools.partial(by_genoxide_cmaes, restarts="ipop"),
    "genoxide BIPOP": functools.partial(by_genoxide_cmaes, restarts="bipop"),
    "genoxide diagonal": functools.partial(
        by_genoxide_cmaes, restarts="ipop", covariance="diagonal"
    ),
    "genoxide L-SHADE": by_l_shade,
    "genoxide SHADE": functools.partial(by_genoxide, "De"),
    "genoxide L-BFGS-B": by_l_bfgs_b,
    "genoxide GA": by_genoxide_ga,
    "genoxide local search": by_genoxide_local_search,
    "genoxide annealing": functools.partial(by_genoxide_local_search, anneal=True),
    "modcma CMA-ES": by_modcma,
    "modcma BIPOP": functools.partial(by_modcma, restarts="bipop"),
    "pycma": by_pycma,
    "pymoo GA": by_pymoo_ga,
    "SciPy DE": by_scipy,
    "SciPy SLSQP": by_slsqp,
}


def evaluations_to_optimum(contender, task, evaluations, seed, tolerance=1e-9):
    """Up to the end of the generation that holds it; infinite if the budget is spent first."""
    spent = 0

    def fitness(batch):
        nonlocal spent
        scores, spent = task.fitness(batch), spent + len(batch)
        close = scores <= task.optimum + tolerance
        if close.any() and not task.violation(batch)[close].all():
            raise Finished
        return scores

    with contextlib.suppress(Finished):
        SEARCHES[contender](task._replace(fitness=fitness), evaluations, seed)
        return np.inf
    return spent
