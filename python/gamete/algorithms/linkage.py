"""A genetic algorithm that learns which genes belong together."""

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.batches import Batch, Columns, Population, Scores, places_in_runs
from gamete.support.machine import memory_allows, require_memory
from gamete.support.values import Value

_CLIMBERS = 8
# When a level is full, a new member replaces the oldest.
_MOST_LEVELS, _MOST_PLACES = 64, 2048
_NEWCOMER = -2


class LinkageGA(Value, Algorithm):
    """For `Bits`, `BinaryReals` and `Symbols` whose genes interact in groups that you do not know.

    It is the parameter-less population pyramid (Goldman and Punch, 2014). Each new genome climbs to
    a local optimum. It then takes clusters of genes from the members of each level in turn, keeping
    what does no harm, and joins the level above whenever it has gained. Each level's clusters are
    learnt from how its members' genes vary together.
    """

    def __init__(self) -> None:
        self._set()

    def start(self, task: Task) -> Optimizer:
        layout = task.space.layout
        if task.objectives > 1:
            raise ValueError(
                f"LinkageGA needs a single objective, not objectives={task.objectives}"
            )
        if layout.family not in ("bits", "symbols") or layout.ones:
            raise ValueError(f"LinkageGA needs Bits, BinaryReals or Symbols, not {task.space!r}")
        if task.noisy:
            raise ValueError("LinkageGA trusts every single score, so it cannot take noisy=True")
        return Pyramid(task)


class Pyramid(Optimizer):
    """Its population is the genomes that are on their way up, the climbers."""

    part_names = ("LinkageGA",)

    def __init__(self, task: Task) -> None:
        layout, runs, count = task.space.layout, task.runs, task.widened(_CLIMBERS)
        self.task, places = task, min(2 * count, _MOST_PLACES)
        require_memory(
            self._memory(2, places), f"LinkageGA on {layout.genes:,} genes in {runs:,} run(s)"
        )
        super().__init__(task, count)
        self.design = f"LinkageGA 1: {count}"
        self.state |= {
            "candidates": np.zeros((runs, count, layout.words), np.uint64),  # The next batch.
            "climbers": np.full((runs, count, 5), _NEWCOMER),  # The kernels name these.
            "members": np.zeros((runs, 2, places, layout.words), np.uint64),
            # The members ever added, their number at the last learning, and its clusters.
            "levels": np.zeros((runs, 2, 3), np.int64),
            # An order of the genes, and then each cluster's first place and size in it.
            "trees": np.zeros((runs, 2, 5 * layout.genes), np.uint32),
            "keys": task.keys(),
            "generation": np.zeros(runs, np.int64),
        }
        self._everyone = Population(*(self.state[name] for name in Population.__slots__))
        self._runs, self._asked = np.zeros(0, np.int64), self.state["candidates"].copy()
        self._resize(2, places)
        self._climb(np.arange(runs), None, None)

    def _memory(self, levels: int, places: int) -> int:
        layout = self.task.space.layout
        return self.task.runs * levels * (8 * places * layout.words + 20 * layout.genes)

    def _resize(self, levels: int, places: int) -> None:
        for name in ("members", "levels", "trees"):
            old = self.state[name]
            shape = (
                len(old),
                levels,
                places if name == "members" else old.shape[2],
                *old.shape[3:],
            )
            self.state[name] = np.zeros(shape, old.dtype)
            self.state[name][:, : old.shape[1], : old.shape[2]] = old
        self._climb = self.task.backend.pyramids(self.task.space.layout, self.state).climb

    def _make_room(self) -> None:
        added, (_, count, _) = self.state["levels"][..., 0], self.state["genomes"].shape
        size = levels, places = self.state["members"].shape[1:3]
        levels = min(levels + 2 * bool(added[:, -1].any()), _MOST_LEVELS)
        places = min(places * (1 + bool(added.max() + count > places)), _MOST_PLACES)
        if (levels, places) != size and memory_allows(2 * self._memory(levels, places)):
            self._resize(levels, places)

    def ask(self, runs: np.ndarray) -> Batch:
        # A copy, since the record reads the batch after the kernel has made the next one.
        self._asked[...] = self.state["candidates"]
        if runs is not self._runs:
            _, count, words = self._asked.shape
            rows = (runs[:, None] * count + np.arange(count)).ravel()
            self._runs, self._batch = (
                runs,
                Batch(self._asked.reshape(-1, words), runs.repeat(count), rows),
            )
        return self.task.repaired(self._batch) if self.task.repair else self._batch

    def tell(self, batch: Batch, scores: Scores) -> None:
        if self.task.repair:
            self.state["candidates"][self._runs] = self._asked[self._runs]
        if self._climb(self._runs, scores.values, scores.violations):
            self._make_room()

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """The best arrivals take the places of the climbers that are least far up."""
        state, order = self.state, np.lexsort((scores.first, scores.violated, batch.runs))
        turns = places_in_runs(batch.runs[order])
        order, turns = (array[turns < state["genomes"].shape[1]] for array in (order, turns))
        runs = batch.runs[order]
        places = runs, state["climbers"][..., 0].argsort(kind="stable")[runs, turns]
        state["genomes"][places] = state["candidates"][places] = batch.stored[order]
        state["scores"][places], state["violations"][places] = (
            scores.values[order, None],
            scores.violated[order],
        )
        state["climbers"][places] = _NEWCOMER

    def population(self, runs: np.ndarray) -> Population:
        return self._everyone if len(runs) == self.task.runs else self._everyone.take(runs)

    def restore(self, saved: Columns) -> None:
        self._resize(*saved.get("members", self.state["members"]).shape[1:3])
        super().restore(saved)
        genomes = (self.state[name] for name in ("genomes", "candidates", "members"))
        if not all(
            self.task.space.holds(self.task.backend, g.reshape(-1, g.shape[-1])) for g in genomes
        ):
            raise ValueError("a genome lies outside the space")
