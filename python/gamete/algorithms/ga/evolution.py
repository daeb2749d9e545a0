"""A genetic algorithm at work: its populations, and their passage from phase to phase."""

import bisect

import numpy as np

from gamete.algorithms.base import Optimizer, Task
from gamete.algorithms.ga.breeding import Breeding
from gamete.algorithms.ga.phase import Phase
from gamete.algorithms.switching import FOREVER, Switching
from gamete.backends.ga_arrays import State
from gamete.batches import Batch, Columns, Population, Scores
from gamete.support.machine import memory_allows, require_memory
from gamete.support.reductions import highest, lowest

_PER_INDIVIDUAL = ("genomes", "scores", "violations", "costs")


def _fitted(task: Task, phases: list[Phase], fixed_size: bool) -> list[Phase]:
    """The phases with room for whole batches and for the initial genomes, as far as memory goes."""
    first = phases[0]
    if not fixed_size and task.least_batch > 1:
        sized = (
            p._replace(population=task.widened(p.population - p.elites) + p.elites) for p in phases
        )
        phases = list({phase.population: phase for phase in reversed(list(sized))}.values())[::-1]
        first = phases[0]
    if task.initial is not None and len(task.initial) > first.population:
        # All are evaluated, and the best stay.
        later = [phase._replace(start=max(1, phase.start)) for phase in phases]
        phases = [first._replace(population=len(task.initial)), *later]
    require_memory(
        phases[0].memory(task), f"population {phases[0].population:,} in {task.runs:,} run(s)"
    )
    while phases[-1].population > first.population and phases[-1].start > 1:
        if memory_allows(phases[-1].memory(task)):
            break
        phases = phases[:-1]
    return phases


