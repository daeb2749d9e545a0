"""What a search found."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.batches import Columns


@dataclasses.dataclass(eq=False, repr=False)
class Result:
    """What a search found. It is a copy: changing or keeping it has no effect on the search.

    With `runs=N`, every field up to `extras` has an entry per run. With several objectives, `x`
    and `fun` hold the front: a row for each of its genomes.
    """

    x: Any
    """The best genome ever evaluated, as the fitness saw it."""
    fun: Any
    """Its score. Under noise, the mean of fresh evaluations."""
    nfev: Any
    """The evaluations spent."""
    nit: Any
    """The generations after the initial one."""
    success: Any
    """Whether `x` is feasible, has a usable score, and meets the target if there is one."""
    message: Any
    """Why the search ended."""
    violation: Any
    """The sum of the positive constraint values at `x`."""
    failures: Any
    """The evaluations that gave NaN, or failed under `on_error="nan"`."""
    found_by: Any
    """The name of the algorithm, or of the default's part, that found `x`."""
    extras: Any
    """The extra outputs of the `Score` of `x`, by name."""
    seed: int
    """Passing this seed, and this `batch`, repeats the search."""
    batch: int
    """The least number of a run's genomes in a generation."""
    direction: str
    """`"minimize"` or `"maximize"`."""
    objectives: dict[str, str]
    """Each objective's name and direction."""
    # These are worked out when first read, so that a callback's copy costs little.
    _tables: dict[str, Callable[[], Any]]

    @functools.cached_property
    def _histories(self) -> tuple[Columns, Columns | None]:
        return self._tables["histories"]()  # type: ignore[no-any-return]

    @functools.cached_property
    def _individuals(self) -> tuple[Any, Any]:
        return self._tables["individuals"]()  # type: ignore[no-any-return]

    @functools.cached_property
    def trials(self) -> Columns | None:
        """With `keep_trials=True`, columns for `pandas.DataFrame`, a row per evaluation: its number
        within its run from 0, the run, the genes, the scores, violation, error and the extras."""
        return self._tables["trials"]()  # type: ignore[no-any-return]

    @property
    def history(self) -> Columns:
        """Columns for `pandas.DataFrame`, a row per generation: best, mean, worst, evaluations and
        diversity. With several runs, their means."""
        return self._histories[0]

    @property
    def run_history(self) -> Columns | None:
        """The same columns, of shape (runs, generations). None above 1,024 runs."""
        return self._histories[1]

    @property
    def population(self) -> Any:
        """The last population's individuals that have a score; a list by run with `runs=`. None
        above 1,024 runs."""
        return self._individuals[0]

    @property
    def scores(self) -> Any:
        """The scores of `population`."""
        return self._individuals[1]

    def __getstate__(self) -> dict[str, Any]:
        worked_out = {
            name: getattr(self, name) for name in ("_histories", "_individuals", "trials")
        }
        return vars(self) | worked_out | {"_tables": {}}

    def __repr__(self) -> str:
        def brief(value: Any) -> str:
            if isinstance(value, list):
                return f"<one for each of {len(value):,} runs>"
            if isinstance(value, np.ndarray) and value.ndim > 1:
                return f"<array of shape {value.shape}>"
            if isinstance(value, dict) and any(isinstance(v, np.ndarray) for v in value.values()):
                return f"<arrays named {', '.join(value)}>"
            return " ".join(repr(value).split())

        names = (
            "x",
            "fun",
            "nfev",
            "success",
            "message" if isinstance(self.message, str) else "seed",
        )
        with np.printoptions(threshold=10, edgeitems=3, precision=6):
            return f"Result({', '.join(f'{name}={brief(getattr(self, name))}' for name in names)})"
