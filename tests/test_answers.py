"""What a search reports is true: with failures, with noise, and at the ends of its limits."""

import itertools

import numpy as np
import pytest

import gamete as gm
from cases import Recorder
from gamete.support import machine

SPACE = gm.Reals([(-5, 5)] * 4)
algorithms = pytest.mark.parametrize("algorithm", [None, gm.GA(), gm.GA(20, elites=1)], ids=repr)


def noisy_sphere(seed):
    rng = np.random.default_rng(seed)
    return lambda x: (x * x).sum(axis=-1) + rng.normal(size=x.shape[:-1])


def test_with_no_stop_rule_the_whole_budget_is_used():
    result = gm.minimize(lambda x: x[:, 0], gm.Permutation(12), vectorized=True, seed=0)
    assert (result.nfev, result.message) == (120_000, "reached the evaluation limit")


def test_a_failed_repeat_never_replaces_a_score():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        fitness = Recorder(lambda x, rng=rng: np.nan if rng.random() < 0.3 else x @ x)
        result = gm.minimize(fitness, SPACE, evaluations=60, seed=seed)
        assert (result.fun, result.success) == (result.x @ result.x, True)
        assert result.failures == np.isnan(fitness.scores).sum()


@algorithms
def test_a_noisy_target_is_confirmed(algorithm):
    options = {"noisy": True, "vectorized": True, "evaluations": 30_000, "algorithm": algorithm}
    results = [gm.minimize(noisy_sphere(k), SPACE, target=0.5, seed=k, **options) for k in range(8)]
    reached = [result for result in results if "reached the target" in result.message]
    assert len(reached) >= 5
    assert all(
        r.success and r.fun <= 0.5 and r.x @ r.x <= 0.5 and r.nfev <= 30_000 for r in reached
    )
    assert (
        "reached the target"
        not in gm.minimize(noisy_sphere(0), SPACE, target=-0.5, seed=0, **options).message
    )


@pytest.mark.parametrize("options", [{}, {"cache": True}, {"islands": 2}], ids=str)
def test_every_path_reports_a_fresh_score(options):
    fitness = Recorder(noisy_sphere(0))
    with pytest.warns(UserWarning, match="noisy=True"):
        result = gm.solve(gm.Problem(fitness, SPACE), evaluations=500, seed=0, **options)
    assert result.fun == fitness.scores[-1] > min(fitness.scores)


@pytest.mark.filterwarnings("ignore:.*noisy=True")
@pytest.mark.parametrize("noisy", [False, True])
def test_a_front_has_fresh_scores(noisy):
    errors, rng = [], np.random.default_rng(0)
    for seed in range(10):
        options = {
            "objectives": 2,
            "noisy": noisy,
            "evaluations": 3000,
            "vectorized": True,
            "seed": seed,
        }
        result = gm.minimize(
            lambda x: x[:, :2] ** 2 + rng.normal(size=(len(x), 2)), SPACE, **options
        )
        errors += list((result.fun - result.x[:, :2] ** 2).ravel())
        assert result.nfev <= 3000
    assert abs(np.mean(errors)) < 0.35


@algorithms
@pytest.mark.parametrize("generations", [8, 80])
def test_a_noisy_run_reports_an_unbiased_estimate(algorithm, generations):
    errors = []
    for seed in range(40):
        run, fitness = (
            gm.Run(gm.Reals([(-1, 1)] * 4), algorithm, noisy=True, seed=seed),
            noisy_sphere(seed),
        )
        for _ in range(generations):
            run.tell(fitness(run.ask()))
        errors.append(run.result.fun - run.result.x @ run.result.x)
    assert abs(np.mean(errors)) < (0.45 if generations == 8 else 0.2)


@pytest.mark.parametrize(("optimize", "worst"), [(gm.minimize, np.inf), (gm.maximize, -np.inf)])
@pytest.mark.parametrize("objectives", [1, 2])
def test_only_the_worst_infinity_is_no_success(optimize, worst, objectives):
    result = optimize(lambda x: [worst] * objectives, SPACE, generations=3, objectives=objectives)
    assert not result.success
    assert "infinitely bad" in result.message


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("wrap", [lambda n: n, lambda n: np.array(n).tolist(), gm.Score])
def test_an_integer_that_a_float_cannot_hold_is_refused(vectorized, wrap):
    with pytest.raises(ValueError, match=r"integer 10+\d\d, which a float cannot hold"):
        gm.maximize(lambda x: wrap(10**18 + x.sum(axis=-1)), gm.Bits(40), vectorized=vectorized)
    assert gm.maximize(lambda x: 2**60 * int(x[0]), gm.Bits(40), generations=9, seed=0).fun == 2**60


@pytest.mark.parametrize("objectives", [1, 2, 5])
@pytest.mark.parametrize("budget", [3, 50, 199])
def test_a_small_budget_is_used(objectives, budget):
    fitness = Recorder(lambda x: x[:objectives])
    result = gm.minimize(
        fitness, gm.Reals([(0, 1)] * 9), objectives=objectives, evaluations=budget, seed=0
    )
    assert 0.95 * budget <= result.nfev == len(fitness.scores) <= budget
    assert result.nit >= budget // 50


