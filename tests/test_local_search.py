import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

import gamete as gm
from gamete.algorithms.local import LocalSearch


class Local(gm.Algorithm):
    def start(self, task):
        return LocalSearch(task)


def rosenbrock(x):
    return optimize.rosen(x.T)


def search(fitness, space, algorithm=None, **options):
    return gm.minimize(fitness, space, algorithm=algorithm, vectorized=True, seed=0, **options)


def test_the_default_follows_a_curved_valley():
    result = search(rosenbrock, gm.Reals([(-2, 3)] * 10), evaluations=1500)
    assert result.fun < 1e-10
    assert result.found_by == "local search"


def test_hock_and_schittkowski_71():
    result = search(
        lambda x: x[:, 0] * x[:, 3] * x[:, :3].sum(axis=1) + x[:, 2],
        gm.Reals([(1, 5)] * 4),
        constraints=lambda x: 25 - x.prod(axis=1),
        equalities=lambda x: (x * x).sum(axis=1) - 40,
        tolerance=1e-8,
        evaluations=400,
    )
    assert result.success
    assert result.fun == pytest.approx(17.0140173, abs=1e-6)


@given(st.integers(0, 2**32), st.integers(2, 12), st.integers(1, 20))
def test_linear_programmes_of_any_scale_match_scipy(seed, genes, count):
    rng = np.random.default_rng(seed)
    costs, rows, limits = rng.normal(size=genes), rng.normal(size=(count, genes)), rng.random(count)
    scales = 10 ** rng.uniform(-6, 6, count)
    expected = optimize.linprog(costs, rows, limits, bounds=(-1, 2)).fun
    result = search(
        lambda x: x @ costs,
        gm.Reals([(-1, 2)] * genes),
        constraints=lambda x: (x @ rows.T - limits) * scales,
        evaluations=1500,
    )
    assert result.success
    assert result.fun == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 2**32), st.integers(2, 30))
def test_bounded_least_squares_match_scipy(seed, genes):
    rng = np.random.default_rng(seed)
    matrix, wanted = rng.normal(size=(2 * genes, genes)), 5 * rng.normal(size=2 * genes)
    expected = 2 * optimize.lsq_linear(matrix, wanted, (-0.5, 1), "bvls").cost
    result = search(
        lambda x: ((x @ matrix.T - wanted) ** 2).sum(axis=1),
        gm.Reals([(-0.5, 1)] * genes),
        evaluations=100 * genes,
    )
    assert result.fun == pytest.approx(expected, rel=1e-8)


def test_a_gradient_that_spans_several_batches():
    weights = np.logspace(0, 3, 500)
    result = search(lambda x: (x - 1) ** 2 @ weights, gm.Reals([(-5, 5)] * 500), evaluations=4000)
    assert result.fun < 1e-6


@pytest.mark.parametrize("kind", ["noise", "steps", "plateau"])
def test_it_soon_gives_way_where_gradients_are_useless(kind):
    rng = np.random.default_rng(0)
    fitness = {
        "noise": lambda x: rng.normal(size=len(x)),
        "steps": lambda x: np.floor(3 * x + 0.4).sum(axis=1),
        "plateau": lambda x: np.zeros(len(x)),
    }[kind]
    run, probing = gm.Run(gm.Reals([(-5, 5)] * 10), seed=0), 0
    for _ in range(300):
        x = run.ask()
        probing += len(x) * ((x != x[0]).sum(axis=1)[1:] == 1).all()
        run.tell(fitness(x))
    assert probing < 0.2 * run.result.nfev


@pytest.mark.parametrize(
    "fitness",
    [
        rosenbrock,
        lambda x: np.where(x[:, 0] > 0.5, np.nan, rosenbrock(x)),
        lambda x: gm.Score(rosenbrock(x), (x * x).sum(axis=1) - 2, x[:, -1] - x[:, 0] ** 2),
        lambda x: gm.Score(rosenbrock(x), [x[:, 0] + 1, 1 - x[:, 0]]),
    ],
    ids=["plain", "nan", "constrained", "contradictory"],
)
@pytest.mark.parametrize(("genes", "batch"), [(2, 1), (9, 11), (70, 1)])
def test_the_backends_agree_to_the_bit(isa, genes, batch, fitness):
    space, options = gm.Reals([(-2, 0.7)] * genes), {"evaluations": 700, "keep_trials": True}
    native, twin = (
        search(fitness, space, Local(), backend=backend, batch=batch, runs=2, **options)
        for backend in ("native", "numpy")
    )
    np.testing.assert_array_equal(native.trials["fun"], twin.trials["fun"])
