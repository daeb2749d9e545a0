"""Counter-based randomness: a draw is a pure function of a key, a purpose and a position."""

import enum

import numpy as np

from gamete.backends.keys import STEP, mix

_ROW_STEP = 0xD1B54A32D192ED03
_PURPOSE_STEP = 0x8CB92BA72F3D8DD7
LOW_HALF = 2**32 - 1

Purpose = enum.IntEnum(
    "Purpose",
    "SAMPLE SELECT SHUFFLE RECIPE WHETHER_TO_CROSS CROSS DONORS SITES MUTATE CANS START MOVES",
    start=0,
)


def row_keys(keys: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """The keys of `count` rows, along a new last axis."""
    by_row: np.ndarray = (
        keys[..., None] + np.arange(first, first + count, dtype=np.uint64) * _ROW_STEP
    )
    return by_row


def draw(keys: np.ndarray, purpose: Purpose, position: np.ndarray | int = 0) -> np.ndarray:
    if isinstance(position, int):
        return mix(keys + (purpose * _PURPOSE_STEP + position * STEP) % 2**64)
    return mix(keys + (position.astype(np.uint64) * STEP + purpose * _PURPOSE_STEP % 2**64))


def draws(keys: np.ndarray, purpose: Purpose, count: int, first: int = 0) -> np.ndarray:
    """The draws at `count` positions, along a new last axis."""
    return draw(keys[..., None], purpose, np.arange(first, first + count))


def unit(words: np.ndarray) -> np.ndarray:
    """In (0, 1), from the top 52 bits."""
    fractions: np.ndarray = (words >> 12 | 0x3FF << 52).view(np.float64) - (1 - 2.0**-53)
    return fractions


def below(words: np.ndarray, limit: np.ndarray | int) -> np.ndarray:
    """In 0 .. limit - 1, from the low 32 bits."""
    found: np.ndarray = (words & LOW_HALF) * np.asarray(limit, np.uint64) >> 32
    return found.view(np.int64)


def happens(words: np.ndarray, rate: float) -> np.ndarray:
    """True at this rate, from the top 32 bits."""
    chosen: np.ndarray = words >> 32 < int(rate * 2**32)
    return chosen


def couple(words: np.ndarray, limit: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Two different values in 0 .. limit - 1."""
    first, second = below(words, limit), below(words >> 32, limit - 1)
    return first, second + (second >= first)


def random_order(keys: np.ndarray, count: int) -> np.ndarray:
    # One key's draws never repeat, so any sort gives the same order.
    return draws(keys, Purpose.SHUFFLE, count).argsort()
