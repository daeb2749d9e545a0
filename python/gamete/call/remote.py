"""Running a search's evaluations on workers: in chunks, as they free up, or an epoch at a time."""

import contextlib
import copy
from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np

from gamete.call.asynchronous import Dispatcher
from gamete.call.look_ahead import Contents, LookAhead, looks_ahead
from gamete.evaluation.kernel import Evaluate, KernelFitness
from gamete.evaluation.parallel.distributor import (
    Arrivals,
    Chunk,
    Distributor,
    OutOfTime,
)
from gamete.evaluation.parallel.pool import Pool, Resident
from gamete.loop import Search
from gamete.options import Setup, is_dask_client
from gamete.stopping import Reason
from gamete.support.checks import shown
lazy from gamete.evaluation.parallel.dask import Cluster
lazy from gamete.evaluation.parallel.executor import Borrowed
lazy from gamete.evaluation.parallel.workers import Workers


def open_distributor(setup: Setup) -> Distributor:
    options, executor = setup.options, setup.options["executor"]
    built_in = isinstance(setup.fitness, KernelFitness)
    if built_in and (not setup.islands or options["asynchronous"]):
        raise ValueError("a built-in problem runs on threads; workers and executor need islands=")
    if executor is not None and options["timeout"] is not None:
        raise ValueError("timeout needs workers=: an executor cannot kill a task that hangs")
    functions = copy.copy(setup.functions)
    functions.tolerated += (SystemExit,) * bool(functions.tolerated)
    island = None
    if looks_ahead(setup):
        batch = -(-setup.batch // setup.islands.count) if setup.islands else 1
        island = setup.changed(
            algorithm=setup.method, functions=functions, keep_trials=False, batch=batch
        )
    resident = Resident(Contents(functions, island))
    pool: Pool
    if executor is None:
        pool = Workers(resident, options["workers"] or 1, options["timeout"])
    elif is_dask_client(executor):
        pool = Cluster(resident, executor)
    elif isinstance(executor, Executor):
        pool = Borrowed(resident, executor)
    else:
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, "
            f"not {shown(executor)}"
        )
    # Where workers may die, each genome is a task of its own, so that a death loses only that one.
    singly = options["timeout"] is not None or (
        bool(functions.tolerated) and not options["vectorized"]
    )
    return Distributor(pool, functions, options["vectorized"], singly)


@contextlib.contextmanager
def until_out_of_time(search: Search) -> Iterator[None]:
    try:
        yield
    except OutOfTime:
        search.stopper.stop(Reason.SECONDS)


def run_remotely(
    search: Search, evaluate: Evaluate, distributor: Distributor, dispatcher: Dispatcher | None
) -> None:
    """`dispatcher` is a checkpoint's."""
    if search.setup.options["asynchronous"]:
        return _run_asynchronously(search, dispatcher or Dispatcher(search), distributor)
    if looks_ahead(search.setup):
        search.observers.append(LookAhead(distributor))
    with until_out_of_time(search):
        search.run(evaluate)


def _run_asynchronously(search: Search, dispatcher: Dispatcher, distributor: Distributor) -> None:
    arrivals: Arrivals = []

    def take_in() -> None:
        while arrivals:
            ids, scores = arrivals.pop(0)
            dispatcher.tell(ids.tolist(), scores)

    setup, at_once = search.setup, (Reason.TARGET, Reason.CALLBACK, Reason.SECONDS)
    try:
        while not np.isin(search.stopper.reasons, at_once).all():
            width = (
                setup.options["batch"] * search.task.runs
                if setup.options["batch"]
                else distributor.pool.size
            )
            ids, batch = dispatcher.take(max(0, width - len(dispatcher.out)))
            distributor.send(Chunk(ids[[k]], batch.take([k]), arrivals) for k in range(batch.count))
            if not dispatcher.out:
                break
            if not np.isin(search.stopper.reasons, at_once).all():
                distributor.receive()
            take_in()
    except OutOfTime:
        search.stopper.stop(Reason.SECONDS)
    except BaseException:
        search.observers.clear()
        distributor.wind_down(patient=True)
        take_in()
        raise
    distributor.wind_down(patient=False)
    take_in()
    dispatcher.flush()
