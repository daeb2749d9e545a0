"""The arrays of the genetic algorithm's kernels. Python owns them; either backend updates them."""

import math
from typing import Any, NamedTuple

import numpy as np

from gamete.backends.layout import Layout

# The steps of breeding.
SELECT, CROSS, MUTATE = 1, 2, 4
# What a row of the offspring is, if not a copy of the individual with that number. A void row is a
# duplicate, which gets no score.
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
    survival: str  # generational, one_to_one, best, pareto, coverage, or given_order
    population: int
    elites: int
    objectives: int
    negated: bool  # The user maximises, which matters to roulette's weights.
    noisy: bool
    constrained: bool
    distinct: bool
    finds_copies: bool  # A child that equals a parent takes that parent's score.
    restart_after: int  # Generations without progress; 0 for never.

    @property
    def children(self) -> int:
        return self.population - self.elites

    @property
    def siblings(self) -> bool:
        """Whether a pair has two children: pair i has rows i and `pairs` + i."""
        return self.survival != "one_to_one"

    @property
    def pairs(self) -> int:
        return (self.children + 1) // 2 if self.siblings else self.children

    @property
    def width(self) -> int:
        """A run's rows in the offspring: its children, then those kept or scored again."""
        rescores_all = self.noisy and self.survival != "generational"
        return self.population * (2 if rescores_all else 1)

    @property
    def ranked(self) -> bool:
        """Whether costs are ranks, because one score cannot order the individuals."""
        return self.constrained or self.objectives > 1


class State:
    """Everything that runs carry between generations. Each array's first axis is the run."""

    # The population is in the first `size` places. An empty place has a NaN score.
    genomes: np.ndarray
    scores: np.ndarray
    violations: np.ndarray
    costs: np.ndarray  # What selection sees: lower is better, and a failure is +inf.
    size: np.ndarray
    leader: np.ndarray  # The place of the best.
    generation: np.ndarray  # The next to be made.
    restarting: np.ndarray  # The next generation is sampled at random.
    # By recipe: its probability, its recent children, and those that beat both parents.
    shares: np.ndarray
    tries: np.ndarray
    wins: np.ndarray
    # The leader's score and violation when it last changed, and the generation then.
    last_progress: np.ndarray
    # For reference directions: each objective's extreme point so far, and then the ideal point.
    corners: np.ndarray
    keys: np.ndarray

    def __init__(self, keys: np.ndarray, plan: Plan) -> None:
        runs, size = len(keys), plan.population
        recipes = len(plan.recipes) * (len(plan.recipes) > 1)
        self.genomes = _aligned_words(runs, size, plan.layout.words)
        self.scores = np.full((runs, size, plan.objectives), np.nan)
        self.violations, self.costs = np.zeros((runs, size)), np.zeros((runs, size))
        self.size = np.full(runs, size, np.int64)
        self.leader, self.generation = np.zeros(runs, np.int64), np.zeros(runs, np.int64)
        self.restarting = np.ones(runs, np.bool_)
        self.shares = np.full((runs, recipes), 1 / len(plan.recipes))
        self.tries, self.wins = np.zeros((runs, recipes)), np.zeros((runs, recipes))
        self.last_progress = np.zeros((runs, 3 if recipes else 0))
        objectives = plan.objectives * (plan.survival == "given_order")
        self.corners = np.full((runs, objectives + 1, objectives), np.nan)
        self.keys = keys


class Offspring:
    """The generation being made. Active runs have a slot each, of `Plan.width` rows.

    A commit may trade `genomes` with the state's, so neither array should be kept.
    """

    def __init__(self, plan: Plan, runs: int) -> None:
        rows, pairs = runs * plan.width, plan.pairs
        self.genomes = _aligned_words(rows, plan.layout.words)
        self.scores = np.empty((rows, plan.objectives))
        self.violations = np.zeros(rows)
        # Child i's own parent is entry i; the pair's other parent is `pairs` along.
        self.mates = np.empty((runs, 2 * pairs), np.int64)
        self.recipes = np.zeros((runs, pairs if len(plan.recipes) > 1 else 0), np.int64)
        self.origins = np.zeros(rows, np.int64)
        # The rows that need a score, and their runs. Kernels may write a vector past the last.
        self.pending = np.empty(rows + 8, np.int64)
        self.pending_runs = np.empty(rows + 8, np.int64)
        # Children, then parents, best first.
        ordered = 0 if plan.survival == "generational" else 2 * plan.population
        self.order = np.zeros((runs, ordered), np.int64)
