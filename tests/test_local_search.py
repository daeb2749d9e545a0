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


def test_it_leaps_along_a_long_curved_valley():
    """Meyer's function, as in NIST's MGH10, but with data that it fits exactly."""
    heat = np.arange(50, 130, 5)

    def model(b):
        return b[:, :1] * np.exp(b[:, 1:2] / (heat + b[:, 2:]))

    truth, space = np.array([[0.0056, 6181, 345]]), gm.Reals([(0, 2), (0, 4e5), (0, 25_000)])
    with np.errstate(all="ignore"):
        result = search(
            lambda b: ((model(b) - model(truth)) ** 2).sum(axis=1), space, evaluations=10_000
        )
    np.testing.assert_allclose(result.x, truth[0], rtol=1e-4)


def test_a_leading_descent_tries_again_until_that_gains_nothing():
    run, starts = gm.Run(gm.Reals([(-2, 3)] * 4), algorithm=Local(), seed=0), []
    descents = run._search.optimizer.state["descents"]
    while len(starts) < 2:
        x = run.ask()
        if descents[0] > len(starts):
            starts.append(x[0].copy())
        run.tell(1 + rosenbrock(x))
    assert [np.allclose(start, 1, atol=1e-4) for start in starts] == [True, False]


def test_a_step_does_not_end_in_a_flat_corner():
    """The first line runs into (0, 0), where both slopes are 0."""
    time = np.linspace(80, 760, 14)
    wanted = 240 * (1 - np.exp(-5.5e-4 * time))
    result = search(
        lambda b: ((b[:, :1] * (1 - np.exp(-b[:, 1:] * time)) - wanted) ** 2).sum(axis=1),
        gm.Reals([(0, 1000), (0, 0.01)]),
        evaluations=300,
    )
    np.testing.assert_allclose(result.x, [240, 5.5e-4], rtol=1e-4)


def test_a_wide_batch_takes_fewer_generations():
    def generations(batch):
        spaces = (gm.Reals([ends] * 10) for ends in [(-2, 3), (-3, 2), (-5, 10), (-2, 2)])
        return sum(search(rosenbrock, space, batch=batch, target=1e-9).nit for space in spaces)

    assert generations(32) < generations(1)


@pytest.mark.parametrize("constraints", [None, lambda x: (x * x).sum(axis=1) - 2])
@pytest.mark.parametrize("genes", [2, 16, 40])
def test_it_fills_whole_batches(genes, constraints):
    sizes = set()

    def fitness(x):
        sizes.add(len(x))
        return rosenbrock(x)

    space = gm.Reals([(-2, 3)] * genes)
    search(fitness, space, Local(), constraints=constraints, batch=32, generations=40)
    assert sizes - {1} <= {32, 64, 96}  # The answer is checked alone.


def ackley(x):
    z = x - np.linspace(-20, 10, x.shape[1])
    radius, ripple = np.sqrt((z * z).mean(axis=1)), np.cos(2 * np.pi * z).mean(axis=1)
    return 20 - 20 * np.exp(-0.2 * radius) + np.e - np.exp(ripple)


def test_the_first_descent_looks_past_ripples():
    assert search(ackley, gm.Reals([(-32, 32)] * 10), batch=32, generations=40).fun < 1e-3


@pytest.mark.parametrize(("evaluations", "area"), [(45, 17), (60, 14.5), (80, 10.1)])
def test_a_budget_that_ends_outside_the_constraints_still_gains(evaluations, area):
    result = search(
        lambda x: x.prod(axis=1),
        gm.Reals([(0.5, 10), (1, 12)]),
        constraints=lambda x: 600 / (x[:, 0] * x[:, 1] ** 2) - 5,
        evaluations=evaluations,
    )
    assert result.success
    assert 10 <= result.fun < area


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
        lambda x: (x * x + np.cos(30 * x + 1)).sum(axis=1),
        lambda x: np.where(x[:, 0] > 0.5, np.nan, rosenbrock(x)),
        lambda x: gm.Score(rosenbrock(x), (x * x).sum(axis=1) - 2, x[:, -1] - x[:, 0] ** 2),
        lambda x: gm.Score(rosenbrock(x), [x[:, 0] + 1, 1 - x[:, 0]]),
    ],
    ids=["plain", "rippled", "nan", "constrained", "contradictory"],
)
@pytest.mark.parametrize(("genes", "batch"), [(2, 1), (9, 11), (5, 24), (70, 1)])
def test_the_backends_agree_to_the_bit(isa, genes, batch, fitness):
    space, options = gm.Reals([(-2, 0.7)] * genes), {"evaluations": 700, "keep_trials": True}
    native, twin = (
        search(fitness, space, Local(), backend=backend, batch=batch, runs=2, **options)
        for backend in ("native", "numpy")
    )
    np.testing.assert_array_equal(native.trials["fun"], twin.trials["fun"])


@pytest.mark.parametrize("wall", [np.inf, -2], ids=["open", "walled"])
def test_the_backends_leap_alike(isa, wall):
    """A leap over the wall fails, and the descent turns back."""

    def valley(x):
        scores = 1e8 * (x[:, 1] - x[:, 0] ** 2) ** 2 + (1 - x[:, 0]) ** 2
        return np.where(x[:, 0] > wall, np.nan, scores)

    space, options = gm.Reals([(-8, 2), (0, 20)]), {"evaluations": 4000, "keep_trials": True}
    native, twin = (
        search(valley, space, Local(), backend=backend, **options)
        for backend in ("native", "numpy")
    )
    np.testing.assert_array_equal(native.trials["fun"], twin.trials["fun"])
    assert native.x[0] == pytest.approx(min(1, wall), abs=0.1)
