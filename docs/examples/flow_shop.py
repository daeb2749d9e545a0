"""Order 20 jobs through 5 machines so that the last ends early."""

import numpy as np

import gamete as gm

durations = np.random.default_rng(0).integers(1, 100, (20, 5))


def makespan(orders):
    free = np.zeros((len(orders), 5))
    for jobs in orders.T:
        ready = 0
        for machine in range(5):
            ready = free[:, machine] = (
                np.maximum(ready, free[:, machine]) + durations[jobs, machine]
            )
    return free[:, -1]


result = gm.minimize(makespan, gm.Permutation(20), vectorized=True, evaluations=20_000, seed=0)
print(result.x, result.fun)
assert result.fun < 1.2 * durations.sum(axis=0).max()  # The busiest machine is a lower bound.
