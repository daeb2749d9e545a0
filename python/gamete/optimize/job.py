"""One call of `minimize`, `maximize` or `solve`, from its options to its result."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from gamete import backends
from gamete.engine import swarm
from gamete.engine.outcome import Outcome, outcome_of
from gamete.engine.planning import new_state
from gamete.engine.report import Report
from gamete.engine.search import Search
from gamete.engine.setup import make_setup
from gamete.engine.stopping import Reason
from gamete.engine.variation import has_functions
from gamete.evaluation import verification
from gamete.evaluation.evaluator import Evaluator
from gamete.evaluation.functions import Functions
from gamete.evaluation.memo import Memo
from gamete.interrupts import uninterrupted
from gamete.optimize.options import complete, rules_of
from gamete.optimize.tiles import in_order, tiling
from gamete.optimize.watchers import ProgressBar, Saver
from gamete.problem import KernelProblem, Problem
from gamete.result import Result

if TYPE_CHECKING:
    from gamete.backends.native import NativeBackend
    from gamete.checkpoint import Checkpoint
    from gamete.evaluation.pools import Pool


def _saved(path: str | os.PathLike[str] | None, resume: bool) -> Checkpoint | None:
    if path is None:
        return None
    from gamete.checkpoint import Checkpoint
    from gamete.files import check_writable

    exists = os.path.exists(path)
    if exists and not resume:
        raise FileExistsError(f"the checkpoint {path} exists: resume from it, or remove it")
    check_writable(path)
    return Checkpoint(path) if exists else None


class Job:
    """With `confirms`, the answer is scored once more at the end, to catch undeclared noise."""

    def __init__(self, problem: Problem, given: dict[str, Any], confirms: bool) -> None:
        self._began = time.monotonic()
        self._problem = problem
        self._options = options = complete(problem, given)
        self._backend = backends.load(options["backend"], options["threads"])
        self._saved = _saved(options["checkpoint"], options["resume"])
        if self._saved and options["seed"] is None:
            options["seed"] = self._saved.header["seed"]
        shared = (
            "seed",
            "runs",
            "islands",
            "objectives",
            "noisy",
            "initial",
            "repair",
            "vectorized",
        )
        setup = make_setup(
            self._backend,
            problem.space,
            options["algorithm"],
            direction=problem.direction,
            constrained=options["constraints"] is not None or problem.returns_constraints,
            parts=problem.parts,
            **{name: options[name] for name in shared},
        )
        self._caches = options["cache"] and not setup.noisy
        self._confirms = confirms and not self._caches and setup.objectives == 1
        self._remote = options["workers"] is not None or options["executor"] is not None
        if isinstance(problem, KernelProblem):
            if setup.objectives > 1 or (problem.settings.get("noisy") and not setup.noisy):
                raise ValueError(f"{type(problem).__name__} sets objectives and noisy itself")
            if self._remote and not setup.islands:
                raise ValueError(
                    "a built-in problem runs on threads; workers and executor need islands="
                )
            if not (problem.skips_copies or setup.constrained or setup.noisy or self._caches):
                setup = setup._replace(screened=False)
        self._setup, self._rules = setup, rules_of(options, setup, self._confirms)
        self._functions = None
        if problem.fitness or setup.constrained:
            self._functions = Functions(
                setup.space,
                (options["backend"], options["threads"]),
                problem.fitness,
                options["constraints"],
                setup.vectorized,
                setup.objectives,
                problem.returns_constraints,
            )
        self._read = problem.reader(self._backend)
        self._report = Report(setup, self._read, problem.shape)
        in_step = options["callback"] is not None or options["checkpoint"] is not None
        self._swarms = (
            setup.parts > 1
            and options["checkpoint"] is None
            and swarm.suits(setup, self._backend, self._rules)
        )
        self._tiles, self._tracked = tiling(setup, in_step, self._swarms)
        self._pool: Pool | None = None
        self._bar: ProgressBar | None = None
        self._unfinished: dict[int, Search] = {}
        self._abandoned = self._unsteady = False

    def run(self) -> Result:
        try:
            with contextlib.ExitStack() as stack:
                self._run_tiles(stack)
        except BaseException as error:
            # The result's runs must be the first ones, so only the next tile can still count.
            search = self._unfinished.get(self._report.units_added)
            if search:
                search.stop(Reason.INTERRUPTED)
            if search and search.state.generation.all():
                self._report.add(search)
            if self._report.units_added or not hasattr(error, "result"):
                vars(error)["result"] = self._report.result() if self._report.units_added else None
            raise
        result = self._report.result()
        if self._unsteady:
            warnings.warn(
                "the best genome scored differently when evaluated again, so the result has the "
                "new score; if the fitness is random, pass noisy=True",
                stacklevel=3,
            )
        if self._report.failed.any() and np.any(result.failures >= result.nfev):
            failure = ValueError("the fitness gave NaN for every genome of a run")
            vars(failure)["result"] = result
            raise failure
        return result

    def _run_tiles(self, stack: contextlib.ExitStack) -> None:
        several = len(self._tiles) > 1
        if self._remote:
            from gamete.evaluation.executors import open_pool
            from gamete.evaluation.remote import IslandTask

            where = self._options["backend"], self._options["threads"]
            islands = IslandTask(self._setup, self._problem, self._functions, where)
            task = self._functions if self._functions and not self._setup.islands else islands
            self._pool = stack.enter_context(
                open_pool(task, self._options["workers"], self._options["executor"])
            )
        if self._options["progress"]:
            self._bar = ProgressBar(
                self._problem, self._rules, self._setup.units if several else None
            )
            stack.callback(self._bar.close)
        # Kernels release the interpreter's lock, so a built-in problem's tiles can share threads.
        pure = not (
            self._functions
            or self._remote
            or self._setup.repair
            or self._options["seconds"] is not None
        )
        threads = (
            self._backend.threads
            if several and pure and not any(map(has_functions, self._setup.stages))
            else 1
        )
        if threads > 1:
            self._backend = backends.load(self._options["backend"], 1)
        in_order(self._run_tile, self._tiles, threads, self._collect, self._abandon)

    def _abandon(self) -> None:
        self._abandoned = True

    def _collect(self, finished: tuple[Search, Outcome]) -> None:
        several = len(self._tiles) > 1
        with uninterrupted() if several else contextlib.nullcontext():
            self._report.add(*finished)
        del self._unfinished[finished[0].first_unit]
        if self._bar and several:
            self._bar.show(self._report.units_added, self._report.mean_score)

    def _run_tile(self, first: int) -> tuple[Search, Outcome]:
        setup, options = self._setup, self._options
        units = range(first, min(first + self._tiles.step, setup.units))
        if self._swarms:
            return self._run_swarm(units)
        search = Search(
            setup, self._backend, self._rules, new_state(setup, units), self._tracked, first
        )
        memo = Memo(setup.space.layout.words, setup.objectives) if self._caches else None
        evaluator = Evaluator(search, self._problem, self._functions, memo)
        step = self._shared_out(self._pool, evaluator) if self._pool else evaluator.step
        if self._saved:
            self._resume(self._saved, evaluator)
        self._unfinished[first] = search
        saver = Saver(options["checkpoint"], memo) if options["checkpoint"] is not None else None
        try:
            self._evolve(search, step, saver, units)
        finally:
            if saver and search.state.generation.all():
                saver.save(search)
        outcome = outcome_of(search)
        if setup.noisy and setup.objectives == 1:
            verification.settle_noise(evaluator, outcome)
        elif self._confirms and not verification.confirm(evaluator, outcome):
            self._unsteady = True
        return search, outcome

    def _run_swarm(self, units: range) -> tuple[Search, Outcome]:
        problem, backend = cast(KernelProblem, self._problem), cast("NativeBackend", self._backend)
        targets = problem.targets(np.arange(units.start, units.stop))
        search = swarm.SwarmSearch(self._setup, backend, self._rules, units, targets)
        self._unfinished[units.start] = search
        self._evolve(search, search.step, None, units)
        return search, outcome_of(search)

    def _shared_out(self, pool: Pool, evaluator: Evaluator) -> Callable[[], None]:
        from gamete.evaluation import remote

        if self._setup.islands:
            return functools.partial(remote.run_epoch, pool, evaluator.search, evaluator.memo)
        evaluator.functions = functools.partial(remote.in_chunks, pool)
        return evaluator.step

    def _resume(self, saved: Checkpoint, evaluator: Evaluator) -> None:
        search = evaluator.search
        saved.restore(search, evaluator.memo)
        if (
            search.state.generation.all()
            and not self._setup.noisy
            and not verification.still_holds(evaluator)
        ):
            warnings.warn(
                "the fitness has changed since the checkpoint was saved, "
                "so everything kept is being scored again",
                stacklevel=7,
            )
            verification.rescore_everything(evaluator)

    def _evolve(
        self, search: Search, step: Callable[[], None], saver: Saver | None, units: range
    ) -> None:
        callback, seconds = self._options["callback"], self._options["seconds"]
        bar = self._bar if len(self._tiles) == 1 else None
        # Each tile has its share of the time.
        deadline = (
            math.inf if seconds is None else self._began + seconds * units.stop / self._setup.units
        )
        watched = saver or bar or callback is not None or seconds is not None
        while search.advance() and not self._abandoned:
            step()
            if not watched:
                continue
            if saver:
                saver.save_if_due(search)
            if bar:
                bar.follow(search)
            if callback is not None and self._asks_to_stop(callback, search):
                search.stop(Reason.CALLBACK)
            elif time.monotonic() >= deadline:
                search.stop(Reason.SECONDS)
        if bar:
            bar.follow(search, last=True)

    def _asks_to_stop(self, callback: Callable[[Result], Any], search: Search) -> bool:
        report = Report(self._setup, self._read, self._problem.shape)
        report.add(search)
        try:
            answer = callback(report.result())
        except StopIteration:
            return True
        # Only True: a callback that ends in `file.write(...)` returns a number by accident.
        return answer is True or answer is np.True_
