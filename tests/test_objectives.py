import tracemalloc

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance

import gamete as gm
from cases import Recorder, assert_same, vector
from gamete import kernels

algorithms = pytest.mark.parametrize("algorithm", [None, gm.NSGA2(20), gm.NSGA3(20)], ids=repr)
AWKWARD = st.sampled_from([0.0, -0.0, 1, 2, 3, 0.5, 1e308, -1e308, np.inf, -np.inf, np.nan])


def dominates(a, b):
    (scores, violation), (others, rival) = a, b
    if np.isnan(scores).any() or np.isnan(others).any():
        return not np.isnan(scores).any()
    if violation > 0 or rival > 0:
        return max(violation, 0) < rival
    return (scores <= others).all() and (scores < others).any()


def peeled(scores, violations):
    left, fronts = dict(enumerate(zip(scores, violations))), np.zeros(len(scores), int)
    while left := {i: b for i, b in left.items() if any(dominates(a, b) for a in left.values())}:
        fronts[list(left)] += 1
    return fronts.tolist()


@given(st.integers(0, 25), st.integers(1, 5), st.booleans(), st.data())
def test_fronts_agree_with_their_definition(build, count, objectives, maximize, data):
    scores = data.draw(arrays(float, (count, objectives), elements=AWKWARD, fill=st.nothing()))
    violations = data.draw(arrays(float, count, elements=st.sampled_from([0, 0, -1, 1, 2])))
    direction = "maximize" if maximize else "minimize"
    fronts = kernels.non_dominated_sort(scores, violations, direction=direction, backend=build)
    assert fronts.tolist() == peeled(-scores if maximize else scores, violations)
    assert (kernels.crowding_distance(scores, fronts, backend=build) >= 0).all()


@pytest.mark.parametrize("objectives", [2, 3, 4, 7])
@pytest.mark.parametrize("values", [6, 10**6])
def test_large_sets_have_the_right_fronts(build, objectives, values):
    scores = np.random.default_rng(0).integers(values, size=(900, objectives))
    fronts = kernels.non_dominated_sort(scores, backend=build)
    beats = (scores[:, None] <= scores).all(axis=2) & (scores[:, None] < scores).any(axis=2)
    assert np.array_equal(fronts, (beats * (fronts[:, None] + 1)).max(axis=0))


@pytest.mark.parametrize("objectives", [2, 3])
def test_crowding_agrees_with_pymoo(build, objectives):
    scores = np.random.default_rng(0).random((200, objectives))
    fronts = kernels.non_dominated_sort(scores)
    distances = kernels.crowding_distance(scores, fronts, backend=build)
    for front in range(5):
        expected = objectives * calc_crowding_distance(scores[fronts == front])
        np.testing.assert_allclose(distances[fronts == front], expected)


def two_scores(case):
    return lambda x: (case.fitness(x), vector(x).sum() % 7 - case.fitness(x))


@algorithms
def test_no_evaluation_dominates_the_result(case, backend, algorithm):
    fitness, constraints = Recorder(two_scores(case)), lambda x: vector(x)[-1] % 2 - 0.9
    options = {"algorithm": algorithm, "objectives": 2, "seed": 0, "backend": backend}
    result = gm.minimize(fitness, case.space, constraints=constraints, evaluations=330, **options)
    seen = np.array([s for x, s in zip(fitness.genomes, fitness.scores) if constraints(x) <= 0])
    front = {tuple(point) for point in moocore.filter_dominated(seen)}
    answers = case.space.split(result.x)
    assert len({tuple(vector(x)) for x in answers}) == len(answers)
    assert set(map(tuple, result.fun)) <= front
    assert len(np.unique(result.fun, axis=0)) == min(len(front), 20 if algorithm else 100)
    assert result.fun.tolist() == [list(fitness(x)) for x in answers]
    assert all(map(case.holds, answers))
    assert result.success


@algorithms
def test_runs_and_checkpoints(case, algorithm, tmp_path):
    def search(**options):
        return gm.maximize(
            two_scores(case), case.space, algorithm=algorithm, objectives=2, seed=0, **options
        )

    for generations in (4, 9):
        resumed = search(runs=2, generations=generations, checkpoint=tmp_path / "a", resume=True)
    assert_same(resumed, search(runs=2, generations=9))
    assert np.array_equal(resumed.fun[0], search(generations=9).fun)


@pytest.mark.parametrize("algorithm", [None, gm.NSGA2(7), gm.NSGA2(150), gm.NSGA3(20)], ids=repr)
@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("kind", ["plain", "noisy", "constrained"])
def test_builds_agree(isa, algorithm, objectives, kind):
    weights = np.random.default_rng(0).integers(-5, 5, size=(30, objectives))
    options = {"algorithm": algorithm, "objectives": objectives, "vectorized": True}
    options |= {
        "noisy": kind == "noisy",
        "constraints": (lambda x: x.sum(axis=1) - 4) if kind == "constrained" else None,
    }
    native, twin = (
        gm.minimize(
            lambda x: x @ weights, gm.Bits(30), seed=0, generations=25, backend=backend, **options
        )
        for backend in ("native", "numpy")
    )
    assert_same(native, twin)


@algorithms
@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, 1e308])
def test_awkward_scores_and_a_constant_objective(backend, algorithm, odd):
    def fitness(x):
        return odd if x[1] < 0.2 else x[0], 1 - x[0], 5

    options = {"algorithm": algorithm, "objectives": 3, "seed": 0, "backend": backend}
    result = gm.minimize(fitness, gm.Reals([(0, 1)] * 2), generations=20, **options)
    assert not np.isnan(result.fun).any()
    assert set(peeled(result.fun, np.zeros(len(result.fun)))) == {0}
    assert (result.failures > 0) == np.isnan(odd)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_wrong_number_of_scores_is_refused(vectorized):
    with pytest.raises(ValueError, match="objectives=2"):
        gm.minimize(lambda x: x, gm.Reals([(0, 1)] * 3), objectives=2, vectorized=vectorized)


def sphere_front(objectives):
    def fitness(x):
        direction = x[:, :objectives] + 1e-9
        radius = 1 + ((x[:, objectives:] - 0.5) ** 2).sum(axis=1, keepdims=True)
        return radius * direction / np.linalg.norm(direction, axis=1, keepdims=True)

    return gm.Problem(fitness, gm.Reals([(0, 1)] * 10), objectives=objectives, vectorized=True)


@pytest.mark.parametrize("objectives", [3, 5])
def test_reference_directions_converge_and_spread(objectives):
    front = gm.solve(sphere_front(objectives), algorithm=gm.NSGA3(91), seed=0).fun
    assert np.median(np.linalg.norm(front, axis=1)) < 1.01
    assert (front.max(axis=0) > 0.98).all()
    gaps = np.linalg.norm(front[:, None] - front, axis=2) + np.eye(len(front))
    assert np.median(gaps.min(axis=1)) > 0.09


def test_a_population_of_100_000_takes_linear_memory(backend):
    tracemalloc.start()
    result = gm.solve(sphere_front(2), algorithm=gm.NSGA2(100_000), generations=2, backend=backend)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.scores) == 100_000
    assert peak < 2000 * 100_000
