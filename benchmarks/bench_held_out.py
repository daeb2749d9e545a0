"""Problems that no default was tuned on. They have no floors, and should never be used to tune."""

import numpy as np
import pytest

import gamete as gm
import tasks
from peers import SEARCHES
from tasks import Task

ON_REALS = ["native", "GA()", "genoxide CMA-ES", "genoxide L-SHADE"]
DESIGNS = [
    "WeldedBeam",
    "PressureVessel",
    "TensionCompressionSpring",
    "SpeedReducer",
    "ThreeBarTruss",
    "CantileverBeam",
    "CarSideImpact",
]
# genoxide's names, and the number of genes where there is a choice.
FUNCTIONS = {
    "Hartmann6": (),
    "Shekel10": (),
    "Eggholder": (),
    "Michalewicz": (10,),
    "Schwefel2_26": (15,),
    "StyblinskiTang": (15,),
    "DixonPrice": (15,),
    "Levy": (15,),
    "Trid": (15,),
    "HappyCat": (15,),
}
pytestmark = [pytest.mark.quality, pytest.mark.filterwarnings("ignore")]


def _share_solved(contender, problems, budget, tolerance):
    return lambda seed: np.mean(
        [task.excess(SEARCHES[contender](task, budget, seed)) <= tolerance for task in problems]
    )


@pytest.mark.parametrize("contender", [*ON_REALS, "SciPy SLSQP"])
@pytest.mark.parametrize("budget", [2000, 20_000])
def test_engineering_designs(over_seeds, budget, contender):
    from genoxide.problems import engineering

    problems = [tasks.from_genoxide(getattr(engineering, name)()) for name in DESIGNS]
    search = _share_solved(contender, problems, budget, 1e-4)
    seeds = 3 if "SciPy" in contender else 9
    over_seeds(f"held-out-reals/designs-{budget}", contender, search, seeds, "%", np.mean)


@pytest.mark.parametrize("contender", [*ON_REALS, "genoxide L-BFGS-B"])
@pytest.mark.parametrize("budget", [2000, 20_000])
def test_classic_functions(over_seeds, budget, contender):
    import genoxide.problems

    sources = [getattr(genoxide.problems, name)(*genes) for name, genes in FUNCTIONS.items()]
    problems = [Task(each.evaluate, tasks.reals_of(each), each.optimum.value) for each in sources]
    search = _share_solved(contender, problems, budget, 1e-4)
    over_seeds(f"held-out-reals/functions-{budget}", contender, search, 9, "%", np.mean)


def _edges(rng, nodes, count):
    pairs = np.transpose(np.triu_indices(nodes, 1))
    return rng.choice(pairs, count, replace=False).T


def nk_landscape(rng):
    """Each of 100 bits has a random cost for each pattern of itself and 4 random others."""
    others = [rng.choice(np.delete(np.arange(100), bit), 4, replace=False) for bit in range(100)]
    groups, costs = np.column_stack([np.arange(100), others]), rng.random((100, 32))
    return Task(
        lambda x: costs[np.arange(100), x[:, groups] @ 2 ** np.arange(5)].sum(axis=1), gm.Bits(100)
    )


def max_cut(rng):
    """The edges left uncut, of 1,500 between 300 nodes."""
    first, second = _edges(rng, 300, 1500)
    return Task(lambda x: (x[:, first] == x[:, second]).sum(axis=1), gm.Bits(300))


def knapsacks(rng):
    """The profit left behind, when 250 items must fit a quarter of each of 10 resources."""
    needs = rng.integers(1, 1000, (250, 10)).astype(float)
    profits, limits = (needs.mean(axis=1) + rng.uniform(0, 500, 250)).round(), needs.sum(axis=0) / 4
    return Task(lambda x: ~x @ profits, gm.Bits(250), constraints=lambda x: x @ needs - limits)


def colouring(rng):
    """The edges whose ends share one of 4 colours, of 750 between 150 nodes."""
    first, second = _edges(rng, 150, 750)
    return Task(lambda x: (x[:, first] == x[:, second]).sum(axis=1), gm.Symbols(150, 4))


def medians(rng):
    """The distance from 200 towns to the nearest of 15 chosen ones."""
    towns = rng.uniform(0, 100, (200, 2))
    distances = np.linalg.norm(towns[:, None] - towns, axis=2)
    return Task(
        lambda x: distances[x.nonzero()[1].reshape(-1, 15)].min(axis=1).sum(axis=1),
        gm.Subset(200, size=15),
    )


def arrangement(rng):
    """The total length of 240 edges, when their 80 nodes stand in a line."""
    first, second = _edges(rng, 80, 240)

    def length(order):
        places = order.argsort(axis=1)
        return np.abs(places[:, first] - places[:, second]).sum(axis=1)

    return Task(length, gm.Permutation(80), move="Insertion")


@pytest.mark.parametrize(
    "contender", ["native", "GA()", "genoxide local search", "genoxide annealing"]
)
@pytest.mark.parametrize(
    "make", [nk_landscape, max_cut, knapsacks, colouring, medians, arrangement]
)
def test_discrete_problems(over_seeds, make, contender):
    task, name = make(np.random.default_rng(2027)), make.__name__.replace("_", "-")
    over_seeds(
        f"held-out-discrete/{name}",
        contender,
        lambda seed: SEARCHES[contender](task, 100_000, seed),
    )
