"""Stop rules, callbacks, history, ask and tell, and the runs axis."""

import pickle

import numpy as np
import pandas as pd
import pytest

import gamete as gm
from cases import Recorder, assert_same, vector

BITS, TEXTBOOK = gm.Bits(60), gm.GA(20, elites=1)


def ones(batch):
    return batch.sum(axis=-1)


@pytest.mark.parametrize("budget", [45, 100, 1003])
@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": TEXTBOOK}, {"noisy": True}, {"islands": 2}, {"cache": True}],
    ids=str,
)
def test_the_budget_is_never_exceeded(case, budget, options):
    fitness = Recorder(case.fitness)
    result = gm.minimize(fitness, case.space, seed=0, evaluations=budget, **options)
    assert budget - 70 < len(fitness.scores) == result.nfev <= budget


@pytest.mark.parametrize("algorithm", [None, TEXTBOOK])
def test_a_longer_search_extends_a_shorter_one(case, algorithm):
    seen = []
    for rule in ({"generations": 9}, {"evaluations": 400}, {"evaluations": 1500, "patience": 999}):
        fitness = Recorder(case.fitness)
        gm.minimize(fitness, case.space, seed=0, algorithm=algorithm, **rule)
        seen.append(fitness.scores[:-1])
    assert all(scores == seen[-1][: len(scores)] for scores in seen)


def test_the_target_ends_a_search_as_soon_as_it_is_met(backend):
    result = gm.maximize(ones, BITS, seed=0, target=50, backend=backend)
    assert result.history["best"][-2] < 50 <= result.fun
    assert (result.success, result.message) == (True, "reached the target")


def test_a_missed_target_is_no_success():
    result = gm.maximize(ones, BITS, seed=0, target=61, generations=5)
    assert not result.success
    assert "target was not met" in result.message


def test_patience_counts_generations_without_a_new_best(backend):
    result = gm.maximize(ones, BITS, algorithm=TEXTBOOK, seed=0, patience=7, backend=backend)
    assert result.nit == result.history["best"].argmax() + 7
    assert "patience" in result.message


def test_a_time_limit():
    result = gm.maximize(ones, BITS, seconds=0)
    assert (result.nit, result.message) == (0, "reached the time limit")


@pytest.mark.parametrize(
    "space", [gm.Reals([(2, 2)]), gm.Permutation(1), gm.Symbols(3, 1)], ids=repr
)
def test_a_space_with_nothing_new_ends_and_says_so(backend, space):
    result = gm.minimize(ones, space, algorithm=TEXTBOOK, evaluations=10**9, backend=backend)
    assert "nothing new" in result.message
    assert result.nfev <= 21


def test_no_settings_solve_the_case(case):
    result = gm.minimize(case.fitness, case.space, seed=0, target=1e-3)
    assert result.success


def test_no_settings_end_by_themselves():
    assert gm.minimize(lambda x: x @ x, gm.Reals([(-1, 2)] * 2), seed=0).fun < 1e-20


def test_a_callback_sees_each_generation_and_can_stop():
    seen = []
    result = gm.maximize(ones, BITS, callback=lambda now: seen.append(now) or now.nit == 6)
    assert [now.nit for now in seen] == list(range(7))
    assert [now.fun for now in seen] == result.history["best"].tolist()
    assert [len(now.history["best"]) for now in seen] == list(range(1, 8))
    assert result.message == "stopped by the callback"


@pytest.mark.parametrize(
    "options", [{"generations": 12}, {"evaluations": 200}, {"runs": 3000, "generations": 1}]
)
def test_the_progress_bar_goes_to_stderr(capsys, options):
    gm.maximize(ones, BITS, progress=True, vectorized=True, **options)
    printed = capsys.readouterr()
    assert not printed.out
    assert "best" in printed.err


def test_history_describes_each_population(backend):
    rows = []
    result = gm.maximize(
        ones,
        BITS,
        algorithm=TEXTBOOK,
        generations=8,
        callback=lambda now: rows.append(
            [now.scores.max(), now.scores.mean(), now.scores.min(), now.nfev]
        ),
        backend=backend,
    )
    frame = pd.DataFrame(result.history)
    np.testing.assert_allclose(frame[["best", "mean", "worst", "evaluations"]], rows)
    assert frame["diversity"][0] == pytest.approx(0.5, abs=0.12)
    assert_same(pickle.loads(pickle.dumps(result)), result)


