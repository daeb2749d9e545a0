"""Breeding step by step, for when the user's own operators or repair take part."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.backends.ga_arrays import CROSS, MUTATE, SELECT
from gamete.support.checks import numeric_array, shown
lazy from gamete.algorithms.base import Task
lazy from gamete.algorithms.ga.phase import Phase
lazy from gamete.backends.ga_arrays import Offspring, Plan, State
lazy from gamete.backends.protocol import GAEngine
lazy from gamete.spaces.base import Reader


class StepwiseBreeder:
    def __init__(
        self, task: Task, phase: Phase, plan: Plan, state: State, offspring: Offspring
    ) -> None:
        self._task, self._phase = task, phase
        self._plan, self._state, self._offspring = plan, state, offspring

    @functools.cached_property
    def _read(self) -> Reader:
        return self._task.space.reader(self._task.backend)

    @property
    def _children(self) -> np.ndarray:
        return self._offspring.genomes.reshape(-1, self._plan.width, self._plan.layout.words)

    def breed(self, engine: GAEngine, runs: np.ndarray, attempt: int) -> None:
        state, task, done = self._state, self._task, 0
        for step, operator, apply in (
            (SELECT, self._phase.selection, self._select),
            (CROSS, self._phase.recipes[0].crossover, self._cross),
            (MUTATE, self._phase.recipes[0].mutation, self._mutate),
        ):
            if callable(operator) or step == MUTATE:
                # The kernels make the steps up to this one, which the user's operator then redoes.
                engine.breed((2 * step - 1) & ~done, attempt)
                done = 2 * step - 1
            for slot in (
                np.flatnonzero(~state.restarting[runs]).tolist() if callable(operator) else ()
            ):
                # Each run has its own generator, so that it does not depend on the others.
                run = runs[slot]
                seed = [int(state.keys[run]), int(state.generation[run]), step + 8 * attempt]
                apply(operator, slot, run, np.random.default_rng(seed))
        if task.initial is not None and not attempt:
            unstarted = np.flatnonzero(state.generation[runs] == 0)
            if len(unstarted):
                self._children[unstarted, : len(task.initial)] = task.initial
        if task.repair:
            made = np.where(state.restarting[runs], self._plan.population, self._plan.children)
            rows = np.flatnonzero(np.arange(self._plan.width) < made[:, None])
            task.repair(self._offspring.genomes, rows)

    def _stored(self, genomes: Any, count: int, source: str) -> np.ndarray:
        words = self._task.space.store(self._task.backend, genomes, f"the {source}'s result")
        if len(words) != count:
            raise ValueError(f"the {source} returned {len(words)} genomes; expected {count}")
        return words

    def _select(
        self, selection: Callable[..., Any], slot: int, run: int, rng: np.random.Generator
    ) -> None:
        size = self._plan.population
        count = self._plan.pairs * (1 + self._plan.siblings)
        chosen = selection(self._state.costs[run, :size].copy(), count, rng)
        indices = numeric_array("the selection's result", chosen)
        if (
            indices.shape != (count,)
            or indices.dtype.kind not in "iu"
            or not 0 <= indices.min() <= indices.max() < size
        ):
            raise ValueError(
                f"the selection returned {shown(chosen)}; "
                f"expected {count} integers from 0 to {size - 1}"
            )
        self._offspring.mates[slot, -count:] = indices

    def _cross(
        self, crossover: Callable[..., Any], slot: int, run: int, rng: np.random.Generator
    ) -> None:
        plan, individuals = self._plan, self._state.genomes[run]
        first, second = (
            self._read(individuals, mates) for mates in self._offspring.mates[slot].reshape(2, -1)
        )
        children = crossover(first, second, rng)
        if not isinstance(children, (tuple, list)) or len(children) != 2:
            raise TypeError(
                f"the crossover returned {shown(children)}; expected two batches of children"
            )
        words = np.concatenate([self._stored(side, plan.pairs, "crossover") for side in children])
        self._children[slot, : plan.children] = words[: plan.children]

    def _mutate(
        self, mutation: Callable[..., Any], slot: int, run: int, rng: np.random.Generator
    ) -> None:
        children = self._children[slot, : self._plan.children]
        children[:] = self._stored(
            mutation(self._read(children, None), rng), len(children), "mutation"
        )
