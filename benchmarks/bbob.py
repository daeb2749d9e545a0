"""Follows searches on COCO's 24 BBOB functions, and notes when each target is first reached."""

import contextlib
import time

import numpy as np

import gamete as gm
from peers import SEARCHES, Finished, start_modcma
from tasks import Task

TARGETS = np.logspace(2, -8, 51)


class Watched:
    """One function. It looks at the best score after each generation."""

    def __init__(self, number, instance, genes, seconds):
        import ioh

        self.function = ioh.get_problem(number, instance, genes)
        self.optimum, self.seconds = self.function.optimum.y, seconds
        self.ahead = (self.optimum + TARGETS[::-1]).tolist()
        self.reached = []  # The evaluations and seconds at each target.
        self.began = time.perf_counter()

    def look(self):
        state, elapsed = self.function.state, time.perf_counter() - self.began
        best = state.current_best.y
        while self.ahead and best <= self.ahead[-1]:
            self.ahead.pop()
            self.reached.append((state.evaluations, elapsed))
        if not self.ahead or elapsed > self.seconds:
            raise Finished

    def __call__(self, batch):
        scores = np.array(self.function(batch))
        self.look()
        return scores


def _search(contender, watched, space, evaluations, seed):
    if contender != "modcma CMA-ES":
        return SEARCHES[contender](Task(watched, space), evaluations, seed)
    # It takes one genome at a time, so it gets the function with no Python in between.
    search = start_modcma(space, evaluations, seed)
    while search.step(watched.function):
        watched.look()
    return watched.look()


def first_hits(contender, genes, evaluations, instances, seconds=np.inf):
    """The evaluations, and the seconds, at which each target of each function and instance was
    reached. Both are infinite for a target that never was."""
    space = gm.Reals([(-5, 5)] * genes)
    hits = np.full((len(instances), 24, len(TARGETS), 2), np.inf)
    for seed, instance in enumerate(instances):
        for function in range(24):
            watched = Watched(function + 1, instance, genes, seconds)
            with contextlib.suppress(Finished):
                _search(contender, watched, space, evaluations, seed)
            hits[seed, function, : len(watched.reached)] = np.reshape(watched.reached, (-1, 2))
    return hits[..., 0], hits[..., 1]


def curve(hits, levels):
    """The share of the targets reached by each level, for the charts."""
    return [[float(f"{level:.4g}"), round(np.mean(hits <= level), 4)] for level in levels]
