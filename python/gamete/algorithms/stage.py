"""What the engine needs to know of an algorithm."""

from __future__ import annotations

from typing import Any, NamedTuple

from gamete.backends.state import Recipe
from gamete.operators.survival import Survival
from gamete.spaces import Space
from gamete.values import Value


class Stage(NamedTuple):
    """The settings from generation `start` until the next stage's."""

    population: int
    selection: Any
    recipes: tuple[Recipe, ...]
    survival: Survival
    elites: int = 0
    start: int = 0
    contenders: int = 1  # Populations still in the race.
    restart_after: int = 0  # Generations without progress; 0 for never.


class Algorithm(Value):
    def stages(self, space: Space, objectives: int, noisy: bool) -> list[Stage]:
        """Raises if the algorithm does not fit the task."""
        raise NotImplementedError
