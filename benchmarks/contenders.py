"""One textbook GA in each library, set up in its fastest way, on one thread.

Tournament 3 and one elite, where the library offers them, and a vectorized fitness. Each function
returns a call that runs `generations` and gives the best score, or the front.
"""

import functools
import random
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import gamete as gm
from plain_numpy import in_plain_numpy


class Workload(NamedTuple):
    """Bits take uniform crossover and flips; reals SBX 15 and polynomial 20; orders, order
    crossover and inversion. Two objectives make it NSGA-II."""

    space: object
    fitness: Callable
    population: int = 100
    objectives: int = 1
    constraints: Callable | None = None
    one_point: bool = False
    crossover_rate: float = 0.9
    flip_rate: float | None = None

    @property
    def genes(self):
        return self.space.layout.genes

    @property
    def family(self):
        return self.space.layout.family

    @property
    def gene_rate(self):
        return self.flip_rate or 1 / self.genes


class Timed:
    """A fitness that adds up its own time, conversion from a peer's lists included."""

    def __init__(self, function):
        self.function, self.seconds, self.genomes = function, 0.0, 0

    def __call__(self, batch):
        began = time.perf_counter()
        scores = self.function(np.asarray(batch))
        self.genomes += len(scores) if scores.ndim else 1
        self.seconds += time.perf_counter() - began
        return scores


def textbook(work):
    rate = work.crossover_rate
    crossover, mutation = {
        "bits": ((gm.OnePoint if work.one_point else gm.Uniform)(rate), gm.BitFlip(work.gene_rate)),
        "numbers": (gm.SBX(15, rate), gm.Polynomial(20)),
        "permutation": (gm.Order(rate), gm.Inversion()),
    }[work.family]
    if work.objectives > 1:
        return gm.NSGA2(work.population, crossover=crossover, mutation=mutation)
    return gm.GA(work.population, gm.Tournament(3), crossover, mutation, elites=1)


def in_gamete(backend, work, generations, seed=0):
    options = {"generations": generations, "seed": seed, "backend": backend, "threads": 1}
    problem = work.fitness
    if not isinstance(problem, gm.Problem):
        problem = gm.Problem(work.fitness, work.space, vectorized=True, objectives=work.objectives)
    algorithm = textbook(work)
    return lambda: gm.solve(problem, algorithm=algorithm, **options).fun


def in_genoxide(work, generations, seed=0, mutation=None, direction="minimize"):
    import genoxide as gx

    if work.family == "bits":
        genome, usual = gx.Binary(work.genes), gx.BitFlip(rate=work.gene_rate)
        crossover = gx.PointCrossover() if work.one_point else gx.UniformCrossover()
    elif work.family == "numbers":
        genome, usual = gx.Real(work.space.bounds), gx.PolynomialMutation(rate=work.gene_rate)
        crossover = gx.SimulatedBinaryCrossover()
    else:
        genome, usual = gx.Permutation(work.genes), gx.InversionMutation()
        crossover = gx.OrderCrossover()
    settings = {
        "population_size": work.population,
        "crossover": crossover,
        "crossover_rate": work.crossover_rate,
        "mutation": mutation or usual,
        "seed": seed,
    }
    if work.objectives > 1:
        algorithm = gx.Nsga2(genome, objectives=[direction] * work.objectives, **settings)
        return lambda: (
            algorithm.run(work.fitness, generations=generations, batch=True).front_objectives
        )
    algorithm = gx.Ga(genome, select=gx.Tournament(3), objective=direction, **settings)
    batch = {} if type(work.fitness).__module__.startswith("genoxide") else {"batch": True}
    return lambda: algorithm.run(work.fitness, generations=generations, **batch).best_fitness


