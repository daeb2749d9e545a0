"""A genetic algorithm's settings for a stretch of generations."""

from typing import Any, NamedTuple

from gamete.algorithms.base import Task
from gamete.backends.ga_arrays import Plan, Recipe
from gamete.operators.selection import Tournament
from gamete.operators.survival import Survival


class Phase(NamedTuple):
    """The settings from generation `start` until the next phase's."""

    population: int
    selection: Any
    recipes: tuple[Recipe, ...]
    survival: Survival
    elites: int = 0
    start: int = 0
    restart_after: int = 0  # Generations without progress; 0 for never.
    afresh: bool = False  # Its first generation is sampled at random.

    @property
    def has_functions(self) -> bool:
        """Whether one of the operators is the user's own."""
        return any(map(callable, (self.selection, *self.recipes[0])))

    def plan(self, task: Task) -> Plan:
        """The kernels' share of the phase. The user's own operators are left out."""
        selection, recipes, survival = self.selection, self.recipes, self.survival
        if self.has_functions:
            selection = Tournament(1) if callable(selection) else selection
            recipes = (Recipe(*(None if callable(part) else part for part in recipes[0])),)
        return Plan(
            task.space.layout,
            selection,
            recipes,
            survival.kind,
            self.population,
            self.elites,
            task.objectives,
            task.negated,
            task.noisy,
            task.constrained,
            survival.distinct,
            task.finds_copies or survival.kind != "generational",
            self.restart_after,
        )

    def memory(self, task: Task) -> int:
        """The bytes of all individuals, their children and the batch that the fitness sees."""
        layout = task.space.layout
        seen = layout.genes * layout.row_type.itemsize * task.finds_copies
        each = 16 * layout.words + seen + 32 * task.objectives + 96
        return task.runs * self.population * each * (1 + task.noisy)
