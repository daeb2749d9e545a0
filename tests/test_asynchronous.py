"""Wide batches, and results that come in any order."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gamete as gm
from cases import Recorder, assert_same

SPACE = gm.Reals([(-5, 5)] * 4)


@pytest.mark.parametrize("algorithm", [None, gm.GA(), gm.GA(elites=1)], ids=repr)
@pytest.mark.parametrize("runs", [None, 2])
def test_every_generation_fills_the_batch(case, algorithm, runs):
    options = {"batch": 24, "generations": 25, "seed": 0, "cache": False, "algorithm": algorithm}
    result = gm.minimize(case.fitness, case.space, runs=runs, **options)
    assert result.batch == 24
    assert np.diff(result.run_history["evaluations"], prepend=0).min() >= 24
    assert np.ravel(result.fun)[0] == gm.minimize(case.fitness, case.space, **options).fun


@pytest.mark.parametrize(
    ("threads", "options", "batch"),
    [(8, {}, 1), (9, {}, 9), (9, {"runs": 1}, 1), (20, {"batch": 3}, 3)],
)
def test_many_workers_widen_the_batch(threads, options, batch):
    options = options | {"generations": 9, "seed": 0}
    with ThreadPoolExecutor(threads) as pool:
        result = gm.minimize(lambda x: x @ x, SPACE, executor=pool, **options)
    assert result.batch == batch
    assert_same(result, gm.minimize(lambda x: x @ x, SPACE, **options | {"batch": batch}))


def test_a_population_too_small_for_the_batch_is_refused():
    with pytest.raises(ValueError, match="batch=32 needs a larger population"):
        gm.minimize(pytest.fail, SPACE, algorithm=gm.GA(10), batch=32)


def drive(run, fitness, space, width=13, lose=0.0):
    """Keeps `width` genomes out, and tells a few at random."""
    out, rng = {}, random.Random(0)
    while True:
        ids, genomes = run.take(width - len(out))
        out.update(zip(ids.tolist(), space.split(genomes)))
        if not out:
            return run.result
        told = rng.sample(list(out), rng.randint(1, min(3, len(out))))
        scores = [fitness(out.pop(number)) for number in told]
        if rng.random() >= lose:
            run.tell(scores, ids=told)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": gm.GA(12, elites=1)},
        {"islands": gm.Islands(2, interval=3)},
        {"cache": True},
        {"runs": 2},
    ],
    ids=str,
)
def test_results_may_come_in_any_order(case, backend, options):
    fitness = Recorder(case.fitness)
    run = gm.Run(case.space, seed=0, evaluations=400, backend=backend, **options)
    result = drive(run, fitness, case.space)
    assert run.done
    assert np.sum(result.nfev) == len(fitness.scores) == 400 * options.get("runs", 1)
    assert np.min(result.fun) == min(fitness.scores) <= min(fitness.scores[:30])
    assert np.median(fitness.scores[-100:]) < np.median(fitness.scores[:30])
    assert all(map(case.holds, fitness.genomes))


def test_it_converges_though_results_are_lost():
    run = gm.Run(SPACE, seed=0, evaluations=6000, initial=[[1, 1, 1, 1]] * 3)
    assert drive(run, lambda x: x @ x, SPACE, lose=0.1).fun < 1e-8


def test_several_objectives_in_any_order():
    result = drive(
        gm.Run(SPACE, objectives=2, seed=0, evaluations=3000),
        lambda x: (x @ x, (x - 1) @ (x - 1)),
        SPACE,
    )
    assert np.median(np.sqrt(result.fun).sum(axis=1)) < 2.1


def test_a_used_up_space_gives_no_more():
    run = gm.Run(gm.Bits(3), cache=True, seed=0)
    assert drive(run, sum, gm.Bits(3)).nfev == 8
    assert "nothing new" in run.result.message


def test_wrong_ids_change_nothing_and_ids_survive_a_checkpoint(tmp_path):
    run = gm.Run(SPACE, seed=0)
    ids, genomes = run.take(20)
    run.tell([3.0], ids=ids[:1])
    for wrong, cause in (
        ([0], "not out"),
        ([99], "not out"),
        ([1, 1], "twice"),
        ([0.5], "integers"),
    ):
        with pytest.raises((ValueError, TypeError), match=cause):
            run.tell([0.0] * len(wrong), ids=wrong)
    with pytest.raises(RuntimeError, match="take"):
        run.ask()
    run.save(tmp_path / "a")
    run = gm.Run.load(tmp_path / "a")
    assert run.take(2)[0].tolist() == [20, 21]
    run.tell(-1.0, ids=ids[7])
    assert (run.result.nfev, run.result.x.tolist()) == (2, genomes[7].tolist())


def test_one_slow_evaluation_holds_up_no_other(tmp_path):
    released, fitness = threading.Event(), Recorder(lambda x: x @ x)

    def slow_at_first(genome):
        if (genome == 4).all():
            assert released.wait(60)
        elif len(fitness.scores) > 300:
            released.set()
        return fitness(genome)

    with ThreadPoolExecutor(4) as pool:
        options = {
            "initial": [4] * 4,
            "executor": pool,
            "checkpoint": tmp_path / "a",
            "resume": True,
        }
        result = gm.minimize(slow_at_first, SPACE, asynchronous=True, evaluations=500, **options)
        assert (result.nfev, result.fun) == (len(fitness.scores), min(fitness.scores))
        later = gm.minimize(lambda x: x @ x, SPACE, asynchronous=True, target=1e-9, **options)
    assert (result.nfev, later.message) == (500, "reached the target")


def test_a_noisy_run_that_takes_genomes_confirms_its_target():
    rng = np.random.default_rng(0)
    run = gm.Run(gm.Reals([(-5, 5)] * 4), noisy=True, target=3, evaluations=3000, seed=0)
    while not run.done:
        ids, x = run.take(8)
        run.tell((x * x).sum(axis=1) + rng.normal(size=len(x)), ids=ids)
    assert run.result.message == "reached the target"
    assert run.result.fun == pytest.approx(run.result.x @ run.result.x, abs=1)
