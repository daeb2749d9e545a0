"""Follows searches on COCO's 24 BBOB functions, and notes when each target is first reached."""

import contextlib
import time

import numpy as np

import gamete as gm
from peers import SEARCHES, Finished
from tasks import Task

TARGETS = np.logspace(2, -8, 51)


class Watched:
    """One function as a fitness. A target counts at the end of the batch that reaches it."""

    def __init__(self, number, instance, genes, seconds):
        import ioh

        self.function = ioh.get_problem(number, instance, genes)
        self.ahead = (self.function.optimum.y + TARGETS[::-1]).tolist()
        self.reached = []  # The evaluations and seconds at each target.
        self.evaluations, self.seconds, self.began = 0, seconds, time.process_time()

    def __call__(self, batch):
        scores = self.function(batch)
        self.evaluations += len(scores)
        best, elapsed = min(scores), time.process_time() - self.began
        while self.ahead and best <= self.ahead[-1]:
            self.ahead.pop()
            self.reached.append((self.evaluations, elapsed))
        if not self.ahead or elapsed > self.seconds:
            raise Finished
        return np.array(scores)


def first_hits(contender, genes, evaluations, instances, seconds=np.inf):
    """The evaluations, and the processor seconds, at which each target of each function and
    instance was reached. Both are infinite for a target that never was."""
    space = gm.Reals([(-5, 5)] * genes)
    hits = np.full((len(instances), 24, len(TARGETS), 2), np.inf)
    for seed, instance in enumerate(instances):
        for function in range(24):
            watched = Watched(function + 1, instance, genes, seconds)
            with contextlib.suppress(Finished):
                SEARCHES[contender](Task(watched, space), evaluations, seed)
            hits[seed, function, : len(watched.reached)] = np.reshape(watched.reached, (-1, 2))
    return hits[..., 0], hits[..., 1]


def curve(hits, levels):
    """The share of the targets reached by each level, for the charts."""
    return [[float(f"{level:.4g}"), round(np.mean(hits <= level), 4)] for level in levels]
