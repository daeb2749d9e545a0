"""What the default finds on reals with no setting but a budget, beside the peers' best methods."""

import functools

import numpy as np
import pytest

import gamete as gm
import tasks
from peers import SEARCHES, by_modcma, by_pycma, evaluations_to_optimum
from swing_up import WEIGHTS, mean_returns

CONTENDERS = [
    "native",
    "GA()",
    "genoxide CMA-ES",
    "genoxide L-SHADE",
    "genoxide L-BFGS-B",
    "SciPy DE",
]
NIST_BUDGETS = {
    **dict.fromkeys(["Misra1a", "Rat43", "MGH09"], (15_000, 30_000)),
    "MGH10": (10_000, 30_000),
}
# The landscape, its genes, whether it is rotated, and the budget.
LANDSCAPES = {
    "rastrigin-30": ("rastrigin", 30, False, 100_000),
    "rotated-rastrigin-30": ("rastrigin", 30, True, 100_000),
    **{f"rotated-{name}-10": (name, 10, True, 20_000) for name in tasks.LANDSCAPES},
    "ellipsoid-100": ("ellipsoid", 100, False, 100_000),
    "rosenbrock-2": ("rosenbrock", 2, False, 100),
}
pytestmark = [pytest.mark.quality, pytest.mark.filterwarnings("ignore")]


def excess_of(contender, task, budget):
    return lambda seed: task.excess(SEARCHES[contender](task, budget, seed))


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize(
    ("name", "budget"), [(name, budget) for name in NIST_BUDGETS for budget in NIST_BUDGETS[name]]
)
def test_nist_fits(over_seeds, name, budget, contender):
    search = excess_of(contender, tasks.nist(name), budget)
    over_seeds(f"reals/{name}-{budget}", contender, search, 3 if "SciPy" in contender else 9)


@pytest.mark.parametrize("contender", [*CONTENDERS, "genoxide diagonal"])
@pytest.mark.parametrize("row", LANDSCAPES)
def test_landscapes(over_seeds, row, contender):
    name, genes, rotated, budget = LANDSCAPES[row]
    if "diagonal" in contender and (rotated or name == "rosenbrock"):
        pytest.skip("suits only genes that do not interact")
    search = excess_of(contender, tasks.landscape(tasks.LANDSCAPES[name], genes, rotated), budget)
    slow = "SciPy" in contender or (contender, genes) == ("genoxide CMA-ES", 100)
    over_seeds(f"reals/{row}", contender, search, 3 if slow else 9)


LARGE_SEARCHES = {
    "native": SEARCHES["native"],
    "pycma diagonal": functools.partial(by_pycma, CMA_diagonal=True),
    "modcma diagonal": functools.partial(by_modcma, covariance="SEPARABLE"),
    "genoxide diagonal": SEARCHES["genoxide diagonal"],
    "genoxide L-BFGS-B": SEARCHES["genoxide L-BFGS-B"],
}


@pytest.mark.parametrize("contender", LARGE_SEARCHES)
def test_500_genes(over_seeds, contender):
    """In the second row gamete has half the budget, and the peers still have all of it."""
    task = tasks.landscape(tasks.mild_ellipsoid, 500)
    best_in = functools.partial(LARGE_SEARCHES[contender], task)

    def search(seed):
        whole = best_in(50_000, seed)
        return {"": whole, "-in-half": best_in(25_000, seed) if contender == "native" else whole}

    over_seeds("large/ellipsoid-500{}", contender, search, 3 if "pycma" in contender else 9)


@pytest.mark.parametrize(
    "contender", ["native", "genoxide CMA-ES", "genoxide L-SHADE", "genoxide SHADE", "SciPy SLSQP"]
)
def test_cec_2006(over_seeds, contender):
    """The share of runs that find a feasible point within 1e-4. No feasible point of g20 is known,
    and next to no method finds one of g22."""
    problems = [tasks.cec_2006(number) for number in range(1, 25) if number not in (20, 22)]

    def share_solved(seed):
        return np.mean(
            [
                evaluations_to_optimum(contender, task, 50_000, seed, 1e-4) < np.inf
                for task in problems
            ]
        )

    seeds = 3 if "SciPy" in contender else 9
    over_seeds("constrained/cec2006", contender, share_solved, seeds, "%", np.mean)


def _controller_by_pycma(fitness, evaluations, seed):
    """Its distribution's mean, which under noise is far better than its best sample."""
    import cma

    options = {"CMA_diagonal": True, "popsize": 40, "seed": seed + 1, "verbose": -9, "verb_log": 0}
    search = cma.CMAEvolutionStrategy(np.zeros(WEIGHTS), 0.5, options)
    for _ in range(evaluations // 40):
        networks = search.ask()
        search.tell(networks, (-fitness(np.array(networks))).tolist())
    return search.result.xfavorite


@pytest.mark.parametrize("contender", ["native", "pycma diagonal"])
def test_a_noisy_controller(over_seeds, contender):
    """The search sees 2 new episodes in each call, and its answer is judged on 200 others."""

    def held_out_return(seed):
        rng = np.random.default_rng(seed)

        def fitness(networks):
            return mean_returns(networks, rng.integers(1, 2**31), 2)

        if contender == "native":
            space = gm.Reals(start=np.zeros(WEIGHTS), scale=0.5)
            options = {"noisy": True, "vectorized": True, "seed": seed, "threads": 1}
            network = gm.maximize(fitness, space, evaluations=15_000, **options).x
        else:
            network = _controller_by_pycma(fitness, 15_000, seed)
        return mean_returns(np.array([network]), 0, 200)[0]

    over_seeds("noisy/swing-up", contender, held_out_return)
