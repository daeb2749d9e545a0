"""Problems on bits whose genes interact. The genes are shuffled, so neighbours mean nothing."""

import numpy as np

import gamete as gm
from tasks import Task


def traps():
    """20 blocks of 5 bits. Within a block, every slope leads away from the one best pattern."""
    rng = np.random.default_rng(1)
    blocks = rng.permutation(100).reshape(20, 5)
    worst = rng.random(100) < 0.5
    worth = np.array([4, 3, 2, 1, 0, 5])
    return Task(
        lambda x: -worth[(x != worst)[:, blocks].sum(axis=2)].sum(axis=1), gm.Bits(100), -100
    )


def hiff():
    """Hierarchical if-and-only-if: each subtree whose leaves are all equal earns its size."""
    leaves = np.random.default_rng(2).permutation(128)

    def fitness(x):
        ones, earned = x[:, leaves].astype(int), 128
        for size in (2, 4, 8, 16, 32, 64, 128):
            ones = ones[:, ::2] + ones[:, 1::2]
            earned = earned + size * (ones % size == 0).sum(axis=1)
        return -earned

    return Task(fitness, gm.Bits(128), -1024)


def spin_glass(rows=12, columns=12):
    """A torus with bonds of +1 and -1. The best known score is that of the 12 x 12 one."""
    rng, spins = np.random.default_rng(3), rows * columns
    torus = rng.permutation(spins).reshape(rows, columns)
    bonds = rng.choice([-1.0, 1.0], 2 * spins)
    here = np.append(torus, torus)
    there = np.append(np.roll(torus, 1, axis=0), np.roll(torus, 1, axis=1))
    best = -94 if (rows, columns) == (12, 12) else -np.inf
    return Task(lambda x: -((x[:, here] ^ x[:, there]) @ bonds), gm.Bits(spins), best)


def max_sat():
    """854 clauses of 3 literals over 200 variables, all of which a hidden assignment meets."""
    rng = np.random.default_rng(4)
    hidden = rng.random(200) < 0.5
    wanted = rng.random((2000, 3)) < 0.5
    variables = np.argsort(rng.random((2000, 200)))[:, :3]
    met = (hidden[variables] == wanted).any(axis=1)
    variables, wanted = variables[met][:854].T, wanted[met][:854].T
    return Task(lambda x: (x[:, variables] != wanted).all(axis=1).sum(axis=1), gm.Bits(200))


def pbo(number):
    """One of IOHprofiler's pseudo-Boolean problems, on 100 bits."""
    import ioh

    problem = ioh.get_problem(number, 1, 100, ioh.ProblemClass.PBO)
    # ioh states the wrong optimum for the independent set and the traps at this size.
    optimum = {22: 50, 24: 20}.get(number, problem.optimum.y)
    return Task(lambda x: -np.array(problem(x.astype(int).tolist())), gm.Bits(100), -optimum)
