"""The one loop. `minimize`, `Run` and an island on a worker all go through it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.algorithms.opening import start
from gamete.batches import REJECTED, Batch, Scores
from gamete.evaluation.cache import Cache
from gamete.evaluation.kernel import Evaluate
from gamete.evaluation.ledger import Ledger
from gamete.evaluation.sheet import ScoreSheet
from gamete.options import Setup
from gamete.record import MOST_HISTORIES, Record
from gamete.stopping import REJECTION_LIMIT, Reason, Stopper
from gamete.support.interrupts import this_thread
from gamete.support.values import Value
lazy from gamete.front.record import FrontRecord


class Search:
    """Some runs of a call: the algorithm's optimizer, the loop's record and the stop rules."""

    def __init__(self, setup: Setup, runs: range, by_run: bool = True) -> None:
        self.setup, self.task = setup, setup.task(runs)
        self.optimizer = start(setup.algorithm, self.task)
        by_run, front = by_run and len(runs) <= MOST_HISTORIES, None
        if self.task.objectives > 1:
            size = getattr(setup.method, "population", None)
            size, patience = size if isinstance(size, int) else 100, setup.options["patience"]
            front = FrontRecord(self.task, size, setup.method._favourites, patience, by_run)
            front.excused = self.optimizer.catching_up
        self.record = Record(
            self.task,
            by_run,
            setup.keep_trials,
            self.optimizer.keeps_best and not setup.noisy,
            setup.rules.target,
            front,
        )
        self.stopper = Stopper(setup.rules, self.record)
        words, objectives = setup.space.layout.words, setup.objectives.count
        self.cache = None
        if setup.cache:
            retries = setup.options["cache"] is None
            self.cache = Cache(len(runs), words, objectives, retries)
        # Evaluations of generations that are not whole yet. None is paid for twice.
        self.finished = Ledger()
        # Called after each generation: the callback, the progress bar, the checkpoint, the clock.
        self.observers: list[Callable[[Search], None]] = []
        # Whatever else a checkpoint must keep, by name. Each gives its arrays when called.
        self.attachments: dict[str, Callable[[], Any]] = {}
        self.constrained, self.constraints = self.task.constrained, self.task.constraints
        self.hold = this_thread.hold  # That of the thread that calls `ask` and `tell`.
        self._sheet: ScoreSheet | None = None
        self._over_budget: np.ndarray | None = None
        self._guards_scores = not isinstance(setup.method, Value)  # The algorithm is the user's.
        self._evaluates_all = not (self.cache or setup.preconditions)

    def run(self, evaluate: Evaluate) -> None:
        ask, tell = self.ask, self.tell
        while batch := ask():
            tell(evaluate(batch, None))

    def ask(self) -> Batch | None:
        """The next genomes for the fitness, or None once every run has stopped."""
        stopper = self.stopper
        while stopper.safe_generations > 0 or len(stopper.review()):
            batch = self._batch = self.optimizer.ask(stopper.running)
            if (
                self._evaluates_all
                and 0 < batch.count <= stopper.safe_evaluations
                and not self.finished.chunks
            ):
                self._sheet = None
                return batch
            if (unknown := self._unknown_part(batch)).count:
                return unknown
            self.tell(Scores.failed(0, self.task.objectives))
        return None

    def tell(self, scores: Scores) -> None:
        """Takes the scores of the last `ask`, and ends the generation."""
        batch, stopper, optimizer, hold = self._batch, self.stopper, self.optimizer, self.hold
        if self._sheet:
            if self._over_budget is not None:
                self.salvage(self._sheet.missing, scores)
                return stopper.stop(Reason.EVALUATIONS, self._over_budget)
            scores = self._sheet.completed(scores)
        if self.constrained or scores.violations is not None:
            scores = self.with_all_constraints(scores)
        if self._guards_scores:
            scores.values.setflags(write=False)
        hold.active = True  # Ctrl-C waits until the optimizer and the record are in step again.
        try:
            optimizer.tell(batch, scores)
            runs = stopper.running
            reached = self.record.add(batch, scores, runs, optimizer.population(runs))
            stopper.safe_generations = 0 if reached else stopper.safe_generations - 1
            stopper.safe_evaluations -= batch.count
            if not self._evaluates_all:
                self.remember(batch, scores)
        finally:
            hold.active = False
            if hold.waiting:
                hold.deliver()
        for observe in self.observers:
            observe(self)

    def _unknown_part(self, batch: Batch) -> Batch:
        """What the cache, the preconditions and earlier evaluations leave to be evaluated. Where a
        run cannot pay for it all, only what it can: that ends the run, and the others ask again."""
        sheet = self._sheet = self.look_up(batch)
        self._over_budget = None
        surely_fits = len(sheet.open) <= self.stopper.safe_evaluations
        if not surely_fits and (over := self.stopper.over_budget(sheet.missing.runs)):
            self._over_budget, affordable = over
            # A noisy answer comes from the population, which a short generation never joins.
            useless = self.setup.noisy and self.record.generation.all()
            sheet.open = sheet.open[affordable[: 0 if useless else None]]
        if entries := self.finished.drop_before(self.record.generation):
            sheet.fill_from(entries, self.record.generation)
        return sheet.missing

    def look_up(self, batch: Batch) -> ScoreSheet:
        """A sheet with the scores that cost no evaluation."""
        sheet = ScoreSheet(batch)
        if self.cache:
            self.cache.fill(sheet)
        if self.setup.preconditions and len(sheet.open):
            violations = self.setup.preconditions(sheet.missing).violated
            rejected = np.flatnonzero(violations)
            scores = Scores.failed(len(rejected), self.task.objectives)
            scores.violations = violations[rejected].clip(max=1e300)
            scores.sources = np.full(len(rejected), REJECTED, np.uint8)
            sheet.fill(rejected, scores)
        return sheet

    def remember(self, batch: Batch, scores: Scores) -> None:
        """Fills the cache, and stops the runs that have nothing left to evaluate."""
        if self.cache:
            self.cache.add(batch, scores)
            self.stop_used_up()
        if self.setup.preconditions and self.record.rejections.max() >= REJECTION_LIMIT:
            self.stopper.stop(
                Reason.REJECTED, np.flatnonzero(self.record.rejections >= REJECTION_LIMIT)
            )

    def stop_used_up(self) -> None:
        if self.cache and self.setup.genomes and self.cache.counts.max() >= self.setup.genomes:
            self.stopper.review()  # A rule that is met as well gives the better reason.
            self.stopper.stop(
                Reason.EXHAUSTED, np.flatnonzero(self.cache.counts >= self.setup.genomes)
            )

    def with_all_constraints(self, scores: Scores) -> Scores:
        """Once a search has met constraints, all its scores have the same number of them."""
        self.constrained = True
        if scores.constraints is not None and not self.constraints:
            self.constraints = scores.constraints.shape[1]
        return scores.with_constraints(self.constraints)

    def up_to_date_record(self) -> Record:
        """The record, for those who read it between generations. A built-in problem whose kernel
        keeps a record of its own overrides this."""
        return self.record

    def salvage(self, batch: Batch, scores: Scores) -> None:
        """Keeps evaluations of the generation that was asked for, in case it is never told."""
        self.constrained |= scores.violations is not None
        self.finished.add(batch, scores, self.record.generation)
