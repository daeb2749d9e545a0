"""Fresh scores for the leader of a noisy search, whose own score is mostly luck."""

import numpy as np

from gamete.algorithms.base import Optimizer
from gamete.batches import Batch, Columns, Scores
from gamete.call.outcome import Outcome
from gamete.evaluation import reserve
from gamete.loop import Search
from gamete.record import extras_at
from gamete.stopping import Reason

_CANDIDATE, _ANSWER = range(2)
# What is summed for each: the generations with a score, their means, those squared, the violations,
# the scores behind the means, and all generations.
_SAMPLES, _TOTAL, _SQUARES, _VIOLATION, _SCORES, _AGE = range(6)
_FEWEST_SAMPLES, _FIRST_TENURE = 4, 8
# Before this many evaluations, all are better spent on the search.
_FIRST = 16
_COPY = -1  # The tag of a candidate's copy.


class Retesting(Optimizer):
    """Wraps a search's optimizer, and adds copies of an earlier leader, the candidate, to its
    batches: one for every eight genomes. A target stops a run only once they surely meet it.

    A `Run` has no final check, so it retests `always`, and its answer is the last candidate that
    got enough scores. A generation's copies may share their luck, so they count as one sample.
    """

    def __init__(self, search: Search, always: bool) -> None:
        own = self._own = search.optimizer
        self.task, self._search, self._always = own.task, search, always
        self.keeps_best, self.any_order = own.keeps_best, own.any_order
        self.part_names = own.part_names
        shared = ("population", "adopt", "centre", "describe", "save")
        vars(self).update({name: getattr(own, name) for name in shared})
        runs = own.task.runs
        self._genomes = np.zeros((2, runs, own.task.space.layout.words), np.uint64)
        self._sums = np.zeros((2, runs, 6))
        self._chosen = np.zeros(runs, np.bool_)
        # The generations for which a candidate may stay while it is unsure if it meets the target.
        self._tenure = np.full(runs, _FIRST_TENURE)
        self._extras: dict[int, Columns] = {}
        self.state = {
            "genomes": self._genomes,
            "sums": self._sums,
            "chosen": self._chosen,
            "tenure": self._tenure,
        }
        self.inner = {}
        search.optimizer, search.attachments["retests"] = self, self.state.copy

    def _copies(self, batch: Batch) -> Batch:
        counts = -(-np.bincount(batch.runs, minlength=self.task.runs) // 8) * self._chosen
        runs = np.arange(len(counts)).repeat(counts)
        return Batch(self._genomes[_CANDIDATE], runs, runs, tags=np.full(len(runs), _COPY))

    def ask(self, runs: np.ndarray) -> Batch:
        asked = self._asked = self._own.ask(runs)
        return Batch.join([asked, self._copies(asked)]) if self._chosen.any() else asked

    def tell(self, batch: Batch, scores: Scores) -> None:
        own, copies = slice(self._asked.count), slice(self._asked.count, None)
        self._own.tell(self._asked, scores.take(own))
        self._learn(np.unique(batch.runs), batch.take(copies), scores.take(copies))

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        asked = self._own.ask_more(runs, serial)
        return Batch.join([self._copies(asked), asked])

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        copies = np.asarray(batch.tags) == _COPY
        if not copies.all():
            self._own.tell_late(batch.take(~copies), scores.take(~copies))
        copies &= (batch.stored == self._genomes[_CANDIDATE, batch.runs]).all(axis=1)
        self._learn(np.unique(batch.runs), batch.take(copies), scores.take(copies))

    def _learn(self, runs: np.ndarray, copies: Batch, scores: Scores) -> None:
        known, sums = np.flatnonzero(~np.isnan(scores.values)), self._sums[_CANDIDATE]
        counts, totals, violations = (
            np.bincount(copies.runs[known], weights, self.task.runs)
            for weights in (None, scores.values[known], scores.violated[known])
        )
        with np.errstate(all="ignore"):
            means = totals / counts
            news = np.column_stack([counts > 0, means, means**2, violations / counts, counts])
            sums[counts > 0, :_AGE] += news[counts > 0]
        sums[runs, _AGE] += self._chosen[runs]
        if scores.extras:
            self._extras.update({int(copies.runs[k]): extras_at(scores, k) for k in known})
        self._judge(runs)

    def _standing(self, which: int) -> tuple[np.ndarray, np.ndarray]:
        """Where the mean meets the target, and where it does so by a safe margin."""
        count, total, squares, violation = self._sums[which, :, :_SCORES].T
        with np.errstate(all="ignore"):
            mean = total / count
            error = np.sqrt(np.fmax(squares / count - mean**2, 0) / (count - 1))
            margin = (3 + 24 / count) * error  # Few samples say little of their own spread.
            hopeful = (mean <= self._search.setup.target) & (violation == 0)
            sure = (count >= _FEWEST_SAMPLES) & (mean + margin <= self._search.setup.target)
        return hopeful, hopeful & sure

    def _judge(self, runs: np.ndarray) -> None:
        spent = self._search.record.evaluations
        sums, (hopeful, met) = self._sums[_CANDIDATE], self._standing(_CANDIDATE)
        expired = sums[:, _AGE] >= self._tenure
        wanted = reserve.repeats(spent) if self._always else 1
        scored = (sums[:, _SCORES] >= wanted) | (sums[:, _AGE] >= wanted)
        ended = met | (scored & (expired | ~hopeful))
        self._tenure[ended & hopeful] *= 2
        answered = ended & (sums[:, _SAMPLES] > 0)
        self._genomes[_ANSWER, answered] = self._genomes[_CANDIDATE, answered]
        self._sums[_ANSWER, answered] = sums[answered]
        sums[ended], self._chosen[ended] = 0, False
        self.stop_confirmed()
        if len(vacant := runs[(~self._chosen & ~met & (spent >= _FIRST))[runs]]):
            self._choose(vacant)

    def _choose(self, runs: np.ndarray) -> None:
        search, population = self._search, self._own.population(runs)
        leaders, scores = population.pick(population.best_first()[:, :1], runs)
        if not self._always:
            leaders = leaders.take((scores.values <= search.setup.target) & (scores.violated == 0))
        # A centre has not been scored, and may be infeasible.
        centres = None if search.constrained else self._own.centre(leaders.runs)
        if centres is not None:
            leaders = self.task.repaired(Batch(centres, leaders.runs))
        self._genomes[_CANDIDATE, leaders.runs], self._chosen[leaders.runs] = leaders.stored, True

    def stop_confirmed(self) -> None:
        if len(confirmed := np.flatnonzero(self._standing(_ANSWER)[1])):
            self._search.stopper.stop(Reason.TARGET, confirmed)

    def report(self, outcome: Outcome) -> None:
        """Puts retested genomes and their mean scores in place of the leaders."""
        for which in (_CANDIDATE, _ANSWER):
            sums = self._sums[which]
            known = sums[:, _SAMPLES] > 0 if self._always else self._standing(which)[1]
            outcome.genomes[known] = self._genomes[which, known]
            outcome.scores[known] = sums[known, _TOTAL] / sums[known, _SAMPLES]
            outcome.violations[known] = sums[known, _VIOLATION] / sums[known, _SAMPLES]
        confirmed = self._standing(_ANSWER)[1]
        outcome.extras.update({run: kept for run, kept in self._extras.items() if confirmed[run]})
