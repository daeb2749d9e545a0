"""How well a search uses 32 workers. The fitness sleeps, so that it needs no 32 processors."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gamete as gm
import tasks
from clusters import local_dask

WORKERS = 32
TASK = tasks.landscape(tasks.rastrigin, 10)
# The shortest and longest evaluation, in seconds, and how many make about 5 seconds of work.
PACES = {"even": (0.05, 0.05, 3000), "uneven": (0.02, 0.2, 1400)}


def simulator(shortest, longest):
    """A closure, so that workers need not import the benchmarks."""
    centre = np.linspace(-3, 3, 10)

    def simulate(genome):
        seconds, began = random.uniform(shortest, longest), time.monotonic()
        time.sleep(seconds)
        z = genome - centre
        score = np.sum(z * z + 20 * np.sin(np.pi * z) ** 2)
        return gm.Score(score, began=began, ended=began + seconds)

    return simulate


def share_busy(began, ended):
    """From when a third of the evaluations have begun until the last begins, which leaves out the
    start of the workers and the end of the search."""
    start, end = np.quantile(began, [1 / 3, 1])
    busy = np.clip(ended, start, end) - np.clip(began, start, end)
    return busy.sum() / (WORKERS * (end - start))


@pytest.fixture(scope="module", params=["processes", "threads", "dask"])
def place(request):
    if request.param == "processes":
        yield request.param, {"workers": WORKERS}
        return
    pool = (
        ThreadPoolExecutor(WORKERS) if request.param == "threads" else local_dask(4, WORKERS // 4)
    )
    with pool as executor:
        yield request.param, {"executor": executor}


@pytest.mark.parametrize("pace", PACES)
def test_busy_workers(record, place, pace):
    (name, where), (*seconds, evaluations) = place, PACES[pace]
    options = {"evaluations": evaluations, "asynchronous": pace == "uneven", "keep_trials": True}

    def busy():
        trials = gm.minimize(simulator(*seconds), TASK.space, seed=0, **options, **where).trials
        return share_busy(trials["began"], trials["ended"])

    record(f"busy/{pace}-{name}", "native", busy, "%")


def test_busy_threads_in_optuna(record):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    *seconds, evaluations = PACES["uneven"]
    simulate, spans = simulator(*seconds), []

    def objective(trial):
        genome = [trial.suggest_float(f"x{k}", *ends) for k, ends in enumerate(TASK.space.bounds)]
        answer = simulate(np.array(genome))
        spans.append((answer.extras["began"], answer.extras["ended"]))
        return answer.score

    def busy():
        optuna.create_study().optimize(objective, evaluations, timeout=5, n_jobs=WORKERS)
        return share_busy(*np.transpose(spans))

    record("busy/uneven-threads", "Optuna TPE", busy, "%")


@pytest.mark.parametrize(("contender", "batch"), [("native", None), ("narrow", 1)])
@pytest.mark.parametrize("name", ["rosenbrock", "rastrigin"])
def test_a_wide_batch_at_equal_time(over_seeds, name, contender, batch):
    """The score after 1 s of evaluations that take 10 ms. `batch=1` keeps the generations as narrow
    as they are with no workers."""
    task = tasks.landscape(tasks.LANDSCAPES[name], 10, rotated=True)

    def fitness(genome):
        time.sleep(0.01)
        return task.fitness(genome[None])[0]

    def search(seed):
        return gm.minimize(
            fitness, task.space, seconds=1, executor=pool, batch=batch, seed=seed
        ).fun

    with ThreadPoolExecutor(WORKERS) as pool:
        over_seeds(f"wide-batch/{name}", contender, search, 5)