def in_pymoo(work, generations, seed=0, distinct=False):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover import ox, pntx, ux
    from pymoo.operators.mutation import bitflip, inversion
    from pymoo.operators.sampling import rnd
    from pymoo.optimize import minimize

    class Wrapped(Problem):
        def _evaluate(self, batch, out):
            out["F"] = work.fitness(batch)
            if work.constraints:
                out["G"] = work.constraints(batch)

    low, high, parts = 0, work.genes - 1, {}
    if work.family == "bits":
        crossover = pntx.SinglePointCrossover if work.one_point else ux.UniformCrossover
        parts = {
            "sampling": rnd.BinaryRandomSampling(),
            "crossover": crossover(prob=work.crossover_rate),
            "mutation": bitflip.BitflipMutation(prob_var=work.gene_rate),
        }
    elif work.family == "permutation":
        parts = {
            "sampling": rnd.PermutationRandomSampling(),
            "crossover": ox.OrderCrossover(),
            "mutation": inversion.InversionMutation(),
        }
    else:
        low, high = np.transpose(work.space.bounds)
    problem = Wrapped(work.genes, work.objectives, int(bool(work.constraints)), xl=low, xu=high)
    kind = GA if work.objectives == 1 else NSGA2
    algorithm = kind(work.population, eliminate_duplicates=distinct, **parts)
    return lambda: minimize(problem, algorithm, ("n_gen", generations + 1), seed=seed).F.squeeze()


def in_pygad(work, generations, seed=0):
    """It has no crossover for orders, so those are only mutated; nor any SBX."""
    import pygad

    settings = {"crossover_type": "single_point" if work.one_point else "uniform"}
    start = gm.Run(work.space, gm.GA(work.population, elites=0), seed=seed).ask()
    if work.family == "bits":
        settings |= {
            "gene_type": np.uint8,
            "random_mutation_min_val": 0,
            "random_mutation_max_val": 2,
        }
    if work.family == "permutation":
        settings = {"gene_type": int, "crossover_type": None, "mutation_type": "inversion"}

    def run():
        search = pygad.GA(
            generations,
            work.population,
            lambda _, batch, __: -np.asarray(work.fitness(batch), float),
            fitness_batch_size=work.population,
            initial_population=start * 1,
            parent_selection_type="tournament" if work.objectives == 1 else "nsga2",
            mutation_num_genes=1,
            mutation_by_replacement=work.family == "bits",
            random_seed=seed,
            suppress_warnings=True,
            **settings,
        )
        search.run()
        return -np.max(search.last_generation_fitness)

    return run


def in_deap(work, generations, seed=0):
    from deap import base, tools

    class Fitness(base.Fitness):
        weights = (-1.0,) * work.objectives

    class Individual(list):
        def __init__(self, genes):
            super().__init__(genes)
            self.fitness = Fitness()

    if work.family == "bits":
        mate = tools.cxOnePoint if work.one_point else functools.partial(tools.cxUniform, indpb=0.5)
        mutate = functools.partial(tools.mutFlipBit, indpb=work.gene_rate)
    elif work.family == "numbers":
        ends = dict(zip(("low", "up"), np.transpose(work.space.bounds).tolist()))
        mate = functools.partial(tools.cxSimulatedBinaryBounded, eta=15, **ends)
        mutate = functools.partial(tools.mutPolynomialBounded, eta=20, indpb=work.gene_rate, **ends)
    else:
        mate, mutate = tools.cxOrdered, tools.mutInversion
    start = gm.Run(work.space, gm.GA(work.population, elites=0), seed=seed).ask().tolist()

    def scored(members):
        for member, scores in zip(
            members, work.fitness(members).reshape(len(members), -1).tolist()
        ):
            member.fitness.values = scores
        return members

    def run():
        random.seed(seed)
        members, size = scored(list(map(Individual, start))), work.population
        for _ in range(generations):
            children = list(map(Individual, tools.selTournament(members, size, 3)))
            for pair in zip(children[::2], children[1::2]):
                if random.random() < work.crossover_rate:
                    mate(*pair)
            scored([mutate(child)[0] for child in children])
            if work.objectives > 1:
                members = tools.selNSGA2(members + children, size, nd="log")
            else:
                members = tools.selBest(members, 1) + children[1:]
        return min(member.fitness.values[0] for member in members)

    return run


CONTENDERS = {
    "native": functools.partial(in_gamete, "native"),
    "numpy": functools.partial(in_gamete, "numpy"),
    "plain NumPy": in_plain_numpy,
    "genoxide": in_genoxide,
    "pymoo": in_pymoo,
    "pygad": in_pygad,
    "deap": in_deap,
}
