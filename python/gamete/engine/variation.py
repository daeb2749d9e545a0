"""Breeding in stages, for when the user's own operators or repair take part."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.backends.state import CROSS, MUTATE, SELECT
from gamete.checks import numeric_array, shown

if TYPE_CHECKING:
    from gamete.algorithms.stage import Stage
    from gamete.backends.protocol import Backend, Engine
    from gamete.backends.state import Brood, Plan, State
    from gamete.engine.setup import Setup


def has_functions(stage: Stage) -> bool:
    return any(map(callable, (stage.selection, *stage.recipes[0])))


class Variation:
    def __init__(
        self, setup: Setup, backend: Backend, stage: Stage, plan: Plan, state: State, brood: Brood
    ) -> None:
        self._setup, self._backend, self._stage = setup, backend, stage
        self._plan, self._state, self._brood = plan, state, brood
        self._read = setup.space.reader(backend)

    @property
    def _children(self) -> np.ndarray:
        return self._brood.genomes.reshape(-1, self._plan.width, self._plan.layout.words)

    def breed(self, engine: Engine, active: np.ndarray) -> None:
        selection, (crossover, mutation) = self._stage.selection, self._stage.recipes[0]
        done = 0
        for stage, operator, apply in (
            (SELECT, selection, self._select),
            (CROSS, crossover, self._cross),
            (MUTATE, mutation, self._mutate),
        ):
            if callable(operator) or stage == MUTATE:
                engine.breed((2 * stage - 1) & ~done)
                done = 2 * stage - 1
            if callable(operator):
                for slot, run, rng in self._bred(active, stage):
                    apply(operator, slot, run, rng)
        initial = self._setup.initial
        if initial is not None and self._state.generation[active[0]] == 0:
            self._children[: len(active), : len(initial)] = initial
        if self._setup.repair:
            self._repair(self._setup.repair, active)

    def _bred(
        self, active: np.ndarray, stage: int
    ) -> Iterator[tuple[int, int, np.random.Generator]]:
        """Each run has its own generator, so that it does not depend on the others."""
        state = self._state
        for slot, run in enumerate(active.tolist()):
            if not state.fresh[run]:
                yield (
                    slot,
                    run,
                    np.random.default_rng(
                        [int(state.keys[run]), int(state.generation[run]), stage]
                    ),
                )

    def _stored(self, genomes: Any, count: int, source: str) -> np.ndarray:
        words = self._setup.space.store(self._backend, genomes, f"the {source}'s result")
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
        self._brood.mates[slot, -count:] = indices

    def _cross(
        self, crossover: Callable[..., Any], slot: int, run: int, rng: np.random.Generator
    ) -> None:
        plan, members = self._plan, self._state.genomes[run]
        first, second = (
            self._read(members, mates) for mates in self._brood.mates[slot].reshape(2, -1)
        )
        children = crossover(first, second, rng)
        if not isinstance(children, (tuple, list)) or len(children) != 2:
            raise TypeError(
                f"the crossover returned {shown(children)}; expected two batches of children"
            )
        words = np.concatenate([self._stored(side, plan.pairs, "crossover") for side in children])
        self._children[slot, : plan.offspring] = words[: plan.offspring]

    def _mutate(
        self, mutation: Callable[..., Any], slot: int, run: int, rng: np.random.Generator
    ) -> None:
        children = self._children[slot, : self._plan.offspring]
        children[:] = self._stored(
            mutation(self._read(children, None), rng), len(children), "mutation"
        )

    def _repair(self, repair: Callable[[Any], Any], active: np.ndarray) -> None:
        plan = self._plan
        made = np.where(self._state.fresh[active], plan.population, plan.offspring)
        rows = np.flatnonzero(np.arange(plan.width) < made[:, None])
        batch = self._read(self._brood.genomes, rows)
        if self._setup.vectorized:
            repaired = repair(batch)
        else:
            repaired = [repair(genome) for genome in self._setup.space.split(batch)]
        if repaired is None or (
            isinstance(repaired, list) and any(one is None for one in repaired)
        ):
            raise TypeError("the repair returned None; expected the repaired genome")
        self._brood.genomes[rows] = self._stored(repaired, len(rows), "repair")
