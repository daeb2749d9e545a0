"""Users' own operators, repairs, starting points and variables."""

import numpy as np
import pytest

import gamete as gm
from cases import Recorder, assert_same, vector


def test_own_operators_mix_with_native_ones(case, backend):
    def fittest(costs, count, rng):
        return rng.choice(costs.argsort(kind="stable")[:3], count)

    def exchange(first, second, rng):
        return second, first

    for parts in ({"selection": fittest}, {"crossover": exchange}, {"mutation": lambda x, rng: x}):
        fitness = Recorder(case.fitness)
        options = {
            "algorithm": gm.GA(11, **parts),
            "seed": 0,
            "generations": 15,
            "backend": backend,
        }
        result = gm.minimize(fitness, case.space, **options)
        assert result.history["mean"][-1] < result.history["mean"][0]
        assert all(map(case.holds, fitness.genomes))
        assert_same(gm.minimize(case.fitness, case.space, **options), result)


def test_own_operators_do_what_they_say(backend):
    algorithm = gm.GA(
        4,
        lambda costs, count, rng: np.full(count, costs.argmin()),
        lambda first, second, rng: (first + 10, second + 20),
        lambda genomes, rng: genomes + 100,
        elites=0,
    )
    space, initial = gm.Integers([(0, 999)]), [[1], [4], [3], [2]]
    run = gm.Run(space, algorithm, direction="maximize", initial=initial, backend=backend)
    run.tell(run.ask()[:, 0])
    assert sorted(run.ask()[:, 0]) == [114, 114, 124, 124]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"selection": lambda costs, count, rng: [99] * count}, "integers from 0 to 9"),
        ({"selection": lambda costs, count, rng: [0.5] * count}, "integers from 0 to 9"),
        ({"crossover": lambda a, b, rng: a}, "two batches"),
        ({"crossover": lambda a, b, rng: (a, b * 0)}, "crossover's result has 0 at row 0"),
        ({"mutation": lambda x, rng: x[1:]}, "returned 8 genomes; expected 9"),
        ({"mutation": lambda x, rng: None}, "mutation's result"),
    ],
)
def test_what_an_operator_returns_is_checked(backend, parts, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gm.minimize(
            lambda x: x[0], gm.Permutation(5), algorithm=gm.GA(10, **parts), backend=backend
        )


@pytest.mark.parametrize("count", [0, 1, 5, 40])
@pytest.mark.parametrize("algorithm", [None, gm.GA(6, elites=1)])
def test_any_number_of_initial_genomes_is_evaluated(case, backend, count, algorithm):
    drawn = case.space.split(gm.Run(case.space, gm.GA(50, elites=0), seed=9).ask())[:count]
    fitness = Recorder(case.fitness)
    options = {"algorithm": algorithm, "generations": 3, "backend": backend}
    result = gm.minimize(fitness, case.space, initial=drawn, **options)
    for given, seen in zip(drawn, fitness.genomes):
        np.testing.assert_allclose(vector(seen), vector(given), rtol=1e-14)
    assert result.scores.min() == min(fitness.scores)
    assert len(result.scores) <= 30


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("algorithm", [None, gm.GA(10, elites=2)])
def test_a_repair_is_written_back(backend, vectorized, algorithm):
    fitness = Recorder(lambda x: x[..., 0] - x[..., 1])
    options = {"vectorized": vectorized, "algorithm": algorithm, "backend": backend}
    result = gm.maximize(fitness, gm.Reals([(0, 1)] * 5), repair=np.sort, generations=20, **options)
    for genomes in (*fitness.genomes, result.population, result.x):
        assert (np.diff(genomes) >= 0).all()


@pytest.mark.parametrize(
    ("repair", "cause"), [(np.ndarray.sort, "None"), (lambda x: x + 2, "row 0")]
)
def test_a_repair_is_checked(repair, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gm.minimize(pytest.fail, gm.Reals([(0, 1)] * 2), repair=repair)


def test_mixed_variables_are_sampled_evenly_and_come_as_arrays(backend):
    options = [len, [1], 1, True, "1"]
    space = gm.Mixed(rate=gm.Real(1e-6, 1, log=True), n=gm.Integer(1, 4), item=gm.Choice(options))
    batch = gm.Run(space, gm.GA(20_000, elites=0), seed=0, backend=backend).ask()
    decades = np.histogram(np.log10(batch["rate"]), range(-6, 1))[0]
    assert decades / 20_000 == pytest.approx(1 / 6, abs=0.015)
    assert np.bincount(batch["n"])[1:] / 20_000 == pytest.approx([1 / 4] * 4, abs=0.015)
    for option in options:
        assert np.mean([item is option for item in batch["item"]]) == pytest.approx(0.2, abs=0.015)


def test_the_default_averages_noise_out():
    rng = np.random.default_rng(0)
    result = gm.minimize(
        lambda x: (x * x).sum(axis=1) + rng.normal(size=len(x)),
        gm.Reals([(-5, 5)] * 5),
        noisy=True,
        vectorized=True,
        evaluations=20_000,
        seed=0,
    )
    assert result.x @ result.x < 0.2
    assert result.fun == pytest.approx(result.x @ result.x, abs=0.7)
