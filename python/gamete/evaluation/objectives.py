"""The objectives' names and directions. Inside a search every score is minimised."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gamete.support.checks import by_name, maximizes, one_of, shown, whole

MAX_OBJECTIVES = 1000


class Objectives:
    """From `objectives=`: a count, in the call's direction, or a dict of names and directions."""

    def __init__(self, objectives: int | Mapping[str, str], direction: str) -> None:
        self.names: tuple[str, ...] | None = None
        maximizes(direction)
        if isinstance(objectives, Mapping):
            self.names = tuple(objectives)
            if not all(isinstance(name, str) for name in objectives):
                raise TypeError(f"the names in objectives must be strings, not {shown(self.names)}")
            whole("the number of objectives", len(objectives), 1, MAX_OBJECTIVES)
            self.directions = [
                one_of(f"objectives[{name!r}]", objectives[name], ("minimize", "maximize"))
                for name in objectives
            ]
        else:
            self.directions = [direction] * whole("objectives", objectives, 1, MAX_OBJECTIVES)
        self.count = len(self.directions)
        self.negated = "maximize" in self.directions
        self.signs = np.array([-1.0 if way == "maximize" else 1.0 for way in self.directions])
        self._direction = direction if self.names is None or self.count > 1 else self.directions[0]

    @property
    def direction(self) -> str:
        """That of a single objective, or else the call's."""
        return self._direction

    @property
    def columns(self) -> tuple[str, ...]:
        """Their names in a table of trials."""
        numbered = ("fun",) if self.count == 1 else (f"fun_{k}" for k in range(self.count))
        return self.names or tuple(numbered)

    def in_order(self, answer: Any) -> Any:
        """Named objectives may come by name."""
        if self.names is None or (named := by_name(answer, self.names)) is None:
            return answer
        if named.keys() != set(self.names):
            raise ValueError(
                f"the fitness returned {shown(answer)}; expected the keys {self.names}"
            )
        return tuple(named[name] for name in self.names)

    def minimised(self, values: np.ndarray) -> np.ndarray:
        """In place. A NaN in any objective fails the genome in all."""
        if self.negated:
            values *= self.signs
        if self.count > 1 and np.isnan(values.min(initial=0)):
            values[np.isnan(values).any(axis=1)] = np.nan
        return values

    def as_given(self, values: np.ndarray) -> np.ndarray:
        """A copy in the user's own signs. It also turns those into minimised ones."""
        given: np.ndarray = values * self.signs + 0.0
        return given
