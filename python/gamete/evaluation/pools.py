"""What all ways of running tasks elsewhere share: order, retries and pickling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Any

import cloudpickle

ATTEMPTS = 4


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

    def _withdraw(self, future: Any) -> None:
        future.cancel()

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
                        self._withdraw(future)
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


def pickled(task: Callable[..., Any]) -> bytes:
    try:
        data: bytes = cloudpickle.dumps(task)
    except Exception as error:
        raise TypeError(f"the fitness cannot be sent to another process: {error}") from error
    return data


class Parcel:
    """A task that is pickled once, with cloudpickle, and only if it leaves the process. It is
    opened at its first call, so that a failure to open it comes back as an ordinary error."""

    def __init__(self, task: Callable[..., Any] | None, data: bytes = b"") -> None:
        self._task, self._data = task, data

    @classmethod
    def opened(cls, data: bytes) -> Parcel:
        return cls(None, data)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._task and not self._data:
            self._data = pickled(self._task)
        return Parcel.opened, (self._data,)

    def __call__(self, *arguments: Any) -> Any:
        self._task = self._task or cloudpickle.loads(self._data)
        return self._task(*arguments)
