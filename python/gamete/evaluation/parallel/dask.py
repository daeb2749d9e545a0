"""Running calls on a Dask cluster: as tasks, or past the scheduler if they are short."""

import collections
import contextlib
import math
import pickle
import queue
import time
import uuid
from collections.abc import Iterable
from typing import Any

import distributed

from gamete.evaluation.parallel.dask_lines import Line, News, Plugin
from gamete.evaluation.parallel.pool import Lost, Pool, Reply, Resident

# With more work than this for each thread, tasks cost little, and an adaptive cluster must see it.
_SHORT_SECONDS = 1.0


def _perform(call: bytes, name: str) -> tuple[Reply, float]:
    plugin: Plugin = distributed.get_worker().plugins[name]
    return plugin.perform(call)


async def _stay(name: str) -> None:
    """A task that takes no thread. Without it the cluster would seem idle, and might shut down."""
    worker = distributed.get_worker()
    if plugin := worker.plugins.get(name):
        # `secede()` would replace a thread, and with it that thread's copy of the fitness.
        event = distributed.worker_state_machine.SecedeEvent
        worker.handle_stimulus(event(key=f"{name}-stay", compute_duration=0, stimulus_id=name))
        await plugin.no_line.wait()


class Cluster(Pool):
    """Whatever a line fails to do becomes a task. Dask itself repeats a dead worker's tasks, a
    bounded number of times."""

    chunk_seconds = 0.1

    def __init__(self, resident: Resident, client: Any) -> None:
        resident.pickled()
        self._client, self._name = client, f"gamete-{uuid.uuid4().hex}"
        self._threads: dict[str, int] = {}
        self._counted = -math.inf
        self._tickets: dict[Any, int] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()  # Futures and news.
        self._seconds_each: float | None = None
        self._lines: dict[str, Line] = {}
        self._tasks_until = math.inf if client.direct_to_workers is False else -math.inf
        self._pause = 0.5  # Of the lines, when a call is turned down. It doubles each time.
        self._staying: Any = None
        # The calls that are not tasks, and those of them that wait for a thread.
        self._calls: dict[int, bytes] = {}
        self._queue: collections.deque[int] = collections.deque()
        client.register_plugin(Plugin(resident, self._name), name=self._name)

    @property
    def size(self) -> int:  # type: ignore[override]
        self._count_threads()
        return max(1, sum(self._threads.values()))

    def _count_threads(self) -> None:
        """An adaptive cluster grows and shrinks."""
        if time.monotonic() > self._counted + 0.5:
            self._check_client()
            self._threads, self._counted = self._client.nthreads(), time.monotonic()
            # A machine that loses power does not close its connections.
            for address in self._lines.keys() - self._threads.keys():
                self._lines[address].close()

    def _check_client(self) -> None:
        if self._client.status != "running":
            raise RuntimeError(
                "the Dask client was closed, or lost its scheduler, during the search"
            )

    def submit(self, calls: dict[int, bytes]) -> None:
        self._check_client()
        if not (self._suits_lines(len(calls)) and self._open_lines()):
            return self._submit_tasks(calls)
        self._calls.update(calls)
        self._queue.extend(calls)
        self._hand_out()
        if self._staying is None:
            self._staying = self._client.submit(_stay, self._name, key=f"{self._name}-stay")

    def _suits_lines(self, count: int) -> bool:
        if self._seconds_each is None or time.monotonic() < self._tasks_until:
            return False
        rounds = math.ceil((count + len(self._calls) + len(self._tickets)) / self.size)
        return rounds * self._seconds_each < _SHORT_SECONDS

    def _open_lines(self) -> bool:
        """Returns whether every worker has answered yet."""
        for address, threads in self._threads.items():
            if address not in self._lines:
                self._lines[address] = Line(
                    self._client, address, self._name, threads, self._done.put
                )
        return bool(self._lines) and all(line.ready for line in self._lines.values())

    def _hand_out(self) -> None:
        """Only to free threads, so that no call waits behind a slow one, and evenly, as the threads
        of a worker share the GIL."""
        if not self._queue:
            return
        lines = [line for line in self._lines.values() if line.ready and line.room]
        shares: dict[Line, list[tuple[int, bytes]]] = {line: [] for line in lines}
        places = [(busy, line) for line in lines for busy in range(len(line.out), line.threads)]
        for _, line in sorted(places, key=lambda place: place[0])[: len(self._queue)]:
            ticket = self._queue.popleft()
            shares[line].append((ticket, self._calls[ticket]))
        for line, calls in shares.items():
            if calls:
                line.send(calls)

    def _submit_tasks(self, calls: dict[int, bytes]) -> None:
        keys = [f"{self._name}-{ticket}" for ticket in calls]
        futures = self._client.map(_perform, list(calls.values()), key=keys, name=self._name)
        for ticket, future in zip(calls, futures):
            self._tickets[future] = ticket
            future.add_done_callback(self._done.put)

    def _fall_back(self, tickets: Iterable[int], seconds: float) -> None:
        """Makes tasks of these calls, of those that wait, and of all for some time."""
        self._tasks_until = max(self._tasks_until, time.monotonic() + seconds)
        calls = {t: self._calls.pop(t) for t in (*tickets, *self._queue) if t in self._calls}
        self._queue.clear()
        if calls:
            self._submit_tasks(calls)

    def wait(self, seconds: float) -> list[tuple[int, Reply | Lost]]:
        if self._calls:
            self._count_threads()
        done = []
        with contextlib.suppress(queue.Empty):
            done.append(self._done.get(timeout=seconds))
            while True:
                done.append(self._done.get_nowait())
        self._check_client()
        ended = [each for news in done if isinstance(news, News) for each in self._read(news)]
        self._hand_out()
        futures = [each for each in done if not isinstance(each, News) and each in self._tickets]
        return ended + self._gather(futures)

    def _read(self, news: News) -> list[tuple[int, Reply | Lost]]:
        line, answers = news
        if answers is None:
            # Workers that come and go, or are out of reach, are best left to the scheduler.
            line.ready = False
            self._fall_back(line.out, math.inf)
            return []
        line.out.difference_update(ticket for ticket, _ in answers)
        if refused := [ticket for ticket, answer in answers if answer is None]:
            self._pause *= 2 if time.monotonic() > self._tasks_until else 1
            self._fall_back(refused, self._pause)
        return [
            (ticket, self._timed(*_unpickled(answer)))
            for ticket, answer in answers
            if answer and self._calls.pop(ticket, None)
        ]

    def _gather(self, futures: list[Any]) -> list[tuple[int, Reply | Lost]]:
        results: dict[Any, tuple[Reply, float]] = {}
        if finished := [future for future in futures if future.status == "finished"]:
            with contextlib.suppress(distributed.KilledWorker):
                results.update(zip(finished, self._client.gather(finished)))
        return [
            (self._tickets.pop(future), self._timed(*(results.get(future) or _result_of(future))))
            for future in futures
        ]

    def _timed(self, reply: Reply | Lost, seconds: float | None) -> Reply | Lost:
        if seconds is not None:
            self._seconds_each = 0.9 * (self._seconds_each or seconds) + 0.1 * seconds
        return reply

    def withdraw(self) -> list[int]:
        tickets = list(self._queue)
        self._queue.clear()
        for ticket in tickets:
            del self._calls[ticket]
        return tickets

    def abandon(self) -> None:
        self._queue.clear()
        self._calls.clear()
        if self._tickets and self._client.status == "running":
            self._client.cancel(list(self._tickets))
        self._tickets.clear()

    def close(self) -> None:
        # The results are in, so a worker that dies just now must not cost them.
        with contextlib.suppress(Exception):
            for line in self._lines.values():
                line.close()
            self._staying = None
            self.abandon()
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)


def _unpickled(answer: bytes) -> tuple[Reply, float | None]:
    try:
        result: tuple[Reply, float] = pickle.loads(answer)
    except Exception as error:
        return Reply(None, error), None
    return result


def _result_of(future: Any) -> tuple[Reply | Lost, float | None]:
    try:
        result: tuple[Reply, float] = future.result()
    except distributed.KilledWorker:
        return Lost("the worker died"), None
    except Exception as error:
        return Reply(None, error), None
    return result
