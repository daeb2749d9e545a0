"""Wherever the fitness runs, the result is the serial one."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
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
    with pytest.raises(
        RuntimeError, match=r"(?s)worker died 4 times on the genome array\(.*exit status 1"
    ):
        gm.minimize(lambda x: os._exit(1), SPACE, workers=1)


def gone(pid):
    deadline = time.monotonic() + 30
    with contextlib.suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("asynchronous", [False, True])
def test_hangs_errors_and_crashes_fail_only_their_genomes(tmp_path, asynchronous):
    def fate(x):
        return {0: "timeout", 1: "Segmentation", 2: "KeyError", 3: "SystemExit"}.get(
            int(x * 1e6) % 14, ""
        )

    def fitness(genome):
        child = (
            subprocess.Popen(["sleep", "99"])
            if fate(genome[0]) in ("timeout", "Segmentation")
            else None
        )
        with open(tmp_path / "calls", "a") as log:
            log.write(f"{os.getpid()} {child.pid if child else os.getpid()}\n")
        match fate(genome[0]):
            case "timeout":
                child.wait()
            case "Segmentation":
                signal.signal(signal.SIGSEGV, signal.SIG_DFL)
                os.kill(os.getpid(), signal.SIGSEGV)
            case "KeyError":
                raise KeyError(1)
            case "SystemExit":
                sys.exit()
        return genome @ genome

    options = {
        "workers": 3,
        "timeout": 1.5,
        "on_error": "nan",
        "keep_trials": True,
        "algorithm": gm.GA(),
        # Every fate comes up, in whatever order the results arrive.
        "initial": [[(k + 0.5) / 1e6] * SPACE.layout.genes for k in (0, 1, 2, 3, 16)],
    }
    result = gm.minimize(
        fitness, SPACE, evaluations=50, seed=1, asynchronous=asynchronous, **options
    )
    fates, calls = list(map(fate, result.trials["x_0"])), np.loadtxt(tmp_path / "calls", int)
    assert result.nfev == len(calls) == 50
    assert result.failures == sum(map(bool, fates)) > 4
    assert all(
        said in error and bool(said) == bool(error)
        for said, error in zip(fates, result.trials["error"])
    )
    assert all(map(gone, set(calls.ravel().tolist())))


def test_a_timeout_alone_starts_a_worker_and_names_the_genome():
    with pytest.raises(TimeoutError, match=r"timeout=0.2 s, on the genome array\(\[0.5,"):
        gm.minimize(lambda x: time.sleep(99), SPACE, initial=[0.5, 0, 0, 0], timeout=0.2)
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="timeout needs workers"):
        gm.minimize(pytest.fail, SPACE, timeout=1, executor=pool)


@pytest.mark.parametrize("options", [{}, {"islands": 2}, {"asynchronous": True}], ids=str)
def test_the_time_limit_does_not_wait_for_a_hung_worker(options):
    def fitness(genome):
        time.sleep(600 * (genome @ genome < 0.01))
        return genome @ genome

    result = gm.minimize(fitness, SPACE, workers=2, seconds=1.5, seed=0, **options)
    assert (result.message, result.fun) == ("reached the time limit", result.x @ result.x)


class AwkwardError(Exception):
    def __init__(self, code, text):
        super().__init__(f"{text} ({code})")
        self.lock = threading.Lock()


def raises_awkwardly(genome):
    raise AwkwardError(7, "the mesh is broken")


@pytest.mark.parametrize(
    ("fitness", "text"),
    [(raises_awkwardly, r"mesh is broken \(7\)"), (lambda x: sys.exit(0), r"sys.exit\(0\)")],
)
def test_any_error_comes_back_with_its_text_and_genome(elsewhere, fitness, text):
    with pytest.raises(Exception, match=rf"(?s){text}.*while evaluating the genome"):
        gm.minimize(fitness, SPACE, **elsewhere)


def test_a_worker_opens_the_fitness_once(elsewhere):
    rng = np.random.default_rng(0)
    options = {"noisy": True, "keep_trials": True, "evaluations": 200}
    draws = gm.minimize(lambda x: rng.random(), SPACE, **options, **elsewhere).trials["fun"]
    assert len(set(draws)) >= len(draws) / 2


def test_each_dask_thread_has_its_own_fitness():
    class Stateful:
        def __call__(self, genome):
            self.genome = genome
            time.sleep(0.002)
            return self.genome @ self.genome

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 3}
    with (
        LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as cluster,
        Client(cluster) as client,
    ):
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        search = {"space": SPACE, "generations": 5, "seed": 0}
        for executor in (client, client.get_executor()):
            assert_same(
                gm.minimize(Stateful(), executor=executor, **search),
                gm.minimize(Stateful(), **search),
            )


def test_an_executor_that_is_shut_down_is_reported():
    pool = ThreadPoolExecutor(2)
    with pytest.raises(RuntimeError, match="shut down") as caught:
        gm.minimize(
            sum, SPACE, executor=pool, callback=lambda now: now.nit == 3 and pool.shutdown()
        )
    assert caught.value.result.nit == 3


def test_islands_survive_random_crashes():
    def fitness(genome):
        if os.urandom(1)[0] < 3:
            os._exit(1)
        return genome @ genome

    search = {"space": SPACE, "islands": 2, "evaluations": 400, "seed": 0}
    assert_same(gm.minimize(fitness, workers=2, **search), gm.minimize(lambda x: x @ x, **search))


def test_what_workers_print_is_all_written(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    code = "import gamete as gm; fitness = lambda x: print(end='.') or 1\n"
    code += "gm.minimize(fitness, gm.Bits(99), evaluations=40, workers=2)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "." * 40


def test_the_users_thread_limit_is_respected(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert (
        gm.maximize(
            lambda x: int(os.environ["OPENBLAS_NUM_THREADS"]), SPACE, workers=1, generations=0
        ).fun
        == 1
    )


def test_workers_share_the_processors_and_leave(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    options = {"workers": os.cpu_count(), "generations": 0, "objectives": 2}
    result = gm.minimize(
        lambda x: (int(os.environ["OMP_NUM_THREADS"]), os.getpid()), SPACE, **options
    )
    assert set(result.scores[:, 0]) == {1}
    assert not any(psutil.pid_exists(int(pid)) for pid in result.scores[:, 1])


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_workers_and_their_children_leave_with_their_parent(end):
    code = (
        "import gamete as gm, os, subprocess, sys, time;"
        "nap = lambda: subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']);"
        "fitness = lambda x: (print(os.getpid(), nap().pid), time.sleep(99));"
        "gm.minimize(fitness, gm.Bits(9), workers=1)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        pids = list(map(int, parent.stdout.readline().split()))
        getattr(parent, end)()
    assert len(pids) == 2
    assert all(map(gone, pids))


@pytest.mark.filterwarnings("ignore:.*noisy=True")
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
