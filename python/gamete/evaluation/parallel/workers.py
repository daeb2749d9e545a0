"""Worker processes on this machine. Each can be killed and replaced without troubling the rest."""

import collections
import contextlib
import io
import math
import os
import signal
import sys
import threading
import time
import uuid
from multiprocessing import connection
from typing import Any

import psutil
from loky.backend.context import get_context

from gamete.evaluation.parallel.pool import Lost, Pool, Reply, Resident
from gamete.support.machine import processors

_THREAD_LIMITS = (
    "GAMETE_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS BLIS_NUM_THREADS "
    "VECLIB_MAXIMUM_THREADS NUMEXPR_NUM_THREADS NUMBA_NUM_THREADS"
)
_MARK = "GAMETE_WORKER"
_FAILED_STARTS = 4
# How long idle workers get to leave by themselves, which flushes and closes their files.
_SECONDS_TO_LEAVE = 5


def _kill_family(pid: int) -> None:
    """The process's descendants, then its group, which also holds those that it has orphaned."""
    family = []
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(pid).children(recursive=True)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _kill_marked(mark: str) -> None:
    """Finds by their environment the orphans that have left a dead worker's group."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get(_MARK) == mark:
                process.kill()


def _leave_with(parent: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    _kill_family(os.getpid())
    os._exit(1)


def _serve(pipe: Any, resident: Resident, parent: int) -> None:
    """A worker's life. Its first reply says that it is ready, or why it is not."""
    if sys.platform != "win32":
        os.setsid()  # A group of its own, which Ctrl-C does not reach, to be killed whole.
    threading.Thread(target=_leave_with, args=[psutil.Process(parent)], daemon=True).start()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        resident.open()
        pipe.send(Reply())
    except Exception as error:
        return pipe.send(Reply(None, error))  # type: ignore[no-any-return]
    try:
        while call := pipe.recv_bytes():
            pipe.send(resident(call))
    except EOFError, OSError:  # The parent has gone.
        _kill_family(os.getpid())


class _Worker:
    def __init__(self, resident: Resident, environment: dict[str, str]) -> None:
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self._mark = uuid.uuid4().hex
        self.process = context.Process(
            target=_serve,
            args=(theirs, resident, os.getpid()),
            env=environment | {_MARK: self._mark},
        )
        self.process.start()
        theirs.close()
        self.ready, self.deadline = False, math.inf
        self.ticket: int | None = None

    def kill(self) -> str:
        """Returns how the process ended."""
        _kill_family(self.process.pid)
        if self.process.is_alive():
            with contextlib.suppress(psutil.Error):
                psutil.Process(self.process.pid).kill()
        self.process.join()
        self.pipe.close()
        if code := self.process.exitcode:
            _kill_marked(self._mark)
        return (signal.strsignal(-code) or f"signal {-code}") if code < 0 else f"exit status {code}"


class Workers(Pool):
    def __init__(self, resident: Resident, size: int, timeout: float | None) -> None:
        resident.pickled()
        self._resident, self.size, self._timeout = resident, size, timeout or math.inf
        # The other limits would override OMP_NUM_THREADS, so they follow it where it is set.
        share = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        share = share if share.isdecimal() and int(share) else str(max(1, processors() // size))
        self._environment = {
            name: share for name in _THREAD_LIMITS.split() if name not in os.environ
        }
        self._workers: list[_Worker] = []
        self._queue: collections.deque[tuple[int, bytes]] = collections.deque()
        self._failed_starts = 0

    def submit(self, calls: dict[int, bytes]) -> None:
        # A lone call is mostly a second try, whose outcome may make the others needless.
        (self._queue.extendleft if len(calls) == 1 else self._queue.extend)(calls.items())
        self._hand_out()

    def _hand_out(self) -> None:
        for worker in self._workers:
            if self._queue and worker.ready and worker.ticket is None:
                # If the worker has died while idle, `wait` finds out, and the call stays queued.
                with contextlib.suppress(OSError):
                    worker.pipe.send_bytes(self._queue[0][1])
                    worker.ticket, worker.deadline = (
                        self._queue.popleft()[0],
                        time.monotonic() + self._timeout,
                    )
        while self._queue and len(self._workers) < self.size:
            self._workers.append(_Worker(self._resident, self._environment))

    def wait(self, seconds: float) -> list[tuple[int, Reply | Lost]]:
        first_deadline = min((worker.deadline for worker in self._workers), default=math.inf)
        seconds = max(0, min(seconds, first_deadline - time.monotonic()))
        readable = connection.wait([worker.pipe for worker in self._workers], seconds)
        ended = []
        for worker in list(self._workers):
            ticket, reply = worker.ticket, None
            if worker.pipe in readable:
                reply = self._read(worker)
            elif time.monotonic() >= worker.deadline and not worker.pipe.poll():
                self._remove(worker)
                reply = Lost(f"the evaluation took longer than timeout={self._timeout:g} s", True)
            elif not (readable or worker.process.is_alive() or worker.pipe.poll()):
                reply = self._bury(worker)  # A child that it forked holds the pipe open.
            if ticket is not None and reply is not None:
                ended.append((ticket, reply))
        self._hand_out()
        return ended

    def _read(self, worker: _Worker) -> Reply | Lost:
        try:
            reply: Reply = worker.pipe.recv()
        except EOFError, OSError:
            worker.process.join(1)
            return self._bury(worker)
        if not worker.ready and reply.error:
            raise reply.error
        worker.ready, worker.ticket, worker.deadline = True, None, math.inf
        self._failed_starts = 0
        return reply

    def _bury(self, worker: _Worker) -> Lost:
        cause = self._remove(worker)
        self._failed_starts += not worker.ready
        if self._failed_starts >= _FAILED_STARTS:
            raise RuntimeError(f"workers die while they start ({cause})")
        return Lost(f"the worker died ({cause})")

    def _remove(self, worker: _Worker) -> str:
        self._workers.remove(worker)
        return worker.kill()

    def withdraw(self) -> list[int]:
        tickets = [ticket for ticket, _ in self._queue]
        self._queue.clear()
        return tickets

    def abandon(self) -> None:
        self.withdraw()
        for worker in [worker for worker in self._workers if worker.ticket is not None]:
            self._remove(worker)

    def close(self) -> None:
        try:
            self.abandon()
            idle = [worker for worker in self._workers if worker.ready]
            for worker in idle:
                with contextlib.suppress(OSError):
                    worker.pipe.send_bytes(b"")
            deadline = time.monotonic() + _SECONDS_TO_LEAVE
            for worker in idle:
                worker.process.join(max(0.001, deadline - time.monotonic()))
        finally:
            while self._workers:
                self._remove(self._workers[-1])
