"""The front that a search keeps, thins and measures."""

import collections
import itertools
import pickle

import moocore
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import gamete as gm
from cases import assert_same
from gamete import backends
from gamete.backends.geometry import even_rays
from gamete.front import archive
from gamete.front.thinning import evenly_sampled, thinned


def zdt1(x):
    distance = 1 + 9 * x[:, 1:].mean(axis=1)
    return np.column_stack([x[:, 0], distance * (1 - np.sqrt(x[:, 0] / distance))])


def search(fitness=zdt1, **options):
    defaults = {"objectives": 2, "vectorized": True, "seed": 0}
    return gm.minimize(fitness, gm.Reals([(0, 1)] * 8), **defaults | options)


def on_a_sphere(count, objectives):
    points = np.abs(np.random.default_rng(0).normal(size=(count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@given(st.integers(1, 1500), st.integers(2, 6), st.sampled_from([3, 30, 10**6]))
def test_the_first_front_agrees_with_moocore(build, count, objectives, values):
    noise = 1 + 0.1 * np.random.default_rng(count).random((count, 1))
    costs = (on_a_sphere(count, objectives) * noise * values).round()
    free, firsts = moocore.is_nondominated(costs, keep_weakly=True), {}
    expected = [firsts.setdefault(tuple(row), k) for k, row in enumerate(costs)]
    assert np.array_equal(backends.load(build).first_front(costs), np.where(free, expected, -1))


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_rays_estimate_the_hypervolume(objectives):
    reaches = 1.1 - on_a_sphere(30, objectives)
    lengths = (reaches[..., None] * even_rays(objectives)).min(axis=1).max(axis=0)
    exact = moocore.hypervolume(-reaches, ref=0)
    assert (lengths**objectives).mean() == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("objectives", [2, 3, 5, 12])
def test_thinning_beats_chance_at_any_scale(isa, objectives):
    costs = on_a_sphere(1500, objectives)
    scaled = costs * 2.0 ** (20 * np.arange(objectives))
    rows = thinned(backends.load("native"), scaled, 40)
    assert np.array_equal(rows, thinned(backends.load("numpy"), costs, 40))
    assert len(set(rows)) == 40
    volumes = [moocore.hv_approx(each, ref=1.1, nsamples=4096) for each in np.split(costs[:200], 5)]
    assert moocore.hv_approx(costs[rows], ref=1.1, nsamples=4096) > max(volumes)


@pytest.mark.parametrize(
    "options",
    [{}, {"islands": gm.Islands(3)}, {"algorithm": gm.NSGA2()}, {"evaluations": 5031}],
    ids=str,
)
def test_the_front_is_spread_and_nothing_seen_dominates_it(options):
    result = search(keep_trials=True, **{"evaluations": 20_000} | options)
    seen = np.column_stack([result.trials["fun_0"], result.trials["fun_1"]])
    assert set(map(tuple, result.fun)) < set(map(tuple, moocore.filter_dominated(seen)))
    assert np.array_equal(result.fun, zdt1(result.x))
    assert len(result.fun) == 100
    assert np.diff([0, *result.fun[:, 0], 1]).max() < 0.04


def test_a_small_space_gives_its_whole_front():
    values = np.random.default_rng(0).integers(-9, 9, (10, 3))
    every = np.array(list(itertools.product([0, 1], repeat=10))) @ values
    result = gm.maximize(lambda x: x @ values, gm.Bits(10), objectives=3, seed=0)
    expected = moocore.filter_dominated(every, maximise=True, keep_weakly=True)
    assert result.fun.tolist() == sorted(expected.tolist())


def test_the_front_keeps_its_extras_through_a_checkpoint(tmp_path):
    def fitness(x):
        return gm.Score(zdt1(x) * [1, -1], x[:, 0] - 0.8, twice=2 * x[:, 0])

    names = {"objectives": {"a": "minimize", "b": "maximize"}, "patience": 40}
    for budget in (3000, 9000):
        resumed = search(
            fitness, evaluations=budget, checkpoint=tmp_path / "a", resume=True, **names
        )
    whole = search(fitness, evaluations=9000, **names)
    assert_same(resumed, whole)
    np.testing.assert_array_equal(resumed._snapshots, whole._snapshots)
    assert np.array_equal(resumed.extras["twice"], 2 * resumed.fun[:, 0])


def test_past_the_cap_looking_on_changes_nothing(monkeypatch):
    monkeypatch.setattr(archive, "MOST_POINTS", 300)
    run = gm.Run(gm.Reals([(0, 1)] * 8), objectives=2, seed=0)
    for _ in range(97):
        run.tell(zdt1(run.ask()))
    assert 100 < len(run._search.record.front.archive.fronts()[0].genomes) <= 300
    watched = search(generations=96, callback=lambda result: result.fun)
    assert np.array_equal(watched.fun, run.result.fun)


def test_a_changed_fitness_leaves_no_old_point_in_the_front(tmp_path):
    search(generations=30, checkpoint=tmp_path / "a")
    with pytest.warns(UserWarning, match="changed"):
        result = search(
            lambda x: zdt1(x) + 1, generations=35, checkpoint=tmp_path / "a", resume=True
        )
    assert np.array_equal(result.fun, zdt1(result.x) + 1)


def test_patience_ends_a_search_whose_front_has_settled(tmp_path):
    result = search(patience=20, runs=2)
    assert all("patience" in message for message in result.message)
    assert (result.nfev < 25_000).all()
    assert (result.hypervolume([1, 1]) > 0.655).all()  # The whole front has 2/3.
    assert search(lambda x: 0 * x[:, :2], patience=7).nit == 7
    search(generations=30, checkpoint=tmp_path / "a")
    assert search(patience=20, checkpoint=tmp_path / "a", resume=True).nit >= 50


def test_hypervolume_and_compromise_in_the_users_signs():
    table = np.array([[1, 10], [2, 40], [4, 50], [3, 20]])
    names = {"mass": "minimize", "power": "maximize"}
    result = gm.minimize(lambda x: table[x[0]], gm.Integers([(0, 3)]), objectives=names, seed=0)
    result = pickle.loads(pickle.dumps(result))
    assert result.fun.tolist() == table[:3].tolist()
    assert result.hypervolume([5, 0]) == result.hypervolume({"power": 0, "mass": 5}) == 140
    assert result.hypervolume([3, 45]) == 0
    assert [result.compromise(w) for w in (None, [9, 1], {"mass": 0, "power": 1})] == [1, 0, 2]
    for wrong in ([5], [5, np.nan], {"mass": 5}):
        with pytest.raises(ValueError, match="reference needs a finite number for each"):
            result.hypervolume(wrong)
    with pytest.raises(ValueError, match="weights"):
        result.compromise([1, -1])
    with pytest.raises(ValueError, match="objectives=2"):
        gm.minimize(sum, gm.Bits(3)).compromise()


def test_an_infeasible_front_has_no_volume():
    result = search(constraints=lambda x: 1 + x[:, 3], generations=5)
    assert not result.success
    assert result.hypervolume([9, 9]) == 0


def test_nsga3_reaches_the_igd_of_its_paper():
    """Deb and Jain (2014), table III: a worst IGD of 0.00211 on DTLZ2 after 250 generations."""
    source = get_problem("dtlz2", n_var=12)
    targets = source.pareto_front(get_reference_directions("das-dennis", 3, n_partitions=12))
    options = {"algorithm": gm.NSGA3(92), "generations": 250, "seed": 0}
    assert moocore.igd(gm.solve(gm.interop.from_pymoo(source), **options).fun, ref=targets) < 0.0022


def test_the_default_converges_with_five_objectives():
    result = gm.solve(gm.interop.from_pymoo(get_problem("dtlz1", n_var=9, n_obj=5)), seed=0)
    assert np.median(result.fun.sum(axis=1)) < 0.51  # The front is the plane at 0.5.
    assert result.hypervolume([0.55] * 5) > 0.95 * 0.55**5


def test_the_default_crosses_infeasible_ground():
    """Only a thin band at the front, and the region far from it, are feasible."""

    def fitness(x):
        distance = x[:, 1:].mean(axis=1)
        return gm.Score(zdt1(x), (distance - 0.01) * (0.4 - distance))

    assert search(fitness).hypervolume([1, 1]) > 0.65
    assert search(fitness, algorithm=gm.NSGA2()).hypervolume([1, 1]) == 0


@pytest.mark.parametrize("objectives", [7, 8, 20])
def test_the_hypervolume_of_a_box_with_unlike_sides(objectives):
    result = search(lambda x: np.zeros((len(x), objectives)), objectives=objectives, generations=0)
    assert result.hypervolume([2] * (objectives - 1) + [1e5]) == pytest.approx(
        1e5 * 2 ** (objectives - 1), rel=0.05
    )


def test_a_noisy_front_from_results_in_any_order(backend):
    options = {"noisy": True, "evaluations": 3000, "seed": 0, "backend": backend}
    run = gm.Run(gm.Reals([(0, 1)] * 4), objectives=2, **options)
    while not run.done:
        ids, genomes = run.take(16)
        run.tell(zdt1(genomes), ids=ids)
    assert run.result.hypervolume([1, 1]) > 0.55


@pytest.mark.parametrize("budget", [3, 60])
def test_a_small_noisy_budget_has_an_answer(budget):
    assert search(noisy=True, evaluations=budget).success


@pytest.mark.parametrize(
    "labelled", [frozendict, pd.DataFrame, lambda d: collections.namedtuple("Scores", d)(**d)]
)
def test_labelled_scores_are_read_by_name(labelled):
    options = {"objectives": {"a": "minimize", "b": "maximize"}, "generations": 3}
    result = search(lambda x: labelled({"b": 9 + x[:, 0], "a": x[:, 0]}), **options)
    assert np.array_equal(result.fun, np.add(result.x[:, :1], [0, 9]))
    assert result.compromise(pd.Series({"b": 0, "a": 1})) == 0


def test_little_patience_outlasts_the_defaults_restart():
    assert not set(search(patience=4, runs=10).nit) & set(range(13, 48))


def test_infinite_ends_are_kept_but_are_no_compromise():
    def fitness(x):
        return x[:, 0], np.select([x[:, 0] > 0.9, x[:, 0] < 0.2], [-np.inf, np.inf], 1 - x[:, 0])

    result = search(fitness, evaluations=2000)
    assert result.fun[-1, 1] == -np.inf
    assert np.isfinite(result.fun[result.compromise([10, 1])]).all()


def test_a_large_front_is_sampled_evenly_however_dense_its_parts():
    along = np.random.default_rng(0).random(50_000) ** 4
    rows = evenly_sampled(backends.load("native"), np.column_stack([along, 1 - along]), 500)
    assert len(rows) == 500
    assert {along.argmin(), along.argmax()} < set(rows)
    assert np.diff(np.sort(along[rows])).max() < 1.5 / 500
