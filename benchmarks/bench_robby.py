"""Robby's simulator beside plain C and NumPy, and what the searches reach."""

import ctypes
import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gamete as gm
from gamete._core.cpu import instruction_sets
from gamete.backends.numpy.robby import worlds_of
from gamete.problems import Robby
from published import G_OURS

STEPS = 200 * 1000 * 200


@pytest.fixture(scope="module")
def strategies():
    """200 good ones that differ in a situation that occurs, since equal ones are played once."""
    algorithm = gm.GA(600, gm.Tournament(5), gm.Uniform(1), gm.RandomReset(0.008), elites=0)
    start = [Robby.parse(G_OURS)] * 600
    evolved = gm.solve(
        Robby(256), algorithm=algorithm, initial=start, generations=60, seed=1
    ).population
    walls = np.indices([3] * 5).reshape(5, -1) == 2
    occurs = ~(walls[0] & walls[1] | walls[2] & walls[3] | walls[4])
    distinct = evolved[np.unique(evolved[:, occurs], axis=0, return_index=True)[1]]
    scores = Robby().evaluate(distinct, 0)
    assert np.sort(scores)[-200] > 400
    return distinct[scores.argsort()[-200:]].astype(np.uint8)


@pytest.fixture(scope="module")
def plain_c(tmp_path_factory, strategies):
    library, source = (
        tmp_path_factory.mktemp("c") / "plain.so",
        Path(__file__).with_name("plain_robby.c"),
    )
    subprocess.run(
        [os.environ.get("CC", "cc"), "-O3", "-shared", "-fPIC", "-o", library, source], check=True
    )
    play, worlds = ctypes.CDLL(str(library)).plain_robby, worlds_of(Robby().rules, 1, 0, 1000)
    directions, means = worlds.directions.T.copy(), np.zeros(200)

    def run():
        count, sessions = ctypes.c_long(200), ctypes.c_long(1000)
        play(
            strategies.ctypes, count, worlds.grids.ctypes, directions.ctypes, sessions, means.ctypes
        )

    run()
    events = gm.backends.load("native").robby(strategies, Robby().rules, 1, 0, 1000, False)
    np.testing.assert_allclose(means, events @ [10, -1, -5] / 1000)
    return run


@pytest.mark.parametrize("contender", ["native", "numpy", "plain C"])
@pytest.mark.parametrize("isa", instruction_sets())
def test_steps(clock, monkeypatch, strategies, plain_c, isa, contender):
    monkeypatch.setenv("GAMETE_ISA", isa)
    run = functools.partial(Robby(1000).evaluate, strategies, 0, contender, threads=1)
    clock(f"robby/{isa}", contender, plain_c if contender == "plain C" else run, STEPS)


@pytest.mark.parametrize(("contender", "threads"), [("native", 2), ("1 thread", 1)])
@pytest.mark.parametrize("isa", instruction_sets())
def test_two_threads(clock, monkeypatch, strategies, isa, contender, threads):
    monkeypatch.setenv("GAMETE_ISA", isa)
    run = functools.partial(Robby(1000).evaluate, strategies, 0, threads=threads)
    clock(f"robby-threads/{isa}", contender, run, STEPS, seconds=2)


@pytest.mark.parametrize("contender", ["native", "plain C"])
def test_the_classic_search(clock, plain_c, contender):
    """The whole preset on two threads, against as many of plain C's generations."""
    problem = Robby(preset="classic")
    if contender == "plain C":
        generations = problem.settings["generations"]
        return clock("robby/classic-search", contender, plain_c, 1 / generations)
    run = functools.partial(gm.solve, problem, seed=0, threads=2)
    clock("robby/classic-search", contender, run, seconds=0)


@pytest.mark.quality
@pytest.mark.parametrize("preset", ["default", "classic", "book"])
def test_scores_on_fresh_worlds(benchmark, file_figure, quick, preset):
    """The second worst of nine seeds for the default, and their median for the others."""
    if quick and preset != "default":
        pytest.skip("takes too long")
    problem, seeds = Robby(preset=preset), 1 if quick else 9
    results = benchmark.pedantic(lambda: [gm.solve(problem, seed=seed) for seed in range(seeds)])
    scores = np.sort(Robby(1_000_000).evaluate([result.x for result in results], seed=0))
    figure = scores[:2][-1] if preset == "default" else np.median(scores)
    file_figure(f"score/robby-{preset}", "native", figure, seeds=seeds)
    file_figure(f"score/robby-{preset}", "best seed", scores[-1], seeds=seeds)
    if preset == "default":
        steps = max(steps_played(problem, result) for result in results)
        file_figure("steps/robby-default", "native", steps, seeds=seeds)


def steps_played(problem, result):
    """An upper bound, since equal strategies are played once. The final checks count too."""
    evaluations = np.diff([0, *result.history["evaluations"], result.nfev])
    sessions = [problem.sessions_in(generation) for generation in range(len(evaluations))]
    return problem.rules.steps * (evaluations @ sessions)
