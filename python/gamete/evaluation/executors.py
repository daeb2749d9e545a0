"""Running tasks elsewhere: on loky's processes, any Executor, or a Dask cluster."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import Any

from gamete.checks import shown, whole
from gamete.evaluation.pools import Parcel, Pool, pickled
from gamete.machine import processors

_THREAD_LIMITS = (
    "GAMETE_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS BLIS_NUM_THREADS "
    "VECLIB_MAXIMUM_THREADS NUMEXPR_NUM_THREADS NUMBA_NUM_THREADS"
)
# In a worker process: the task that it was started for.
_resident: list[Callable[..., Any]] = []


def _settle_in(data: bytes, parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    _resident.append(Parcel.opened(data))
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _call_resident(*arguments: Any) -> Any:
    return _resident[0](*arguments)


class _Workers(Pool):
    def __init__(self, task: Callable[..., Any], size: int) -> None:
        self.size, self._data = size, pickled(task)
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

    def _withdraw(self, future: Any) -> None:
        """Left to `close`: a cancelled task would crash loky's manager thread there."""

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
        self._parcel, self._executor = Parcel(task), executor
        self.size = getattr(executor, "_max_workers", None) or processors()

    def _submit(self, arguments: tuple[Any, ...]) -> Any:
        return self._executor.submit(self._parcel, *arguments)


@contextlib.contextmanager
def open_pool(task: Callable[..., Any], workers: int | None, executor: Any) -> Iterator[Pool]:
    if workers is not None and executor is not None:
        raise ValueError("give workers or executor, not both")
    pool: Pool
    if executor is None:
        pool = _Workers(task, whole("workers", workers, 1, 4096))
    elif isinstance(executor, getattr(sys.modules.get("distributed"), "Client", ())):
        from gamete.evaluation.cluster import Cluster

        pool = Cluster(task, executor)
    elif isinstance(executor, Executor):
        pool = _Borrowed(task, executor)
    else:
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, "
            f"not {shown(executor)}"
        )
    with contextlib.closing(pool):
        yield pool
