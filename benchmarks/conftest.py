"""Each benchmark files figures under a row and a contender; `report.py` compares them.

gamete is the contender "native". A benchmark whose figure does not depend on the machine or its
load carries the mark `quality`.
"""

import time

import numpy as np
import pytest

import figures


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="fewer rounds, seeds and slow peers")
    parser.addoption("--figures", metavar="FILE", help="add each figure to this file")


def pytest_configure(config):
    config.addinivalue_line("markers", "quality: measures what a search finds, not its speed")


@pytest.fixture
def quick(request):
    return request.config.getoption("--quick")


@pytest.fixture
def file_figure(request, benchmark):
    """Writes a figure down at once, so that an interrupted run keeps what it measured."""

    def file_figure(row, contender, figure, unit="", **details):
        entry = {"row": row, "contender": contender, "figure": float(figure), "unit": unit}
        benchmark.group = benchmark.group or row
        benchmark.extra_info[row] = entry | details
        if path := request.config.getoption("--figures"):
            figures.add(path, [entry | details])

    return file_figure


@pytest.fixture
def record(benchmark, file_figure):
    """Files what a function returns, from one call."""

    def record(row, contender, function, unit="", **details):
        file_figure(row, contender, benchmark.pedantic(function), unit, **details)

    return record


@pytest.fixture
def over_seeds(benchmark, file_figure, quick):
    """Files the median of `search(seed)`. If that returns a dict, each key makes a row, by
    filling the `{}` in `row`."""

    def over_seeds(row, contender, search, seeds=9, unit="", average=np.median):
        seeds = 1 if quick else seeds
        found = benchmark.pedantic(lambda: [search(seed) for seed in range(seeds)])
        found = [each if isinstance(each, dict) else {"": each} for each in found]
        for key in found[0]:
            values = [float(each[key]) for each in found]
            file_figure(row.format(key), contender, average(values), unit, seeds=seeds)

    return over_seeds


@pytest.fixture
def clock(benchmark, file_figure, quick):
    """Files a function's best time `per` unit of work, less what it spent in `fitness`.
    It is repeated for about `seconds`; with 0, it runs once."""

    def clock(row, contender, function, per=1, fitness=None, seconds=0.6):
        def timed():
            before, began = getattr(fitness, "seconds", 0), time.perf_counter()
            function()
            whole = time.perf_counter() - began
            times.append(whole - (getattr(fitness, "seconds", 0) - before))
            return whole

        times = []
        rounds = int(seconds * (0.1 if quick else 1) / timed()) if seconds else 1
        benchmark.pedantic(timed, rounds=max(1, min(2000, rounds)))
        file_figure(row, contender, min(times) / per, "s")

    return clock
