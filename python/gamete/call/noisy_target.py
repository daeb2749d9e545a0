"""Confirming by fresh scores that a noisy search has reached its target."""

from __future__ import annotations

import numpy as np

from gamete.batches import Batch, Scores
from gamete.call.final_check import mean_scores
from gamete.call.outcome import Outcome
from gamete.evaluation.kernel import Evaluate
from gamete.loop import Search
from gamete.record import extras_at
from gamete.stopping import Reason

_FEWEST, _MOST = 8, 2048
# The share of a run's evaluations that may go to confirming.
_SHARE = 0.25
# Checks are numbered from here, after those of the final check.
_FIRST_CHECK = 2**10


def surely_meets(scores: Scores, target: float) -> bool:
    """Whether the mean of one genome's scores is under the target by a safe margin."""
    values = scores.values[~np.isnan(scores.values)]
    if len(values) < _FEWEST // 2 or scores.violated[~np.isnan(scores.values)].any():
        return False
    errors = 3 + 24 / len(values)  # Few scores say little of their own spread.
    with np.errstate(all="ignore"):
        spread = (values - values[0]).std(ddof=1) / np.sqrt(len(values))
        return bool(
            values.max() == -np.inf
            or values[0] + (values - values[0]).mean() + errors * spread <= target
        )


class NoisyTarget:
    """An observer. When a leader's score meets the target, it scores that genome again, in doubling
    numbers, until the mean either misses the target or surely meets it."""

    def __init__(self, search: Search, evaluate: Evaluate) -> None:
        self._evaluate, self._target = evaluate, search.setup.target
        self._spent = np.zeros(search.task.runs, np.int64)
        self._wanted = np.full(search.task.runs, _FEWEST)
        self.confirmed: dict[int, tuple[np.ndarray, Scores]] = {}

    def __call__(self, search: Search) -> None:
        record, runs = search.record, search.stopper.running
        left = np.minimum(
            2 * _FEWEST + _SHARE * record.evaluations[runs] - self._spent[runs],
            search.stopper.rules.evaluations - record.evaluations[runs],
        )
        hopeful = (record.summary[runs, 0] <= self._target) & (left >= self._wanted[runs])
        for run, affordable in zip(runs[hopeful].tolist(), left[hopeful].tolist()):
            self._confirm(search, run, int(affordable))

    def _confirm(self, search: Search, run: int, affordable: int) -> None:
        only = np.array([run])
        population, centre = search.optimizer.population(only), search.optimizer.centre(only)
        candidate, lucky = population.pick(population.best_first()[:, :1], only)
        if centre is not None and self._spent[run] and not search.setup.preconditions:
            candidate = search.task.repaired(Batch(centre, only))
        if lucky.violated.any():
            return
        parts, count = [], 0
        while count < _MOST and (more := max(count, _FEWEST)) + count <= affordable:
            batch = candidate.take(np.zeros(more, np.int64))
            parts.append(self._evaluate(batch, _FIRST_CHECK + self._spent[run] + np.arange(more)))
            search.record.add_checks(batch, parts[-1])
            search.stopper.allowance -= more
            self._spent[run], count = self._spent[run] + more, count + more
            scores = Scores.join(parts)
            mean = mean_scores(scores, np.zeros(count, np.int64), 1)
            if surely_meets(scores, self._target):
                self.confirmed[run] = candidate.stored[0], mean
                return search.stopper.stop(Reason.TARGET, only)
            if not (mean.values[0] <= self._target and mean.violated[0] == 0):
                return
        self._wanted[run] = min(2 * count, _MOST)

    def report(self, outcome: Outcome) -> None:
        for run, (genome, mean) in self.confirmed.items():
            outcome.genomes[run], outcome.scores[run] = genome, mean.values[0]
            outcome.violations[run], outcome.extras[run] = 0, extras_at(mean, 0)
