"""What the default finds on bits and orders with no setting but a budget, beside the peers."""

import functools

import numpy as np
import pytest

import bit_tasks
import gamete as gm
import tasks
from peers import SEARCHES, evaluations_to_optimum

CONTENDERS = ["native", "GA()", "genoxide GA", "genoxide local search", "genoxide annealing"]
LINKED = {
    "traps": bit_tasks.traps,
    "hiff": bit_tasks.hiff,
    "spin-glass": bit_tasks.spin_glass,
    "max-3sat": bit_tasks.max_sat,
}
PUBLIC = {
    "berlin52": (functools.partial(tasks.tour, "berlin52"), 500_000),
    "kroA100": (functools.partial(tasks.tour, "kroA100"), 500_000),
    "ta011": (functools.partial(tasks.flow_shop, "ta011"), 200_000),
    "ta041": (functools.partial(tasks.flow_shop, "ta041"), 200_000),
    "nug30": (tasks.assignment, 300_000),
    "knapsack-1000": (functools.partial(tasks.knapsack, "1_1000"), 200_000),
    "knapsack-5000": (functools.partial(tasks.knapsack, "2_5000"), 200_000),
    "scp42": (tasks.set_cover, 200_000),
}
pytestmark = pytest.mark.quality


def seeds_of(contender):
    return 9 if contender == "native" else 3


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("name", LINKED)
def test_evaluations_to_the_optimum(over_seeds, name, contender):
    search = functools.partial(evaluations_to_optimum, contender, LINKED[name](), 200_000)
    over_seeds(f"linkage/{name}", contender, search, seeds_of(contender))


@pytest.mark.parametrize("contender", CONTENDERS)
def test_pbo(over_seeds, contender):
    """How many of 23 problems are solved. The other two have no known optimum."""
    problems = [bit_tasks.pbo(number) for number in range(1, 25) if number != 18]

    def solved(seed):
        return sum(
            evaluations_to_optimum(contender, task, 50_000, seed) < np.inf for task in problems
        )

    over_seeds("bits/pbo", contender, solved, seeds_of(contender))


@pytest.mark.parametrize(
    ("name", "contender"),
    # pymoo is slow, and runs only where it is known to be the best peer.
    [
        *((name, contender) for name in PUBLIC for contender in CONTENDERS),
        ("knapsack-1000", "pymoo GA"),
    ],
)
def test_excess_over_the_optimum(over_seeds, quick, name, contender):
    if quick and contender != "native":
        pytest.skip("takes too long")
    task, budget = PUBLIC[name][0](), PUBLIC[name][1]

    def excess(seed):
        return task.excess(SEARCHES[contender](task, budget, seed))

    seeds = 1 if contender == "pymoo GA" else seeds_of(contender)
    over_seeds(f"discrete/{name}", contender, excess, seeds, "%")


def test_sines(over_seeds):
    over_seeds(
        "score/sines", "native", lambda seed: gm.solve(gm.problems.Sines(), seed=seed).fun - 1
    )
