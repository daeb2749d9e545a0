"""One call of `minimize`, `maximize` or `solve`: all that surrounds the loop."""

import contextlib
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gamete.call.asynchronous import Dispatcher
from gamete.call.final_check import FinalCheck
from gamete.call.observers import ProgressBar, calling_back, stopping_at
from gamete.call.outcome import Outcome, outcome_of
from gamete.call.report import result_of
from gamete.call.retesting import Retesting
from gamete.evaluation.functions import Function
from gamete.evaluation.kernel import Evaluate, KernelFitness
from gamete.loop import Search
from gamete.options import Options, Setup, checkpoint_path, uses_workers
from gamete.record import MOST_HISTORIES
from gamete.result import Result
from gamete.spaces import Space
from gamete.stopping import Reason
from gamete.support.interrupts import CaughtSignals
from gamete.support.machine import require_memory
from gamete.support.warning import warn_caller
lazy from gamete.call.remote import open_distributor, run_remotely, until_out_of_time
lazy from gamete.checkpoint import changes, resuming
lazy from gamete.checkpoint.file import CheckpointFile, Saved
lazy from gamete.checkpoint.resuming import attachment
lazy from gamete.evaluation.parallel.distributor import Distributor

# The runs of a large study are made so many bytes' worth at a time, to stay in the cache.
BYTES_AT_ONCE = 2**23


