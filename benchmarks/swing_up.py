"""A small neural network swings a pole up on a cart, with noise in the start and in the force."""

import math

import numba
import numpy as np

_HIDDEN = 16
# Each hidden unit has five inputs, a bias and an output weight. The output's bias comes last.
WEIGHTS = 7 * _HIDDEN + 1
_STEPS, _SECONDS_PER_STEP, _TRACK = 120, 0.04, 2.4


@numba.njit
def _push(network, inputs):
    output = network[-1]
    for unit in range(_HIDDEN):
        total = network[5 * _HIDDEN + unit]
        for index in range(5):
            total += network[index * _HIDDEN + unit] * inputs[index]
        output += network[6 * _HIDDEN + unit] * total / (1 + abs(total))
    return 10 * math.tanh(output)


@numba.njit
def _episode(network, rng):
    """Each step earns up to 1, for an upright pole over the middle of the track."""
    place, speed, angle, spin = rng.normal(0, 0.2, 4)
    angle, earned = angle + math.pi, 0.0
    for _ in range(_STEPS):
        sin, cos = math.sin(angle), math.cos(angle)
        force = _push(network, (place, 0.3 * speed, sin, cos, 0.2 * spin))
        force += rng.normal(0, 0.5) - 0.1 * speed
        swing = spin * spin * sin
        cart = (14.73 * sin * cos - 0.6 * swing + 4 * force) / (4 - 1.5 * cos**2)
        pole = (58.92 * sin + (6 * force - 0.9 * swing) * cos) / (2.4 - 0.9 * cos**2)
        speed += _SECONDS_PER_STEP * cart
        spin += _SECONDS_PER_STEP * pole
        place += _SECONDS_PER_STEP * speed
        angle += _SECONDS_PER_STEP * spin
        if abs(place) > _TRACK:
            break
        earned += (1 + cos) / 2 * math.cos(place / _TRACK * math.pi / 2)
    return earned


@numba.njit
def _means(networks, rng, episodes):
    totals = np.zeros(len(networks))
    for row in range(len(networks)):
        for _ in range(episodes):
            totals[row] += _episode(networks[row], rng)
    return totals / episodes


def mean_returns(networks, seed, episodes):
    return _means(np.ascontiguousarray(networks), np.random.default_rng(seed), episodes)
