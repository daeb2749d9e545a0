"""Where a search's runs stand, read off its record without evaluating anything."""

from typing import Any, NamedTuple

import numpy as np

from gamete.batches import Batch, Population, Scores
from gamete.evaluation.ledger import Entries
from gamete.loop import Search
from gamete.record import Record
from gamete.stopping import Reason
lazy from gamete.front.archive import Archive, Front


class Outcome(NamedTuple):
    """A copy, with an entry per run. A large study has no `population`."""

    genomes: np.ndarray
    scores: np.ndarray
    violations: np.ndarray
    evaluations: np.ndarray
    generations: np.ndarray
    failures: np.ndarray
    found_by: np.ndarray
    reasons: np.ndarray
    history: np.ndarray  # As the record's, but a sum counts the runs that have stopped too.
    population: Population | None
    fronts: list[Front] | None
    snapshots: list[np.ndarray]
    extras: dict[int, dict[str, Any]]
    trials: list[Entries] | None
    part_names: tuple[str, ...]

    def add_checks(self, batch: Batch, scores: Scores) -> None:
        """Counts evaluations that are no part of the search."""
        np.add.at(self.evaluations, batch.runs, 1)
        np.add.at(self.failures, batch.runs, np.isnan(scores.first))
        if self.trials is not None:
            self.trials.append(Entries(batch, scores, self.generations[batch.runs]))


def outcome_of(search: Search) -> Outcome:
    record, everyone = _with_unfinished_generation(search), np.arange(search.task.runs)
    by_run, noisy = record.history.ndim == 3, search.task.noisy
    population = search.optimizer.population(everyone) if by_run or noisy else None
    genomes, scores, violations = (
        array.copy() for array in (record.best_genome, record.best_score, record.best_violation)
    )
    if population and noisy and not record.front:
        # The best score ever is mostly luck, but the last population has earned its place.
        leaders, scored = population.pick(population.best_first()[:, :1], everyone)
        genomes[leaders.runs], scores[leaders.runs] = leaders.stored, scored.values
        violations[leaders.runs] = scored.violated
    return Outcome(
        genomes,
        scores,
        violations,
        record.evaluations.copy(),
        record.generation.copy(),
        record.failures.copy(),
        record.found_by.copy(),
        search.stopper.reasons.copy(),
        record.history if by_run else _sums_over_all_runs(record),
        population.copy() if population and by_run else None,
        _fronts(search, record, population),
        list(record.front.snapshots) if record.front else [],
        {} if noisy else dict(record.extras),
        list(record.trials.chunks) if record.trials else None,
        search.optimizer.part_names or (type(search.setup.method).__name__,),
    )


def _with_unfinished_generation(search: Search) -> Record:
    """The budget, the clock or a callback may stop a run in the middle of a generation. What was
    evaluated of it then counts as a last, short one. The search's own record stays without, so
    that a checkpoint can go on as if nothing had been cut short."""
    record, reasons = search.up_to_date_record(), search.stopper.reasons
    entries = search.finished.drop_before(record.generation) if search.finished.chunks else None
    if entries is None:
        return record
    cutting = (Reason.EVALUATIONS, Reason.SECONDS, Reason.CALLBACK)
    entries = entries.take(np.flatnonzero(np.isin(reasons[entries.batch.runs], cutting)))
    if not entries.batch.count:
        return record
    record, runs = record.copy(), np.unique(entries.batch.runs)
    record.reserve(int(record.generation.max()) + 1)
    record.add(entries.batch, entries.scores)
    record.close(runs, search.optimizer.population(runs))
    return record


def _sums_over_all_runs(record: Record) -> np.ndarray:
    """A run that has stopped repeats its last summary."""
    length = int(record.generation.max())
    sums, early = record.history[:length].copy(), np.flatnonzero(record.generation < length)
    ends = record.generation.take(early)
    with np.errstate(all="ignore"):
        for field, values in enumerate(record.summary.take(early, axis=0).T[:-1]):
            sums[:, field] += np.bincount(ends, values, length).cumsum()
    return sums


def _fronts(search: Search, record: Record, population: Population | None) -> list[Front] | None:
    if not record.front:
        return None
    fronts = record.front.archive.fronts()
    if population and search.task.noisy:
        # The front of all scores ever is mostly luck, but the last population has earned its place.
        last = Archive(search.task, record.front.size)
        last.add(*population.pick(population.best_first(), np.arange(search.task.runs)))
        # A first generation that was cut short never became a population.
        fronts = [own if len(own.genomes) else ever for own, ever in zip(last.fronts(), fronts)]
    return list(map(record.front.reported, fronts))
