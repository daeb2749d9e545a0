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


def test_a_front_needs_several_objectives():
    with pytest.raises(ValueError, match="objectives"):
        gm.plots.front(gm.maximize(sum, gm.Bits(4), generations=1))
