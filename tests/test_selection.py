"""Frequencies against each definition."""

import numpy as np
import pytest
from scipy import stats

import gamete as gm
from gamete import kernels

DRAWS = 200_000
INF, NAN = np.inf, np.nan


def assert_frequencies(chosen, weights):
    counts, weights = np.bincount(chosen, minlength=len(weights)), np.array(weights, float)
    assert not counts[weights == 0].any()
    possible = weights > 0
    if possible.sum() > 1:
        expected = weights[possible] / weights.sum() * len(chosen)
        assert stats.chisquare(counts[possible], expected).pvalue > 1e-4


WHEELS = [
    ([1, 2, 7], {}, [1, 2, 7]),
    ([-5, 3, 9], {}, [1, 9, 15]),
    ([-5, 3, 9], {"squared": True}, [1, 81, 225]),
    ([-5, 3, 9], {"offset": 1000}, [995, 1003, 1009]),
    ([-3, -2, -1], {}, [1, 2, 3]),
    ([0, 0, 0], {}, [1, 1, 1]),
    ([1e308, 1e308], {}, [1, 1]),
    ([-1.7e308, 0, 1.7e308], {}, [0, 1, 2]),
    ([1, INF, 5], {}, [0, 1, 0]),
    ([1, -INF, 3], {}, [1, 0, 3]),
    ([1, NAN, 3], {}, [1, 0, 3]),
    ([NAN, NAN], {}, [1, 1]),
    ([3, 2, 1], {"direction": "minimize"}, [0, 1, 2]),
    ([4, 4, 4], {"direction": "minimize"}, [1, 1, 1]),
    ([3, -INF, 1], {"direction": "minimize"}, [0, 1, 0]),
]


@pytest.mark.parametrize(("scores", "settings", "weights"), WHEELS)
def test_roulette(build, scores, settings, weights):
    assert_frequencies(kernels.roulette(scores, DRAWS, seed=1, backend=build, **settings), weights)


@pytest.mark.parametrize(("scores", "settings", "weights"), WHEELS)
def test_universal_sampling_is_within_one_of_its_due(build, scores, settings, weights):
    chosen = kernels.stochastic_universal(scores, 1000, seed=1, backend=build, **settings)
    due = 1000 * np.divide(weights, sum(weights))
    assert np.abs(np.bincount(chosen, minlength=len(due)) - due).max() < 1 + 1e-9


def test_universal_sampling_pairs_at_random(build):
    chosen = kernels.stochastic_universal([1, 1], DRAWS, seed=1, backend=build)
    assert_frequencies(2 * chosen[::2] + chosen[1::2], [1, 1, 1, 1])


@pytest.mark.parametrize("members", [2, 7, 16, 17, 300])
@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_tournament(build, members, size):
    ranks = np.random.default_rng(0).permutation(members)
    chosen = ranks[kernels.tournament(ranks, DRAWS, size=size, seed=2, backend=build)]
    weights = np.diff((np.arange(members + 1) / members) ** size)
    rare = int((weights * DRAWS < 20).sum())
    assert_frequencies(
        np.maximum(chosen - rare, 0), [weights[: rare + 1].sum(), *weights[rare + 1 :]]
    )


def test_mates_are_independent(build):
    chosen = kernels.tournament(np.zeros(5), DRAWS, size=1, seed=3, backend=build).reshape(2, -1)
    assert_frequencies(5 * chosen[0] + chosen[1], [1] * 25)


@pytest.mark.parametrize(
    ("scores", "pressure", "weights"),
    [
        ([10, 30, 20], 2, [0, 2, 1]),
        ([10, 1e9, 20], 1.5, [0.5, 1.5, 1]),
        ([5, 5, 9, NAN], 2, [1.5, 1.5, 3, 0]),
    ],
)
def test_linear_rank(build, scores, pressure, weights):
    chosen = kernels.linear_rank(scores, DRAWS, pressure=pressure, seed=4, backend=build)
    assert_frequencies(chosen, weights)


def test_truncation(build):
    chosen = kernels.truncation(
        [4, NAN, 1, 9, 2, 3], DRAWS, direction="minimize", seed=5, backend=build
    )
    assert_frequencies(chosen, [0, 0, 1, 0, 1, 1])


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize(
    ("selection", "weights"),
    [
        (gm.Tournament(2), [1, 3, 5, 7]),
        (gm.Roulette(), [0, 1, 2, 3]),
        (gm.StochasticUniversal(squared=True), [0, 1, 4, 9]),
        (gm.LinearRank(1.5), [3, 5, 7, 9]),
        (gm.Truncation(0.5), [0, 0, 1, 1]),
    ],
    ids=repr,
)
def test_the_engine_selects_by_the_same_definitions(build, selection, weights, direction):
    algorithm = gm.GA(4, selection, gm.Uniform(0), gm.RandomReset(0), elites=0)
    run = gm.Run(
        gm.Symbols(1, 4),
        algorithm,
        direction=direction,
        runs=5000,
        initial=[[0], [1], [2], [3]],
        noisy=True,
        seed=6,
        backend=build,
    )
    run.tell(run.ask()[:, 0] * (1 if direction == "maximize" else -1))
    assert_frequencies(run.ask()[:, 0], weights)