class Evolution(Switching):
    takes_initial = any_order = True
    part_names = ("GA",)

    def __init__(self, task: Task, phases: list[Phase], fixed_size: bool) -> None:
        self.task, self.inner, self._phases = task, {}, _fitted(task, phases, fixed_size)
        self._stated, self._starts = phases, [phase.start for phase in self._phases]
        self._state = State(task.keys(), self._phases[0].plan(task))
        self.state = vars(self._state)
        self.keeps_best = phases[0].survival.kind != "generational" or phases[0].elites > 0
        restart = max(phase.start * phase.afresh for phase in phases)
        self.catching_up = range(restart, 4 * restart)
        # An engine for each phase in use, and the phase that each run was last readied for.
        self._breeders: dict[int, Breeding] = {}
        self._current = np.zeros(task.runs, np.int64)
        self._everyone = Population(self._state.genomes, self._state.scores, self._state.violations)

    def _regroup(self, runs: np.ndarray) -> None:
        super()._regroup(runs)
        if self._only and lowest(self._current) == len(self._phases) - 1:
            # With nothing to switch to, later generations can go straight to the phase.
            self.ask, self.tell = self._only.ask, self._only.tell  # type: ignore[method-assign]

    def describe(self) -> str:
        first = self._stated[0]
        parts = (first.selection, *(part for recipe in first.recipes for part in recipe))
        operators = ["own" if callable(part) else part for part in parts]
        sizes = [(phase.start, phase.population) for phase in self._stated]
        return f"GA 1: {operators}, {first.survival}, {first.elites} elites, sizes {sizes}"

    def choices(self, runs: np.ndarray) -> np.ndarray:
        return self._current.take(runs)

    def chosen(self, number: int) -> Breeding:
        if number not in self._breeders:
            self._breeders[number] = Breeding(self.task, self._phases[number], self._state)
        return self._breeders[number]

    def switch(self, runs: np.ndarray) -> int:
        if (
            len(self._phases) == 1
            and lowest(self._state.size) == highest(self._state.size) == self._phases[0].population
        ):
            return FOREVER
        state, steady = self._state, FOREVER
        generations = state.generation[runs]
        for generation in set(generations.tolist()):
            number = bisect.bisect_right(self._starts, generation) - 1
            steady = min(
                [steady, *(start - generation for start in self._starts[number + 1 :][:1])]
            )
            alike = runs[generations == generation]
            self._current[alike] = number
            if len(misfit := alike[state.size[alike] != self._phases[number].population]):
                self._resize(misfit, number)
        return steady

    def _resize(self, runs: np.ndarray, number: int) -> None:
        """Shrinking keeps the best. New places are empty until children take them."""
        state, population = self._state, self._phases[number].population
        self._set_capacity(max(population, state.genomes.shape[1]))
        for size in set(state.size[runs].tolist()):
            alike = runs[state.size[runs] == size]
            if population < size:
                places = state.costs[alike, :size].argsort(kind="stable")[:, :population]
            else:
                places = np.arange(population) % size
            for array in (state.genomes, state.scores, state.violations):
                array[alike, :population] = array[alike[:, None], places]
            state.scores[alike, min(size, population) :] = np.nan
            state.violations[alike, min(size, population) :] = 0
        state.size[runs], state.leader[runs] = population, 0
        state.restarting[runs] |= self._phases[number].afresh
        self._set_capacity(int(state.size.max()))
        self.chosen(number).reassess(runs, self.task.constrained)

    def _set_capacity(self, capacity: int) -> None:
        if (before := self._state.genomes.shape[1]) != capacity:
            # Copies, so that every place holds a genome of the space.
            places = np.arange(capacity) % before
            self.state.update({name: self.state[name].take(places, 1) for name in _PER_INDIVIDUAL})
            self._state.scores[:, before:], self._state.violations[:, before:] = np.nan, 0
            self._everyone.scores, self._everyone.violations = (
                self._state.scores,
                self._state.violations,
            )
            self._breeders.clear()

    def groups(self, runs: np.ndarray) -> list[tuple[Optimizer, np.ndarray]]:
        groups = super().groups(runs)
        if len(groups) == 1 and len(runs) == self.task.runs:
            # An engine with all runs swaps the state's `genomes` array with its offspring's, to
            # save a copy. Other engines would still point at the old one, so they are dropped.
            self._breeders = {int(self._current[0]): self.chosen(int(self._current[0]))}
        return groups

    def tell(self, batch: Batch, scores: Scores) -> None:
        if scores.violations is not None:
            self._note_constraints(scores)
        Switching.tell(self, batch, scores)

    def population(self, runs: np.ndarray) -> Population:
        whole = self._everyone
        whole.genomes = self._state.genomes  # An engine may have traded them for its own.
        return whole if len(runs) == self.task.runs else whole.take(runs)

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """Arrivals take the place of a run's random start."""
        state, (runs, firsts) = self._state, np.unique(batch.runs, return_index=True)
        unstarted = state.generation[runs] == 0
        state.genomes[runs[unstarted]] = batch.stored[firsts[unstarted], None]
        state.generation[runs[unstarted]] = max(1, self.catching_up.start)
        self.switch(runs)
        state.restarting[runs[unstarted]] = False
        self._note_constraints(scores)
        super().adopt(batch, scores)

    def hear(self, best: Batch, scores: Scores, news: np.ndarray) -> None:
        if news.any():
            self.adopt(best.take(news), scores.take(news))

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        self.switch(np.unique(batch.runs))
        self._note_constraints(scores)
        super().tell_late(batch, scores)

    def _note_constraints(self, scores: Scores) -> None:
        """For the engines of later phases."""
        if scores.violations is not None and not self.task.constrained:
            self.task = self.task._replace(constrained=True)

    def restore(self, saved: Columns) -> None:
        for shortcut in ("ask", "tell"):
            vars(self).pop(shortcut, None)
        self._set_capacity(max(2, saved.get("costs", self._state.costs).shape[-1]))
        super().restore(saved)
        state, layout = self._state, self.task.space.layout
        capacity = state.costs.shape[1]
        sized = (state.leader >= 0) & (state.leader < state.size) & (state.size <= capacity)
        if not (sized.all() and state.generation.min() >= 0) or np.isnan(state.costs).any():
            raise ValueError("the state's arrays contradict each other")
        kept = state.genomes[state.generation > 0].reshape(-1, layout.words)
        if not self.task.space.holds(self.task.backend, kept):
            raise ValueError("a genome lies outside the space")
