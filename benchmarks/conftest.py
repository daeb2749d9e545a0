"""Each benchmark files one figure under its row and contender; `report.py` compares them."""

import time

import pytest


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="fewer rounds, seeds and slow peers")


@pytest.fixture
def quick(request):
    return request.config.getoption("--quick")


@pytest.fixture
def record(benchmark):
    """Files what a function returns, from one call."""

    def record(row, contender, function, unit=""):
        benchmark.group = row
        figure = benchmark.pedantic(function)
        benchmark.extra_info.update(contender=contender, figure=float(figure), unit=unit)

    return record


@pytest.fixture
def clock(benchmark, quick):
    """Files a function's best time `per` unit of work, less what it spent in `fitness`.
    It is repeated for about `seconds`; with 0, it runs once."""

    def clock(row, contender, function, per=1, fitness=None, seconds=1.0):
        def timed():
            before, began = getattr(fitness, "seconds", 0), time.perf_counter()
            function()
            whole = time.perf_counter() - began
            times.append(whole - (getattr(fitness, "seconds", 0) - before))
            return whole

        times = []
        rounds = int(seconds * (0.1 if quick else 1) / timed()) if seconds else 1
        benchmark.group = row
        benchmark.pedantic(timed, rounds=max(1, min(2000, rounds)))
        benchmark.extra_info.update(contender=contender, figure=min(times) / per, unit="s")

    return clock
