"""Place 30 queens, with a fitness whose loops Numba compiles."""

import numba
import numpy as np

import gamete as gm


@numba.njit
def attacks(boards):
    counts = np.zeros(len(boards))
    for number, rows in enumerate(boards):
        for right in range(len(rows)):
            for left in range(right):
                counts[number] += abs(rows[right] - rows[left]) == right - left
    return counts


result = gm.minimize(attacks, gm.Permutation(30), vectorized=True, target=0, seed=0)
print(result.x)
assert result.success
