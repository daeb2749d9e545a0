import warnings

import numpy as np
import pytest

import gamete as gm

BOX = gm.Reals([(-5, 5)] * 10)
TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10)))[0]


def ellipsoid(x, condition=1e6):
    return (condition ** np.linspace(0, 1, x.shape[-1]) * (x - 1) ** 2).sum(axis=-1)


def rosenbrock(x):
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


FUNCTIONS = {
    "sphere": lambda x: ellipsoid(x, 1),
    "ellipsoid": ellipsoid,
    "turned ellipsoid": lambda x: ellipsoid(x @ TURN),
    "discus": lambda x: ellipsoid(x @ TURN, 1) + 1e6 * ((x @ TURN)[:, 0] - 1) ** 2,
    "rosenbrock": rosenbrock,
}


def search(fitness, space=BOX, algorithm=None, seed=0, **options):
    algorithm = algorithm or gm.CMAES()
    return gm.minimize(fitness, space, algorithm=algorithm, vectorized=True, seed=seed, **options)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_converges_as_fast_as_pycma(name):
    with warnings.catch_warnings(action="ignore"):
        import cma

    def reference(seed):
        options = {"seed": seed + 1, "verbose": -9, "ftarget": 1e-9}
        strategy = cma.CMAEvolutionStrategy(np.zeros(10), 2.5, options)
        while not strategy.stop():
            asked = strategy.ask()
            strategy.tell(asked, FUNCTIONS[name](np.array(asked)).tolist())
        return strategy.countevals

    ours = search(FUNCTIONS[name], target=1e-9, runs=9)
    assert ours.success.all()
    assert np.median(ours.nfev) < 1.2 * np.median([reference(seed) for seed in range(3)])


def test_extreme_conditioning():
    assert search(lambda x: ellipsoid(x @ TURN, 1e13), evaluations=40_000).fun < 1e-9


def test_an_optimum_on_the_bounds_is_hit_exactly():
    assert search(lambda x: ellipsoid(x * 0.1), evaluations=15_000).x.tolist() == [5.0] * 10


def test_restarts_grow_the_population_until_it_solves_rastrigin():
    def rastrigin(x):
        z = (x[:, :5] - 1) @ np.linalg.qr(TURN[:5, :5])[0]
        return (z * z + 20 * np.sin(np.pi * z) ** 2).sum(axis=1)

    result = search(rastrigin, gm.Reals([(-5, 5)] * 5), target=1e-8, evaluations=300_000)
    assert result.success
    assert len(result.population) >= 32


def test_many_genes_take_the_diagonal_form():
    assert search(ellipsoid, gm.Reals([(-5, 5)] * 150), evaluations=60_000).fun < 1e-6
    assert search(ellipsoid, gm.Reals([(-5, 5)] * 50_000), generations=2).nit == 2


def test_integers_do_not_freeze():
    space = gm.Mixed(
        **{f"k{k}": gm.Integer(-100, 100) for k in range(8)},
        **{f"r{k}": gm.Real(-5, 5) for k in range(8)},
    )
    result = search(
        lambda v: ellipsoid(np.column_stack([*v.values()])), space, evaluations=60_000, runs=5
    )
    assert (result.fun < 1e-9).all()


@pytest.mark.parametrize(
    "fitness",
    [
        lambda x: np.where(x[:, 0] < 0.9, np.nan, ellipsoid(x, 1)),
        lambda x: np.where(x[:, 0] < 0.9, np.inf, ellipsoid(x, 1)),
        lambda x: np.floor(np.abs(x - 1) * 2).sum(axis=1),
    ],
    ids=["nan", "infinity", "plateaus"],
)
def test_awkward_scores(fitness):
    assert search(fitness, evaluations=8000).fun < 1e-9


def test_an_equality_whatever_its_scale():
    for scale in (1e-6, 1, 1e6):
        result = search(
            lambda x: (x * x).sum(axis=1),
            equalities=lambda x, scale=scale: scale * (x.sum(axis=1) - 10),
            tolerance=scale * 1e-4,
            evaluations=10_000,
        )
        assert result.success
        assert result.fun == pytest.approx(10, abs=1e-3)


def test_under_noise_the_answer_is_far_finer_than_the_noise():
    rng = np.random.default_rng(0)
    result = gm.minimize(
        lambda x: ellipsoid(x, 1) + rng.normal(size=len(x)),
        BOX,
        vectorized=True,
        noisy=True,
        evaluations=40_000,
        seed=0,
    )
    assert result.found_by == "CMAES"
    assert ellipsoid(result.x, 1) < 0.06


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("genes", [1, 5, 13])
def test_the_backends_agree_to_the_bit(isa, genes, covariance):
    space, algorithm = gm.Reals([(-2, 0.7)] * genes), gm.CMAES(covariance=covariance)
    native, twin = (
        search(ellipsoid, space, algorithm, evaluations=900, keep_trials=True, backend=backend)
        for backend in ("native", "numpy")
    )
    assert native.trials["fun"].tolist() == twin.trials["fun"].tolist()


@pytest.mark.parametrize(
    ("space", "options"),
    [(gm.Bits(8), {}), (gm.Mixed(a=gm.Choice([1, 2])), {}), (BOX, {"objectives": 2})],
)
def test_what_it_cannot_search_is_refused(space, options):
    with pytest.raises(ValueError, match="CMAES needs"):
        search(ellipsoid, space, **options)