def test_a_callback_stops_each_run_by_itself():
    result = gm.minimize(
        lambda x: x @ x, SPACE, runs=3, seed=0, callback=lambda now: now.fun < 0.01
    )
    assert list(result.message) == ["stopped by the callback"] * 3
    assert np.array_equal(result.nit, (result.run_history["best"] < 0.01).argmax(axis=1))
    with pytest.raises(ValueError, match="4 booleans"):
        gm.minimize(lambda x: x @ x, SPACE, callback=lambda now: now.x < 0)


def test_a_fixed_population_restarts_by_the_manuals_rule():
    def fitness(x):
        return np.minimum(x[:, :3].sum(axis=1), 2) + 0.0

    result = gm.maximize(
        fitness, gm.Bits(1000), algorithm=gm.GA(200), vectorized=True, generations=99, seed=0
    )
    # Scores that are all alike restart it after a fifth of 30 + 40 * 1000 / 200 generations.
    assert 46 <= np.flatnonzero(np.diff(result.history["mean"]) < 0)[0] <= 64


@pytest.mark.parametrize(
    ("fitness", "vectorized"),
    [
        (lambda x: (x @ x,), False),
        (lambda x: np.array([x @ x]), False),
        (lambda x: (x * x).sum(axis=1, keepdims=True), True),
        (lambda x: ((x * x).sum(axis=1),), True),
        (lambda x: (x * x).sum(axis=1).squeeze(), True),
    ],
)
def test_a_score_may_come_wrapped(fitness, vectorized):
    result = gm.minimize(fitness, SPACE, vectorized=vectorized, generations=5)
    assert result.fun == pytest.approx(result.x @ result.x)


def test_only_real_evaluations_count_as_failures():
    fitness = Recorder(lambda x: np.nan if x[0] else x.sum())
    result = gm.minimize(fitness, gm.Bits(6), cache=True, generations=300, seed=0)
    assert result.failures == np.isnan(fitness.scores).sum() <= 32


def test_a_population_grows_only_as_far_as_memory_goes(monkeypatch):
    monkeypatch.setattr(machine, "memory_limit", lambda: 2**28)
    space = gm.Reals(np.tile([0.0, 1.0], (250_000, 1)))
    result = gm.minimize(lambda x: x[0], space, generations=90, algorithm=gm.GA())
    assert len(result.scores) == 10  # It would be 14 by now.


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/slurm/job/step",
            {"slurm/job/memory.max": "9000", "slurm/cpu.max": "150 100", "memory.max": "max"},
        ),
        (
            "5:memory:/a/b\n4:cpu,cpuacct:/a",
            {
                "memory/a/b/memory.limit_in_bytes": "9000",
                "cpu/a/cpu.cfs_quota_us": "150",
                "cpu/a/cpu.cfs_period_us": "100",
            },
        ),
    ],
)
def test_limits_come_from_the_own_cgroup_and_its_ancestors(
    tmp_path, monkeypatch, membership, files
):
    for name, text in itertools.chain(files.items(), [("own", membership)]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "own")
    assert (machine.memory_limit(), machine._processor_quota.__wrapped__()) == (9000, 2)


@pytest.mark.parametrize(
    ("space", "count"),
    [
        (gm.Bits(8), 256),
        (gm.Permutation(4), 24),
        (gm.Mixed(**dict.fromkeys("abc", gm.Integer(1, 3))), 27),
    ],
    ids=["bits", "permutation", "mixed"],
)
def test_a_small_space_is_evaluated_once_and_ends_the_run(space, count):
    fitness = Recorder(lambda x: hash(str(x)) % 97)
    result = gm.minimize(fitness, space, seed=0)
    assert len(fitness.scores) == result.nfev <= count + 1
    assert "nothing new" in result.message


def test_the_cache_has_one_bound_for_the_call(monkeypatch):
    monkeypatch.setattr("gamete.evaluation.cache.MOST_BYTES", 100_000)
    run = gm.Run(gm.Bits(60), runs=30, cache=True, generations=99, seed=0)
    while not run.done:
        run.tell(run.ask().sum(axis=1))
    assert 300 < run._search.cache.counts.sum() < 600 < run.result.nfev.sum()


def test_the_default_cache_gives_a_failed_genome_a_second_try():
    seen = set()

    def fails_at_first(bits):
        first, _ = bits.tobytes() not in seen, seen.add(bits.tobytes())
        return np.nan if first and bits.all() else bits.sum()

    assert gm.maximize(fails_at_first, gm.Bits(6), seed=0).fun == 6


def test_luck_that_a_whole_batch_shares_does_not_confirm_a_target():
    rng = np.random.default_rng(0)
    result = gm.minimize(
        lambda x: (x * x).sum(axis=1) + rng.normal(),
        gm.Reals([(-5, 5)] * 4),
        vectorized=True,
        noisy=True,
        target=-0.5,
        evaluations=5000,
        seed=0,
    )
    assert result.message.startswith("reached the evaluation limit")
