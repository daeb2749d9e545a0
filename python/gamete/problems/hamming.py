"""Matching a target's bits: one string, or every pixel of a picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.algorithms import GA
from gamete.checks import numeric_array, one_of
from gamete.operators.crossover import OnePoint, Uniform
from gamete.operators.mutation import BitFlip
from gamete.operators.selection import Roulette, Tournament
from gamete.problem import KernelProblem, Scorer
from gamete.spaces import Bits
from gamete.spaces.base import Reader

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend

PIXEL_BITS = 24


class Hamming(KernelProblem):
    """Maximise the number of bits equal to the target's."""

    skips_copies = False

    def __init__(self, target_bits: Any) -> None:
        bits = numeric_array("target_bits", target_bits)
        if bits.ndim != 1 or not len(bits):
            raise ValueError(f"target_bits must be one row of bits, but its shape is {bits.shape}")
        space = Bits(len(bits))
        self.target = space.encode(bits, "target_bits")[0].copy()
        super().__init__(space, "maximize", None)
        self.unlimited_settings = {"target": len(bits)}

    def scorer(self, backend: Backend, parts: np.ndarray) -> Scorer:
        target, bits = self.space.store(backend, self.target, "target"), len(self.target)
        only = np.zeros(1, np.int64)
        return lambda genomes, scores, rows, occasion: backend.matches(
            genomes, bits, target, only, scores
        )


class ImageCopy(KernelProblem):
    """Every pixel has a GA of its own, of 16 genomes of 24 bits, which ends once one is exact.

    `result.x` is the copy, and `result.fun` its mean matching bits per pixel, 24 when exact.
    `classic` is roulette, one-point crossover, a flip in 1% of children, and no elite.
    """

    skips_copies = False

    def __init__(self, image: Any, preset: str = "default") -> None:
        pixels = numeric_array("image", image)
        if pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise ValueError(f"image must have the shape (height, width, 3), not {pixels.shape}")
        if pixels.dtype != np.uint8:
            if pixels.dtype.kind not in "iu":
                raise TypeError(f"image must hold integers from 0 to 255, not {pixels.dtype}")
            if pixels.min() < 0 or pixels.max() > 255:
                raise ValueError(
                    f"image must hold integers from 0 to 255, not {pixels.min()} to {pixels.max()}"
                )
        self._bytes = np.zeros(pixels.size + 1, np.uint8)
        self._bytes[:-1].reshape(pixels.shape)[:] = pixels
        self.parts, self.shape = pixels.size // 3, pixels.shape
        if one_of("preset", preset, ("default", "classic")) == "classic":
            algorithm = GA(
                16, Roulette(), OnePoint(1), BitFlip(per_child=1, children=0.01), elites=0
            )
            generations = 2000
        else:
            algorithm = GA(16, Tournament(3), Uniform(1), BitFlip(per_child=1), elites=1)
            generations = 10_000
        super().__init__(
            Bits(PIXEL_BITS), "maximize", algorithm, generations=generations, target=PIXEL_BITS
        )

    def targets(self, parts: np.ndarray) -> np.ndarray:
        # Overlapping words, one from each pixel on, are far quicker to take than rows of 3 bytes.
        words = np.ndarray(self.parts, "<u4", self._bytes, strides=3)
        taken = words[parts % self.parts if parts[-1] >= self.parts else parts]
        targets: np.ndarray = (taken & 2**PIXEL_BITS - 1).astype(np.uint64)[:, None]
        return targets

    def scorer(self, backend: Backend, parts: np.ndarray) -> Scorer:
        targets = self.targets(parts)
        return lambda genomes, scores, rows, occasion: backend.matches(
            genomes, PIXEL_BITS, targets, rows, scores
        )

    def reader(self, backend: Backend) -> Reader:
        def read(genomes: np.ndarray, chosen: np.ndarray | None) -> np.ndarray:
            stored = (genomes if chosen is None else genomes[chosen]).view(np.uint8)
            pixels = np.empty((len(stored), 3), np.uint8)
            for channel in range(3):  # Long columns copy faster than short rows.
                pixels[:, channel] = stored[:, channel]
            return pixels

        return read

    def describe(self, score: float) -> str:
        return f"accuracy {score / PIXEL_BITS:.3%}"
