"""The default algorithm."""

from __future__ import annotations

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.ga import GA, defaults
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.ga.phase import Phase
from gamete.operators.selection import Tournament
from gamete.operators.survival import Crowding
from gamete.support.values import Value


class Auto(Value, Algorithm):
    """What `algorithm=None` means: the best that gamete has for the space and the objectives."""

    def __init__(self) -> None:
        self._set()

    def start(self, task: Task) -> Optimizer:
        if task.objectives == 1:
            return GA().start(task)
        recipes = (defaults.TEXTBOOK[task.space.layout.family],)
        first = Phase(16, Tournament(2), recipes, Crowding(distinct=True))
        return Evolution(task, defaults.growing(first, 100, 0.5), fixed_size=False)
