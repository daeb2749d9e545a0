"""Reals with no bounds, on a log scale, or with a guess inside very wide bounds."""

import numpy as np
import pytest

import gamete as gm

ALGORITHMS = pytest.mark.parametrize("algorithm", [None, gm.CMAES(), gm.GA()], ids=repr)


def distance_to(optimum):
    return lambda x: np.abs(x / optimum - 1).sum()


@ALGORITHMS
def test_the_answer_may_lie_far_from_the_start(algorithm, backend):
    space = gm.Reals(start=[0, 1, 2], scale=0.5)
    options = {"algorithm": algorithm, "backend": backend, "keep_trials": True, "seed": 0}
    result = gm.minimize(distance_to([-4, 5, 6]), space, evaluations=5000, **options)
    assert result.trials["x_1"][0] == 1
    assert result.fun < 0.01


@ALGORITHMS
def test_a_log_scale_finds_any_order_of_magnitude(algorithm):
    space = gm.Reals([(1e-12, 1e3), (1e-12, 1e3), (-1, 1)], log=[True, True, False])
    result = gm.minimize(distance_to([1e-9, 1e3, 0.5]), space, algorithm=algorithm, seed=0)
    assert result.fun < 1e-6
    assert result.x[1] <= 1e3


@pytest.mark.parametrize("algorithm", [None, gm.CMAES()], ids=repr)
def test_a_guess_in_wide_bounds_is_searched_at_its_own_scale(algorithm):
    def ripples(x):
        return min(np.floor(100 * np.abs(x / [2e-3, 40] - 1)).sum(), 500)

    options = {"initial": [1e-3, 55], "algorithm": algorithm, "evaluations": 1500, "seed": 0}
    assert gm.minimize(ripples, gm.Reals([(-1e9, 1e9)] * 2), **options).fun == 0


def test_a_fitness_with_no_minimum_stays_finite():
    assert np.isfinite(gm.minimize(np.sum, gm.Reals(start=[0, 0]), seed=0).x).all()


def test_log_scales_have_the_same_bits_everywhere(build):
    space = gm.Reals([(1e-5, 7)] * 50, log=True)
    ours, twin = (gm.Run(space, gm.GA(200), seed=0, backend=b).ask() for b in (build, "numpy"))
    assert ours.tobytes() == twin.tobytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs bounds"),
        ({"bounds": [(0, 1)], "scale": 1}, "goes with start"),
        ({"start": [0], "scale": 0}, "above 0"),
        ({"start": [np.nan]}, "finite"),
        ({"start": [0, 1], "scale": [1, 2, 3]}, "one number, or 2"),
        ({"bounds": [(0, 1)], "log": True}, "above 0 where log"),
        ({"bounds": [(0, 1)], "start": [2]}, "start has 2"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gm.Reals(**settings)
