"""What a search found."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

Columns = dict[str, np.ndarray]


@dataclasses.dataclass(eq=False)
class Result:
    """A copy: changing or keeping it has no effect on the search.

    With `runs=N`, every field up to `failures` has a leading axis of N. With several objectives,
    `x` and `fun` hold the last population's distinct non-dominated members.
    """

    x: Any
    """The best genome ever evaluated, as the fitness saw it."""
    fun: Any
    """Its raw score. Under noise, the mean of fresh evaluations."""
    nfev: Any
    """Evaluations spent."""
    nit: Any
    """Generations after the initial one."""
    success: Any
    """Whether `x` is feasible, and meets the target if there is one."""
    message: Any
    """Why the search ended."""
    violation: Any
    """The sum of the positive constraint values at `x`."""
    failures: Any
    """Evaluations that gave NaN."""
    seed: int
    """Passing this seed repeats the search."""
    direction: str
    # The rest is worked out when first read, so that a callback's copy costs little.
    _histories: Callable[[], tuple[Columns, Columns | None]] = dataclasses.field(repr=False)
    _members: Callable[[], tuple[Any, Any]] = dataclasses.field(repr=False)

    @functools.cached_property
    def _both_histories(self) -> tuple[Columns, Columns | None]:
        return self._histories()

    @functools.cached_property
    def _population_and_scores(self) -> tuple[Any, Any]:
        return self._members()

    @property
    def history(self) -> Columns:
        """Columns for `pandas.DataFrame`, a row per generation: best, mean, worst, evaluations and
        diversity. With several runs, their means."""
        return self._both_histories[0]

    @property
    def run_history(self) -> Columns | None:
        """The same columns, of shape (runs, generations). None for a large batch."""
        return self._both_histories[1]

    @property
    def population(self) -> Any:
        """The last population's members that have a score; a list by run with `runs=`. None for a
        large batch."""
        return self._population_and_scores[0]

    @property
    def scores(self) -> Any:
        """The scores of `population`."""
        return self._population_and_scores[1]

    def __getstate__(self) -> dict[str, Any]:
        worked_out = {
            name: getattr(self, name) for name in ("_both_histories", "_population_and_scores")
        }
        return vars(self) | worked_out | {"_histories": None, "_members": None}
