"""Crossovers and mutations against their published definitions."""

import itertools

import numpy as np
import pytest
from scipy import stats

from gamete import kernels

ROWS = 20_000


def is_even(values, count):
    counts = np.unique(values, return_counts=True, axis=0)[1]
    return len(counts) == count and stats.chisquare(counts).pvalue > 1e-4


def follows(sample, cdf):
    return stats.kstest(np.ravel(sample), cdf).pvalue > 1e-4


def opposites(genes, dtype):
    return np.zeros((ROWS, genes), dtype), np.ones((ROWS, genes), dtype)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.float32, float])
@pytest.mark.parametrize("genes", [9, 70])
@pytest.mark.parametrize(("crossover", "cuts"), [(kernels.one_point, 1), (kernels.two_point, 2)])
def test_cuts_are_inside_and_evenly_spread(build, crossover, cuts, genes, dtype):
    left, right = crossover(*opposites(genes, dtype), seed=1, backend=build)
    assert left.dtype == dtype
    assert (left != right).all()
    rows, places = np.nonzero(left[:, 1:] != left[:, :-1])
    assert np.array_equal(rows, np.arange(ROWS).repeat(cuts))
    assert is_even(places, genes - 1)


@pytest.mark.parametrize("dtype", [bool, np.int64])
def test_uniform_tosses_a_coin_per_gene_at_its_rate(build, dtype):
    left, right = kernels.uniform(*opposites(130, dtype), rate=0.6, seed=1, backend=build)
    assert (left != right).all()
    crossed = left[left.any(axis=1)]
    assert stats.binomtest(len(crossed), ROWS, 0.6).pvalue > 1e-4
    assert crossed.mean(axis=0) == pytest.approx(0.5, abs=0.02)
    assert crossed.sum(axis=1).var() == pytest.approx(130 / 4, rel=0.06)


@pytest.mark.parametrize("genes", [1, 24, 64, 200])
@pytest.mark.parametrize("rate", [0.003, 0.1, 0.5, 0.9])
def test_flips_are_independent_at_their_rate(build, genes, rate):
    flipped = kernels.bit_flip(np.zeros((ROWS, genes), bool), rate, seed=2, backend=build)
    variance = rate * (1 - rate)
    assert stats.binomtest(int(flipped.sum()), flipped.size, rate).pvalue > 1e-4
    assert flipped.mean(axis=0) == pytest.approx(rate, abs=5 * (variance / ROWS) ** 0.5)
    assert flipped.sum(axis=1).var() == pytest.approx(genes * variance, rel=0.05, abs=1e-3)


def test_rates_of_zero_and_one(build):
    zeros = np.zeros((5, 77), bool)
    assert not kernels.bit_flip(zeros, 0, backend=build).any()
    assert kernels.bit_flip(zeros, 1, backend=build).all()


@pytest.mark.parametrize(("genes", "count"), [(24, 1), (24, 5), (100, 1), (100, 99)])
def test_flips_per_child(build, genes, count):
    zeros = np.zeros((ROWS, genes), bool)
    flipped = kernels.bit_flip(zeros, per_child=count, children=0.3, seed=3, backend=build)
    assert set(flipped.sum(axis=1)) == {0, count}
    assert stats.binomtest(int(flipped.any(axis=1).sum()), ROWS, 0.3).pvalue > 1e-4
    assert is_even(flipped.nonzero()[1], genes)


def test_flips_per_population(build):
    zeros = np.zeros((3, 5), bool)
    places = [
        np.flatnonzero(kernels.bit_flip(zeros, per_population=4, seed=seed, backend=build))
        for seed in range(1000)
    ]
    assert is_even(np.reshape(places, 4000), 15)


def test_a_reset_gives_a_different_symbol(build):
    mutated = kernels.random_reset(np.full((ROWS, 11), 3), 7, 0.2, seed=4, backend=build)
    assert stats.binomtest(int((mutated != 3).sum()), mutated.size, 0.2).pvalue > 1e-4
    assert is_even(mutated[mutated != 3], 6)


