"""Keys of the counter-based generator: from a seed to a run, and from a run to a generation."""

import numpy as np

STEP = 0x9E3779B97F4A7C15
_MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_WORD = 2**64 - 1


def mix(words: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser (Steele, Lea and Flood, 2014), in place."""
    for shift, multiplier in zip((30, 27), _MULTIPLIERS):
        words ^= words >> shift
        words *= multiplier
    words ^= words >> 31
    return words


def subkeys(keys: np.ndarray | int, indices: np.ndarray) -> np.ndarray:
    offsets = indices.astype(np.uint64)
    offsets += 1
    offsets *= STEP
    return mix(keys + offsets)


def subkey(key: int, index: int) -> int:
    """One of `subkeys`, at a tenth of the cost of going through an array."""
    word = (key + (index + 1) * STEP) & _WORD
    for shift, multiplier in zip((30, 27), _MULTIPLIERS):
        word = (word ^ word >> shift) * multiplier & _WORD
    return word ^ word >> 31


def seed_key(seed: int) -> int:
    return subkey(subkey(seed, 0), 0)


def run_keys(key: int, runs: range) -> np.ndarray:
    if len(runs) == 1:
        return np.array([subkey(key, runs[0])], np.uint64)
    return subkeys(key, np.arange(runs.start, runs.stop))
