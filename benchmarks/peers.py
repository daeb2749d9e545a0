"""Each library's searches behind one call: `search(task, evaluations, seed)` gives the best score.

All run on one thread and call the task's own fitness. A search that finds nothing feasible gives
infinity.
"""

import contextlib
import functools

import numpy as np

import gamete as gm
from contenders import Workload, in_genoxide, in_pymoo


class Finished(Exception):
    """Ends any library's search from inside its fitness."""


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


def by_l_shade(task, evaluations, seed):
    """The only search here that is told its budget."""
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


def start_modcma(space, evaluations, seed):
    """Active CMA-ES in C++, with BIPOP restarts."""
    from modcma import c_maes

    c_maes.utils.set_seed(seed + 1)
    modules, (low, high) = c_maes.parameters.Modules(), np.transpose(space.bounds).astype(float)
    modules.active = True
    modules.restart_strategy = c_maes.options.RestartStrategy.BIPOP
    modules.bound_correction = c_maes.options.CorrectionMethod.SATURATE
    modules.center_placement = c_maes.options.CenterPlacement.UNIFORM
    step = 0.2 * np.mean(high - low)
    settings = c_maes.Settings(len(low), modules, budget=evaluations, sigma0=step, lb=low, ub=high)
    return c_maes.ModularCMAES(settings)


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


def by_textbook_ga(library, task, evaluations, seed, **options):
    work = Workload(task.space, task.fitness, constraints=task.constraints and task.violation)
    return library(work, evaluations // 100 - 1, seed, **options)()


SEARCHES = {
    "native": by_gamete,
    "GA()": functools.partial(by_gamete, algorithm=gm.GA()),
    "genoxide CMA-ES": functools.partial(by_genoxide, "Cmaes", restarts="ipop"),
    "genoxide L-SHADE": by_l_shade,
    "genoxide SHADE": functools.partial(by_genoxide, "De"),
    "genoxide L-BFGS-B": functools.partial(by_genoxide, "Lbfgsb", restarts=10**6),
    "genoxide GA": functools.partial(by_textbook_ga, in_genoxide),
    "genoxide local search": by_genoxide_local_search,
    "genoxide annealing": functools.partial(by_genoxide_local_search, anneal=True),
    "pycma": by_pycma,
    "pymoo GA": functools.partial(by_textbook_ga, in_pymoo, distinct=True),
    "SciPy DE": by_scipy,
}


def evaluations_to_optimum(contender, task, evaluations, seed):
    """Up to the end of the generation that holds it; infinite if the budget is spent first."""
    spent = 0

    def fitness(batch):
        nonlocal spent
        scores, spent = task.fitness(batch), spent + len(batch)
        if scores.min() <= task.optimum + 1e-9:
            raise Finished
        return scores

    with contextlib.suppress(Finished):
        SEARCHES[contender](task._replace(fitness=fitness), evaluations, seed)
        return np.inf
    return spent
