"""A small problem on every kind of space, and ways to compare results."""

from typing import NamedTuple

import numpy as np

import gamete as gm

SELECTIONS = [
    gm.Tournament(3),
    gm.Roulette(),
    gm.StochasticUniversal(),
    gm.LinearRank(),
    gm.Truncation(),
]
_EXCHANGES = [gm.OnePoint(), gm.TwoPoint(), gm.Uniform()]
CROSSOVERS = {
    "bits": _EXCHANGES,
    "symbols": _EXCHANGES,
    "numbers": [
        *_EXCHANGES,
        gm.SBX(2),
        gm.Blend(),
        gm.Differential(),
        gm.Differential(greedy=True),
    ],
    "permutation": [gm.Order(), gm.PartiallyMapped(), gm.EdgeRecombination(), gm.InverOver()],
}
MUTATIONS = {
    "bits": [
        gm.BitFlip(0.5),
        gm.BitFlip(),
        gm.BitFlip(per_child=1),
        gm.BitFlip(per_population=3),
        gm.BitSwap(0.7),
    ],
    "symbols": [gm.RandomReset(0.5), gm.RandomReset()],
    "numbers": [gm.Polynomial(1, 1), gm.Gaussian(0.5, 0.5), gm.RandomReset()],
    "permutation": [gm.Scramble(), gm.Swap(), gm.Insertion(longest=3), gm.Inversion(0.5)],
}
_KINDS = ["a", None, (1, 2)]


def vector(genome):
    """Any of the cases' genomes as floats."""
    if isinstance(genome, dict):
        return np.array([genome["rate"], genome["depth"], _KINDS.index(genome["kind"])], float)
    return np.asarray(genome, float)


class Case(NamedTuple):
    space: object
    optimum: object
    holds: object

    def fitness(self, genome):
        """0 at the optimum alone."""
        return float(np.abs(vector(genome) - vector(self.optimum)).sum())

    @property
    def crossovers(self):
        return CROSSOVERS[self.space.layout.family]

    @property
    def mutations(self):
        return MUTATIONS[self.space.layout.family]


def within(dtype, length, low, high):
    return lambda x: x.dtype == dtype and x.shape == (length,) and ((low <= x) & (x <= high)).all()


def is_order(length):
    return lambda x: x.dtype == np.int64 and sorted(x.tolist()) == list(range(length))


def _is_setting(x):
    return (
        (type(x["rate"]), type(x["depth"])) == (float, int)
        and 1e-5 <= x["rate"] <= 1
        and 1 <= x["depth"] <= 9
        and x["kind"] in _KINDS
    )


CASES = {
    "bits": Case(gm.Bits(70), [k % 3 == 0 for k in range(70)], within(bool, 70, 0, 1)),
    "symbols": Case(gm.Symbols(13, 5), [k % 5 for k in range(13)], within(np.int64, 13, 0, 4)),
    "reals": Case(
        gm.Reals([(0, 1), (2, 2), (-3, 5)]), [0.25, 2, 5], within(float, 3, [0, 2, -3], [1, 2, 5])
    ),
    "integers": Case(
        gm.Integers([(0, 10), (3000, 4000), (-99, 99)]),
        [10, 3456, 0],
        within(np.int64, 3, [0, 3000, -99], [10, 4000, 99]),
    ),
    "binary_reals": Case(
        gm.BinaryReals([(0, 6), (-1, 1)], 4), [6, -1], within(float, 2, [0, -1], [6, 1])
    ),
    "permutation": Case(gm.Permutation(32), list(range(32)), is_order(32)),
    "mixed": Case(
        gm.Mixed(rate=gm.Real(1e-5, 1, log=True), depth=gm.Integer(1, 9), kind=gm.Choice(_KINDS)),
        {"rate": 1e-5, "depth": 4, "kind": None},
        _is_setting,
    ),
}


def assert_same(first, second, tolerance=0):
    """Two results tell of the same search."""
    assert np.array_equal(first.nfev, second.nfev)
    assert np.array_equal(first.nit, second.nit)
    assert first.history.keys() == second.history.keys()
    if not tolerance:
        np.testing.assert_equal(
            (first.x, first.fun, first.history, first.population),
            (second.x, second.fun, second.history, second.population),
        )
        return
    np.testing.assert_allclose(vector(first.x), vector(second.x), tolerance, tolerance)
    for name, column in first.history.items():
        np.testing.assert_allclose(column, second.history[name], 1e3 * tolerance, tolerance)


class Recorder:
    """A fitness that keeps what it saw and said."""

    def __init__(self, fitness):
        self.fitness, self.genomes, self.scores = fitness, [], []

    def __call__(self, genome):
        self.genomes.append(genome.copy())
        self.scores.append(score := self.fitness(genome))
        return score
