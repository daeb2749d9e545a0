"""The arrays that a generation works on. Python owns them, and either backend updates them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from gamete.backends.layout import Layout

# The stages of breeding.
SELECT, CROSS, MUTATE = 1, 2, 4
# What a brood row is, if not a copy of the member with that number.
NEW, VOID = -1, -2


def _aligned_words(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, unlike NumPy's own, so that no vector straddles two."""
    count = math.prod(shape)
    if count < 512:
        return np.zeros(shape, np.uint64)
    words = np.zeros(count + 7, np.uint64)
    return words[-words.ctypes.data % 64 // 8 :][:count].reshape(shape)


class Recipe(NamedTuple):
    """One way of making children. Either part may be None."""

    crossover: Any
    mutation: Any


class Plan(NamedTuple):
    """Everything about a generation that stays the same from one to the next."""

    layout: Layout
    selection: Any
    recipes: tuple[Recipe, ...]
    survival: str  # generational, one_to_one, best, pareto, or external for an order given
    population: int
    elites: int
    objectives: int
    maximize: bool
    noisy: bool
    constrained: bool
    distinct: bool
    screened: bool  # If not, every row is scored in place and copies are not looked for.
    tracked: bool  # Each run has its own history, with diversity; if not, only sums are kept.

    @property
    def offspring(self) -> int:
        return self.population - self.elites

    @property
    def siblings(self) -> bool:
        """Whether a pair has two children: pair i has rows i and `pairs` + i."""
        return self.survival != "one_to_one"

    @property
    def pairs(self) -> int:
        return (self.offspring + 1) // 2 if self.siblings else self.offspring

    @property
    def width(self) -> int:
        """A run's rows in the brood: its offspring, then the members carried or rescored."""
        rescores_all = self.noisy and self.survival != "generational"
        return self.population * (2 if rescores_all else 1)

    @property
    def ranked(self) -> bool:
        """Whether costs are ranks, because one score cannot order the members."""
        return self.constrained or self.objectives > 1


class State:
    """Everything that runs carry between generations. Each array's first axis is the run."""

    # The population, in the first `size` of `capacity` places. An empty place has a NaN score.
    genomes: np.ndarray
    scores: np.ndarray
    violations: np.ndarray
    costs: np.ndarray  # What selection sees: lower is better, and a failure is +inf.
    size: np.ndarray
    leader: np.ndarray
    # The best ever evaluated.
    best_genome: np.ndarray
    best_score: np.ndarray
    best_violation: np.ndarray
    # Counters. `generation` is the next to be made; the last three are generation numbers.
    generation: np.ndarray
    evaluations: np.ndarray
    failures: np.ndarray
    improved: np.ndarray  # When the best last changed.
    novel: np.ndarray  # When something last needed a score.
    prepared: np.ndarray  # The last for which migration, growth and adaptation were done.
    # Per objective the best, mean and worst score, then evaluations and diversity.
    summary: np.ndarray
    # By recipe: its probability, its recent children, and those that beat both parents.
    shares: np.ndarray
    tries: np.ndarray
    wins: np.ndarray
    # The leader's score and violation when it last changed, and the generation then.
    watch: np.ndarray
    keys: np.ndarray
    fresh: np.ndarray  # The next generation is sampled anew.
    retired: np.ndarray  # Out of a race.

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        vars(self).update(arrays)

    @classmethod
    def start(cls, keys: np.ndarray, plan: Plan, recipes: int) -> State:
        runs, size, words = len(keys), plan.population, plan.layout.words
        state = cls({"keys": keys})
        state.genomes = _aligned_words(runs, size, words)
        state.scores = np.zeros((runs, size, plan.objectives))
        state.violations = np.zeros((runs, size if plan.constrained else 0))
        state.costs = np.zeros((runs, size))
        state.best_genome = np.zeros((runs, words), np.uint64)
        state.best_score = np.full(runs, np.nan)
        state.best_violation = np.zeros(runs)
        state.size = np.full(runs, size, np.int64)
        for name in (
            "leader",
            "generation",
            "evaluations",
            "failures",
            "improved",
            "novel",
            "prepared",
        ):
            setattr(state, name, np.zeros(runs, np.int64))
        state.summary = np.zeros((runs, 3 * plan.objectives + 2))
        for name in ("shares", "tries", "wins"):
            setattr(state, name, np.zeros((runs, recipes)))
        state.watch = np.zeros((runs, 3 if recipes else 0))
        state.fresh = np.ones(runs, np.bool_)
        state.retired = np.zeros(runs, np.bool_)
        return state

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return vars(self)

    def take(self, runs: np.ndarray) -> State:
        return State({name: array[runs] for name, array in self.arrays.items()})

    def put(self, runs: np.ndarray, part: State) -> None:
        for name, array in self.arrays.items():
            array[runs] = part.arrays[name]


class Brood:
    """The generation being made. Active runs have a slot each, of `Plan.width` rows.

    A commit may trade `genomes` with the state's, so neither array should be kept.
    """

    def __init__(self, plan: Plan, runs: int) -> None:
        rows, pairs = runs * plan.width, plan.pairs
        self.genomes = _aligned_words(rows, plan.layout.words)
        self.scores = np.empty((rows, plan.objectives))
        self.violations = np.zeros(rows if plan.constrained else 0)
        # Child i's own parent is entry i; the pair's other parent is `pairs` along.
        self.mates = np.empty((runs, 2 * pairs), np.int64)
        self.recipes = np.zeros((runs, pairs if len(plan.recipes) > 1 else 0), np.int64)
        self.origins = np.zeros(rows if plan.screened else 0, np.int64)
        # The rows that need a score, and by slot their number and how many failed.
        self.pending = np.zeros(rows if plan.screened else 0, np.int64)
        self.counts = np.zeros(runs, np.int64)
        self.failures = np.zeros(runs, np.int64)
        # Offspring, then members, best first.
        ordered = 0 if plan.survival == "generational" else 2 * plan.population
        self.order = np.zeros((runs, ordered), np.int64)
