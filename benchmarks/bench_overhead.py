"""The time outside the fitness for each evaluation, in whole searches with no settings."""

import pytest

import gamete as gm
from bit_tasks import spin_glass
from contenders import Timed
from peers import SEARCHES, by_gamete
from tasks import Task, rastrigin

EVALUATIONS = 50_000


@pytest.fixture
def overhead(clock):
    """`algorithm` is that of the contender "native"."""

    def measure(row, contender, task, algorithm=None):
        fitness = Timed(task.fitness)
        task = task._replace(fitness=fitness)

        def search():
            if contender == "native":
                by_gamete(task, EVALUATIONS, 0, algorithm)
            else:
                SEARCHES[contender](task, EVALUATIONS, 0)

        # A peer finishes its last generation, so the first search counts what is really spent.
        search()
        clock(f"overhead/{row}", contender, search, fitness.genomes, fitness)

    return measure


def rastrigin_of(genes):
    return Task(rastrigin, gm.Reals([(-5.12, 5.12)] * genes))


@pytest.mark.parametrize("contender", ["native", "genoxide CMA-ES"])
@pytest.mark.parametrize("genes", [10, 30])
def test_the_default_on_reals(overhead, genes, contender):
    overhead(f"default-{genes}-reals", contender, rastrigin_of(genes))


@pytest.mark.parametrize("contender", ["native", "GA()"])
@pytest.mark.parametrize(("rows", "columns"), [(10, 20), (40, 50)])
def test_the_default_on_bits(overhead, rows, columns, contender):
    overhead(f"default-{rows * columns}-bits", contender, spin_glass(rows, columns))


@pytest.mark.parametrize("contender", ["native", "genoxide SHADE"])
@pytest.mark.parametrize("genes", [10, 30, 100])
def test_the_adaptive_ga(overhead, genes, contender):
    overhead(f"ga-{genes}-reals", contender, rastrigin_of(genes), gm.GA())


@pytest.mark.parametrize("contender", ["native", "genoxide CMA-ES", "modcma CMA-ES"])
@pytest.mark.parametrize("genes", [10, 30, 100])
def test_cmaes(overhead, genes, contender):
    overhead(f"cmaes-{genes}-reals", contender, rastrigin_of(genes), gm.CMAES())