@pytest.mark.parametrize("eta", [2, 15])
def test_sbx_keeps_the_mean_and_has_debs_spread(build, eta):
    left, right = kernels.sbx(*opposites(3, float), (-1e6, 1e6), eta=eta, seed=5, backend=build)
    np.testing.assert_allclose(left + right, 1, atol=1e-12)
    assert (left != 0).mean() == pytest.approx(0.5, abs=0.01)
    spread = np.abs(left - right)[left != 0]
    assert follows(spread, lambda b: np.where(b < 1, b ** (eta + 1), 2 - b ** -(eta + 1)) / 2)


def test_blend_is_uniform_over_the_widened_interval(build):
    for children in kernels.blend(*opposites(3, float), (-9, 9), alpha=0.3, seed=6, backend=build):
        assert follows(children, stats.uniform(-0.3, 1.6).cdf)


def test_differential_adds_a_weighted_difference_of_two_others(build):
    members = np.random.default_rng(0).random((12, 4))
    mates = np.roll(members, 1, axis=0)
    trials = kernels.differential(
        members, mates, (-9, 9), weight=0.7, gene_rate=1, seed=7, backend=build
    )
    for own, trial in enumerate(trials):
        donors = itertools.permutations(np.delete(members, own, axis=0), 2)
        assert any(np.allclose(trial, mates[own] + 0.7 * (a - b)) for a, b in donors)


def test_differential_takes_genes_at_its_rate_and_at_least_one(build):
    members, mates = np.random.default_rng(0).random((2, ROWS, 10))
    trials = kernels.differential(members, mates, (-9, 9), gene_rate=0.2, seed=7, backend=build)
    taken = (trials != members).sum(axis=1)
    assert taken.min() == 1
    assert taken.mean() == pytest.approx(1 + 9 * 0.2, abs=0.04)


def test_polynomial_steps(build):
    steps = kernels.polynomial(np.zeros((ROWS, 3)), (-2, 2), 1, eta=20, seed=8, backend=build) / 4
    assert follows(steps, lambda d: np.where(d < 0, (1 + d) ** 21, 2 - (1 - d) ** 21) / 2)


def test_gaussian_steps(build):
    steps = kernels.gaussian(np.zeros((ROWS, 3)), (-5, 5), 1, sigma=0.01, seed=9, backend=build)
    assert follows(steps, stats.norm(0, 0.1).cdf)


@pytest.mark.parametrize("mutation", [kernels.polynomial, kernels.gaussian])
def test_an_integer_that_mutates_moves_and_stays_inside(build, mutation):
    genomes = np.tile([0, 1, 2, 3], (1000, 1))
    mutated = mutation(genomes, (0, 3), 1, seed=10, backend=build)
    assert mutated.dtype == genomes.dtype
    assert (mutated != genomes).all()
    assert set(mutated.ravel()) == {0, 1, 2, 3}


def ordered_child(own, mate, first, last):
    kept, after = own[first : last + 1], len(own) - last - 1
    rest = [item for item in mate[last + 1 :] + mate[: last + 1] if item not in kept]
    return rest[after:] + kept + rest[:after]


def mapped_child(own, mate, first, last):
    child = list(own)
    for place in range(first, last + 1):
        child[child.index(mate[place])], child[place] = child[place], mate[place]
    return child


def two_orders(count, length):
    return np.random.default_rng(length).random((2, count, length)).argsort()


def test_the_references_give_the_textbook_children():
    own, mate = [1, 2, 3, 4, 5, 6, 7, 8, 9], [4, 5, 2, 1, 8, 7, 6, 9, 3]
    assert ordered_child(own, mate, 3, 6) == [2, 1, 8, 4, 5, 6, 7, 9, 3]
    assert mapped_child(own, mate, 3, 6) == [4, 2, 3, 1, 8, 7, 6, 5, 9]


