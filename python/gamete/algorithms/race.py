"""Racing: several populations start, and only the best go on."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from gamete.algorithms.ga import GA
from gamete.algorithms.stage import Algorithm, Stage
from gamete.checks import shown, whole
from gamete.spaces import Space
from gamete.values import Value


class Round(Value):
    """`populations` evolve apart for `generations`. The last round has none: stop rules end it."""

    populations: int
    generations: int | None
    algorithm: GA

    def __init__(
        self, populations: int, generations: int | None = None, algorithm: GA | None = None
    ) -> None:
        if algorithm is not None and not isinstance(algorithm, GA):
            raise TypeError(f"a round's algorithm must be a GA, not {shown(algorithm)}")
        self._set(
            populations=whole("populations", populations, 1),
            generations=None if generations is None else whole("generations", generations, 1),
            algorithm=algorithm or GA(),
        )


class Race(Algorithm):
    """After each round, the populations with the best leaders go on to the next.

    A single population often settles on a poor optimum early; a race spends little on those.
    """

    rounds: tuple[Round, ...]

    def __init__(self, rounds: Sequence[Round]) -> None:
        if not (
            isinstance(rounds, Sequence) and rounds and all(isinstance(r, Round) for r in rounds)
        ):
            raise TypeError(f"rounds must be a list of Round, not {shown(rounds)}")
        for earlier, later in itertools.pairwise(rounds):
            if earlier.generations is None:
                raise ValueError("every round but the last needs its generations")
            if later.populations > earlier.populations:
                raise ValueError("a round cannot have more populations than the one before")
        if rounds[-1].generations is not None:
            raise ValueError("the last round takes no generations: the stop rules end it")
        self._set(rounds=tuple(rounds))

    def stages(self, space: Space, objectives: int, noisy: bool) -> list[Stage]:
        stages: list[Stage] = []
        start = 0
        for round_ in self.rounds:
            # Generation 0 is the initial population, and comes on top of the first round's.
            length = (round_.generations or 0) + (start == 0)
            stages.extend(
                stage._replace(start=start + stage.start, contenders=round_.populations)
                for stage in round_.algorithm.stages(space, objectives, noisy)
                if round_.generations is None or stage.start < length
            )
            start += length
        return stages
