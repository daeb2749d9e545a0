"""Racing: several populations start, and only the best go on."""

import itertools
from collections.abc import Sequence

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.ga import GA
from gamete.algorithms.populations import Populations
from gamete.algorithms.switching import FOREVER, Switching
from gamete.backends.costs import order_by_merit
from gamete.batches import Batch, Scores
from gamete.support.checks import shown, whole
from gamete.support.values import Value


class Round(Value):
    """A round of a `Race`: `populations` evolve apart for `generations`, each by `algorithm`, which
    is `GA()` unless given. The last round has no `generations`, since stop rules end it."""

    populations: int
    generations: int | None
    algorithm: Algorithm

    def __init__(
        self, populations: int, generations: int | None = None, algorithm: Algorithm | None = None
    ) -> None:
        if algorithm is not None and not isinstance(algorithm, Algorithm):
            raise TypeError(
                f"a round's algorithm must be one such as gamete.GA(), not {shown(algorithm)}"
            )
        self._set(
            populations=whole("populations", populations, 1),
            generations=None if generations is None else whole("generations", generations, 1),
            algorithm=algorithm or GA(),
        )


class Race(Value, Algorithm):
    """A list of `Round`s. After each, the populations with the best leaders go on to the next.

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

    def start(self, task: Task) -> Optimizer:
        if task.objectives > 1:
            raise ValueError(f"a Race needs a single objective, not objectives={task.objectives}")
        return Racing(self.rounds, task)


def round_starts(rounds: Sequence[Round]) -> list[int]:
    """Each round's first generation. The initial one comes on top of the first round's."""
    ends = itertools.accumulate(round_.generations or 0 for round_ in rounds[:-1])
    return [0, *(end + 1 for end in ends)]


class Racing(Switching):
    takes_initial = True

    def __init__(self, rounds: Sequence[Round], task: Task) -> None:
        self.task = task
        self._rounds = [
            Populations(round_.algorithm, task.for_part(k) if k else task, round_.populations)
            for k, round_ in enumerate(rounds)
        ]
        self.starts = round_starts(rounds)
        self._ends = np.array([*self.starts[1:], FOREVER])
        self.inner = {f"round_{k}": round_ for k, round_ in enumerate(self._rounds)}
        self.state = {name: np.zeros(task.runs, np.int64) for name in ("round", "generation")}
        self.keeps_best = all(round_.keeps_best for round_ in self._rounds)

    def choices(self, runs: np.ndarray) -> np.ndarray:
        return self.state["round"].take(runs).clip(0, len(self._rounds) - 1)

    def chosen(self, number: int) -> Optimizer:
        return self._rounds[number]

    def switch(self, runs: np.ndarray) -> int:
        generations = self.state["generation"][runs]
        for number in range(len(self._rounds) - 1):
            due = (self.choices(runs) == number) & (generations >= self._ends[number])
            if due.any():
                self._promote(runs[due], *self._rounds[number : number + 2])
                self.state["round"][runs[due]] = number + 1
        return int((self._ends[self.choices(runs)] - generations).min())

    def tell(self, batch: Batch, scores: Scores) -> None:
        super().tell(batch, scores)
        self.state["generation"][self._runs] += 1

    @staticmethod
    def _promote(runs: np.ndarray, ending: Populations, coming: Populations) -> None:
        field = ending.each.elite(ending.rows_of(runs))
        order = field.best_first()
        leaders = np.arange(len(order)), order[:, 0]
        standings = order_by_merit(
            field.scores[leaders].reshape(len(runs), -1),
            field.violations[leaders].reshape(len(runs), -1),
        )
        winners = (
            standings[:, : coming.count] + ending.count * np.arange(len(runs))[:, None]
        ).ravel()
        batch, scores = field.take(winners).pick(order[winners], coming.rows_of(runs))
        if batch.count:
            coming.each.adopt(batch, scores)
