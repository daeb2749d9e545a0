"""The base of optimizers that hand each run to one of several others."""

import numpy as np

from gamete.algorithms.base import Optimizer
from gamete.batches import Batch, Population, Scores
from gamete.support.interrupts import Uninterrupted
from gamete.support.reductions import highest, lowest

FOREVER = 2**62


class Switching(Optimizer):
    """A GA's phases, a race's rounds and a portfolio's parts. Runs that stop and resume, or that
    progress differently, may be with different ones in the same generation."""

    _runs: np.ndarray | None = None
    _steady = 0

    def choices(self, runs: np.ndarray) -> np.ndarray:
        """The number of the optimizer that each run is with."""
        raise NotImplementedError

    def chosen(self, number: int) -> Optimizer:
        raise NotImplementedError

    def switch(self, runs: np.ndarray) -> int:
        """Moves on the runs that are due, and returns for how many generations no other will be.
        Called twice, it changes nothing more."""
        raise NotImplementedError

    def groups(self, runs: np.ndarray) -> list[tuple[Optimizer, np.ndarray]]:
        """Each optimizer in use, with its share of the runs."""
        choices = self.choices(runs)
        if (first := lowest(choices)) == highest(choices):
            return [(self.chosen(first), runs)]
        return [(self.chosen(k), runs[choices == k]) for k in np.unique(choices).tolist()]

    def _regroup(self, runs: np.ndarray) -> None:
        with Uninterrupted():
            self._steady = self.switch(runs)
            self._groups, self._runs = self.groups(runs), runs
            self._only = self._groups[0][0] if len(self._groups) == 1 else None

    def ask(self, runs: np.ndarray) -> Batch:
        if runs is not self._runs or self._steady <= 0:
            self._regroup(runs)
        if self._only:
            return self._only.ask(runs)
        self._asked = [optimizer.ask(some) for optimizer, some in self._groups]
        return Batch.join(self._asked)

    def tell(self, batch: Batch, scores: Scores) -> None:
        self._steady -= 1
        if self._only:
            return self._only.tell(batch, scores)
        first = 0
        for (optimizer, _), asked in zip(self._groups, self._asked):
            optimizer.tell(asked, scores.take(slice(first, first + asked.count)))
            first += asked.count

    def population(self, runs: np.ndarray) -> Population:
        groups = self._groups if runs is self._runs else self.groups(runs)
        if len(groups) == 1:
            return groups[0][0].population(runs)
        parts = [
            (runs.searchsorted(some), optimizer.population(some)) for optimizer, some in groups
        ]
        return Population.arrange(parts)

    def adopt(self, batch: Batch, scores: Scores) -> None:
        for optimizer, places in self.shares_of(batch):
            optimizer.adopt(batch.take(places), scores.take(places))

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        self._regroup(runs)
        return Batch.join([optimizer.ask_more(some, serial) for optimizer, some in self._groups])

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        for optimizer, places in self.shares_of(batch):
            optimizer.tell_late(batch.take(places), scores.take(places))

    def shares_of(self, batch: Batch) -> list[tuple[Optimizer, np.ndarray]]:
        """Each optimizer in use, with the places of its runs' entries in a batch from elsewhere."""
        self._runs = None
        return [
            (optimizer, np.flatnonzero(np.isin(batch.runs, some)))
            for optimizer, some in self.groups(np.unique(batch.runs))
        ]
