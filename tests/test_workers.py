"""Wherever the fitness runs, the result is the serial one."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cloudpickle
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import gamete as gm
from cases import CASES, Recorder, assert_same, vector

SPACE = gm.Reals([(-1, 1)] * 4)
ISLANDS = gm.Islands(3, interval=4, migrants=2)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard": False}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(params=["workers", "threads", "processes", "client"])
def elsewhere(request):
    if request.param == "threads":
        with ThreadPoolExecutor(3) as pool:
            yield {"executor": pool}
    elif request.param == "workers":
        yield {"workers": 2}
    else:
        yield {"executor": request.getfixturevalue(request.param)}


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": lambda x: x[0] + 0.5},
        {"vectorized": True, "runs": 2, "cache": True},
        {"islands": ISLANDS},
        {"islands": gm.Islands(2, "full", 3), "runs": 2, "cache": True, "evaluations": 150},
        {"islands": ISLANDS, "noisy": True, "initial": np.zeros((30, 4))},
        {
            "islands": ISLANDS,
            "algorithm": gm.GA(8, mutation=lambda x, rng: x * rng.random()),
            "target": 0.3,
        },
    ],
    ids=["constraints", "batches", "islands", "full", "noisy", "own-operator"],
)
def test_results_equal_the_serial_ones(elsewhere, options):
    centre = np.array([0.1, 0.2, 0.3, 0.4])
    search = {
        "fitness": lambda x: np.abs(x - centre).sum(axis=-1),
        "space": SPACE,
        "generations": 10,
    }
    assert_same(
        gm.minimize(seed=0, **search, **options, **elsewhere),
        gm.minimize(seed=0, **search, **options),
    )


def test_every_space_travels(case, processes):
    search = {"fitness": case.fitness, "space": case.space, "generations": 5, "seed": 0}
    assert_same(gm.minimize(executor=processes, **search), gm.minimize(**search))


def test_several_objectives_and_built_in_problems_travel(elsewhere):
    for problem in (
        gm.Problem(lambda x: (x[0], x @ x), SPACE, objectives=2),
        gm.problems.Robby(8, preset="book"),
    ):
        search = {"generations": 6, "seed": 0, "islands": ISLANDS}
        assert_same(gm.solve(problem, **search, **elsewhere), gm.solve(problem, **search))


@pytest.mark.parametrize("islands", [None, 2])
def test_an_error_brings_its_traceback_and_genome(elsewhere, islands):
    def broken_fitness(genome):
        return 1 / int(genome[0] != 0.125)

    with pytest.raises(ZeroDivisionError) as caught:
        gm.minimize(broken_fitness, SPACE, initial=[0.125, 0, 0, 0], islands=islands, **elsewhere)
    report = str(caught.getrepr(style="native"))
    assert "broken_fitness" in report
    assert "while evaluating the genome array([0.125," in report


def test_an_error_while_tasks_still_wait_ends_the_workers_cleanly():
    def fitness(genome):
        time.sleep(60 if genome[0] else 0.2)
        raise ZeroDivisionError

    before = set(multiprocessing.active_children())
    with pytest.raises(ZeroDivisionError):
        gm.minimize(fitness, SPACE, initial=np.zeros(4), algorithm=gm.GA(40), workers=2)
    assert set(multiprocessing.active_children()) <= before


def dies_once(marker):
    home = os.getpid()

    def fitness(genome):
        score = genome @ genome
        if score < 0.1 and os.getpid() != home and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return score

    return fitness


@pytest.mark.parametrize("islands", [None, ISLANDS])
@pytest.mark.parametrize("elsewhere", ["workers", "client"], indirect=True)
def test_a_killed_worker_changes_nothing(tmp_path, elsewhere, islands):
    search = {"fitness": dies_once(tmp_path / "died"), "space": SPACE, "generations": 25, "seed": 0}
    assert_same(
        gm.minimize(islands=islands, **search, **elsewhere), gm.minimize(islands=islands, **search)
    )
    assert (tmp_path / "died").exists()


def test_a_fitness_that_always_crashes_is_given_up():
    with pytest.raises(RuntimeError, match="worker died 4 times"):
        gm.minimize(lambda x: os._exit(1), SPACE, workers=1)


def test_workers_share_the_processors_and_leave(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    options = {"workers": os.cpu_count(), "generations": 0, "objectives": 2}
    result = gm.minimize(
        lambda x: (int(os.environ["OMP_NUM_THREADS"]), os.getpid()), SPACE, **options
    )
    assert set(result.scores[:, 0]) == {1}
    assert not any(psutil.pid_exists(int(pid)) for pid in result.scores[:, 1])


def test_workers_leave_when_their_parent_is_killed():
    code = (
        "import gamete as gm, os, time;"
        "gm.minimize(lambda x: (print(os.getpid(), flush=True), time.sleep(99)),"
        " gm.Bits(9), workers=1)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_dask_gets_a_large_closure_once_and_uses_every_worker(client, monkeypatch):
    table, sizes, send = np.zeros(1_000_000), [], client.map

    def measured(*arguments, **options):
        sizes.append(len(cloudpickle.dumps(arguments)))
        return send(*arguments, **options)

    def process(genome):
        time.sleep(0.02)
        return os.getpid() + table[0]

    client.wait_for_workers(2)
    monkeypatch.setattr(client, "map", measured)
    result = gm.minimize(process, SPACE, executor=client, islands=2, generations=0, cache=True)
    assert len(set(result.scores)) == 2
    assert 0 < max(sizes) < 20_000
    assert not any(
        client.run(lambda dask_worker: "gamete" in str(list(dask_worker.plugins))).values()
    )


@pytest.mark.parametrize("algorithm", [None, gm.GA(20, elites=1)])
def test_the_cache_never_scores_a_genome_twice(backend, algorithm):
    fitness, options = Recorder(sum), {"algorithm": algorithm, "seed": 0, "generations": 80}
    cached = gm.maximize(fitness, gm.Bits(8), cache=True, backend=backend, **options)
    plain = gm.maximize(sum, gm.Bits(8), cache=False, backend=backend, **options)
    distinct = len(np.unique(fitness.genomes, axis=0))
    assert cached.nfev == len(fitness.genomes) == distinct + 1 < plain.nfev  # With the final check.
    assert np.array_equal(cached.history["mean"], plain.history["mean"])


@pytest.mark.parametrize(
    ("topology", "reached"), [("ring", [1, 1, 2, 2, 3, 3, 4]), ("full", [1, 1, 4, 4, 4, 4, 4])]
)
def test_migrants_follow_the_topology(backend, topology, reached):
    case, counts = CASES["bits"], []
    frozen = gm.GA(8, crossover=gm.Uniform(0), mutation=gm.BitFlip(0), elites=7)

    def count_islands_with_the_best(now):
        found = [np.array_equal(vector(x), vector(now.x)) for x in now.population]
        counts.append(np.reshape(found, (4, 8)).any(axis=1).sum())

    options = {
        "islands": gm.Islands(4, topology, interval=2),
        "algorithm": frozen,
        "backend": backend,
    }
    gm.minimize(
        case.fitness,
        case.space,
        seed=1,
        generations=7,
        callback=count_islands_with_the_best,
        **options,
    )
    assert counts[1:] == reached
