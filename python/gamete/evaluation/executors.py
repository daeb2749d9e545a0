"""Running tasks elsewhere: on loky's processes, any Executor, or a Dask cluster."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, wait
from typing import Any

import cloudpickle

from gamete.checks import shown, whole
from gamete.machine import processors

ATTEMPTS = 4
_THREAD_LIMITS = (
    "GAMETE_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS BLIS_NUM_THREADS "
    "VECLIB_MAXIMUM_THREADS NUMEXPR_NUM_THREADS NUMBA_NUM_THREADS"
)
# In a worker process: the task that it was started for.
_resident: list[Callable[..., Any]] = []


class Pool:
    """Calls one `task` on many tuples of arguments. Results come in order."""

    size: int

    def _submit(self, arguments: tuple[Any, ...]) -> Any:
        raise NotImplementedError

    def _finished(self, futures: list[Any]) -> Iterator[Any]:
        """As they end, so that an error need not wait for the rest."""
        done, running = wait(futures, return_when=FIRST_EXCEPTION)
        yield from done
        yield from running

    def _recover(self, error: BaseException) -> bool:
        """Whether the error was a worker's death, after which the pool can go on."""
        return False

    def close(self) -> None:
        pass

    def map(self, work: Sequence[tuple[Any, ...]]) -> list[Any]:
        results: dict[int, Any] = {}
        failed_attempts = 0
        while len(results) < len(work):
            futures: dict[Any, int] = {}
            before = len(results)
            try:
                for index, arguments in enumerate(work):
                    if index not in results:
                        futures[self._submit(arguments)] = index
                for future in self._finished(list(futures)):
                    results[futures[future]] = future.result()
            except BaseException as error:
                for future, index in futures.items():
                    if not future.done():
                        future.cancel()
                    elif not future.cancelled() and future.exception() is None:
                        results[index] = future.result()
                if not self._recover(error):
                    raise
                failed_attempts = 1 if len(results) > before else failed_attempts + 1
                if failed_attempts == ATTEMPTS:
                    raise RuntimeError(
                        f"a worker died {ATTEMPTS} times on the same genomes; "
                        "the fitness may be crashing, or running out of memory"
                    ) from error
        return [results[index] for index in range(len(work))]


def _pickled(task: Callable[..., Any]) -> bytes:
    try:
        data: bytes = cloudpickle.dumps(task)
    except Exception as error:
        raise TypeError(f"the fitness cannot be sent to another process: {error}") from error
    return data


def _settle_in(data: bytes, parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    _resident.append(_Parcel.opened(data))
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _call_resident(*arguments: Any) -> Any:
    return _resident[0](*arguments)


class _Parcel:
    """A task that is pickled once, with cloudpickle, and only if it leaves the process. It is
    opened at its first call, so that a failure to open it comes back as an ordinary error."""

    def __init__(self, task: Callable[..., Any] | None, data: bytes = b"") -> None:
        self._task, self._data = task, data

    @classmethod
    def opened(cls, data: bytes) -> _Parcel:
        return cls(None, data)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._task and not self._data:
            self._data = _pickled(self._task)
        return _Parcel.opened, (self._data,)

    def __call__(self, *arguments: Any) -> Any:
        self._task = self._task or cloudpickle.loads(self._data)
        return self._task(*arguments)


class _Workers(Pool):
    def __init__(self, task: Callable[..., Any], size: int) -> None:
        self.size, self._data = size, _pickled(task)
        self._start()

    def _start(self) -> None:
        from loky import ProcessPoolExecutor

        share = str(max(1, processors() // self.size))
        limits = {name: share for name in _THREAD_LIMITS.split() if name not in os.environ}
        self._executor = ProcessPoolExecutor(
            self.size, initializer=_settle_in, initargs=(self._data, os.getpid()), env=limits
        )

    def _submit(self, arguments: tuple[Any, ...]) -> Any:
        return self._executor.submit(_call_resident, *arguments)

    def _recover(self, error: BaseException) -> bool:
        from loky.process_executor import TerminatedWorkerError

        if not isinstance(error, TerminatedWorkerError):
            return False
        self.close()
        self._start()
        return True

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


class _Borrowed(Pool):
    def __init__(self, task: Callable[..., Any], executor: Executor) -> None:
        self._parcel, self._executor = _Parcel(task), executor
        self.size = getattr(executor, "_max_workers", None) or processors()

    def _submit(self, arguments: tuple[Any, ...]) -> Any:
        return self._executor.submit(self._parcel, *arguments)


def _call(task: Callable[..., Any], arguments: bytes) -> Any:
    """The arguments travel as bytes, or Dask would search them for tasks and rebuild them."""
    return task(*cloudpickle.loads(arguments))


class _Cluster(Pool):
    def __init__(self, task: Callable[..., Any], client: Any) -> None:
        self._data, self._client = _pickled(task), client
        self.size = max(1, sum(client.nthreads().values()))
        self._send()

    def _send(self) -> None:
        self._parcel = self._client.scatter(_Parcel.opened(self._data), hash=False)

    def _submit(self, arguments: tuple[Any, ...]) -> Any:
        # Without pure=False, Dask would merge equal calls, and a noisy fitness needs them all.
        return self._client.submit(_call, self._parcel, cloudpickle.dumps(arguments), pure=False)

    def _finished(self, futures: list[Any]) -> Iterator[Any]:
        yield from sys.modules["distributed"].as_completed(futures, loop=self._client.loop)

    def _recover(self, error: BaseException) -> bool:
        # Dask repeats a dead worker's tasks itself, unless the parcel was lost with it.
        if not isinstance(error, CancelledError) or self._client.status != "running":
            return False
        self._send()
        return True


@contextlib.contextmanager
def open_pool(task: Callable[..., Any], workers: int | None, executor: Any) -> Iterator[Pool]:
    if workers is not None and executor is not None:
        raise ValueError("give workers or executor, not both")
    pool: Pool
    if executor is None:
        pool = _Workers(task, whole("workers", workers, 1, 4096))
    elif isinstance(executor, getattr(sys.modules.get("distributed"), "Client", ())):
        pool = _Cluster(task, executor)
    elif isinstance(executor, Executor):
        pool = _Borrowed(task, executor)
    else:
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, not {shown(executor)}"
        )
    with contextlib.closing(pool):
        yield pool
