"""An answer for a noisy `Run`, which cannot evaluate anything by itself."""

from __future__ import annotations

import numpy as np

from gamete.batches import Batch, Columns, Scores
from gamete.call.outcome import Outcome
from gamete.evaluation import reserve
from gamete.loop import Search
from gamete.stopping import Reason

# Before this many evaluations, all of them are better spent on the search.
_FIRST = 32


class NoisyEstimate:
    """A leader's own score is mostly luck. So a few copies of an earlier leader, the candidate,
    join each batch. Once it has enough fresh scores it becomes the answer, with their mean."""

    def __init__(self, search: Search) -> None:
        self._search, runs = search, search.task.runs
        # The first row of each is the candidate's, and the second the answer's.
        self._genomes = np.zeros((2, runs, search.task.space.layout.words), np.uint64)
        self._sums = np.zeros((2, runs, 4))  # The count; the scores, their squares, the violations.
        self._chosen = np.zeros(runs, np.bool_)
        search.attachments["estimate"] = self

    def save(self) -> Columns:
        return {"genomes": self._genomes, "sums": self._sums, "chosen": self._chosen}

    def restore(self, saved: Columns) -> None:
        for name, array in self.save().items():
            array[...] = saved[name]

    def copies(self, batch: Batch) -> Batch:
        """The candidates to score beside this batch: one per eight genomes, budget allowing."""
        search = self._search
        counts = np.bincount(batch.runs, minlength=search.task.runs)
        left = search.stopper.rules.evaluations - search.record.evaluations - counts
        runs = np.arange(len(counts)).repeat(
            np.clip(-(-counts // 8), 0, left.clip(0)) * self._chosen
        )
        return Batch(self._genomes[0], runs, runs)

    def add(self, batch: Batch, scores: Scores) -> None:
        self._search.record.add_checks(batch, scores)
        self._search.stopper.allowance -= batch.count
        known = ~np.isnan(scores.values)
        with np.errstate(all="ignore"):
            columns = [known, scores.values, scores.values**2, scores.violated]
            np.add.at(self._sums[0], batch.runs[known], np.column_stack(columns)[known])

    def __call__(self, search: Search) -> None:
        """After a generation: publishes the candidates that are ready, and chooses the next."""
        ready = self._sums[0, :, 0] >= reserve.repeats(search.record.evaluations)
        count, total, squares, violation = self._sums[0].T
        with np.errstate(all="ignore"):
            mean = total / count
            error = np.sqrt(np.maximum(squares / count - mean**2, 0) / (count - 1))
            hopeful = (mean <= search.setup.target) & (violation == 0)
            met = hopeful & (count >= 4) & (mean + (3 + 24 / count) * error <= search.setup.target)
        # One that may meet the target stays on, until that is sure either way.
        ready = met | (ready & ~(hopeful & (count < 2048)))
        self._genomes[1, ready], self._sums[1, ready] = (
            self._genomes[0, ready],
            self._sums[0, ready],
        )
        if met.any():
            search.stopper.stop(Reason.TARGET, np.flatnonzero(met))
        if len(
            runs := np.flatnonzero((ready | ~self._chosen) & (search.record.evaluations >= _FIRST))
        ):
            population, centres = search.optimizer.population(runs), search.optimizer.centre(runs)
            leaders = population.pick(population.best_first()[:, :1], runs)[0]
            if centres is not None and not search.setup.preconditions:
                leaders = search.task.repaired(Batch(centres, runs))
            self._genomes[0, leaders.runs], self._chosen[leaders.runs] = leaders.stored, True
            self._sums[0, runs] = 0

    def report(self, outcome: Outcome) -> None:
        """Until there is an answer, the first individual stands in: its score did not choose it."""
        everyone = np.arange(len(self._chosen))
        population = self._search.optimizer.population(everyone)
        first, scores = population.pick(
            (~np.isnan(population.scores[..., 0])).argmax(1)[:, None], everyone
        )
        outcome.genomes[first.runs], outcome.scores[first.runs] = first.stored, scores.values
        outcome.violations[first.runs] = scores.violated
        for genomes, sums in zip(self._genomes, self._sums):
            known = sums[:, 0] > 0
            outcome.genomes[known], outcome.scores[known] = (
                genomes[known],
                sums[known, 1] / sums[known, 0],
            )
            outcome.violations[known] = sums[known, 3] / sums[known, 0]
