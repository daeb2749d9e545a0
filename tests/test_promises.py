"""The ways in which GA libraries fail their users, on every space and both backends."""

import itertools
import random
import tracemalloc

import numpy as np
import pytest

import gamete as gm
from cases import SELECTIONS, Recorder, assert_same, vector

ALGORITHMS = [None, gm.GA(12, elites=1)]
algorithms = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=["default", "textbook"])


@pytest.fixture
def search(case, backend):
    def run(fitness=case.fitness, optimize=gm.minimize, **options):
        defaults = {"seed": 0, "generations": 12, "backend": backend}
        return optimize(fitness, case.space, **defaults | options)

    return run


def coin(genome):
    """A fixed number in [0, 1) for each genome."""
    return random.Random(vector(genome).tobytes()).random()


def test_a_lost_optimum_is_still_the_answer(case, search):
    algorithm = gm.GA(10, gm.Tournament(1), mutation=case.mutations[0], elites=0)
    result = search(algorithm=algorithm, initial=[case.optimum], generations=10)
    assert result.fun == 0
    assert np.array_equal(vector(result.x), vector(case.optimum))


@algorithms
@pytest.mark.parametrize(("optimize", "best"), [(gm.minimize, min), (gm.maximize, max)])
def test_the_answer_is_the_best_ever_evaluated(case, search, algorithm, optimize, best):
    fitness = Recorder(case.fitness)
    result = search(fitness, optimize, algorithm=algorithm)
    assert result.fun == best(fitness.scores) == case.fitness(result.x)
    assert (result.nfev, result.nit, result.success) == (len(fitness.scores), 12, True)
    assert all(map(case.holds, [result.x, *fitness.genomes]))


def test_reading_a_result_changes_nothing(search):
    assert_same(search(callback=lambda now: (now.x, now.history, now.population)), search())


def test_no_operator_leaves_its_space(case, search):
    for crossover, mutation in itertools.product(case.crossovers, case.mutations):
        fitness = Recorder(case.fitness)
        algorithm = gm.GA(7, crossover=crossover, mutation=mutation)
        search(fitness, gm.maximize, algorithm=algorithm, generations=100)
        assert all(map(case.holds, fitness.genomes)), algorithm


def test_an_operator_that_does_not_fit_is_refused(case, search):
    ordered = isinstance(case.space, gm.Permutation)
    for part in (
        {"crossover": gm.Uniform() if ordered else gm.Order()},
        {"mutation": gm.BitFlip() if ordered else gm.Inversion()},
    ):
        with pytest.raises(ValueError, match="does not fit the space"):
            search(pytest.fail, algorithm=gm.GA(**part))


@pytest.mark.parametrize("selection", SELECTIONS, ids=repr)
@pytest.mark.parametrize(
    "scores", [[-3, -2, -1], [0], [1e308, 1.7e308, -1.7e308], [1, np.inf], [1, -np.inf], [np.inf]]
)
def test_any_floats_are_scores(search, selection, scores):
    for optimize, best in ((gm.minimize, min), (gm.maximize, max)):
        fitness = Recorder(lambda x: scores[int(coin(x) * len(scores))])
        result = search(fitness, optimize, algorithm=gm.GA(9, selection), generations=3)
        assert result.fun == best(fitness.scores)


@algorithms
def test_nan_is_counted_and_never_the_best(case, search, algorithm):
    for seed in range(20):
        fitness = Recorder(lambda x: np.nan if coin(x) < 0.3 else case.fitness(x))
        result = search(fitness, algorithm=algorithm, seed=seed, generations=4)
        assert result.fun == np.nanmin(fitness.scores)
        assert result.failures == np.isnan(fitness.scores).sum()


@algorithms
def test_only_nan_raises(search, algorithm):
    with pytest.raises(ValueError, match="NaN for every genome"):
        search(lambda x: np.nan, algorithm=algorithm)


@pytest.mark.parametrize("answer", [None, "3", [1, 2], 1j, np.zeros((1, 1))])
@pytest.mark.parametrize("vectorized", [False, True])
def test_a_wrong_answer_raises_at_once(search, answer, vectorized):
    fitness = Recorder(lambda x: answer)
    with pytest.raises((TypeError, ValueError), match=r"expected .*one number"):
        search(fitness, vectorized=vectorized)
    assert len(fitness.scores) == 1


def spoil(genomes):
    if isinstance(genomes, dict):
        genomes["depth"] = -99
    else:
        genomes[...] = -99


@algorithms
def test_writing_to_an_argument_changes_nothing(case, search, algorithm):
    def vandal(genome):
        score = case.fitness(genome)
        spoil(genome)
        return score

    def callback(now):
        for copy in (now.x, now.population, now.scores, now.history["best"]):
            spoil(copy)

    assert_same(
        search(
            vandal, constraints=lambda x: vandal(x) - 1e9, callback=callback, algorithm=algorithm
        ),
        search(constraints=lambda x: -1, algorithm=algorithm),
    )


def test_kept_arguments_stay_as_they_were(backend):
    kept = []

    def fitness(batch):
        kept.append((batch[5:], batch[5:].copy()))
        return batch.sum(axis=1)

    options = {"algorithm": gm.GA(300, elites=1), "generations": 5, "vectorized": True}
    gm.minimize(fitness, gm.Reals([(0, 1)] * 50), backend=backend, **options)
    assert all(np.array_equal(*pair) for pair in kept)


def test_with_an_elite_the_best_never_falls(case, search):
    for selection, crossover in itertools.product(SELECTIONS, case.crossovers):
        algorithm = gm.GA(6, selection, crossover, case.mutations[0], elites=1)
        leaders = []
        result = search(
            algorithm=algorithm, callback=lambda now, seen=leaders: seen.append(now.scores.min())
        )
        assert leaders == sorted(leaders, reverse=True) == result.history["best"].tolist()


