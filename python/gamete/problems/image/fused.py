"""A search of many pixels in which one kernel breeds, scores and keeps the record."""

import math

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.ga import GA
from gamete.algorithms.ga.phase import Phase
from gamete.backends.ga_arrays import Plan
from gamete.batches import Batch, Population, Scores, places_in_runs
from gamete.evaluation.kernel import Evaluate
from gamete.loop import Search
from gamete.operators.crossover import OnePoint, Uniform
from gamete.operators.mutation import BitFlip
from gamete.operators.selection import Roulette, Tournament
from gamete.operators.survival import Generational
from gamete.options import Setup
from gamete.record import Record
from gamete.stopping import NEVER, Reason, Rules
from gamete.support.interrupts import Uninterrupted
lazy from gamete.backends.protocol import PixelGA

PIXEL_BITS, INDIVIDUALS = 24, 16
_GENOME, _DISTANCE_AT, _PIXELS_PER_BLOCK = 2**PIXEL_BITS - 1, 26, 16


def fused_phase(setup: Setup) -> Phase | None:
    """The settings, if the kernel has them. Any others go through the general loop."""
    options = setup.options
    extras = (
        setup.islands
        or setup.declares_constraints
        or setup.noisy
        or setup.cache
        or setup.keep_trials
    )
    if extras or setup.initial is not None or options["repair"] or setup.batch > 1:
        return None
    if type(setup.method) is not GA or setup.rules.patience < NEVER:
        return None
    phase = setup.method.phases(setup.space, False)[0]
    selection, (crossover, mutation) = phase.selection, phase.recipes[0]
    suits = (
        (phase.population, phase.survival) == (INDIVIDUALS, Generational())
        and phase.elites <= 1
        and (selection == Roulette() or (type(selection) is Tournament and selection.size <= 16))
        and type(crossover) in (Uniform, OnePoint)
        and type(mutation) is BitFlip
        and (mutation.per_child, mutation.per_population) in ((1, None), (None, None))
        and (mutation.rate or 0) * PIXEL_BITS <= 3
    )
    return phase if suits else None


def empty_lanes(pixels: int) -> dict[str, np.ndarray]:
    blocks = -(-pixels // _PIXELS_PER_BLOCK)
    cells = np.zeros(blocks * INDIVIDUALS * _PIXELS_PER_BLOCK + 16, np.uint32)
    cells = cells[-cells.ctypes.data % 64 // 4 :][: len(cells) - 16]  # On a cache line.
    return {
        "cells": cells.reshape(blocks, INDIVIDUALS, _PIXELS_PER_BLOCK),
        "pixels": np.arange(pixels, dtype=np.uint32),
    }


def start_kernel(
    task: Task,
    plan: Plan,
    lanes: dict[str, np.ndarray],
    record: Record | None,
    targets: np.ndarray,
    rules: Rules,
) -> PixelGA:
    close_enough = (
        -1
        if math.isnan(rules.target)
        else math.floor(max(-1, min(PIXEL_BITS + rules.target, PIXEL_BITS)))
    )
    return task.backend.pixel_ga(
        plan, lanes, record, targets, task.key, task.first_run, close_enough
    )


def last_generation(plan: Plan, rules: Rules) -> tuple[int, Reason]:
    """All pixels spend alike, so a budget is a number of generations."""
    return min(
        (rules.generations, Reason.GENERATIONS),
        ((rules.evaluations - plan.population) // plan.children, Reason.EVALUATIONS),
    )


class _Lanes(Optimizer):
    """The populations as the kernel keeps them. A cell is a genome under its distance from the
    target, and `pixels` says which run each slot of the blocks holds."""

    design, part_names = "pixels 2", ("GA",)

    def __init__(self, task: Task) -> None:
        self.task, self.inner, self.state = task, {}, empty_lanes(task.runs)

    def _slots(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        blocks, lanes = np.divmod(self.state["pixels"].argsort()[runs], _PIXELS_PER_BLOCK)
        return blocks, lanes

    def population(self, runs: np.ndarray) -> Population:
        blocks, lanes = self._slots(runs)
        cells = self.state["cells"][blocks, :, lanes][..., None]
        scores = (cells >> _DISTANCE_AT) - float(PIXEL_BITS)
        return Population((cells & _GENOME).astype(np.uint64), scores, np.zeros(cells.shape[:2]))

    def adopt(self, batch: Batch, scores: Scores) -> None:
        places = places_in_runs(batch.runs)
        (blocks, lanes), kept = self._slots(batch.runs), places < INDIVIDUALS
        cells = (scores.values + PIXEL_BITS).astype(np.uint64) << _DISTANCE_AT | batch.stored[:, 0]
        self.state["cells"][blocks[kept], places[kept], lanes[kept]] = cells[kept]


class _InLanes(Algorithm):
    def start(self, task: Task) -> Optimizer:
        return _Lanes(task)


class FusedSearch(Search):
    def __init__(self, setup: Setup, runs: range, phase: Phase, targets: np.ndarray) -> None:
        super().__init__(setup.changed(algorithm=_InLanes()), runs, by_run=False)
        self._plan, self._targets = phase.plan(self.task), targets
        # The kernel, while it has made generations that the record does not show yet.
        self._behind: PixelGA | None = None

    def run(self, evaluate: Evaluate) -> None:
        task, record, rules, plan = self.task, self.record, self.stopper.rules, self._plan
        kernel = start_kernel(task, plan, self.optimizer.state, record, self._targets, rules)
        last, reason = last_generation(plan, rules)
        generation = int(record.generation.max())
        left = (
            task.runs if not generation else np.count_nonzero(~(record.best_score <= rules.target))
        )
        self.stopper.safe_generations = 1  # Until an observer stops the search.
        while left and generation <= last and self.stopper.safe_generations:
            record.reserve(generation + 1)
            with Uninterrupted():
                self._behind = kernel
                left = kernel.step(record.history[generation])
            generation += 1
            for observe in self.observers:
                observe(self)
        reached = self.up_to_date_record().best_score <= rules.target
        others = np.uint8(self.stopper.reasons.max() or reason)
        self.stopper.reasons[:] = reached * np.uint8(Reason.TARGET) + ~reached * others

    def up_to_date_record(self) -> Record:
        if self._behind:
            self._behind.update_record()
            self._behind = None
        return self.record
