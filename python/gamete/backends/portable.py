"""Elementary functions from + - * / alone, which give the kernels' bits on every processor.

NumPy's and the C library's do not: their last bit depends on the instruction set.
"""

import math
from typing import Any

import numpy as np

_LN2, _LOG2_E = 0.6931471805599453, 1.4426950408889634
_ATANH = [2 / (2 * k + 1) for k in range(10)]
_EXPONENTIAL = [1 / math.factorial(k) for k in range(13)]
_SINE = [1 / float(math.factorial(2 * k + 1)) for k in range(11)]


def _polynomial(x: np.ndarray, terms: list[Any]) -> np.ndarray:
    """Estrin's scheme."""
    while len(terms) > 1:
        paired = [even + x * odd for even, odd in zip(terms[::2], terms[1::2])]
        terms, x = paired + terms[2 * len(paired) :], x * x
    total: np.ndarray = terms[0]
    return total


def log(values: Any) -> np.ndarray:
    """Of positive numbers."""
    mantissas, exponents = np.frexp(values)
    low = mantissas < math.sqrt(2) / 2
    mantissas = mantissas * (1 + low)
    ratios = (mantissas - 1) / (mantissas + 1)
    logs: np.ndarray = (exponents - low) * _LN2 + ratios * _polynomial(ratios * ratios, _ATANH)
    return logs


def exp(values: Any) -> np.ndarray:
    """It stays within the normal floats."""
    values = np.clip(values, -708.0, 708.0)
    doublings = np.rint(values * _LOG2_E)
    powers = _polynomial(values - doublings * _LN2, _EXPONENTIAL)
    return np.ldexp(powers, np.nan_to_num(doublings).astype(np.int32))  # type: ignore[no-any-return]


def sine_squared(half_turns: np.ndarray) -> np.ndarray:
    """sin(pi x)^2."""
    square = ((half_turns - np.rint(half_turns)) * np.pi) ** 2
    total = np.zeros_like(square)
    for term in reversed(_SINE):
        total = term - square * total
    squared: np.ndarray = np.minimum(square * (total * total), 1)
    return squared
