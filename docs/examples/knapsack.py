"""Pack the most value within a weight limit."""

import numpy as np

import gamete as gm

values, weights = np.random.default_rng(0).integers(1, 100, (2, 80))
capacity = 600

result = gm.maximize(
    lambda packed: packed @ values,
    gm.Bits(80),
    constraints=lambda packed: packed @ weights - capacity,
    vectorized=True,
    seed=0,
)
print(f"value {result.fun:.0f}, weight {result.x @ weights}")

# Dynamic programming gives the exact answer to compare with.
best = np.zeros(capacity + 1)
for value, weight in zip(values, weights):
    best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
assert result.success
assert result.fun >= 0.995 * best[-1]
