"""The manual's own algorithm gets the loop's features, and the public names are in order."""

import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gamete as gm
from cases import Recorder, assert_same

SPACE = gm.Reals([(-5, 5)] * 4)
PAGE = (Path(__file__).parents[1] / "docs/your-algorithm.md").read_text("utf-8")
SOURCE = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)[0]
exec(SOURCE, _manual := {"__name__": "manual"})
Climber = _manual["Climber"]


def search(fitness=lambda x: x @ x, **options):
    return gm.minimize(fitness, SPACE, **{"algorithm": Climber(), "seed": 0} | options)


def test_it_is_short():
    assert len([line for line in SOURCE.splitlines() if line.strip()]) <= 32


def test_stop_rules():
    fitness = Recorder(lambda x: x @ x)
    assert search(fitness, evaluations=333).nfev == len(fitness.scores) == 333
    assert search(generations=7).nit == 7
    assert search(target=1e-6).message == "reached the target"
    assert "patience" in search(lambda x: 1, patience=5).message


def test_runs():
    many, one = search(runs=3, generations=30), search(generations=30)
    assert many.fun[0] == one.fun
    assert len(set(many.fun)) == 3


@pytest.mark.parametrize("islands", [None, gm.Islands(3, interval=4)])
def test_workers_islands_and_checkpoints(tmp_path, islands):
    whole = search(generations=20, islands=islands)
    assert_same(search(generations=20, islands=islands, workers=2), whole)
    for generations in (0, 9, 20):
        resumed = search(
            generations=generations, islands=islands, checkpoint=tmp_path / "a", resume=True
        )
    assert_same(resumed, whole)
    with pytest.raises(ValueError, match=r"different algorithm: Climber\(children=8\)"):
        search(algorithm=Climber(9), islands=islands, checkpoint=tmp_path / "a", resume=True)


def test_initial_repair_constraints_and_races():
    assert search(initial=np.zeros(4), generations=0).fun == 0
    assert (np.diff(search(repair=np.sort, generations=9).x) >= 0).all()
    assert search(constraints=lambda x: 1 - x[0], generations=400).fun == pytest.approx(1, abs=0.3)
    race = gm.Race([gm.Round(4, 5, Climber()), gm.Round(1, None, Climber())])
    assert search(algorithm=race, generations=99).fun < 1e-4


def test_it_cannot_be_asynchronous():
    with ThreadPoolExecutor(2) as pool, pytest.raises(ValueError, match="out of order"):
        search(pytest.fail, asynchronous=True, executor=pool)


def test_what_it_asks_for_is_checked():
    class Wild(gm.Optimizer):
        def ask(self, runs):
            return self.task.batch(np.full((1, 4), 6.0), runs)

    class Algorithm(gm.Algorithm):
        start = Wild

    with pytest.raises(ValueError, match=r"algorithm's batch has 6\.0 at row 0"):
        search(pytest.fail, algorithm=Algorithm())


def test_state_of_another_version_gives_way_to_the_population(tmp_path, monkeypatch):
    first = search(generations=30, checkpoint=tmp_path / "a")
    monkeypatch.setattr(_manual["Climbing"], "design", "version 2")
    with pytest.warns(UserWarning, match="another version"):
        later = search(generations=31, checkpoint=tmp_path / "a", resume=True)
    assert (later.nit, later.scores.min()) == (31, later.fun)
    assert later.fun <= first.fun


@pytest.mark.parametrize("function", [gm.minimize, gm.maximize, gm.solve])
def test_help_explains_every_keyword(function):
    parameters = inspect.signature(function).parameters.values()
    keywords = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    assert len(keywords) > 30
    assert all(f"\n{name}\n    " in inspect.getdoc(function) for name in keywords)


def test_a_run_takes_every_keyword_but_those_for_running_the_fitness():
    missing = (
        inspect.signature(gm.minimize).parameters.keys() - inspect.signature(gm.Run).parameters
    )
    assert missing == {"fitness", "workers", "executor", "timeout", "on_error", "asynchronous"}


def test_the_public_names_are_documented():
    assert dir(gm) == sorted(gm.__all__)
    for module in (gm, gm.kernels, gm.problems, gm.plots, gm.interop):
        for name in module.__all__:
            assert getattr(module, name).__doc__, name


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("x0", "initial"),
        ("maxiter", "generations"),
        ("n_jobs", "workers"),
        ("popsize", "GA"),
        ("rng", "seed"),
    ],
)
def test_other_libraries_keywords_name_ours(theirs, ours):
    with pytest.raises(TypeError, match=f"{theirs}.*{ours}"):
        search(**{theirs: 1})


def test_reprs_are_short():
    wide = gm.Reals([(0, k) for k in range(1, 3000)])
    result = gm.minimize(np.sum, wide, generations=1, algorithm=gm.GA())
    mixed = gm.Mixed(**{f"x{k}": gm.Choice(range(500)) for k in range(99)})
    for value in (wide, result, mixed, gm.Run(wide, gm.GA()), search(runs=500, generations=1)):
        assert len(repr(value)) < 420
