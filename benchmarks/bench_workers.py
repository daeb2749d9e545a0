"""What two workers gain on a fitness that keeps a processor busy."""

import time

import pytest

import gamete as gm
from clusters import local_dask

SPACE = gm.Reals([(0, 1)] * 5)


def costing(seconds):
    def fitness(genome):
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            pass
        return genome @ genome

    return fitness


@pytest.fixture(scope="module", params=["workers", "dask"])
def place(request):
    if request.param == "workers":
        yield request.param, {"workers": 2}
        return
    with local_dask(2) as client:
        yield request.param, {"executor": client}


@pytest.mark.parametrize("contender", ["native", "serial"])
@pytest.mark.parametrize("milliseconds", [0.03, 0.1, 1, 10])
@pytest.mark.parametrize("suffix", ["", "-islands"])
def test_two_workers(record, quick, place, suffix, milliseconds, contender):
    """About 4 s, the start of local workers included; 100 evaluations to a generation. A serial
    search has nothing to start, so a short one gives its pace."""
    way, where = place[0] + suffix, place[1] if contender == "native" else {}
    if quick and (way, milliseconds) not in [("workers", 10), ("dask-islands", 1)]:
        pytest.skip("takes too long")
    islands = gm.Islands(2, interval=20) if suffix else None
    options = {"algorithm": gm.GA(50 if islands else 100, elites=0), "islands": islands, "seed": 0}
    budget = max(110, int((8000 if where else 300) / milliseconds))

    def seconds_per_evaluation():
        began, fitness = time.perf_counter(), costing(milliseconds / 1000)
        result = gm.minimize(fitness, SPACE, evaluations=budget, seconds=5, **options, **where)
        return (time.perf_counter() - began) / result.nfev

    record(f"{way}/{milliseconds}ms", contender, seconds_per_evaluation, "s")