class Call:
    """Within a `with` block it holds the checkpoint's lock, the workers and the signal handlers."""

    def __init__(
        self,
        fitness: Function | KernelFitness | None,
        space: Space,
        direction: str,
        options: Options,
        identity: Mapping[str, Any] | None = None,
        loaded: Saved | None = None,
    ) -> None:
        """`loaded` is a checkpoint to go on from that is not the call's own."""
        self._began = time.monotonic()
        self._bar: ProgressBar | None = None
        self.file: CheckpointFile | None = None
        self.saved = loaded
        self._distributor: Distributor | None = None
        self._unsteady, self._last_error = False, ""
        try:
            if path := checkpoint_path(options):
                self.file = CheckpointFile(path)
                own = self.file.open(options["resume"] is True)
                self.saved = loaded or own
            if self.saved:
                options = resuming.defaults_from(self.saved, options)
            self.setup = Setup(fitness, space, direction, options, identity)
            if self.saved:
                if loaded and self.setup.initial is None:
                    self.setup.initial = loaded.arrays.get("initial")
                resuming.check_identity(self.saved, self.setup)
            if uses_workers(options):
                self._distributor = open_distributor(self.setup)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Call:
        self._signals = CaughtSignals(sigterm=bool(self._distributor or self.file))
        self._signals.__enter__()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        try:
            self.close()
        finally:
            self._signals.__exit__(kind, error, traceback)

    def close(self) -> None:
        try:
            if self._distributor:
                self._distributor.pool.close()
        finally:
            if self._bar:
                self._bar.close()
            if self.file:
                self.file.close()

    @property
    def in_step(self) -> bool:
        """Whether all runs must make each generation together."""
        return self.file is not None or self.setup.options["callback"] is not None

    def progress_bar(
        self, describe: Callable[[float], str], runs: int | None
    ) -> ProgressBar | None:
        if self.setup.options["progress"]:
            self._bar = ProgressBar(describe, self.setup.rules, runs)
        return self._bar

    def study(self, describe: Callable[[float], str]) -> Result:
        """Makes all the runs that the call asks for."""
        setup, outcomes = self.setup, list[Outcome]()
        total, layout = setup.runs or 1, setup.space.layout
        size = total
        if total > MOST_HISTORIES and not self.in_step:
            require_memory(
                total * (layout.genes * layout.row_type.itemsize + 200),
                f"the results of {total:,} runs",
            )
            size = max(1, BYTES_AT_ONCE // setup.bytes_per_run())
        bar = self.progress_bar(describe, total if size < total else None)
        for first in range(0, total, size):
            search = Search(setup, range(first, min(first + size, total)), total <= MOST_HISTORIES)
            outcome = self.finish(
                search,
                lambda now: result_of(setup, [*outcomes, now]),
                bar if size >= total else None,
                share=min(1, (first + size) / total),
            )
            outcomes.append(outcome)
            if bar and size < total:
                bar.show(
                    first + search.task.runs,
                    float(setup.objectives.as_given(outcome.scores[-1:])[0]),
                )
        return self.checked(result_of(setup, outcomes))

    def checked(self, result: Result) -> Result:
        if self._unsteady:
            warn_caller(
                "the best genome scored differently when evaluated again, so the result has the "
                "new score; if the fitness is random, pass noisy=True"
            )
        failed = (result.failures >= result.nfev) & (result.nfev > 0)
        if failed is not False and np.any(failed):
            failure = ValueError(
                f"the fitness gave NaN for every genome of a run{self._last_error}"
            )
            vars(failure)["result"] = result
            raise failure
        return result

    def deadline(self, share: float) -> float:
        """When this share of the call's time is over."""
        seconds = self.setup.options["seconds"]
        return math.inf if seconds is None else self._began + seconds * share

    def finish(
        self,
        search: Search,
        report: Callable[[Outcome], Result],
        bar: ProgressBar | None,
        share: float = 1.0,
    ) -> Outcome:
        """Runs a search to its end, within this `share` of the call's time, and checks its answer.
        If it raises, the error has a `.result`."""
        options, deadline = self.setup.options, self.deadline(share)
        evaluate = self._evaluator(search, deadline)
        try:
            if self.saved:
                self._resume(self.saved, search, evaluate)
            retesting = self.retesting(search)
            dispatcher = self.saved_dispatcher(search, still_out=False)
            if dispatcher and not options["asynchronous"]:
                dispatcher.hand_back()
            search.observers += filter(None, (self.file, bar))
            if options["callback"] is not None:
                search.observers.append(
                    calling_back(options["callback"], lambda now: report(outcome_of(now)))
                )
            if deadline < math.inf:
                search.observers.append(stopping_at(deadline))
            self._run(search, evaluate, dispatcher)
            if bar:
                bar(search, last=True)
            return self._concluded(search, evaluate, retesting)
        except BaseException as error:
            search.stopper.reasons[search.stopper.reasons == 0] = Reason.INTERRUPTED
            begun = search.up_to_date_record().generation.all() or search.record.evaluations.all()
            vars(error)["result"] = report(outcome_of(search)) if begun else None
            raise

    def _evaluator(self, search: Search, deadline: float) -> Evaluate:
        distributor, fitness = self._distributor, self.setup.fitness
        if distributor:
            distributor.deadline, distributor.overtime = deadline, False
        if not distributor or isinstance(fitness, KernelFitness):
            return self.setup.evaluator(search.task, search.record.generation, search.salvage)
        return lambda batch, checks: distributor(batch, search.salvage if checks is None else None)

    def _resume(self, saved: Saved, search: Search, evaluate: Evaluate) -> None:
        resuming.restore(saved, search)
        resuming.warn_of_lost_state(saved, search)
        # A built-in problem has been compared whole, and its noise changes with the generation.
        if (
            self.setup.identity is None
            or self.setup.has_constraints
            or (saved.format == 1 and not self.setup.noisy)
        ):
            with self._until_out_of_time(search):
                changes.check_fitness(saved, search, evaluate)
        search.stop_used_up()

    def retesting(self, search: Search) -> Retesting | None:
        """A noisy search needs it for a target, and a noisy `Run` for its answer too."""
        setup, always = self.setup, self.setup.fitness is None
        if not (setup.noisy and setup.objectives.count == 1) or not (
            always or setup.target == setup.target
        ):
            return None
        retesting = Retesting(search, always)
        if self.saved and (state := self.saved.section("retests")):
            with self.saved.reading():
                retesting.restore(state)
            retesting.stop_confirmed()
        return retesting

    def saved_dispatcher(self, search: Search, still_out: bool) -> Dispatcher | None:
        if not (self.saved and self.saved.section("dispatcher")):
            return None
        dispatcher = Dispatcher(search)
        with self.saved.reading():
            dispatcher.restore(attachment(self.saved, search, "dispatcher"), still_out)
        return dispatcher

    def _until_out_of_time(self, search: Search) -> contextlib.AbstractContextManager[Any]:
        if not self._distributor:
            return contextlib.nullcontext()
        return until_out_of_time(search)

    def _run(self, search: Search, evaluate: Evaluate, dispatcher: Dispatcher | None) -> None:
        try:
            if self._distributor:
                run_remotely(search, evaluate, self._distributor, dispatcher)
            else:
                search.run(evaluate)
        finally:
            if self.file and (
                search.up_to_date_record().evaluations.any() or search.finished.chunks
            ):
                self.file.save(search)

    def _concluded(
        self, search: Search, evaluate: Evaluate, retesting: Retesting | None
    ) -> Outcome:
        outcome = outcome_of(search)
        self._last_error = (
            search.record.last_error and f"; the last error was {search.record.last_error}"
        )
        if retesting:
            retesting.report(outcome)
        if self._distributor:
            self._distributor.overtime = True
        if self.setup.reserve:
            runs = (
                np.flatnonzero(outcome.reasons != int(Reason.TARGET))
                if retesting
                else np.arange(search.task.runs)
            )
            with self._until_out_of_time(search):
                self._unsteady |= FinalCheck(search, evaluate, outcome).run(runs)
        return outcome
