"""LinkageGA, annealing and subsets, on problems with known answers."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import gamete as gm
from gamete.algorithms.annealing import Annealing
from gamete.backends.numpy.linkage_tree import learn_linkage


class Annealed(gm.Algorithm):
    def start(self, task):
        return Annealing(task)


def traps(blocks, size, alphabet=2):
    """Shuffled. Each block leads away from its key, and is worth `size` with all of it."""
    rng = np.random.default_rng(1)
    genes, key = (
        rng.permutation(blocks * size).reshape(-1, size),
        rng.integers(alphabet, size=blocks * size),
    )

    def fitness(x):
        right = (x == key)[:, genes].sum(axis=2)
        return np.where(right == size, size, size - 1 - right).sum(axis=1)

    return fitness


@pytest.mark.parametrize("algorithm", [None, gm.LinkageGA()], ids=repr)
@pytest.mark.parametrize(
    ("space", "blocks", "size"), [(gm.Bits(60), 12, 5), (gm.Symbols(30, 3), 10, 3)]
)
def test_shuffled_traps(algorithm, space, blocks, size):
    fitness = traps(blocks, size, space.layout.alphabet or 2)
    options = {"target": blocks * size, "evaluations": 100_000, "runs": 3, "seed": 0}
    result = gm.maximize(fitness, space, algorithm=algorithm, vectorized=True, **options)
    assert result.success.all()


def test_the_tree_has_the_groups_that_vary_together():
    rng = np.random.default_rng(0)
    groups = rng.permutation(40).reshape(8, 5)
    genomes = np.zeros((200, 40), int)
    genomes[:, groups] = rng.integers(2, size=(200, 8, 1)) ^ (rng.random((200, 8, 5)) < 0.1)
    order, clusters = learn_linkage(genomes)
    found = {frozenset(order[first : first + size]) for first, size in clusters}
    assert found >= set(map(frozenset, groups.tolist()))


def test_linkage_on_many_genes():
    result = gm.maximize(
        lambda x: x.sum(axis=1),
        gm.Bits(20_000),
        algorithm=gm.LinkageGA(),
        vectorized=True,
        generations=50,
    )
    assert result.nfev == 8 * 51 + 1


@pytest.mark.parametrize(
    ("space", "options"),
    [
        (gm.Permutation(5), {}),
        (gm.Subset(9, 3), {}),
        (gm.Bits(9), {"objectives": 2}),
        (gm.Bits(9), {"noisy": True}),
    ],
)
def test_what_linkage_cannot_search_is_refused(space, options):
    with pytest.raises(ValueError, match="LinkageGA"):
        gm.minimize(np.sum, space, algorithm=gm.LinkageGA(), **options)


@pytest.mark.parametrize("seed", range(4))
def test_binary_programmes_of_any_scale_match_scipy(seed):
    rng = np.random.default_rng(seed)
    costs, covers = rng.integers(1, 50, 120), rng.random((40, 120)) < 0.08
    scales = 10 ** rng.uniform(-6, 6, 40)
    expected = optimize.milp(
        costs, constraints=(covers * 1.0, 1, np.inf), integrality=1, bounds=(0, 1)
    ).fun
    result = gm.minimize(
        lambda x: gm.Score(x @ costs, (1 - x @ (covers.T * 1.0)) * scales),
        gm.Bits(120),
        vectorized=True,
        evaluations=30_000,
        seed=seed,
    )
    assert result.success
    assert result.fun == pytest.approx(expected)


def test_an_order_with_constraints_matches_brute_force():
    rng = np.random.default_rng(0)
    times, weights, deadlines = (
        rng.integers(1, 9, 8),
        rng.integers(1, 9, 8),
        rng.integers(15, 45, 8),
    )

    def schedule(orders):
        ends = np.take_along_axis(times[orders].cumsum(axis=1), orders.argsort(axis=1), 1)
        return gm.Score(ends @ weights, ends - deadlines)

    every = schedule(np.array(list(itertools.permutations(range(8)))))
    expected = every.score[(every.constraints <= 0).all(axis=1)].min()
    options = {"algorithm": Annealed(), "vectorized": True, "evaluations": 6000, "seed": 0}
    assert gm.minimize(schedule, gm.Permutation(8), **options).fun == expected


def test_annealing_takes_larger_batches_once_few_neighbours_pass(tmp_path):
    weights, sizes = np.random.default_rng(0).normal(size=(40, 40)), []

    def tour(x):
        sizes.append(len(x))
        return np.abs(weights + weights.T)[x[:, :-1], x[:, 1:]].sum(axis=1)

    def search(generations=520, **given):
        options = {"algorithm": Annealed(), "vectorized": True, "seed": 0, "keep_trials": True}
        result = gm.minimize(tour, gm.Permutation(40), generations=generations, **options, **given)
        return result.trials["fun"][result.trials["run"] == 0].tolist()

    alone = search()
    assert set(sizes[:128]) == {16}
    assert max(sizes) == 64
    assert search(backend="numpy") == alone
    assert search(runs=3) == alone
    search(400, checkpoint=tmp_path / "search.npz")
    assert search(checkpoint=tmp_path / "search.npz", resume=True)[-500:] == alone[-500:]


def test_independent_bits_take_a_few_tries_each():
    weights = np.random.default_rng(0).normal(size=3000)
    result = gm.minimize(
        lambda x: x @ weights, gm.Bits(3000), vectorized=True, evaluations=30_000, seed=0
    )
    assert (result.x == (weights < 0)).all()


@given(st.integers(1, 150), st.data())
def test_every_operator_keeps_a_subset_s_size(backend, length, data):
    size = data.draw(st.integers(1, length))
    crossovers = st.sampled_from([None, gm.OnePoint(), gm.TwoPoint(), gm.Uniform()])
    mutations = st.sampled_from([None, gm.BitFlip(0.2), gm.BitFlip(per_child=1), gm.BitSwap()])
    algorithm = gm.GA(9, crossover=data.draw(crossovers), mutation=data.draw(mutations))
    run = gm.Run(
        gm.Subset(length, size),
        data.draw(st.sampled_from([None, algorithm])),
        backend=backend,
        seed=0,
    )
    for _ in range(9):
        chosen = run.ask()
        assert chosen.dtype == np.bool_
        assert (chosen.sum(axis=1) == size).all()
        run.tell(chosen @ np.sin(np.arange(length)))


def test_subsets_are_sampled_evenly(build):
    chosen = gm.Run(gm.Subset(6, 3), gm.GA(4000, elites=0), backend=build, seed=0).ask()
    counts = np.unique(chosen, axis=0, return_counts=True)[1]
    assert len(counts) == math.comb(6, 3)
    assert stats.chisquare(counts).pvalue > 1e-3


def test_the_best_subset():
    values = np.random.default_rng(0).normal(size=1000)
    options = {"vectorized": True, "evaluations": 100_000, "seed": 0}
    result = gm.maximize(lambda chosen: chosen @ values, gm.Subset(1000, size=10), **options)
    assert set(np.flatnonzero(result.x)) == set(values.argsort()[-10:])
    assert gm.maximize(np.sum, gm.Subset(7, 2)).nfev == math.comb(7, 2) + 1


def test_a_subset_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="has 3 chosen in row 0; expected 2"):
        gm.minimize(np.sum, gm.Subset(4, 2), initial=[1, 1, 1, 0])
    with pytest.raises(ValueError, match="size"):
        gm.Subset(4, 5)


SPACES = [
    gm.Bits(70),
    gm.Symbols(9, 20),
    gm.Subset(70, 9),
    gm.Permutation(12),
    gm.Mixed(a=gm.Permutation(6), b=gm.Symbols(5, 3), c=gm.Subset(9, 3), d=gm.Bits(7)),
]


def rugged(x, kind):
    genes = np.hstack(list(x.values())) * 1.0 if isinstance(x, dict) else x * 1.0
    scores = np.round(
        8 * np.sin(genes[:, 1:] * (genes[:, :-1] + np.arange(genes.shape[1] - 1)))
    ).sum(axis=1)
    if kind == "constrained":
        return gm.Score(
            scores,
            [genes[:, ::2].sum(axis=1) - genes[:, 1::2].sum(axis=1) + 2, genes[:, 0] - genes[:, 1]],
        )
    return np.where((genes[:, 0] > 0) & (kind == "nan"), np.nan, scores)


@pytest.mark.parametrize("kind", ["plain", "constrained", "nan"])
@pytest.mark.parametrize(
    ("space", "algorithm"),
    [
        *itertools.product(SPACES, [Annealed(), None]),
        *itertools.product([gm.Bits(25), gm.Symbols(9, 3), gm.Symbols(5, 12)], [gm.LinkageGA()]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_backends_agree_to_the_bit(isa, space, algorithm, kind):
    options = {
        "algorithm": algorithm,
        "vectorized": True,
        "evaluations": 1300,
        "keep_trials": True,
        "seed": 1,
    }
    native, twin = (
        gm.minimize(rugged, space, args=(kind,), backend=b, **options) for b in ("native", "numpy")
    )
    np.testing.assert_array_equal(native.trials["fun"], twin.trials["fun"])
