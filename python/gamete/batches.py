"""What passes between the loop, an algorithm and the fitness.

Genomes are in their stored form, a row of 64-bit words each. Scores are always minimised: those of
an objective that the user maximises are negated on the way in, and again on the way out.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.backends.costs import beats, order_by_merit

# Where a score came from: the fitness, the cache, or a precondition that rejected the genome.
EVALUATED, CACHED, REJECTED = range(3)
Columns = dict[str, np.ndarray]


def places_in_runs(runs: np.ndarray) -> np.ndarray:
    """For each entry, how many earlier ones belong to the same run."""
    order = runs.argsort(kind="stable")
    places = np.empty(len(runs), np.int64)
    places[order] = np.arange(len(runs)) - np.searchsorted(runs[order], runs[order])
    return places


class Batch:
    """Genomes that need a score. `Task.batch` makes one.

    There are `count` of them. `stored` has their stored form, and `runs` each one's run.
    """

    # The batch is the `rows` of `genomes`, so that a kernel's own array can be passed on with no
    # copy. `part` is the number of the portfolio's part that made them, or an array of those.
    # `tags` are an algorithm's notes for results that come out of order.
    __slots__ = ("count", "genomes", "part", "rows", "runs", "tags")

    def __init__(
        self,
        genomes: np.ndarray,
        runs: np.ndarray,
        rows: np.ndarray | None = None,
        part: np.ndarray | int = 0,
        tags: np.ndarray | None = None,
    ) -> None:
        self.genomes, self.runs, self.part, self.tags = genomes, runs, part, tags
        self.rows = np.arange(len(runs)) if rows is None else rows
        self.count = len(runs)

    @property
    def stored(self) -> np.ndarray:
        """A copy of the genomes, one per entry of `runs`."""
        return self.genomes.take(self.rows, axis=0)

    def take(self, places: Any) -> Batch:
        """The entries at these places, sharing `genomes`."""
        part = self.part if isinstance(self.part, int) else self.part[places]
        tags = None if self.tags is None else self.tags[places]
        return Batch(self.genomes, self.runs[places], self.rows[places], part, tags)

    @staticmethod
    def join(batches: Sequence[Batch]) -> Batch:
        """A copy of the batches, one after the other."""
        tags = [np.zeros(b.count, np.int64) if b.tags is None else b.tags for b in batches]
        return Batch(
            np.concatenate([batch.stored for batch in batches]),
            np.concatenate([batch.runs for batch in batches]),
            part=np.concatenate([np.full(b.count, b.part, np.int64) for b in batches]),
            tags=np.concatenate(tags),
        )


class Scores:
    """What is known of each genome of a batch.

    `values` has a score per genome, lower being better, or a row of them for several objectives. It
    is NaN where the evaluation failed. In a search with constraints, `violations` has the sum of
    each genome's positive constraint values, and `constraints` the values themselves, once any are
    known. An equality h counts as the two constraints h - tolerance and -h - tolerance.
    """

    __slots__ = ("constraints", "extras", "sources", "values", "violations")

    def __init__(
        self,
        values: np.ndarray,
        violations: np.ndarray | None = None,
        constraints: np.ndarray | None = None,
        extras: Columns | None = None,
        sources: np.ndarray | None = None,
    ) -> None:
        self.values, self.violations, self.constraints = values, violations, constraints
        self.extras, self.sources = extras, sources

    @staticmethod
    def failed(count: int, objectives: int) -> Scores:
        """NaN for each of `count` genomes."""
        return Scores(np.full((count, objectives) if objectives > 1 else count, np.nan))

    @property
    def first(self) -> np.ndarray:
        """The first objective's values."""
        return self.values if self.values.ndim == 1 else self.values[:, 0]

    @property
    def violated(self) -> np.ndarray:
        """`violations`, or zeros in a search with no constraints."""
        return np.zeros(len(self.values)) if self.violations is None else self.violations

    def take(self, places: Any) -> Scores:
        """The entries at these places."""
        violations, constraints, sources = (
            None if column is None else column[places]
            for column in (self.violations, self.constraints, self.sources)
        )
        extras = self.extras and {name: column[places] for name, column in self.extras.items()}
        return Scores(self.values[places], violations, constraints, extras, sources)

    def with_constraints(self, count: int) -> Scores:
        """The same with violations, and exactly `count` constraints. Where there are more or fewer,
        the first column stands for them all."""
        given = self.constraints
        if self.violations is not None and count == (0 if given is None else given.shape[1]):
            return self
        violations = self.violations
        if violations is None:
            violations = np.where(np.isnan(self.first), np.inf, 0)
        constraints = np.zeros((len(violations), count))
        constraints[:, :1] = violations[:, None]
        constraints[np.isnan(self.first)] = np.nan
        return Scores(
            self.values, violations, constraints if count else None, self.extras, self.sources
        )

    @staticmethod
    def join(parts: Sequence[Scores]) -> Scores:
        """A copy of the parts, one after the other."""
        joined = Scores(np.concatenate([part.values for part in parts]))
        if any(part.violations is not None for part in parts):
            count = max(0 if p.constraints is None else p.constraints.shape[1] for p in parts)
            alike: list[Any] = [part.with_constraints(count) for part in parts]
            joined.violations = np.concatenate([part.violations for part in alike])
            joined.constraints = np.concatenate([p.constraints for p in alike]) if count else None
        if any(part.sources is not None for part in parts):
            joined.sources = np.concatenate(
                [
                    np.zeros(len(p.values), np.uint8) if p.sources is None else p.sources
                    for p in parts
                ]
            )
        names = dict.fromkeys(name for part in parts for name in part.extras or ())
        joined.extras = {name: _joined_column(name, parts) for name in names} or None
        return joined

    @staticmethod
    def arrange(parts: Sequence[tuple[np.ndarray, Scores]]) -> Scores:
        """From parts that each come with the places of their entries, the whole in order."""
        places = np.concatenate([places for places, _ in parts])
        return Scores.join([scores for _, scores in parts]).take(places.argsort())


