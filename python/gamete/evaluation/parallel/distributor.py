"""Sharing genomes out to a pool in chunks, and dealing with errors, deaths and the deadline."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gamete.batches import Batch, Scores
from gamete.evaluation.functions import Functions, Salvage
from gamete.evaluation.parallel.pool import Lost, Pool, Reply, call_of
from gamete.evaluation.reading import Failure

ATTEMPTS = 4
# After an error or Ctrl-C, how long evaluations that are under way get to finish and be kept.
GRACE_SECONDS = 1.0
# Past the deadline, how long a search with no result at all waits for its first.
_SECONDS_FOR_A_FIRST = 5.0
_LONGEST_WAIT = 0.1


class OutOfTime(Exception):
    """The deadline passed while evaluations were out."""


Arrivals = list[tuple[np.ndarray, Scores]]


class Chunk(NamedTuple):
    places: np.ndarray  # In the batch, or the ids of an asynchronous search.
    batch: Batch
    arrivals: Arrivals  # Where its places and scores go.
    attempts: int = 1


def _score(resident: Any, genomes: np.ndarray) -> Reply:
    """On a worker: the scores of the first genomes, or of all, and the seconds that they took."""
    functions: Functions = resident.functions
    finished: list[Scores] = []
    began, failure = time.monotonic(), None
    try:
        batch = Batch(genomes.copy(), np.zeros(len(genomes), np.int64))
        finished.append(functions(batch, lambda _, scores: finished.append(scores)))
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        failure = as_error(error)
    return Reply((finished[0] if finished else None, time.monotonic() - began), failure)


def as_error(error: BaseException) -> BaseException:
    """`sys.exit()` in a worker must not end the caller's process as if all were well."""
    if not isinstance(error, SystemExit):
        return error
    replaced = RuntimeError(f"the fitness called sys.exit({error.code!r})")
    vars(replaced).update(vars(error))
    return replaced.with_traceback(error.__traceback__)


class Distributor:
    def __init__(self, pool: Pool, functions: Functions, vectorized: bool, singly: bool) -> None:
        """With `singly`, each genome is a task of its own, as a time limit for each needs."""
        self.pool, self._functions = pool, functions
        self._vectorized, self._singly = vectorized, singly
        self.tickets = itertools.count()
        self.out: dict[int, Chunk] = {}
        self.deadline = math.inf
        # In overtime, which is for the final check, only a long silence ends the wait.
        self.overtime = False
        self.seconds_each: float | None = None
        self._slowest, self._last_reply = 0.0, time.monotonic()

    def __call__(self, batch: Batch, salvage: Salvage | None) -> Scores:
        self._last_reply, unsent = time.monotonic(), np.arange(batch.count)
        arrivals: Arrivals = []
        counted = scored = 0
        try:
            while scored < batch.count:
                if len(unsent) and (
                    self.seconds_each is not None or scored + len(unsent) == batch.count
                ):
                    chunks, unsent = self._cut(unsent)
                    self.send(Chunk(places, batch.take(places), arrivals) for places in chunks)
                self.receive()
                scored += sum(len(places) for places, _ in arrivals[counted:])
                counted = len(arrivals)
        except BaseException as error:
            self.wind_down(salvage is not None and not isinstance(error, OutOfTime))
            if salvage and arrivals:
                places = np.sort(np.concatenate([places for places, _ in arrivals]))
                salvage(batch.take(places), Scores.arrange(arrivals))
            raise
        return Scores.arrange(arrivals)

    def _cut(self, places: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Chunks to send now, and what must wait until an evaluation's cost is known."""
        size = self.pool.size
        if self._singly or (self.seconds_each is None and not self._vectorized):
            count = len(places) if self._singly else max(2 * size, 64)
            return list(places[:count, None]), places[count:]
        each_worker = len(places) * (self.seconds_each or 0) / size
        count = size * max(1, math.ceil(each_worker / self.pool.chunk_seconds))
        count = min(count, size * (4 if self._vectorized else len(places)), len(places))
        return np.array_split(places, count), places[:0]

    def send(self, chunks: Iterable[Chunk]) -> None:
        new = {next(self.tickets): chunk for chunk in chunks}
        self.out.update(new)
        if new:
            self.pool.submit(
                {t: call_of(t, _score, chunk.batch.stored) for t, chunk in new.items()}
            )

    def wait(self) -> list[tuple[int, Reply | Lost]]:
        """The pool's next replies, if any come soon. It raises `OutOfTime` when it is too late."""
        deadline = self.deadline
        if self.overtime:
            deadline = max(deadline, self._last_reply + 1 + 2 * self._slowest)
        elif self.seconds_each is None:
            deadline += _SECONDS_FOR_A_FIRST
        if (left := deadline - time.monotonic()) <= 0:
            raise OutOfTime
        if replies := self.pool.wait(min(left, _LONGEST_WAIT)):
            self._last_reply = time.monotonic()
        return replies

    def receive(self) -> None:
        """Takes what has come back. It raises the first error, after taking in all."""
        errors = [self._take(ticket, reply) for ticket, reply in self.wait()]
        for error in filter(None, errors):
            raise error

    def _take(self, ticket: int, reply: Reply | Lost) -> BaseException | None:
        if (chunk := self.out.pop(ticket, None)) is None:
            return None
        if isinstance(reply, Lost):
            return self._recover(chunk, reply)
        scores, seconds = reply.value or (None, 0)
        if scores is not None:
            chunk.arrivals.append((chunk.places[: len(scores.values)], scores))
            each = seconds / len(scores.values)
            self._slowest = max(self._slowest, seconds)
            self.seconds_each = 0.7 * (self.seconds_each or each) + 0.3 * each
        if reply.error and "while evaluating" not in str(getattr(reply.error, "__notes__", "")):
            reply.error.add_note(f"while evaluating {self._functions.spell(chunk.batch)}")
        return reply.error

    def _recover(self, chunk: Chunk, lost: Lost) -> BaseException | None:
        """A death may be no genome's fault, and it is certainly not the fault of all in a chunk."""
        tolerant, count = bool(self._functions.tolerated), chunk.batch.count
        if count > 1:
            self.send(
                Chunk(chunk.places[[k]], chunk.batch.take([k]), chunk.arrivals, 2)
                for k in range(count)
            )
        elif tolerant:
            chunk.arrivals.append(
                (chunk.places, self._functions.reading.of_each([Failure(lost.text)]))
            )
        elif lost.timed_out:
            return TimeoutError(f"{lost.text}, on {self._functions.spell(chunk.batch)}")
        elif chunk.attempts < ATTEMPTS:
            self.send([chunk._replace(attempts=chunk.attempts + 1)])
        else:
            return RuntimeError(
                f"a worker died {ATTEMPTS} times on {self._functions.spell(chunk.batch)}; "
                f'the last time, {lost.text}. on_error="nan" counts this as a failed evaluation'
            )
        return None

    def wind_down(self, patient: bool) -> None:
        """Gives up what is out. If `patient`, what ends within a moment still arrives."""
        with contextlib.suppress(Exception):
            for ticket in self.pool.withdraw():
                self.out.pop(ticket, None)
            end = time.monotonic() + GRACE_SECONDS * patient
            while self.out:
                for ticket, reply in self.pool.wait(
                    max(0, min(end - time.monotonic(), _LONGEST_WAIT))
                ):
                    self._take(ticket, reply if isinstance(reply, Reply) else Reply())
                if time.monotonic() >= end:
                    break
            self.pool.abandon()
        self.out.clear()
