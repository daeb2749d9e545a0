"""Decoding, Hamming distance and the Sines function, on bit strings."""

import numpy as np

from gamete.backends import portable

_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


class Decoder:
    def __init__(self, lengths: np.ndarray, low: np.ndarray, high: np.ndarray, gray: bool) -> None:
        self._words, shifts = np.divmod(lengths.cumsum() - lengths, 64)
        self._shifts = shifts.view(np.uint64)
        # Bits past the 64th are below a double's resolution.
        self._unused = (64 - np.minimum(lengths, 64)).view(np.uint64)
        self._steps = (np.uint64(2**64 - 1) >> self._unused).astype(np.float64)
        self._low, self._high, self._gray = low, high, gray

    def decode(self, genomes: np.ndarray, rows: np.ndarray, /) -> np.ndarray:
        # With each word's bits reversed, a variable reads most significant bit first.
        stored = genomes.take(rows, axis=0).view(np.uint8)
        words = _REVERSED_BYTES.take(stored).view(np.uint64).byteswap()
        following = words.take(self._words + 1, axis=1, mode="clip")
        whole = words.take(self._words, axis=1) << self._shifts | following >> 64 - self._shifts
        whole >>= self._unused
        for shift in (1, 2, 4, 8, 16, 32) if self._gray else ():
            whole ^= whole >> shift
        levels = whole.astype(np.float64)
        values = np.minimum(self._low + levels * (self._high - self._low) / self._steps, self._high)
        return np.where(levels == self._steps, self._high, values)

    def sines(self, genomes: np.ndarray, rows: np.ndarray, /) -> np.ndarray:
        squared_sines = portable.sine_squared(self.decode(genomes, rows) * (2 / np.pi))
        scores: np.ndarray = 3 - squared_sines[:, 0] - squared_sines[:, 1]
        return scores


def matches(
    genomes: np.ndarray, rows: np.ndarray, runs: np.ndarray, bits: int, targets: np.ndarray
) -> np.ndarray:
    wanted = targets if len(targets) == 1 else targets.take(runs, axis=0)
    differing = np.bitwise_count(genomes.take(rows, axis=0) ^ wanted).sum(axis=1, dtype=np.int32)
    scores: np.ndarray = -(bits - differing).astype(np.float64)
    return scores


def hamming(genomes: np.ndarray, target: np.ndarray) -> np.ndarray:
    differing = np.bitwise_count(np.packbits(genomes, axis=1) ^ np.packbits(target))
    distances: np.ndarray = differing.sum(axis=1, dtype=np.uint32).astype(np.int64)
    return distances