@pytest.mark.parametrize("length", [2, 9, 35])
@pytest.mark.parametrize(
    ("crossover", "child"),
    [(kernels.order, ordered_child), (kernels.partially_mapped, mapped_child)],
)
def test_both_children_come_from_one_segment(build, crossover, child, length):
    parents = two_orders(15, length)
    children = np.array(crossover(*parents, seed=11, backend=build))
    for a, b, left, right in zip(*parents.tolist(), *children.tolist()):
        assert any(
            child(a, b, *cuts) == left and child(b, a, *cuts) == right
            for cuts in itertools.combinations(range(length), 2)
        )


def edges(order):
    return {frozenset(edge) for edge in zip(order, order[1:] + order[:1])}


def test_edge_recombination_goes_to_the_neighbour_with_the_fewest_left(build):
    parents = two_orders(30, 20)
    children = kernels.edge_recombination(*parents, seed=12, backend=build)[0]
    for a, b, child in zip(*parents.tolist(), children.tolist()):
        known = edges(a) | edges(b)
        for step in range(1, 20):
            near = {u: [v for v in child[step:] if frozenset((u, v)) in known] for u in child}
            if options := near[child[step - 1]]:
                assert child[step] in options
                assert len(near[child[step]]) == min(len(near[item]) for item in options)


def test_inver_over_brings_in_edges_of_the_mate(build):
    parents = two_orders(100, 40)
    children = kernels.inver_over(*parents, seed=13, backend=build)[0]
    for a, b, child in zip(*parents.tolist(), children.tolist()):
        gained = edges(child) - edges(a)
        assert gained & edges(b)
        assert len(gained) <= 8


@pytest.mark.parametrize("background", [False, True])
def test_a_bit_swap_draws_a_one_and_a_zero_uniformly(build, background):
    genome, few = np.full(150, background), [0, 63, 64, 100, 149]
    genome[few] = not background
    changed = kernels.bit_swap(np.tile(genome, (ROWS, 1)), 0.8, seed=15, backend=build) != genome
    swapped = changed.any(axis=1)
    assert stats.binomtest(swapped.sum(), ROWS, 0.8).pvalue > 1e-4
    for value in (False, True):
        among = changed[swapped][:, genome == value]
        assert (among.sum(axis=1) == 1).all()
        assert stats.chisquare(among.sum(axis=0)).pvalue > 1e-4
    alike = np.full((3, 70), background)
    assert (kernels.bit_swap(alike, backend=build) == alike).all()


def _moved(items, source, target):
    rest = items[:source] + items[source + 1 :]
    return [*rest[:target], items[source], *rest[target:]]


@pytest.mark.parametrize(
    ("mutation", "outcomes"),
    [
        (kernels.swap, lambda x, i, j: [[*x[:i], x[j], *x[i + 1 : j], x[i], *x[j + 1 :]]]),
        (kernels.inversion, lambda x, i, j: [x[:i] + x[i : j + 1][::-1] + x[j + 1 :]]),
        (kernels.insertion, lambda x, i, j: [_moved(x, i, j), _moved(x, j, i)]),
        (
            kernels.scramble,
            lambda x, i, j: [
                [*x[:i], *p, *x[j + 1 :]] for p in itertools.permutations(x[i : j + 1])
            ],
        ),
    ],
    ids=["swap", "inversion", "insertion", "scramble"],
)
def test_rearrangements_have_their_exact_distributions(build, mutation, outcomes):
    items, rate = [2, 0, 3, 1, 4], 0.8
    chances = {tuple(items): 1 - rate}
    for ends in itertools.combinations(range(5), 2):
        for outcome in (possible := outcomes(items, *ends)):
            chances[tuple(outcome)] = chances.get(tuple(outcome), 0) + rate / 10 / len(possible)
    mutated = mutation(np.tile(items, (ROWS, 1)), rate, seed=14, backend=build)
    found, counts = np.unique(mutated, axis=0, return_counts=True)
    assert set(map(tuple, found.tolist())) == set(chances)
    assert stats.chisquare(counts, [ROWS * chances[tuple(row)] for row in found]).pvalue > 1e-4
