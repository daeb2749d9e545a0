"""Handing each island to a worker for a whole epoch, where evaluations are too quick for chunks."""

import contextlib
import time
from typing import NamedTuple

import numpy as np

from gamete.algorithms.islands import Archipelago
from gamete.batches import Batch, Columns, Scores
from gamete.call.observers import stopping_at
from gamete.evaluation.functions import Functions
from gamete.evaluation.ledger import Entries, Ledger
from gamete.evaluation.parallel.distributor import (
    GRACE_SECONDS,
    Distributor,
    as_error,
)
from gamete.evaluation.parallel.pool import Lost, Reply, call_of
from gamete.loop import Search
from gamete.options import Setup
from gamete.stopping import NEVER, Rules
from gamete.support.descriptions import describe, holds_code


def looks_ahead(setup: Setup) -> bool:
    """An island is bred twice, on its worker and at home, so its breeding must be gamete's own. It
    must not depend on other islands' evaluations, as with a cache, nor need each one watched."""
    options = setup.options
    watched = (
        options["timeout"] is not None or options["on_error"] == "nan" or options["asynchronous"]
    )
    own_code = options["repair"] is not None or holds_code(describe(setup.method))
    retested = setup.noisy and options["target"] is not None
    return setup.islands is not None and not (
        retested or watched or own_code or setup.cache or setup.preconditions
    )


class Contents(NamedTuple):
    """What stays on each worker."""

    functions: Functions
    island: Setup | None  # For a search of one island.


def _evolve_island(
    contents: Contents,
    row: int,
    state: Columns,
    known: Entries | None,
    generation: int,
    rules: Rules,
    seconds: float,
    constraints: tuple[bool, int],
) -> Reply:
    """On a worker: goes on from an island's state. Gives its evaluations and next generation."""
    assert contents.island
    assert contents.island.islands
    setup = contents.island.changed(
        rules=rules, constrained=constraints[0], constraints=constraints[1]
    )
    search, made = Search(setup, range(row, row + 1)), Ledger()
    search.optimizer.restore(state)
    search.record.generation[0] = generation
    search.finished.chunks = [known] if known else []
    search.observers.append(stopping_at(time.monotonic() + seconds))

    def keep(batch: Batch, scores: Scores) -> None:
        made.add(batch, scores, search.record.generation)

    whole_run = search.task._replace(first_run=row // contents.island.islands.count)
    evaluate = setup.evaluator(whole_run, search.record.generation, keep)
    try:
        while batch := search.ask():
            scores = evaluate(batch, None)
            keep(batch, scores)
            search.tell(scores)
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return Reply((made.entries(), 0), as_error(error))
    return Reply((made.entries(), int(search.record.generation[0])))


def _of_run(entries: Entries | None, run: int) -> Entries | None:
    """One run's, for a search that has no other."""
    if entries is None:
        return None
    batch, scores, generations = entries.take(np.flatnonzero(entries.batch.runs == run))
    return Entries(Batch(batch.stored, 0 * batch.runs), scores, generations)


class LookAhead:
    """An observer that hands each island to a worker for the rest of its epoch.

    The worker runs the same loop and returns its evaluations. The search at home then finds them
    among its finished ones, so nothing else changes. It pays where evaluations are so quick that
    sending out each generation would cost more than they do.
    """

    # The longest that a worker keeps its evaluations to itself.
    _SECONDS = GRACE_SECONDS / 2

    def __init__(self, distributor: Distributor) -> None:
        self._distributor, self._widest, self._broken = distributor, 1, False
        # By island: the first generation that it has not evaluated in advance.
        self._reached: dict[int, int] = {}

    def __call__(self, search: Search) -> None:
        runs, archipelago = search.stopper.review(), search.optimizer
        assert isinstance(archipelago, Archipelago)
        made = search.record.generation
        if (
            self._broken
            or not len(runs)
            or self._has_next(archipelago.rows_of(runs), made, archipelago.count)
        ):
            return
        archipelago.ask(runs)  # Migrants move first.
        self._widest = max(
            self._widest, int(np.bincount(archipelago.asked.runs, minlength=1).max())
        )
        rows = archipelago.rows_of(runs)
        if generations := self._generations(search, runs, len(rows)):
            self._hand_out(search, archipelago, rows, generations)

    def _has_next(self, rows: np.ndarray, made: np.ndarray, count: int) -> bool:
        return all(self._reached.get(row, 0) > made[row // count] for row in rows.tolist())

    def _generations(self, search: Search, runs: np.ndarray, islands: int) -> int:
        """How far to go: never past the epoch, nor near a limit that could end a run within it."""
        seconds = (self._distributor.seconds_each or 0) * self._widest
        if seconds > self._SECONDS / (2 if islands >= self._distributor.pool.size else 25):
            return 0
        rules, made = search.stopper.rules, search.record.generation[runs]
        left = rules.evaluations - int(search.record.evaluations[runs].max())
        affordable = left // (2 * self._widest * islands // len(runs))
        in_epoch = int(search.optimizer.state["left"][runs].min())
        generations = min(in_epoch, affordable, rules.generations + 1 - int(made.max()))
        return generations if generations > 1 else 0

    def _hand_out(
        self, search: Search, archipelago: Archipelago, rows: np.ndarray, generations: int
    ) -> None:
        distributor, count, state = self._distributor, archipelago.count, archipelago.each.save()
        rules = search.stopper.rules
        calls, islands, known = {}, {}, search.finished.drop_before(search.record.generation)
        for row in rows.tolist():
            run = row // count
            generation, ticket = int(search.record.generation[run]), next(distributor.tickets)
            share = rules.evaluations
            if share < NEVER:
                share = (share - int(search.record.evaluations[run])) // count
            islands[ticket] = row
            calls[ticket] = call_of(
                ticket,
                _evolve_island,
                search.task.first_run * count + row,
                {name: array[row : row + 1] for name, array in state.items()},
                _of_run(known, run),
                generation,
                Rules(generation + generations - 1, share, idle=NEVER),
                min(self._SECONDS, distributor.deadline - time.monotonic()),
                (search.constrained, search.constraints),
            )
        distributor.pool.submit(calls)
        try:
            while islands:
                replies = distributor.wait()
                for error in filter(
                    None, [self._take(search, islands, *reply) for reply in replies]
                ):
                    raise error
        except BaseException:
            end = time.monotonic() + GRACE_SECONDS
            with contextlib.suppress(Exception):
                for ticket in distributor.pool.withdraw():
                    islands.pop(ticket, None)
                while islands and time.monotonic() < end:
                    for reply in distributor.pool.wait(0.05):
                        self._take(search, islands, *reply)
                distributor.pool.abandon()
            raise

    def _take(
        self, search: Search, islands: dict[int, int], ticket: int, reply: Reply | Lost
    ) -> BaseException | None:
        if (row := islands.pop(ticket, None)) is None:
            return None
        if isinstance(reply, Lost):
            self._broken = True  # Chunks lose less to a death, and find the genome to blame.
            return None
        entries, self._reached[row] = reply.value or (None, 0)
        if entries:
            assert search.setup.islands
            runs = np.full(entries.batch.count, row // search.setup.islands.count)
            batch = Batch(entries.batch.stored, runs, part=entries.batch.part)
            search.finished.chunks.append(Entries(batch, entries.scores, entries.generations))
        return reply.error
