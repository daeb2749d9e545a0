"""One call that gives everything, the other kinds of constraint, and the table of trials."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import gamete as gm
from cases import Recorder, assert_same

SPACE = gm.Reals([(-2, 2)] * 3)
vectorized = pytest.mark.parametrize("vectorized", [False, True])


def design(x, shift=0):
    a, b, c = x.T
    return gm.Score(
        a * a + b * b + c * c + shift, [1 - a, b - 1], [c - 0.5], total=a + b + c, copy=x
    )


@vectorized
@pytest.mark.parametrize("options", [{}, {"cache": True}, {"workers": 2}, {"islands": 2}], ids=str)
def test_a_score_is_the_same_as_three_functions(vectorized, options):
    options = options | {
        "seed": 0,
        "evaluations": 700,
        "vectorized": vectorized,
        "tolerance": 0.1,
        "args": (5,),
    }
    joint = gm.minimize(design, SPACE, **options)
    apart = gm.minimize(
        lambda x, shift: design(x, shift).score,
        SPACE,
        constraints=lambda x, shift: tuple(design(x).constraints),
        equalities=lambda x, shift: x.T[2] - 0.5,
        **options,
    )
    assert_same(joint, apart)
    assert joint.success
    assert joint.fun == pytest.approx(5 + 1 + 0.4**2, abs=0.2)
    np.testing.assert_equal(joint.extras, {"total": sum(joint.x), "copy": joint.x})


def test_the_fitness_runs_once_for_each_genome():
    fitness = Recorder(design)
    assert gm.minimize(fitness, SPACE, evaluations=99).nfev == len(fitness.scores) == 99


@pytest.mark.parametrize("each", [False, True])
def test_a_run_takes_scores(each):
    run = gm.Run(SPACE, seed=0, generations=20, keep_trials=True)
    while not run.done:
        run.tell(list(map(design, run.ask())) if each else design(run.ask()))
    whole = gm.minimize(design, SPACE, seed=0, generations=20)
    np.testing.assert_equal((run.result.x, run.result.extras), (whole.x, whole.extras))
    assert len(run.result.trials["total"]) == run.result.nfev


def test_constraints_may_first_appear_after_many_failures():
    fitness = Recorder(lambda x: np.nan if len(fitness.scores) < 40 else design(x))
    result = gm.minimize(fitness, SPACE, seed=0, evaluations=3000, tolerance=0.1, cache=True)
    assert (result.failures, result.success) == (40, True)
    assert result.x[0] >= 1


@pytest.mark.parametrize("name", ["fun", "run", "error", "violation", "evaluation", "x_1"])
def test_an_extra_whose_name_is_taken_is_refused(name):
    with pytest.raises(ValueError, match=f"named '{name}'"):
        gm.minimize(lambda x: gm.Score(1, **{name: 2}), SPACE)


@vectorized
@pytest.mark.parametrize("algorithm", [None, gm.GA(20, elites=1)])
def test_a_precondition_holds_back_the_fitness(vectorized, algorithm):
    def distance(x):
        return ((x - 1.5) ** 2).sum(axis=-1) - 0.3**2

    fitness = Recorder(lambda x: x.sum(axis=-1))
    options = {"vectorized": vectorized, "algorithm": algorithm, "keep_trials": True, "seed": 0}
    result = gm.minimize(fitness, SPACE, preconditions=distance, evaluations=900, **options)
    seen = np.vstack(fitness.genomes)
    assert distance(seen).max() <= 0
    assert (len(seen), result.nfev, len(result.trials["fun"]), result.failures) == (
        900,
        900,
        900,
        0,
    )
    assert result.fun == pytest.approx(4.5 - 0.3 * 3**0.5, abs=0.05)


def test_preconditions_that_always_reject_end_the_search():
    result = gm.minimize(
        pytest.fail, SPACE, preconditions=lambda x: 3 - x[:, 0], vectorized=True, seed=0
    )
    assert (result.success, result.nfev, result.violation) == (False, 0, pytest.approx(1, abs=1e-3))
    assert "rejected 100,000 genomes in a row" in result.message


def test_trials_have_every_evaluation_and_survive_a_resume(tmp_path):
    def tune(settings):
        if settings["kind"] == "b":
            raise ValueError(f"no b at {settings['depth']}")
        return gm.Score(
            settings["rate"], settings["depth"] - 5, label=settings["kind"] * 2, curve=np.ones(2)
        )

    space = gm.Mixed(rate=gm.Real(0, 1), depth=gm.Integer(1, 9), kind=gm.Choice(["a", "b", "c"]))
    options = {"seed": 0, "on_error": "nan", "keep_trials": True}
    for budget in (30, 77):
        resumed = gm.maximize(
            tune, space, evaluations=budget, checkpoint=tmp_path / "a", resume=True, **options
        )
    fitness = Recorder(tune)
    whole = gm.maximize(fitness, space, evaluations=77, **options)
    frame = pd.DataFrame(resumed.trials)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(whole.trials))
    assert frame[["rate", "depth", "kind"]].to_dict("records") == fitness.genomes
    assert frame["evaluation"].tolist() == list(range(77))
    failed, sound = frame[frame["kind"] == "b"], frame[frame["kind"] != "b"]
    assert len(failed) == resumed.failures == frame["fun"].isna().sum() > 0
    assert failed["error"].tolist() == [f"ValueError: no b at {depth}" for depth in failed["depth"]]
    assert sound["fun"].tolist() == sound["rate"].tolist()
    assert sound["violation"].tolist() == (sound["depth"] - 5).clip(0).tolist()
    assert set(sound["label"]) == {"aa", "cc"}
    assert resumed.extras["label"] == resumed.x["kind"] * 2


@pytest.mark.parametrize("runs", [3, 1100])
def test_trials_of_several_runs(runs, monkeypatch):
    monkeypatch.setattr("gamete.call.call.BYTES_AT_ONCE", 2**20)
    options = {
        "runs": runs,
        "generations": 2,
        "keep_trials": True,
        "vectorized": True,
        "algorithm": gm.GA(),
    }
    result = gm.minimize(lambda x: x[:, 0], SPACE, **options)
    by_run = pd.DataFrame(result.trials).groupby("run")
    assert np.array_equal(by_run["x_0"].min(), result.fun)
    assert np.array_equal(by_run["evaluation"].max() + 1, result.nfev)


@pytest.mark.parametrize("threads", [0, 2])
def test_only_the_genome_to_blame_fails_in_a_vectorized_batch(threads):
    def fitness(x):
        if (x[:, 0] > 1).any():
            raise OverflowError
        return x[:, 1]

    with ThreadPoolExecutor(2) as pool:
        options = {"vectorized": True, "keep_trials": True, "executor": pool if threads else None}
        trials = gm.minimize(
            fitness, SPACE, on_error="nan", generations=9, seed=0, **options
        ).trials
    assert np.array_equal(trials["error"] == "OverflowError", trials["x_0"] > 1)
    assert np.array_equal(np.isnan(trials["fun"]), trials["x_0"] > 1)


def test_when_everything_fails_the_error_says_why():
    with pytest.raises(ValueError, match=r"NaN for every genome.*ZeroDivisionError"):
        gm.minimize(lambda x: 1 // 0, SPACE, on_error="nan", generations=2)


def test_trials_have_their_columns_though_nothing_was_evaluated(case):
    options = {"keep_trials": True, "generations": 1, "seed": 0}
    rejected = gm.minimize(case.fitness, case.space, preconditions=lambda x: 1, **options).trials
    assert rejected.keys() == gm.minimize(case.fitness, case.space, **options).trials.keys()
    assert not any(map(len, rejected.values()))
