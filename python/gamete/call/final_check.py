"""Scoring a search's answers again, since the best score of a noisy fitness is mostly luck."""

import numpy as np

from gamete.batches import Batch, Population, Scores, places_in_runs
from gamete.call.outcome import Outcome
from gamete.evaluation import reserve
from gamete.evaluation.kernel import Evaluate
from gamete.evaluation.rounding import have_changed
from gamete.loop import Search
from gamete.record import extras_at
lazy from gamete.front.archive import Front


class FinalCheck:
    """Changes an outcome in place, and counts its evaluations there."""

    def __init__(self, search: Search, evaluate: Evaluate, outcome: Outcome) -> None:
        self._search, self._evaluate, self._outcome = search, evaluate, outcome

    def run(self, runs: np.ndarray) -> bool:
        """Checks these runs. Returns whether it met noise that was not declared."""
        outcome, noisy = self._outcome, self._search.task.noisy
        if outcome.fronts is not None:
            return sum(map(self._check_front, runs.tolist())) > 0 and not noisy
        runs = runs[~np.isnan(outcome.scores[runs])]
        if not len(runs):
            return False
        if not noisy:
            return self._check_best(runs)
        spent = outcome.evaluations[runs]
        self._play_off(runs, reserve.play_off_rounds(spent))
        winners = Batch(outcome.genomes[runs], runs)
        self._report(winners, self._means(winners, reserve.repeats(spent), reserve.MOST_REPEATS))
        return False

    def _scored(self, batch: Batch, checks: np.ndarray) -> Scores:
        scores = self._evaluate(batch, checks)
        self._outcome.add_checks(batch, scores)
        return scores

    def _report(self, batch: Batch, scores: Scores) -> None:
        """A failed repeat never replaces a score."""
        outcome, known = self._outcome, np.flatnonzero(~np.isnan(scores.values))
        outcome.scores[batch.runs[known]] = scores.values[known]
        outcome.violations[batch.runs[known]] = scores.violated[known]
        if scores.extras:
            outcome.extras.update({int(batch.runs[k]): extras_at(scores, k) for k in known})

    def _check_best(self, runs: np.ndarray) -> bool:
        outcome = self._outcome
        best = Batch(outcome.genomes[runs], runs)
        kept = Scores(
            outcome.scores[runs], outcome.violations[runs] if self._search.constrained else None
        )
        fresh = self._scored(best, np.zeros_like(runs))
        changed = have_changed(fresh, kept, outcome.history, runs).nonzero()[0]
        if len(changed):
            self._report(best.take(changed), fresh.take(changed))
        return len(changed) > 0

    def _means(self, batch: Batch, repeats: np.ndarray, first_check: int) -> Scores:
        """Each genome's mean over its number of fresh scores, with the extras of the last."""
        entries = np.arange(batch.count).repeat(repeats)
        checks = places_in_runs(entries)
        order = np.lexsort((checks, batch.runs[entries]))
        scores = self._scored(batch.take(entries[order]), first_check + checks[order])
        return mean_scores(scores, entries[order], batch.count)

    def _play_off(self, runs: np.ndarray, rounds: np.ndarray) -> None:
        """The best of the last population meet again, and the one with the best mean wins."""
        runs, rounds, optimizer = runs[rounds > 0], rounds[rounds > 0], self._search.optimizer
        if not len(runs):
            return
        population, centres = optimizer.population(runs), optimizer.centre(runs)
        places = population.best_first()[:, : reserve.FINALISTS - (centres is not None)]
        finalists = population.pick(places, runs)[0]
        if centres is not None:
            marked = Batch(centres, runs, tags=np.ones_like(runs))
            finalists = Batch.join([self._search.task.repaired(marked), finalists])
            finalists = finalists.take(self._search.look_up(finalists).open)
        if not finalists.count:
            return
        slots = runs.searchsorted(finalists.runs)
        means = self._means(finalists, rounds[slots], 0)
        field = Population.empty(len(runs), reserve.FINALISTS, finalists.genomes.shape[1], 1)
        at = slots, places_in_runs(slots)
        field.genomes[at], field.violations[at] = finalists.stored, means.violated
        field.scores[at] = means.values[:, None]
        standings = field.copy()
        if finalists.tags is not None:
            # A centre is far more likely to be the best than any one individual, so it loses only
            # by more than luck explains.
            favoured = slots[finalists.tags > 0]
            with np.errstate(all="ignore"):
                luck = np.ma.masked_invalid(field.scores[favoured, 1:, 0]).std(axis=1).filled(0)
            standings.scores[favoured, 0, 0] -= 4 * luck
        winners, scores = field.pick(standings.best_first()[:, :1], runs)
        self._outcome.genomes[winners.runs] = winners.stored
        self._report(winners, scores)

    def _check_front(self, run: int) -> bool:
        """One point tells whether the fitness is random. If it is, as many as the reserve allows
        are scored afresh. They are not filtered again, which would favour the lucky once more."""
        outcome, noisy, budget = self._outcome, self._search.task.noisy, self._search.setup.reserve
        fronts = outcome.fronts or []
        genomes, kept = fronts[run]
        if not len(genomes):
            return False
        front = Batch(genomes, np.full(len(genomes), run))
        if not noisy:
            first = self._scored(front.take([0]), np.zeros(1, np.int64))
            if not have_changed(first, kept.take([0]), outcome.history, front.runs[:1])[0]:
                return False
        spread = np.unique(np.linspace(0, front.count - 1, min(front.count, budget)).astype(int))
        if noisy:
            each = min(budget, outcome.evaluations[run] // 10) // len(spread)
            fresh = self._means(front.take(spread), np.full(len(spread), np.clip(each, 1, 8)), 0)
        else:
            others = (
                [self._scored(front.take(spread[1:]), 0 * spread[1:])] if len(spread) > 1 else []
            )
            fresh = Scores.join([first, *others])
        if len(known := np.flatnonzero(~np.isnan(fresh.first))):
            fronts[run] = Front(genomes[spread[known]], fresh.take(known))
        return True


def mean_scores(scores: Scores, groups: np.ndarray, count: int) -> Scores:
    """The mean of each group's scores, leaving out failures, with the extras of its last."""
    known = np.flatnonzero(~np.isnan(scores.first))
    sizes, last = np.bincount(groups[known], minlength=count), np.zeros(count, np.int64)
    last[groups[known]] = known
    columns = np.column_stack([scores.values, scores.violated])[known]
    # Differences from one of the scores, so that equal scores have exactly that mean.
    anchors = np.nan_to_num(
        np.column_stack([scores.values, scores.violated])[last], posinf=0, neginf=0
    )
    sums = np.zeros((count, columns.shape[1]))
    with np.errstate(all="ignore"):
        np.add.at(
            sums, groups[known], (columns - anchors[groups[known]]) / sizes[groups[known], None]
        )
    means = np.where(sizes[:, None] > 0, anchors + sums, np.nan)
    values = means[:, 0].copy() if scores.values.ndim == 1 else means[:, :-1].copy()
    violations = np.nan_to_num(means[:, -1], posinf=np.inf)
    return Scores(values, violations, None, scores.take(last).extras)
