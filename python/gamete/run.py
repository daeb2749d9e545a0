"""Ask and tell, for callers who keep the loop."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, Never

import numpy as np
lazy from numpy.typing import ArrayLike

from gamete.algorithms.base import Algorithm
from gamete.algorithms.islands import Islands
from gamete.api import DEFAULTS, Function
from gamete.batches import Batch, Scores
from gamete.call.asynchronous import Dispatcher
from gamete.call.call import Call
from gamete.call.observers import calling_back, stopping_at
from gamete.call.outcome import outcome_of
from gamete.call.report import result_of
from gamete.evaluation.told import ToldScores
from gamete.loop import Search
from gamete.result import Result
from gamete.spaces import Space
from gamete.stopping import IDLE_LIMIT, Reason
from gamete.support.checks import flag, numeric_array, shown, whole
from gamete.support.interrupts import CaughtSignals
from gamete.support.keywords import refuse_unknown
lazy from gamete.checkpoint import resuming
lazy from gamete.checkpoint.file import CheckpointFile, Saved
lazy from gamete.options import Setup
lazy from gamete.support.descriptions import rebuild

_OF_THE_FITNESS = ("workers", "executor", "timeout", "on_error", "asynchronous")


def _refuse(options: Mapping[str, Any]) -> None:
    for name in options.keys() & _OF_THE_FITNESS:
        raise TypeError(f"a Run takes no {name}=, since its caller runs the fitness")
    known = [*(DEFAULTS.keys() - _OF_THE_FITNESS), "direction", "constrained"]
    refuse_unknown(options, known)


def _keep_constraints(saved: Saved, setup: Setup) -> list[str]:
    """The file's keywords for constraints that were not given again. Later files keep them too."""
    # Older files say only that there were some.
    declared = saved.header.get("declares_constraints", saved.header["constrained"])
    unnamed = ["constraints"] if declared and not setup.declares_constraints else []
    with saved.reading():
        had = saved.header.get("constraint_keywords", unnamed)
        dropped = [str(name) for name in had if name not in setup.constraint_keywords]
    setup.constraint_keywords += dropped
    setup.declares_constraints |= bool(dropped)
    return dropped


