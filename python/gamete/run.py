"""Ask and tell, for callers who keep the loop."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Never

import numpy as np

from gamete.algorithms.base import Algorithm
from gamete.algorithms.islands import Islands
from gamete.api import DEFAULTS, Function
from gamete.batches import Batch, Scores
from gamete.call.asynchronous import Dispatcher
from gamete.call.call import Call
from gamete.call.noisy_estimate import NoisyEstimate
from gamete.call.observers import calling_back, stopping_at
from gamete.call.outcome import outcome_of
from gamete.call.report import result_of
from gamete.evaluation.told import Told
from gamete.loop import Search
from gamete.result import Result
from gamete.spaces import Space
from gamete.stopping import IDLE_LIMIT, Reason
from gamete.support.checks import flag, numeric_array, shown, whole
from gamete.support.interrupts import CaughtSignals
from gamete.support.keywords import refuse_unknown

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gamete.checkpoint.file import Saved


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
        for name in unknown.keys() & DEFAULTS:
            raise TypeError(f"a Run takes no {name}=, since its caller runs the fitness")
        refuse_unknown(unknown, [*given, "direction", "constrained"])
        options = DEFAULTS | given | {"constrained": flag("constrained", constrained)}
        self._begin(Call(None, space, direction, options))

    def _begin(self, call: Call) -> None:
        setup, options = call.setup, call.setup.options
        self._call, self._read = call, setup.space.reader(setup.backend)
        with contextlib.ExitStack() as on_error:
            on_error.callback(call.close)
            search = self._search = Search(setup, range(setup.runs or 1))
            self._told = Told(setup.functions, options["constrained"])
            self._estimate = (
                NoisyEstimate(search) if setup.noisy and setup.objectives.count == 1 else None
            )
            self._dispatcher: Dispatcher | None = None
            self._asked: Batch | None = None
            self._copies: Batch | None = None
            self._shown = self._exhausted = False
            if call.saved:
                self._restore(call.saved)
            search.observers += filter(
                None, (self._estimate, call.file, call.progress_bar("best {:.8g}".format, None))
            )
            if options["callback"] is not None:
                search.observers.append(calling_back(options["callback"], self._result_of))
            if options["seconds"] is not None:
                search.observers.append(stopping_at(time.monotonic() + options["seconds"]))
            on_error.pop_all()

    def _restore(self, saved: Saved) -> None:
        from gamete.checkpoint import resuming

        resuming.restore(saved, self._search)
        resuming.warn_of_lost_state(saved, self._search)
        self._search.stop_used_up()
        with saved.reading():
            if self._estimate and saved.section("estimate"):
                self._estimate.restore(saved.section("estimate"))
            if saved.section("dispatcher"):
                self._dispatcher = Dispatcher(self._search)
                self._dispatcher.restore(
                    resuming.attachment(saved, self._search, "dispatcher"), True
                )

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
            if self._asked and self._estimate:
                self._copies = self._estimate.copies(self._asked)
        return self._asked

    def ask(self) -> Any:
        """The genomes that need a score, a row each, over all runs; the same again until `tell`."""
        if self._dispatcher:
            if self._dispatcher.out:
                raise RuntimeError("ask() must wait until every genome from take() has been told")
            self._dispatcher.flush()
            self._dispatcher = None
            del self._search.attachments["dispatcher"]
        batch, self._exhausted = self._asked or self._upcoming(), False
        if batch is None:
            if (self._search.stopper.reasons != int(Reason.EXHAUSTED)).all():
                raise RuntimeError(f"the search is done: it {np.ravel(self.result.message)[0]}")
            batch, self._exhausted = self._a_known_genome(), True
        elif self._copies:
            batch = Batch.join([batch, self._copies])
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
        self._asked = None
        self._dispatcher = self._dispatcher or Dispatcher(self._search)
        ids, batch = self._dispatcher.take(whole("count", count, 0, 2**24))
        return ids, self._read(batch.genomes, batch.rows)

    def tell(self, scores: Any, constraints: Any = None, *, ids: ArrayLike | None = None) -> None:
        """Takes a score for each genome of the last `ask`, or for each of `ids` from `take`.

        `scores` is what a vectorized fitness would return, or a list of what a fitness of one
        genome would. `constraints` goes with `constrained=True`. If the scores are refused, nothing
        has changed, and they can be told again.
        """
        if ids is not None:
            return self._tell_ids(scores, constraints, ids)
        if not self._shown:
            raise RuntimeError("tell() needs an ask() before it, or the ids= from take()")
        if self._asked is None:
            return self._tell_known(self._told(self._a_known_genome(), scores, constraints))
        search, asked, copies = self._search, self._asked, self._copies
        told = self._told(Batch.join([asked, copies]) if copies else asked, scores, constraints)
        with CaughtSignals() as search.hold:
            self._asked, self._shown = None, False
            if copies and self._estimate:
                self._estimate.add(copies, told.take(slice(asked.count, None)))
                told = told.take(slice(asked.count))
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
        stopper.quiet = 0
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

    @property
    def result(self) -> Result:
        """Where the search stands. Reading it evaluates nothing and draws nothing."""
        if not (self._search.record.evaluations.any() or self._search.stopper.reasons.any()):
            raise RuntimeError("there is no result before the first tell()")
        return self._result_of(self._search)

    def _result_of(self, search: Search) -> Result:
        outcome = outcome_of(search)
        if self._estimate:
            self._estimate.report(outcome)
        if self._exhausted:
            outcome.reasons[outcome.reasons == 0] = Reason.EXHAUSTED
        return result_of(search.setup, [outcome])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint, in place of any file there. Genomes from `take` stay out."""
        from gamete.checkpoint.file import CheckpointFile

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

        A file holds no code, so give the space or the algorithm again if it has Python objects in
        it, and `repair` if there was one.
        """
        from gamete.checkpoint.file import Saved
        from gamete.support.descriptions import rebuild

        saved = Saved(path)
        refuse_unknown(options, [*DEFAULTS, "direction", "constrained"])
        names = ("direction", "runs", "objectives", "noisy", "islands")
        options = {name: rebuild(saved.header[name]) for name in names} | options
        defaults = {
            "algorithm": algorithm,
            "constrained": None,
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
