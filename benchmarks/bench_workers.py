"""What two workers gain on a fitness that keeps a processor busy."""

import contextlib
import time

import pytest

import gamete as gm

SPACE = gm.Reals([(0, 1)] * 5)


def costing(seconds):
    def fitness(genome):
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            pass
        return genome @ genome

    return fitness


@contextlib.contextmanager
def placed(where):
    if where != "dask":
        yield {"workers": 2} if where == "workers" else {}
        return
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield {"executor": client}


@pytest.mark.parametrize("contender", ["native", "serial"])
@pytest.mark.parametrize("milliseconds", [0.03, 0.1, 1, 10])
@pytest.mark.parametrize("way", ["workers", "dask", "workers-islands", "dask-islands"])
def test_two_workers(record, quick, way, milliseconds, contender):
    """About 8 s of evaluations, the start of local workers included; 100 to a generation."""
    if quick and (way, milliseconds) not in [("workers", 10), ("dask-islands", 1)]:
        pytest.skip("takes too long")
    islands = gm.Islands(2, interval=20) if "islands" in way else None
    options = {"algorithm": gm.GA(50 if islands else 100, elites=0), "islands": islands, "seed": 0}

    def seconds_per_evaluation():
        began, budget = time.perf_counter(), int(8000 / milliseconds)
        result = gm.minimize(
            costing(milliseconds / 1000), SPACE, evaluations=budget, seconds=12, **options, **where
        )
        return (time.perf_counter() - began) / result.nfev

    with placed(way.split("-")[0] if contender == "native" else None) as where:
        record(f"{way}/{milliseconds}ms", contender, seconds_per_evaluation, "s")
