"""The genetic algorithm for several objectives."""

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.ga.phase import Phase
from gamete.algorithms.ga.settings import Function, one_recipe, shared_settings
from gamete.operators.crossover import Crossover
from gamete.operators.mutation import Mutation
from gamete.operators.selection import Selection, Tournament
from gamete.operators.survival import Crowding, ReferenceDirections, Survival
from gamete.support.values import Value
lazy from gamete.algorithms.ga.directions import best_by_direction


class NSGA2(Value, Algorithm):
    """Several objectives, by non-dominated sorting and crowding (Deb and others, 2002)."""

    population: int | None
    crossover: Crossover | Function | None
    mutation: Mutation | Function | None
    _selection: Selection = Tournament(2)
    _survival: Survival = Crowding(distinct=True)

    def __init__(
        self,
        population: int = 100,
        *,
        crossover: Crossover | Function | None = None,
        mutation: Mutation | Function | None = None,
    ) -> None:
        self._set(**shared_settings(population, crossover, mutation))

    def start(self, task: Task) -> Optimizer:
        if task.objectives < 2:
            raise ValueError(f"{type(self).__name__} needs objectives=2 or more")
        recipes = one_recipe(self.crossover, self.mutation, task.space)
        phase = Phase(self.population or 100, self._selection, recipes, self._survival)
        return Evolution(task, [phase], fixed_size=True)


class NSGA3(NSGA2):
    """For three or more objectives: reference directions, not crowding (Deb and Jain, 2014)."""

    _selection = Tournament(1)
    _survival = ReferenceDirections(distinct=True)

    def _favourites(self, task: Task, costs: np.ndarray) -> np.ndarray:
        return best_by_direction(task.backend, costs, self.population or 100)