def _joined_column(name: str, parts: Sequence[Scores]) -> np.ndarray:
    columns = [(part.extras or {}).get(name, np.full(len(part.values), None)) for part in parts]
    if len({(column.dtype, column.shape[1:]) for column in columns}) == 1:
        return np.concatenate(columns)
    return np.concatenate([np.fromiter(column, object, len(column)) for column in columns])


class Population:
    """The individuals of some runs: `genomes` of shape (runs, places, words), `scores` of shape
    (runs, places, objectives), and `violations`. An empty place has a NaN score."""

    __slots__ = ("genomes", "scores", "violations")

    def __init__(self, genomes: np.ndarray, scores: np.ndarray, violations: np.ndarray) -> None:
        self.genomes, self.scores, self.violations = genomes, scores, violations

    @staticmethod
    def empty(runs: int, places: int, words: int, objectives: int) -> Population:
        return Population(
            np.zeros((runs, places, words), np.uint64),
            np.full((runs, places, objectives), np.nan),
            np.zeros((runs, places)),
        )

    @property
    def arrays(self) -> Columns:
        return {"genomes": self.genomes, "scores": self.scores, "violations": self.violations}

    def take(self, rows: np.ndarray) -> Population:
        """A copy of these runs' populations."""
        return Population(*(array.take(rows, axis=0) for array in self.arrays.values()))

    def copy(self) -> Population:
        return Population(self.genomes.copy(), self.scores.copy(), self.violations.copy())

    @staticmethod
    def arrange(parts: Sequence[tuple[Any, Population]]) -> Population:
        """From populations that each come with their rows, the whole, padded to the largest."""
        _, _, words, objectives = *parts[0][1].genomes.shape, parts[0][1].scores.shape[2]
        runs = sum(len(part.genomes) for _, part in parts)
        whole = Population.empty(runs, max(p.genomes.shape[1] for _, p in parts), words, objectives)
        for rows, part in parts:
            for target, source in zip(whole.arrays.values(), part.arrays.values()):
                target[rows, : source.shape[1]] = source
        return whole

    def with_best(
        self, genomes: np.ndarray, scores: np.ndarray, violations: np.ndarray
    ) -> Population:
        """A copy in which each run's given genome replaces its worst, if it beats them all."""
        order, runs, whole = self.best_first(), np.arange(len(genomes)), self.copy()
        leaders = runs, order[:, 0]
        runs = runs[beats(scores, violations, self.scores[leaders][:, 0], self.violations[leaders])]
        for array, given in zip(whole.arrays.values(), (genomes, scores[:, None], violations)):
            array[runs, order[runs, -1]] = given[runs]
        return whole

    def best_first(self) -> np.ndarray:
        """Each run's places, by violation and then by the first objective."""
        return order_by_merit(self.scores[..., 0], self.violations)

    def pick(self, places: np.ndarray, runs: np.ndarray) -> tuple[Batch, Scores]:
        """The individuals at a row of places for each run, without the empty places."""
        rows, columns = np.nonzero(~np.isnan(np.take_along_axis(self.scores[..., 0], places, 1)))
        chosen = rows, places[rows, columns]
        values = self.scores[chosen]
        scores = Scores(values[:, 0].copy() if values.shape[1] == 1 else values)
        scores.violations = self.violations[chosen] if self.violations[chosen].any() else None
        return Batch(self.genomes[chosen], runs[rows]), scores
