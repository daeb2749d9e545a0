"""Running tasks on a Dask cluster."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle
import distributed

from gamete.evaluation.pools import Parcel, Pool, pickled


class _Resident(distributed.WorkerPlugin):  # type: ignore[misc]
    """Reaches every worker once, later ones too. Scattered data would instead draw all the tasks
    to the one worker that holds it."""

    def __init__(self, data: bytes) -> None:
        self.task = Parcel.opened(data)


def _call(name: str, arguments: bytes) -> Any:
    """The arguments travel as bytes, or Dask would search them for tasks and rebuild them."""
    return distributed.get_worker().plugins[name].task(*cloudpickle.loads(arguments))


class Cluster(Pool):
    """Dask itself repeats a dead worker's tasks, a bounded number of times."""

    def __init__(self, task: Callable[..., Any], client: Any) -> None:
        self._client, self._name = client, f"gamete-{uuid.uuid4().hex}"
        self.size = max(1, sum(client.nthreads().values()))
        client.register_plugin(_Resident(pickled(task)), name=self._name)

    def _submit(self, arguments: tuple[Any, ...]) -> Any:
        # Without pure=False, Dask would merge equal calls, and a noisy fitness needs them all.
        return self._client.submit(_call, self._name, cloudpickle.dumps(arguments), pure=False)

    def _finished(self, futures: list[Any]) -> Iterator[Any]:
        yield from distributed.as_completed(futures, loop=self._client.loop)

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)
