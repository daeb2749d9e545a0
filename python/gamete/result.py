"""What a search found."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike

from gamete.batches import Columns
from gamete.support.checks import by_name, numeric_array, shown
lazy from gamete.front import indicators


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
    _in_turns: bool = False  # The history's populations are those of several methods, in turn.

    @functools.cached_property
    def _histories(self) -> tuple[Columns, Columns | None]:
        return self._tables["histories"]()  # type: ignore[no-any-return]

    @functools.cached_property
    def _individuals(self) -> tuple[Any, Any]:
        return self._tables["individuals"]()  # type: ignore[no-any-return]

    @functools.cached_property
    def _snapshots(self) -> np.ndarray | None:
        """For plots: rows of a run, a generation, and an individual's costs, if feasible."""
        return self._tables["snapshots"]()  # type: ignore[no-any-return]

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

    def hypervolume(self, reference: ArrayLike | Mapping[str, float]) -> Any:
        """The volume that the front dominates, up to `reference`: a bad score for each objective,
        in its own sign, in order or by name. Larger is better, and an infeasible front has 0. It is
        exact for up to 7 objectives, and estimated for up to 31. With `runs=`, an array."""
        point = self._reference(reference)
        volumes = [indicators.hypervolume(costs, point) for costs in self._costs()]
        return self._by_run(np.where(np.ravel(self.violation) > 0, 0, volumes))

    def compromise(self, weights: ArrayLike | Mapping[str, float] | None = None) -> Any:
        """The index, into `x` and `fun`, of the point that is nearest to the best in all objectives
        at once. Each objective is scaled by its range on the front, and one with a larger weight
        comes closer to its best. With `runs=`, an array."""
        fronts = self._costs()
        given = np.ones(len(self.objectives)) if weights is None else weights
        factors = self._per_objective("weights", given)
        if factors.min() < 0 or not factors.any():
            raise ValueError(f"weights must be 0 or more, and not all 0: {shown(weights)}")
        if not all(map(len, fronts)):
            raise ValueError("there is no compromise in an empty front")
        return self._by_run(np.array([indicators.compromise(costs, factors) for costs in fronts]))

    def _signs(self) -> np.ndarray:
        if len(self.objectives) < 2:
            raise ValueError("a front needs a result with objectives=2 or more")
        return np.array([-1.0 if way == "maximize" else 1.0 for way in self.objectives.values()])

    def _reference(self, given: Any) -> np.ndarray:
        point: np.ndarray = self._signs() * self._per_objective("reference", given)
        return point

    def _costs(self) -> list[np.ndarray]:
        """Each run's front, minimised."""
        signs = self._signs()
        return [signs * fun for fun in (self.fun if isinstance(self.fun, list) else [self.fun])]

    def _by_run(self, values: np.ndarray) -> Any:
        return values if isinstance(self.fun, list) else values.item()

    def _per_objective(self, name: str, given: Any) -> np.ndarray:
        named = by_name(given, self.objectives)
        if named is None or named.keys() == self.objectives.keys():
            values = numeric_array(name, [named[k] for k in self.objectives] if named else given)
            if values.shape == (len(self.objectives),) and np.isfinite(values).all():
                return values.astype(float)
        raise ValueError(
            f"{name} needs a finite number for each of {list(self.objectives)}, not {shown(given)}"
        )

    def __getstate__(self) -> dict[str, Any]:
        worked_out = {
            name: getattr(self, name)
            for name in ("_histories", "_individuals", "_snapshots", "trials")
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
