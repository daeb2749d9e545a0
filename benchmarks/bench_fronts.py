"""The default's front with no setting but a budget, beside the peers' best methods."""

import functools

import genoxide as gx
import moocore
import numpy as np
import pytest
from genoxide import problems
from genoxide.problems import multi_engineering

import gamete as gm
from contenders import Workload, in_genoxide, in_pymoo

pytestmark = [pytest.mark.quality, pytest.mark.filterwarnings("ignore::RuntimeWarning")]
UNCONSTRAINED = {
    "zdt4": problems.Zdt4(),
    "zdt6": problems.Zdt6(),
    **{
        f"{name.lower()}-{count}": getattr(problems, name)(objectives=count)
        for count, names in ((3, "Dtlz1 Dtlz7 Wfg1 Wfg4 Wfg9"), (5, "Dtlz1 Dtlz2 Wfg4"))
        for name in names.split()
    },
}
CONSTRAINED = [
    getattr(problems, name)()
    for name in ["Mw1", "Mw5", "Mw9", "Mw11", "C1Dtlz3", "DasCmop1", "Ctp2"]
]
# The default was not tuned on these.
HELD_OUT = {
    "kursawe": problems.Kursawe(),
    "dtlz5-3": problems.Dtlz5(objectives=3),
    "inverted-dtlz1-3": problems.InvertedDtlz1(objectives=3),
    "wfg6-4": problems.Wfg6(objectives=4),
    "wfg8-3": problems.Wfg8(objectives=3),
    "mw7": problems.Mw7(),
    "mw14": problems.Mw14(),
    "das-cmop2": problems.DasCmop2(),
    "welded-beam": multi_engineering.WeldedBeam(),
}
PEERS = [f"genoxide {name}" for name in ("SMS-EMOA", "SPEA2", "MOEA/D", "MOEA/D-PBI", "NSGA-III")]
CONTENDERS = ["native", "native, half budget", "NSGA3()", *PEERS]


def bounds_of(problem):
    genome = problem.genome
    return [genome.bounds] * genome.length if genome.length else genome.bounds


def by_gamete(problem, budget, seed, algorithm=None):
    def fitness(x):
        answer = problem.evaluate(x)
        if not problem.constraint_count:
            return answer
        return gm.Score(answer[0], np.array([problem.constraints(genome) for genome in x]))

    options = {"objectives": len(problem.objectives), "evaluations": budget, "seed": seed}
    space = gm.Reals(bounds_of(problem))
    result = gm.minimize(fitness, space, algorithm=algorithm, vectorized=True, **options)
    return result.fun if result.success else result.fun[:0]


def by_genoxide(problem, name, seed):
    count = len(problem.objectives)
    rays = gx.das_dennis(count, {2: 99, 3: 12, 4: 6, 5: 4}[count])
    if count == 5:
        rays = np.vstack([rays, (gx.das_dennis(5, 2) + 0.2) / 2])
    kind, own = {
        "SMS-EMOA": (gx.SmsEmoa, {"population_size": 100}),
        "SPEA2": (gx.Spea2, {"population_size": 100}),
        "MOEA/D": (gx.Moead, {"weights": rays}),
        "MOEA/D-PBI": (gx.Moead, {"weights": rays, "decomposition": gx.Pbi()}),
        "NSGA-III": (gx.Nsga3, {"reference_directions": rays, "population_size": 100}),
    }[name]
    result = kind(
        problem.genome,
        objectives=problem.objectives,
        crossover=gx.SimulatedBinaryCrossover(eta=20),
        mutation=gx.PolynomialMutation(eta=20, rate=1 / len(bounds_of(problem))),
        seed=seed,
        **own,
    ).run(problem, evaluations=25_000)
    front = np.asarray(result.front_objectives)
    return front[np.asarray(result.front_violations) <= 0] if problem.constraint_count else front


def volume(problem, contender, seed):
    """Objectives are scaled from the ideal point to the nadir. The share of the box up to 1.1."""
    if contender in PEERS:
        front = by_genoxide(problem, contender.removeprefix("genoxide "), seed)
    else:
        algorithm = gm.NSGA3() if contender == "NSGA3()" else None
        front = by_gamete(problem, 12_500 if "half" in contender else 25_000, seed, algorithm)
    ideal, nadir = np.array(problem.ideal_point), np.array(problem.nadir_point)
    points = (front - ideal) / (nadir - ideal) / 1.1
    return moocore.hypervolume(points, ref=np.ones(len(ideal))) if len(front) else 0.0


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("name", [*UNCONSTRAINED, *HELD_OUT])
def test_fronts(over_seeds, name, contender):
    problem = (UNCONSTRAINED | HELD_OUT)[name]
    if "SMS" in contender and len(problem.objectives) > 3:
        pytest.skip("takes too long")
    row = f"{'held-out-' * (name in HELD_OUT)}fronts/{name}"
    over_seeds(row, contender, lambda seed: volume(problem, contender, seed))


@pytest.mark.parametrize("contender", CONTENDERS)
def test_constrained_fronts(record, quick, contender):
    """The mean of the problems' medians."""
    seeds = 1 if quick else 9

    def mean():
        volumes = [[volume(p, contender, seed) for seed in range(seeds)] for p in CONSTRAINED]
        return np.median(volumes, axis=1).mean()

    record("constrained-fronts/mean", contender, mean, seeds=seeds)


@pytest.mark.parametrize("contender", ["native", "native, half budget", "genoxide", "pymoo"])
@pytest.mark.parametrize("name", ["zdt1", "zdt2", "zdt3", "dtlz2"])
def test_beside_nsga2(over_seeds, name, contender):
    """After 25,000 evaluations, up to 1.1 in every objective."""
    from pymoo.indicators.hv import HV
    from pymoo.problems import get_problem

    source = get_problem(name)
    problem, measure = gm.interop.from_pymoo(source), HV(np.full(source.n_obj, 1.1))
    scores = functools.partial(source.evaluate, return_values_of=["F"])
    work = Workload(problem.space, scores, objectives=source.n_obj)

    def search(seed):
        if contender == "pymoo":
            return measure(in_pymoo(work, 249, seed, distinct=True)())
        if contender == "genoxide":
            return measure(np.array(in_genoxide(work, 249, seed)()))
        budget = 25_000 if contender == "native" else 12_500
        return measure(gm.solve(problem, evaluations=budget, seed=seed).fun)

    over_seeds(f"hypervolume/{name}", contender, search, 3 if contender == "pymoo" else 9)
