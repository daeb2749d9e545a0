"""The shortest round trip through a 6 x 8 grid of towns, which is 48 long."""

import numpy as np

import gamete as gm

towns = np.indices((6, 8)).reshape(2, -1).T
distances = np.linalg.norm(towns[:, None] - towns, axis=2)


def length(tours):
    return distances[tours, np.roll(tours, 1, axis=1)].sum(axis=1)


result = gm.minimize(length, gm.Permutation(48), vectorized=True, target=48, seed=0)
print(result.x, result.nfev)
assert result.success
