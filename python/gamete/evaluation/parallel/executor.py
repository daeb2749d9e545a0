"""Running tasks on the user's `concurrent.futures.Executor`."""

import contextlib
import queue
from concurrent.futures import BrokenExecutor, Executor
from typing import Any

from gamete.evaluation.parallel.pool import Lost, Pool, Reply, Resident
from gamete.support.machine import processors


class Borrowed(Pool):
    def __init__(self, resident: Resident, executor: Executor) -> None:
        self._resident, self._executor = resident, executor
        self.size = getattr(executor, "_max_workers", None) or processors()
        self._tickets: dict[Any, int] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def submit(self, calls: dict[int, bytes]) -> None:
        for ticket, call in calls.items():
            try:
                future = self._executor.submit(self._resident, call)
            except RuntimeError as error:
                raise RuntimeError(f"the executor is shut down or broken: {error}") from error
            self._tickets[future] = ticket
            future.add_done_callback(self._done.put)

    def wait(self, seconds: float) -> list[tuple[int, Reply | Lost]]:
        futures = []
        with contextlib.suppress(queue.Empty):
            futures.append(self._done.get(timeout=seconds))
            while True:
                futures.append(self._done.get_nowait())
        tickets = {
            future: self._tickets.pop(future) for future in futures if future in self._tickets
        }
        return [(ticket, _reply_of(future)) for future, ticket in tickets.items()]

    def withdraw(self) -> list[int]:
        return [self._tickets.pop(future) for future in list(self._tickets) if future.cancel()]


def _reply_of(future: Any) -> Reply | Lost:
    if future.cancelled():
        return Reply(None, RuntimeError("the executor was shut down during the search"))
    if (error := future.exception()) is None:
        reply: Reply = future.result()
        return reply
    if type(error).__name__ == "KilledWorker":  # From Dask's own executor.
        return Lost("the worker died")
    if isinstance(error, BrokenExecutor):
        error = RuntimeError(
            f"a worker died, and the executor cannot replace it as workers= does: {error}"
        )
    return Reply(None, error)
