"""Matching a target's bits."""

import hashlib
from typing import Any

import numpy as np

from gamete.algorithms.base import Task
from gamete.batches import Scores
from gamete.evaluation.kernel import Evaluate
from gamete.problem import BuiltInProblem
from gamete.spaces import Bits
from gamete.support.checks import numeric_array


def fingerprint(array: np.ndarray) -> str:
    """A short stand-in for a target in a checkpoint."""
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()[:16]


class Hamming(BuiltInProblem):
    """Maximise the number of bits that equal those of `target_bits`, a row of zeros and ones."""

    finds_copies = False

    def __init__(self, target_bits: Any) -> None:
        bits = numeric_array("target_bits", target_bits)
        if bits.ndim != 1 or not len(bits):
            raise ValueError(f"target_bits must be one row of bits, but its shape is {bits.shape}")
        space = Bits(len(bits))
        self.target = space.encode(bits, "target_bits")[0].copy()
        super().__init__(space, "maximize")
        self.unlimited_settings = {"target": len(bits)}
        self.identity = {"target": fingerprint(self.target)}

    def evaluator(self, task: Task, generations: np.ndarray) -> Evaluate:
        target, bits = self.space.store(task.backend, self.target, "target"), len(self.target)
        matches = task.backend.matches
        return lambda batch, _: Scores(matches(batch.genomes, batch.rows, batch.runs, bits, target))