@pytest.mark.parametrize(
    "algorithm", [*ALGORITHMS, gm.GA(8, survival=gm.Best()), gm.GA(8, survival=gm.OneToOne())]
)
def test_a_lucky_score_does_not_last_under_noise(search, algorithm):
    scores = itertools.chain([1000], itertools.repeat(0))
    result = search(
        lambda x: next(scores), gm.maximize, noisy=True, cache=True, algorithm=algorithm
    )
    assert result.fun == 0
    assert result.history["best"].tolist() == [1000] + [0] * 12


def test_undeclared_noise_warns_and_gives_a_fresh_score(case, search):
    rng = np.random.default_rng(0)
    fitness = Recorder(lambda x: case.fitness(x) + rng.normal())
    with pytest.warns(UserWarning, match="noisy=True"):
        result = search(fitness, generations=None, evaluations=300)
    assert result.fun == fitness.scores[-1]
    assert result.nfev == len(fitness.scores) <= 300


def test_rounding_is_not_noise(case, search):
    rng = np.random.default_rng(0)
    assert search(lambda x: (1 + case.fitness(x)) * (1 + 1e-15 * rng.normal())).success


@pytest.mark.parametrize("population", [2, 3, 7])
def test_tiny_populations(case, search, population):
    for parts in ({}, {"elites": population - 1}, {"elites": 0}, {"survival": gm.Best()}):
        result = search(algorithm=gm.GA(population, **parts))
        assert len(result.scores) == population
        assert result.fun == case.fitness(result.x) <= result.history["best"][0]


@pytest.mark.parametrize("length", [1, 2, 63, 64, 65])
@pytest.mark.parametrize("algorithm", [None, gm.GA(20, elites=1)])
def test_edge_lengths(backend, length, algorithm):
    spaces = gm.Bits(length), gm.Symbols(length, 2), gm.Integers([(0, 1)] * length)
    options = {"seed": 0, "generations": 1500, "vectorized": True, "backend": backend}
    for space in spaces:
        result = gm.maximize(
            lambda x: x.sum(axis=1), space, algorithm=algorithm, target=length, **options
        )
        assert result.x.tolist() == [1] * length
    result = gm.minimize(
        lambda x: x[:, 0], gm.Permutation(length), algorithm=algorithm, target=0, **options
    )
    assert result.x[0] == 0


def test_runs_stepped_alternately_equal_a_run_alone(case, backend):
    def step(run):
        run.tell([case.fitness(genome) // 3 for genome in case.space.split(run.ask())])

    alone, first, second = (gm.Run(case.space, seed=5, backend=backend) for _ in range(3))
    for run in [alone] * 20 + [first, second] * 20:
        step(run)
    assert_same(first.result, alone.result)
    assert_same(second.result, alone.result)


def test_global_generators_are_left_alone(search):
    def states():
        return random.getstate(), np.random.get_state()  # noqa: NPY002

    before = states()
    first, second = search(seed=None), search(seed=None)
    np.testing.assert_equal(states(), before)
    assert first.seed != second.seed
    assert_same(search(seed=first.seed), first)


@algorithms
def test_feasible_beats_infeasible(case, search, algorithm):
    fitness = Recorder(case.fitness)
    result = search(fitness, constraints=lambda x: [coin(x) - 0.5, -1], algorithm=algorithm)
    feasible = [score for x, score in zip(fitness.genomes, fitness.scores) if coin(x) <= 0.5]
    assert (result.fun, result.violation, result.success) == (min(feasible), 0, True)


@algorithms
def test_with_nothing_feasible_the_least_violation_wins(search, algorithm):
    constraints = Recorder(lambda x: 1 + coin(x))
    result = search(constraints=constraints, algorithm=algorithm)
    assert result.violation == min(constraints.scores) == 1 + coin(result.x)
    assert not result.success
    assert "no feasible" in result.message


def test_a_strict_inequality_on_integers(backend):
    space, options = gm.Integers([(0, 16), (0, 24)]), {"seed": 0, "backend": backend}
    result = gm.maximize(
        lambda v: v[0] - v[1],
        space,
        constraints=lambda v: v[0] - v[1] + 1,
        evaluations=2000,
        **options,
    )
    assert result.fun == -1


@pytest.mark.parametrize("answer", [True, np.False_, [1.0, False], np.array([True])])
def test_a_boolean_constraint_is_refused(search, answer):
    with pytest.raises(TypeError, match="boolean"):
        search(constraints=lambda x: answer)


def test_a_nan_constraint_is_infeasible(search):
    assert coin(search(constraints=lambda x: np.nan if coin(x) < 0.7 else 0).x) >= 0.7
    assert not search(constraints=lambda x: np.nan).success


@algorithms
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt, StopIteration])
def test_an_error_carries_the_last_whole_generation(case, search, algorithm, error):
    calls = itertools.count(1)

    def fitness(genome):
        if next(calls) == 200:
            raise error
        return case.fitness(genome)

    with pytest.raises(error) as caught:
        search(fitness, algorithm=algorithm, generations=1000)
    partial = caught.value.result
    whole = search(algorithm=algorithm, generations=partial.nit)
    assert (partial.fun, partial.nfev, partial.success) == (whole.fun, whole.nfev - 1, False)
    assert 180 < partial.nfev < 200


def test_memory_is_flat_over_generations(backend):
    peaks = []
    for generations in (200, 200, 2000):
        tracemalloc.start()
        options = {"algorithm": gm.GA(50, elites=1), "vectorized": True, "backend": backend}
        gm.minimize(lambda x: x[:, 0], gm.Bits(500), generations=generations, **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 1800 * 200
