"""Fit a damped wave, whose frequency traps a local optimiser."""

import numpy as np

import gamete as gm

times = np.linspace(0, 10, 200)


def wave(amplitude, decay, frequency, phase):
    return amplitude * np.exp(-decay * times) * np.sin(frequency * times + phase)


truth = [2.0, 0.3, 7.5, 1.0]
observed = wave(*truth) + np.random.default_rng(0).normal(0, 0.05, len(times))


def squared_error(parameters):
    return ((wave(*parameters.T[..., None]) - observed) ** 2).sum(axis=1)


space = gm.Reals([(0, 10), (0, 2), (0, 20), (-np.pi, np.pi)])
result = gm.minimize(squared_error, space, vectorized=True, seed=0)
print(result.x.round(2))
assert np.allclose(result.x, truth, atol=0.1)
