"""Short calls go straight to Dask's workers, and become tasks when that fails."""

import os
import pickle
import signal
import sys
import threading
import time

import distributed
import pytest

import gamete as gm
from cases import assert_same
from gamete.evaluation.parallel import dask_lines
from gamete.evaluation.parallel.dask import Cluster
from gamete.evaluation.parallel.pool import Reply, Resident, call_of

SPACE = gm.Reals([(-1, 1)] * 4)
SEARCH = {"space": SPACE, "generations": 30, "seed": 0}


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    options["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def on_a_line(action):
    """A fitness that also does `action`, but not in a task."""

    def fitness(genome):
        if getattr(distributed.worker.thread_state, "key", "").endswith("-line"):
            action()
        return genome @ genome

    return fitness


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_as_serial(client, action):
    fitness = on_a_line(action)
    assert_same(gm.minimize(fitness, executor=client, **SEARCH), gm.minimize(fitness, **SEARCH))


def test_lines_change_no_result_and_leave_nothing_behind(client, tmp_path):
    assert_as_serial(client, lambda: (tmp_path / str(distributed.get_worker().name)).touch())
    assert len(list(tmp_path.iterdir())) == 2

    def is_clean(dask_worker):
        return "gamete" not in str([*dask_worker.handlers, *dask_worker.state.tasks])

    until(lambda: all(client.run(is_clean).values()))


def test_lines_replace_no_thread_and_so_no_copy_of_the_fitness(client, tmp_path):
    def note():
        (tmp_path / f"{os.getpid()}-{threading.get_native_id()}").touch()

    for _ in range(3):
        assert_as_serial(client, note)
    assert 0 < len(list(tmp_path.iterdir())) <= 4


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
def test_an_error_on_a_line_comes_back(client, error, asynchronous):
    def fail():
        raise error

    options = {"executor": client, "asynchronous": asynchronous, **SEARCH}
    with pytest.raises(error, match="while evaluating the genome"):
        gm.minimize(on_a_line(fail), **options)
    if error is KeyError:
        assert gm.minimize(on_a_line(fail), on_error="nan", **options).failures


def test_the_fitness_may_submit_tasks(client, tmp_path):
    def submit():
        if not (tmp_path / "done").exists():
            with distributed.worker_client() as inner:
                (tmp_path / inner.submit(str.lower, "DONE", pure=False).result()).touch()

    assert_as_serial(client, submit)
    assert (tmp_path / "done").exists()


def test_a_worker_that_dies_on_a_line_changes_nothing(client, tmp_path):
    def die():
        (tmp_path / "died").touch()
        os.kill(os.getpid(), signal.SIGKILL)

    assert_as_serial(client, die)
    assert (tmp_path / "died").exists()


def test_workers_out_of_reach_get_tasks(client, monkeypatch):
    tried = []

    async def refuse(address, **_):
        tried.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(dask_lines, "connect", refuse)
    assert_as_serial(client, lambda: 1 / 0)
    assert len(tried) == 2


def test_the_client_can_forbid_lines(cluster):
    with distributed.Client(cluster, direct_to_workers=False) as client:
        assert_as_serial(client, lambda: 1 / 0)


def test_the_time_limit_does_not_wait_for_a_call_on_a_line(client, tmp_path):
    def hang():
        (tmp_path / "hung").touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.01)

    try:
        while not (tmp_path / "hung").exists():
            result = gm.minimize(on_a_line(hang), SPACE, executor=client, seconds=1)
            assert result.message == "reached the time limit"
    finally:
        (tmp_path / "go").touch()


@pytest.mark.parametrize("seen_by_dask", [True, False])
def test_a_call_that_gets_no_thread_becomes_a_task(client, tmp_path, seen_by_dask):
    def block(*_):
        while not (tmp_path / "go").exists():
            time.sleep(0.01)

    def block_threads(dask_worker):
        for _ in range(2):
            dask_worker.executor.submit(block)

    pool, tickets = Cluster(Resident("contents"), client), iter(range(10**9))
    try:
        while not pool._staying:
            ticket = next(tickets)
            pool.submit({ticket: call_of(ticket, Reply)})
            until(lambda: pool.wait(0.1))
        until(
            lambda: any(
                client.run(lambda dask_worker: bool(dask_worker.state.long_running)).values()
            )
        )
        if seen_by_dask:
            distributed.fire_and_forget(
                [client.submit(block, w, workers=[w]) for w in client.nthreads()]
            )
            until(
                lambda: all(
                    client.run(lambda dask_worker: len(dask_worker.state.executing)).values()
                )
            )
        else:
            client.run(block_threads)
        pool.submit({-1: call_of(-1, Reply)})
        assert not pool._tickets
        until(lambda: pool.wait(0.1) or pool._tickets)
        assert pool._tickets
        (tmp_path / "go").touch()
        until(lambda: [(t, reply.value) for t, reply in pool.wait(0.1)] == [(-1, "contents")])
    finally:
        (tmp_path / "go").touch()
        pool.close()


@pytest.mark.parametrize("module", ["__main__", "nowhere"])
def test_a_reply_carries_a_class_that_the_caller_lacks(monkeypatch, module):
    kind = type("Mesh", (), {"__module__": module, "cells": 7})
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules["__main__"], "Mesh", kind, raising=False)
        data = pickle.dumps(Reply(kind()))
    assert pickle.loads(data).value.cells == 7
