import numpy as np
import pytest
from matplotlib import pyplot

import gamete as gm


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_convergence_draws_the_median_and_a_band():
    result = gm.maximize(sum, gm.Bits(40), runs=5, generations=10, seed=0)
    given = pyplot.subplots()[1]
    assert gm.plots.convergence(result, given, x="evaluations") is given
    assert np.array_equal(given.lines[0].get_xdata(), result.history["evaluations"])
    assert np.array_equal(given.lines[0].get_ydata(), np.median(result.run_history["best"], axis=0))
    assert len(given.collections) == 2


def test_diversity_falls_as_a_population_converges():
    result = gm.maximize(sum, gm.Bits(200), algorithm=gm.GA(elites=1), generations=90, seed=0)
    drawn = gm.plots.diversity(result).lines[0].get_ydata()
    assert drawn[-1] < 0.1 < 0.45 < drawn[0]


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_front_shows_every_point(objectives):
    space = gm.Reals([(0, 1)] * objectives)
    result = gm.minimize(lambda x: x / x.sum(), space, objectives=objectives, generations=1, seed=0)
    axes = gm.plots.front(result)
    assert len(axes.lines or axes.collections[0].get_offsets()) == len(result.fun)


def test_each_objective_has_its_own_scale_and_name():
    names = dict.fromkeys(["cost in $", "b", "c", "d"], "minimize") | {"e": "maximize"}
    options = {"objectives": names, "generations": 3, "seed": 0}
    result = gm.minimize(
        lambda x: x / x.sum() * [1e5, 1, 1, 1, -1], gm.Reals([(0, 1)] * 5), **options
    )
    axes = gm.plots.front(result)
    heights = np.array([line.get_ydata() for line in axes.lines])
    np.testing.assert_allclose(heights, (result.fun - result.fun.min(0)) / np.ptp(result.fun, 0))
    assert axes.get_xticklabels()[-1].get_text() == "e\n(maximize)"


def test_convergence_of_a_front_ends_at_its_hypervolume():
    options = {"objectives": 2, "vectorized": True, "generations": 50, "seed": 0}
    result = gm.maximize(
        lambda x: (x[:, 1:].sum(1) - x[:, 0], x[:, 0]), gm.Reals([(0, 1)] * 9), **options
    )
    along, volumes = gm.plots.convergence(result, reference=[0, 0]).lines[0].get_data()
    assert (along[0], along[-1], volumes[-1]) == (0, 50, result.hypervolume([0, 0]))
    assert 7.4 < volumes[-1] < 7.5
    assert volumes[0] < 6.5


@pytest.mark.parametrize("algorithm", [gm.GA(), gm.CMAES()], ids=repr)
def test_restarts_are_marked_and_the_legend_is_off_the_data(algorithm):
    options = {"algorithm": algorithm, "vectorized": True, "evaluations": 9000, "seed": 0}
    result = gm.minimize(lambda x: 1 + (x**2).sum(axis=1), gm.Reals([(-5, 5)] * 3), **options)
    axes = gm.plots.convergence(result)
    marked, means = axes.collections[0].get_offsets()[:, 0].astype(int), result.history["mean"]
    assert marked.tolist() == (1 + np.flatnonzero((means[:-1] < 1.001) & (means[1:] > 2))).tolist()
    axes.figure.canvas.draw()
    assert not axes.get_legend().get_window_extent().overlaps(axes.get_window_extent())


def test_a_front_needs_several_objectives():
    with pytest.raises(ValueError, match="objectives"):
        gm.plots.front(gm.maximize(sum, gm.Bits(4), generations=1))
