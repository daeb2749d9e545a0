"""A connection straight to a Dask worker, for calls too short to be worth the scheduler's time."""

import asyncio
import contextlib
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

import distributed
from distributed.comm import connect
from distributed.utils import set_thread_state

from gamete.evaluation.parallel.pool import Reply, Resident

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_THREAD = 1.0
_SECONDS_HELD = 0.005

# A ticket and its pickled result, or None if the call was turned down.
type Answer = tuple[int, bytes | None]


class Plugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Reaches every worker once, later ones too. Scattered data would instead draw all the tasks
    to the one worker that holds it."""

    def __init__(self, resident: Resident, name: str) -> None:
        self.resident, self.name = resident, name

    def setup(self, worker: Any) -> None:
        self.worker, self.no_line = worker, asyncio.Event()
        self.no_line.set()
        worker.handlers[self.name] = self._serve

    def teardown(self, worker: Any) -> None:
        worker.handlers.pop(self.name, None)
        self.no_line.set()

    def perform(self, call: bytes) -> tuple[Reply, float]:
        began = time.monotonic()
        return self.resident(call), time.monotonic() - began

    async def _serve(self, comm: Any) -> None:
        self.no_line.clear()
        try:
            with contextlib.suppress(Exception), contextlib.closing(_Server(self)) as server:
                await comm.write(self.name)
                await _exchange(comm, server.outbox, server.begin)
        finally:
            comm.abort()
            self.no_line.set()


class _Server:
    """The worker's end of a line. The calls run on the threads that run the worker's tasks."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin, self._worker = plugin, plugin.worker
        # What `get_worker` reads. If a release of Dask lacks it, no line opens.
        self._current_worker = distributed.worker._worker_cvar
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._held: list[Answer] = []
        self.outbox: asyncio.Queue[Answer] = asyncio.Queue()
        self._begun: dict[int, Future[None]] = {}
        self._patrol({})

    def _patrol(self, older: dict[int, Future[None]]) -> None:
        """Turns down the calls that have found no thread since the last time."""
        for ticket, future in older.items():
            if future.cancel():
                self.outbox.put_nowait((ticket, None))
        self._begun = {t: future for t, future in self._begun.items() if not future.done()}
        self._timer = self._loop.call_later(_SECONDS_FOR_A_THREAD, self._patrol, {**self._begun})

    def begin(self, calls: list[tuple[int, bytes]]) -> None:
        group, free = {ticket for ticket, _ in calls}, self._is_free()
        for ticket, call in calls:
            if free:
                self._begun[ticket] = self._worker.executor.submit(self._run, ticket, call, group)
            else:
                self.outbox.put_nowait((ticket, None))

    def _is_free(self) -> bool:
        """Only the scheduler can share a worker fairly with other people's tasks."""
        return self._worker.status.name == "running" and all(
            str(task.key).startswith(self._plugin.name) for task in self._worker.state.executing
        )

    def _run(self, ticket: int, call: bytes, group: set[int]) -> None:
        answer, state = None, self._worker.execution_state
        try:
            # As in a task, the fitness may use `get_worker` and `worker_client`.
            with (
                self._current_worker.set(self._worker),
                set_thread_state(
                    execution_state=state, key=f"{self._plugin.name}-line", start_time=time.time()
                ),
            ):
                answer = pickle.dumps(self._plugin.perform(call))
        finally:
            self._hold((ticket, answer), group)

    def _hold(self, answer: Answer, group: set[int]) -> None:
        """Calls that came together mostly end together, and then one message does for all."""
        with self._lock:
            self._held.append(answer)
            group.discard(answer[0])
            first, last = len(self._held) == 1, not group
        if last:
            self._loop.call_soon_threadsafe(self._release)
        elif first:
            self._loop.call_soon_threadsafe(self._loop.call_later, _SECONDS_HELD, self._release)

    def _release(self) -> None:
        with self._lock:
            answers, self._held = self._held, []
        for answer in answers:
            self.outbox.put_nowait(answer)

    def close(self) -> None:
        self._timer.cancel()
        for future in self._begun.values():
            future.cancel()


async def _exchange(comm: Any, outbox: asyncio.Queue[Any], take: Callable[[Any], None]) -> None:
    """Writes and reads until either fails. What has piled up goes as one message."""
    async with asyncio.TaskGroup() as group:

        async def read() -> None:
            while True:
                take(await comm.read())

        group.create_task(read())
        while True:
            first = await outbox.get()
            await comm.write([first, *(outbox.get_nowait() for _ in range(outbox.qsize()))])


class News(NamedTuple):
    """What a worker has answered, or None if its line has broken."""

    line: Line
    answers: list[Answer] | None


class Line:
    """The client's end. It connects in the background, as a firewall may be in the way."""

    def __init__(
        self, client: Any, address: str, name: str, threads: int, tell: Callable[[News], None]
    ) -> None:
        self.threads, self.ready = threads, False
        self.out: set[int] = set()
        self._loop, self._tell = client.loop.asyncio_loop, tell
        self._outbox: asyncio.Queue[Any] = asyncio.Queue()
        self._running = asyncio.run_coroutine_threadsafe(
            self._run(address, name, client.connection_args), self._loop
        )

    async def _run(self, address: str, name: str, security: dict[str, Any]) -> None:
        try:
            with contextlib.suppress(Exception), contextlib.ExitStack() as stack:
                async with asyncio.timeout(_SECONDS_TO_CONNECT):
                    comm = await connect(address, **security)
                    stack.callback(comm.abort)
                    await comm.write({"op": name, "reply": False})
                    self.ready = await comm.read() == name
                if self.ready:
                    await _exchange(comm, self._outbox, lambda got: self._tell(News(self, got)))
        finally:
            self._tell(News(self, None))

    @property
    def room(self) -> int:
        return self.threads - len(self.out)

    def send(self, calls: list[tuple[int, bytes]]) -> None:
        self.out.update(ticket for ticket, _ in calls)
        self._loop.call_soon_threadsafe(self._post, calls)

    def _post(self, calls: list[tuple[int, bytes]]) -> None:
        for call in calls:
            self._outbox.put_nowait(call)

    def close(self) -> None:
        self._running.cancel()