def test_a_copy_of_a_parent_is_scored_again_only_under_noise(case, backend):
    def clones(genomes, rng):
        return genomes

    algorithm = gm.GA(10, crossover=type(case.crossovers[0])(0), mutation=clones)
    options = {"algorithm": algorithm, "generations": 5, "backend": backend}
    assert (
        gm.minimize(case.fitness, case.space, noisy=True, **options).history["evaluations"][-1]
        == 60
    )
    if not isinstance(case.space, gm.Mixed):  # A logarithm does not always come back to the bit.
        assert gm.minimize(case.fitness, case.space, **options).history["evaluations"][-1] == 10


@pytest.mark.parametrize("algorithm", [None, TEXTBOOK])
def test_ask_and_tell_is_the_same_loop(case, backend, algorithm):
    run = gm.Run(case.space, algorithm, seed=3, backend=backend)
    for _ in range(15):
        run.tell(list(map(case.fitness, case.space.split(run.ask()))))
    options = {"algorithm": algorithm, "seed": 3, "generations": run.result.nit}
    whole = gm.minimize(case.fitness, case.space, backend=backend, **options)
    np.testing.assert_equal((run.result.x, run.result.history), (whole.x, whole.history))


def test_a_run_survives_a_wrong_tell(backend):
    run, other = (gm.Run(BITS, seed=0, backend=backend) for _ in range(2))
    with pytest.raises(RuntimeError, match="ask"):
        run.tell([1])
    for _ in range(5):
        asked = run.ask()
        for wrong in (None, ones(asked)[1:], np.ones((len(asked), 2))):
            with pytest.raises((TypeError, ValueError), match="expected shape"):
                run.tell(wrong)
        assert np.array_equal(run.ask(), asked)
        run.tell(ones(asked))
        other.tell(ones(other.ask()))
    assert_same(run.result, other.result)


def test_ask_is_never_empty(backend):
    run = gm.Run(gm.Permutation(1), TEXTBOOK, backend=backend)
    for _ in range(4):
        asked = run.ask()
        assert len(asked)
        run.tell(ones(asked))
    assert run.exhausted


@pytest.mark.parametrize(
    "options",
    [
        {"generations": 20},
        {"evaluations": 300},
        {"patience": 3},
        {"noisy": True, "evaluations": 1500},
    ],
    ids=str,
)
def test_run_k_is_the_same_among_any_number(case, backend, options):
    one, few, many = (
        gm.minimize(case.fitness, case.space, seed=4, runs=runs, backend=backend, **options)
        for runs in (None, 2, 5)
    )
    assert (one.fun, one.nfev, one.nit) == (many.fun[0], many.nfev[0], many.nit[0])
    assert np.array_equal(vector(few.x[1]), vector(many.x[1]))
    assert (few.fun[1], few.nfev[1], few.message[1]) == (many.fun[1], many.nfev[1], many.message[1])
    assert len(set(many.run_history["mean"][:, 0])) > 1


# The default's twins take one run at a time, which is too slow for so many.
@pytest.mark.parametrize(
    ("backend", "algorithm"),
    [("native", None), ("numpy", gm.GA()), ("native", TEXTBOOK), ("numpy", TEXTBOOK)],
)
def test_each_run_stops_by_itself_in_any_tile(monkeypatch, backend, algorithm):
    def search(runs, **options):
        problem = gm.problems.Hamming([1, 0] * 10)
        return gm.solve(problem, algorithm=algorithm, runs=runs, seed=0, backend=backend, **options)

    few, tiled, in_step = (
        search(40),
        search(1100, threads=2),
        search(1100, callback=lambda now: None),
    )
    monkeypatch.setattr("gamete.call.call.BYTES_AT_ONCE", 100_000)
    assert len(set(few.nit)) > 3
    assert tiled.success.all()
    assert np.array_equal(tiled.nit[:40], few.nit)
    for other in (in_step, search(1100, threads=1)):
        assert np.array_equal(other.nfev, tiled.nfev)
        np.testing.assert_allclose(other.history["mean"], tiled.history["mean"])
    assert tiled.history["best"][-1] == 20


def test_a_race_keeps_its_best_populations(backend):
    stuck = gm.GA(4, crossover=gm.Uniform(0), mutation=gm.BitFlip(0))
    race = gm.Race([gm.Round(30, 2, stuck), gm.Round(5, 2, stuck), gm.Round(1, None, stuck)])
    fitness = Recorder(ones)
    result = gm.maximize(fitness, BITS, algorithm=race, generations=9, seed=0, backend=backend)
    assert result.nfev == 30 * 4 + 1
    assert len(result.scores) == 4
    assert result.scores.max() == max(fitness.scores)
