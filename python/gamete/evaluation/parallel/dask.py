"""Running tasks on a Dask cluster."""

import contextlib
import queue
import time
import uuid
from typing import Any

import distributed

from gamete.evaluation.parallel.pool import Lost, Pool, Reply, Resident


class _Plugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Reaches every worker once, later ones too. Scattered data would instead draw all the tasks
    to the one worker that holds it."""

    def __init__(self, resident: Resident) -> None:
        self.resident = resident


def _perform(call: bytes, name: str) -> Reply:
    reply: Reply = distributed.get_worker().plugins[name].resident(call)
    return reply


class Cluster(Pool):
    """Dask itself repeats a dead worker's tasks, a bounded number of times."""

    chunk_seconds = 0.1

    def __init__(self, resident: Resident, client: Any) -> None:
        resident.pickled()
        self._client, self._name = client, f"gamete-{uuid.uuid4().hex}"
        self._size, self._counted = 1, -1.0
        self._tickets: dict[Any, int] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        client.register_plugin(_Plugin(resident), name=self._name)

    @property
    def size(self) -> int:  # type: ignore[override]
        """An adaptive cluster grows and shrinks."""
        if time.monotonic() > self._counted + 0.5:
            self._check_client()
            self._size = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._size

    def _check_client(self) -> None:
        if self._client.status != "running":
            raise RuntimeError(
                "the Dask client was closed, or lost its scheduler, during the search"
            )

    def submit(self, calls: dict[int, bytes]) -> None:
        self._check_client()
        keys = [f"{self._name}-{ticket}" for ticket in calls]
        futures = self._client.map(_perform, list(calls.values()), key=keys, name=self._name)
        for ticket, future in zip(calls, futures):
            self._tickets[future] = ticket
            future.add_done_callback(self._done.put)

    def wait(self, seconds: float) -> list[tuple[int, Reply | Lost]]:
        futures = []
        with contextlib.suppress(queue.Empty):
            futures.append(self._done.get(timeout=seconds))
            while True:
                futures.append(self._done.get_nowait())
        self._check_client()
        futures = [future for future in futures if future in self._tickets]
        finished = [future for future in futures if future.status == "finished"]
        replies: dict[Any, Reply | Lost] = {}
        with contextlib.suppress(distributed.KilledWorker):
            replies.update(zip(finished, self._client.gather(finished)))
        return [(self._tickets.pop(f), replies.get(f) or _reply_of(f)) for f in futures]

    def withdraw(self) -> list[int]:
        return []

    def abandon(self) -> None:
        if self._tickets and self._client.status == "running":
            self._client.cancel(list(self._tickets))
        self._tickets.clear()

    def close(self) -> None:
        # The results are in, so a worker that dies just now must not cost them.
        with contextlib.suppress(Exception):
            self.abandon()
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)


def _reply_of(future: Any) -> Reply | Lost:
    try:
        reply: Reply = future.result()
    except distributed.KilledWorker:
        return Lost("the worker died")
    except Exception as error:
        return Reply(None, error)
    return reply
