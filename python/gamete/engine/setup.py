"""Everything that fixes a search, checked before anything is evaluated."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gamete.algorithms import GA, NSGA2, Algorithm
from gamete.algorithms.stage import Stage
from gamete.checks import flag, function, maximizes, seed_or_fresh, shown, whole
from gamete.engine.migration import Islands
from gamete.spaces import Space

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend

MAX_OBJECTIVES = 1000


class Setup(NamedTuple):
    """A unit is one independent search: a run, or one of the `parts` that a run falls into. Its
    team of `members` populations, islands or contenders, are adjacent rows of the state."""

    space: Space
    algorithm: Algorithm
    stages: list[Stage]
    maximize: bool
    seed: int
    runs: int | None
    parts: int
    members: int
    islands: Islands | None
    objectives: int
    noisy: bool
    constrained: bool
    initial: np.ndarray | None
    repair: Callable[[Any], Any] | None
    vectorized: bool
    screened: bool = True

    @property
    def units(self) -> int:
        return (self.runs or 1) * self.parts

    def bytes_per_unit(self, stage: Stage) -> int:
        """Members, the brood and the batch that the fitness sees, with their bookkeeping."""
        layout = self.space.layout
        seen = layout.genes * layout.row_type.itemsize if self.screened else 0
        per_member = 16 * layout.words + seen + 32 * self.objectives + (96 if self.screened else 0)
        return self.members * stage.population * per_member * (1 + self.noisy)


def make_setup(
    backend: Backend,
    space: Space,
    algorithm: Algorithm | None,
    *,
    direction: str,
    seed: int | None,
    runs: int | None,
    islands: Islands | int | None,
    objectives: int,
    noisy: bool,
    constrained: bool,
    initial: Any,
    repair: Callable[[Any], Any] | None,
    vectorized: bool,
    parts: int = 1,
) -> Setup:
    if not isinstance(space, Space):
        raise TypeError(f"space must be a space such as gamete.Reals(bounds), not {shown(space)}")
    objectives = whole("objectives", objectives, 1, MAX_OBJECTIVES)
    if algorithm is None:
        algorithm = GA() if objectives == 1 else NSGA2()
    if not isinstance(algorithm, Algorithm):
        raise TypeError(f"algorithm must be one such as gamete.GA(), not {shown(algorithm)}")
    stages = algorithm.stages(space, objectives, flag("noisy", noisy))
    if islands is not None and not isinstance(islands, Islands):
        islands = Islands(whole("islands", islands, 1))
    if islands and stages[0].contenders > 1:
        raise ValueError("islands and a Race cannot be combined")
    if repair is not None:
        function("repair", repair)
    if initial is not None:
        initial = space.store(backend, initial, "initial")
        first = stages[0]
        if len(initial) > first.population:
            # All are evaluated, and the best stay.
            later = [stage._replace(start=max(1, stage.start)) for stage in stages]
            stages = [first._replace(population=len(initial)), *later]
    return Setup(
        space,
        algorithm,
        stages,
        maximizes(direction),
        seed_or_fresh(seed),
        None if runs is None else whole("runs", runs, 1),
        parts,
        islands.count if islands else stages[0].contenders,
        islands,
        objectives,
        bool(noisy),
        flag("constrained", constrained),
        initial,
        repair,
        flag("vectorized", vectorized),
    )