class Run:
    """`ask` for genomes, score them in any way, and `tell` the scores.

    It has the keywords of `minimize`, apart from those that say where the fitness runs. With a stop
    rule, `done` says when it is met. `constraints`, `equalities` and `preconditions` are functions
    that the `Run` calls by itself. Only `Mixed` has the cache on by default.

    Parameters
    ----------
    space, algorithm
        As for `minimize`.
    direction
        `"minimize"` or `"maximize"`.
    constrained
        `tell` takes constraint values too. A `Score` can bring them without this.

    Examples
    --------
    >>> import gamete as gm
    >>> run = gm.Run(gm.Bits(30), direction="maximize", target=30, seed=0)
    >>> while not run.done:
    ...     run.tell(run.ask().sum(axis=1))
    >>> run.result.fun
    30.0
    """

    def __init__(
        self,
        space: Space,
        algorithm: Algorithm | None = None,
        *,
        direction: Literal["minimize", "maximize"] = "minimize",
        constrained: bool = False,
        seed: int | None = None,
        initial: ArrayLike | Mapping[str, Any] | list[Any] | None = None,
        runs: int | None = None,
        generations: int | None = None,
        evaluations: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        patience: int | None = None,
        vectorized: bool = False,
        args: tuple[Any, ...] = (),
        objectives: int | Mapping[str, str] = 1,
        noisy: bool = False,
        constraints: Function | None = None,
        equalities: Function | None = None,
        tolerance: float = 1e-4,
        preconditions: Function | None = None,
        repair: Callable[[Any], Any] | None = None,
        cache: bool | None = None,
        keep_trials: bool = False,
        callback: Callable[[Result], Any] | None = None,
        progress: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        resume: bool = False,
        batch: int | None = None,
        islands: Islands | int | None = None,
        backend: Literal["native", "numpy"] = "native",
        threads: int | None = None,
        **unknown: Never,
    ) -> None:
        given = {name: value for name, value in locals().items() if name in DEFAULTS}
        _refuse(unknown)
        options = DEFAULTS | given | {"constrained": flag("constrained", constrained)}
        self._begin(Call(None, space, direction, options))

    def _begin(self, call: Call) -> None:
        setup, options = call.setup, call.setup.options
        self._call, self._read = call, setup.space.reader(setup.backend)
        with contextlib.ExitStack() as on_error:
            on_error.callback(call.close)
            search = self._search = Search(setup, range(setup.runs or 1))
            dropped = _keep_constraints(call.saved, setup) if call.saved else []
            self._told = ToldScores(
                setup.functions, options["constrained"], dropped, setup.constraints
            )
            self._asked: Batch | None = None
            self._shown = self._exhausted = False
            self._next_id = 0
            if call.saved:
                resuming.restore(call.saved, search)
                resuming.warn_of_lost_state(call.saved, search)
                search.stop_used_up()
            self._retesting = call.retesting(search)
            self._dispatcher = call.saved_dispatcher(search, still_out=True)
            bar = call.progress_bar("best {:.8g}".format, None)
            search.observers += filter(None, (call.file, bar))
            if options["callback"] is not None:
                search.observers.append(calling_back(options["callback"], self._result_of))
            self._clock = None
            if options["seconds"] is not None:
                self._clock = stopping_at(time.monotonic() + options["seconds"])
                search.observers.append(self._clock)
            on_error.pop_all()

    @property
    def done(self) -> bool:
        """Whether a stop rule is met, or the space is used up, and no genome is still out."""
        ended = self._dispatcher.has_ended() if self._dispatcher else self._upcoming() is None
        if ended:
            self.close()
        return ended

    @property
    def exhausted(self) -> bool:
        """Whether the last `ask` found nothing new, and so gave a known genome again."""
        return self._exhausted

    def _upcoming(self) -> Batch | None:
        if self._asked is None:
            with CaughtSignals() as self._search.hold:
                self._asked = self._search.ask()
        return self._asked

    def ask(self) -> Any:
        """The genomes that need a score, a row each, over all runs; the same again until `tell`."""
        if self._dispatcher:
            if self._dispatcher.out:
                raise RuntimeError("ask() must wait until every genome from take() has been told")
            self._dispatcher.hand_back()
            self._next_id, self._dispatcher = self._dispatcher.next_id, None
        batch, self._exhausted = self._asked or self._upcoming(), False
        if batch is None:
            if (self._search.stopper.reasons != int(Reason.EXHAUSTED)).all():
                raise RuntimeError(f"the search is done: it {np.ravel(self.result.message)[0]}")
            batch, self._exhausted = self._a_known_genome(), True
        self._shown = True
        return self._read(batch.genomes, batch.rows)

    def _a_known_genome(self) -> Batch:
        first, record = np.zeros(1, np.int64), self._search.record
        population = self._search.optimizer.population(first)
        if np.isnan(record.best_score[0]):
            return Batch(population.genomes[0, population.best_first()[0, :1]], first)
        return Batch(record.best_genome[:1].copy(), first)

    def take(self, count: int) -> tuple[np.ndarray, Any]:
        """`count` more genomes, while others may still be out, and an id for each.

        Tell any of them, in any order, with `tell(scores, ids=ids)`. There are fewer only where
        the budget or the space has no more.
        """
        if self._shown:
            raise RuntimeError("take() must wait until the genomes from ask() have been told")
        if self._clock and self._search.record.evaluations.any():
            self._clock(self._search)
        self._asked = None
        self._dispatcher = self._dispatcher or Dispatcher(self._search, self._next_id)
        ids, batch = self._dispatcher.take(whole("count", count, 0, 2**24))
        return ids, self._read(batch.genomes, batch.rows)

    def tell(self, scores: Any, constraints: Any = None, *, ids: ArrayLike | None = None) -> None:
        """Takes a score for each genome of the last `ask`, or for each of `ids` from `take`.

        `scores` is what a vectorized fitness would return, or a list of what a fitness of one
        genome would. `constraints` goes with `constrained=True`. A list of arrays may hold rows or
        columns, and is refused if neither its lengths nor an earlier list show which. If the scores
        are refused, nothing has changed, and they can be told again.
        """
        if ids is not None:
            return self._tell_ids(scores, constraints, ids)
        if not self._shown:
            raise RuntimeError("tell() needs an ask() before it, or the ids= from take()")
        if self._asked is None:
            return self._tell_known(self._told(self._a_known_genome(), scores, constraints))
        search, told = self._search, self._told(self._asked, scores, constraints)
        with CaughtSignals() as search.hold:
            self._asked, self._shown = None, False
            search.tell(told)

    def _tell_known(self, scores: Scores) -> None:
        """Counts the evaluation, and gives the search one more generation to find something new."""
        search, record = self._search, self._search.record
        record.add_checks(self._a_known_genome(), scores)
        self._shown = False
        stopper, idle = search.stopper, search.stopper.reasons == int(Reason.EXHAUSTED)
        record.last_evaluated[idle] = np.maximum(
            record.generation[idle] - IDLE_LIMIT, record.last_evaluated[idle]
        )
        stopper.reasons[idle], stopper.running = 0, np.flatnonzero(idle)
        stopper.safe_generations = 0
        search.stop_used_up()

    def _tell_ids(self, scores: Any, constraints: Any, ids: ArrayLike) -> None:
        given, out = numeric_array("ids", ids), self._dispatcher.out if self._dispatcher else {}
        if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
            raise TypeError(f"ids must be the integers that take() gave, not {shown(ids)}")
        numbers: list[int] = given.ravel().tolist()
        if len(set(numbers)) < len(numbers):
            raise ValueError(f"ids names a genome twice: {shown(numbers)}")
        for number in numbers:
            if number not in out:
                raise ValueError(
                    f"the id {number} is not out: take() never gave it, or it has been told"
                )
        if self._dispatcher and numbers:
            batch = Batch.join([out[number] for number in numbers])
            told = self._told(
                batch,
                [scores] if given.ndim == 0 and not isinstance(scores, list) else scores,
                constraints,
            )
            self._dispatcher.tell(numbers, told)
            if self._call.file:
                self._call.file(self._search)

    @property
    def result(self) -> Result:
        """Where the search stands. Reading it evaluates nothing and draws nothing."""
        if not (self._search.record.evaluations.any() or self._search.stopper.reasons.any()):
            raise RuntimeError("there is no result before the first tell()")
        return self._result_of(self._search)

    def _result_of(self, search: Search) -> Result:
        outcome = outcome_of(search)
        if self._retesting:
            self._retesting.report(outcome)
        if self._exhausted:
            outcome.reasons[outcome.reasons == 0] = Reason.EXHAUSTED
        return result_of(search.setup, [outcome])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint, in place of any file there. Genomes from `take` stay out."""
        if self._call.file and self._call.file.path == os.path.abspath(path):
            return self._call.file.save(self._search)
        with contextlib.closing(CheckpointFile(os.path.abspath(path))) as file:
            file.save(self._search)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        space: Space | None = None,
        algorithm: Algorithm | None = None,
        **options: Any,
    ) -> Run:
        """Goes on from a checkpoint, with any keywords of `Run` that the file does not fix.

        A file holds no code and no stop rules. Give again any functions that the `Run` had, such as
        `constraints` or `repair`, and a space or algorithm that has Python objects in it. Without
        its constraints the result can be read, but `tell` refuses scores that lack their values.
        """
        saved = Saved(path)
        _refuse(options)
        names = ("direction", "runs", "objectives", "noisy", "islands")
        options = {name: rebuild(saved.header[name]) for name in names} | options
        defaults = {
            "algorithm": algorithm,
            "constrained": None,
            "tolerance": saved.header.get("tolerance", DEFAULTS["tolerance"]),
            "cache": bool(saved.section("cache")) or None,
        }
        direction, space = options.pop("direction"), space or rebuild(saved.header["space"])
        run = cls.__new__(cls)
        run._begin(Call(None, space, direction, DEFAULTS | defaults | options, loaded=saved))
        return run

    def close(self) -> None:
        """Saves the `checkpoint`, if there is one, and lets another search have the file."""
        file = self._call.file
        try:
            if file:
                self._search.observers.remove(file)
                file.save(self._search)
        finally:
            self._call.close()
            self._call.file = None

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        setup, spent = self._search.setup, int(self._search.record.evaluations.sum())
        return f"Run({setup.space!r}, {setup.method!r}, {spent:,} evaluations)"
