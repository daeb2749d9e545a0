"""A checkpoint loses no work, and never passes off an old problem's answer as a new one's."""

import errno
import functools
import itertools
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gamete as gm
from cases import Recorder, assert_same

SPACE, SMALL = gm.Reals([(-5, 5)] * 4), gm.Integers([(0, 30)])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.npz"


@pytest.fixture
def resume(path):
    def run(fitness=lambda x: x @ x, space=SPACE, **options):
        return gm.minimize(fitness, space, checkpoint=path, resume=True, **{"seed": 0} | options)

    return run


def test_a_fitness_that_gives_only_nan_leaves_the_file_alone(resume, path):
    resume(generations=9)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="only NaN"):
        resume(lambda x: np.nan, generations=20)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("cache", [False, True])
def test_random_failures_are_no_evidence_of_change(resume, cache):
    rng = np.random.default_rng(0)
    best = [
        resume(lambda x: np.nan if rng.random() < 0.3 else x @ x, generations=k, cache=cache).fun
        for k in range(3, 30)
    ]
    assert best == sorted(best, reverse=True)


def test_a_looser_constraint_is_noticed_in_the_cache(resume):
    assert resume(lambda x: -x[0], SMALL, constraints=lambda x: max(0, x[0] - 10)).fun == -10
    with pytest.warns(UserWarning, match="changed"):
        assert resume(lambda x: -x[0], SMALL, constraints=lambda x: max(0, x[0] - 20)).fun == -20


def test_a_mended_fitness_gets_another_try(resume):
    assert resume(lambda x: np.nan if x[0] > 10 else -x[0], SMALL).fun == -10
    assert resume(lambda x: -x[0], SMALL).fun == -30


def test_another_built_in_problem_is_refused(path):
    for first, second in [
        (gm.problems.ImageCopy(np.full((2, 2, 3), k)) for k in (1, 2)),
        (gm.problems.Hamming([1, k, 0]) for k in (0, 1)),
        (gm.problems.Robby(2, preset="book", steps=k) for k in (5, 6)),
    ]:
        gm.solve(first, generations=1, checkpoint=path)
        with pytest.raises(ValueError, match="different problem"):
            gm.solve(second, checkpoint=path, resume=True)
        path.unlink()


def test_another_noisy_fitness_is_refused_and_the_same_is_not(resume):
    rng = np.random.default_rng(0)
    for generations in range(40, 80):
        resume(lambda x: x @ x + rng.normal(), noisy=True, generations=generations)
    with pytest.raises(ValueError, match="fitness has changed"):
        resume(lambda x: (x - 3) @ (x - 3) + rng.normal(), noisy=True, generations=80)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("repair", np.sort),
        ("initial", np.zeros(4)),
        ("constrained", lambda x: x[0]),
        ("preconditions", lambda x: -1),
    ],
)
@pytest.mark.parametrize("added", [False, True])
def test_an_option_that_is_added_or_dropped_is_named(resume, name, value, added):
    option = {name.replace("constrained", "constraints"): value}
    resume(generations=3, **{} if added else option)
    with pytest.raises(ValueError, match=f"different {name}"):
        resume(generations=6, **option if added else {})


def test_the_files_algorithm_and_batch_are_the_default(resume):
    resume(generations=3, algorithm=gm.GA(elites=2), batch=9)
    whole = gm.minimize(
        lambda x: x @ x, SPACE, seed=0, generations=8, algorithm=gm.GA(elites=2), batch=9
    )
    assert_same(resumed := resume(generations=8), whole)
    assert resumed.batch == 9


def script(path, body, options=""):
    code = f"import os, signal, sys, gamete as gm\ndef f(x):\n    {body}\n    return x @ x\n"
    code += f"gm.minimize(f, gm.Reals([(-5, 5)] * 4), seed=0, checkpoint=sys.argv[1], {options})"
    return subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE, text=True)


def test_a_file_serves_one_process_and_a_killed_one_leaves_no_lock(resume, path):
    with script(path, "print(flush=True); __import__('time').sleep(99)") as holder:
        holder.stdout.readline()
        with pytest.raises(OSError, match=f"{path.name} is in use"):
            resume(pytest.fail)
        holder.kill()
    assert resume(generations=1).nit == 1
    assert list(path.parent.iterdir()) == [path]


def test_the_path_is_fixed_at_the_call(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    gm.minimize(
        lambda x: os.chdir(tmp_path / "elsewhere") or 1, SPACE, generations=1, checkpoint="a"
    )
    assert [found.parent for found in tmp_path.rglob("a")] == [tmp_path]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("threads", [0, 2])
@pytest.mark.parametrize(
    "options",
    [
        {"initial": np.random.default_rng(0).random((400, 4))},
        {"islands": 3},
        {"runs": 2, "cache": True},
    ],
    ids=["initial", "islands", "runs"],
)
def test_no_finished_evaluation_is_paid_for_twice(resume, error, threads, options):
    calls, fitness = itertools.count(1), Recorder(lambda x: x @ x)

    def failing(genome):
        if next(calls) == 399:
            raise error
        return fitness(genome)

    with ThreadPoolExecutor(2) as pool:
        options = options | {
            "evaluations": 900,
            "keep_trials": True,
            "executor": pool if threads else None,
        }
        with pytest.raises(error):
            resume(failing, **options)
        resumed = resume(fitness, **options)
    assert_same(
        resumed, gm.minimize(lambda x: x @ x, SPACE, seed=0, **options | {"executor": None})
    )
    # Only the check that the fitness is unchanged evaluates anything again.
    assert (
        np.sum(resumed.nfev)
        == len(resumed.trials["fun"])
        <= len(fitness.scores)
        <= np.sum(resumed.nfev) + 6
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_sigterm_saves_and_then_ends_the_process(resume, path):
    body = "f.n = getattr(f, 'n', 0) + 1; f.n == 103 and os.kill(os.getpid(), signal.SIGTERM)"
    with script(path, body) as child:
        assert child.wait() == -signal.SIGTERM
    fitness = Recorder(lambda x: x @ x)
    assert resume(fitness, evaluations=200).nfev == 200
    assert len(fitness.scores) <= 200 - 102 + 4


def test_a_budget_that_cut_a_generation_short_can_be_raised(resume):
    fitness = Recorder(lambda x: x @ x)
    for budget in (51, 51, 53, 300):
        resumed = resume(fitness, evaluations=budget, algorithm=gm.GA(20, elites=1))
        whole = gm.minimize(
            lambda x: x @ x, SPACE, seed=0, evaluations=budget, algorithm=gm.GA(20, elites=1)
        )
        assert_same(resumed, whole)
    assert len(fitness.scores) <= 300 + 3 * 5


def test_a_folder_that_cannot_be_synced_is_no_error(resume, path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    resume(generations=2)
    assert gm.Run.load(path).result.nit == 2


def test_a_full_disk_names_the_file(resume, path, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match=f"No space.*{path.name}"):
        resume(generations=2)


def test_a_run_keeps_a_checkpoint_and_obeys_stop_rules(path):
    for budget in (70, 200):
        with gm.Run(SPACE, seed=0, evaluations=budget, checkpoint=path, resume=True) as run:
            while not run.done:
                run.tell((run.ask() ** 2).sum(axis=1))
    whole = gm.minimize(
        lambda x: (x**2).sum(axis=1), SPACE, seed=0, evaluations=201, vectorized=True
    )
    assert (run.result.nfev, run.result.fun) == (200, whole.fun)
    with pytest.raises(RuntimeError, match="evaluation limit"):
        run.ask()


@pytest.mark.parametrize("always", [True, False], ids=["always", "only where violated"])
def test_constraints_from_a_score_resume_after_an_early_error(tmp_path, always):
    calls, space = [], gm.Reals([(-5, 5)] * 4)

    def fitness(x):
        calls.append(x)
        if len(calls) == (4 if always else 400):
            raise KeyError
        return gm.Score(x @ x, constraints=[x[0] - 3]) if always or x[0] > 3 else x @ x

    options = {"seed": 0, "evaluations": 900, "checkpoint": tmp_path / "a", "resume": True}
    with pytest.raises(KeyError):
        gm.minimize(fitness, space, **options)
    assert gm.minimize(fitness, space, **options).fun < 0.01


@pytest.mark.filterwarnings("ignore:the fitness has changed")
@pytest.mark.parametrize("kind", ["precondition", "failure"])
def test_a_boundary_that_moves_a_little_reopens_a_used_up_space(tmp_path, kind):
    for limit in (50, 52):
        result = gm.maximize(
            lambda x, limit=limit: np.nan if x[0] > limit else float(x[0]),
            gm.Integers([(0, 100)]),
            preconditions=(lambda x, limit=limit: x[0] - limit) if kind == "precondition" else None,
            checkpoint=tmp_path / "a",
            resume=True,
            seed=0,
        )
        assert result.fun == limit


def test_a_confirmed_noisy_target_stays_met(tmp_path):
    rng, space = np.random.default_rng(0), gm.Reals([(-5, 5)] * 4)
    options = {"noisy": True, "target": 2, "checkpoint": tmp_path / "a", "resume": True, "seed": 0}
    first, again = (gm.minimize(lambda x: x @ x + rng.normal(), space, **options) for _ in "12")
    assert first.success
    assert (again.nfev, again.fun) == (first.nfev, first.fun)


@pytest.mark.parametrize("asynchronous", [True, False])
def test_no_evaluation_is_repeated_when_the_way_of_running_changes(tmp_path, asynchronous):
    seen, initial = [], np.random.default_rng(0).random((60, 4))

    def fitness(x):
        seen.append(x.tobytes())
        if len(seen) == 60:
            raise KeyError
        return x @ x

    options = {"initial": initial, "evaluations": 200, "checkpoint": tmp_path / "a", "resume": True}
    with ThreadPoolExecutor(1) as pool:
        call = functools.partial(
            gm.minimize, fitness, gm.Reals([(0, 1)] * 4), algorithm=gm.GA(), executor=pool
        )
        with pytest.raises(KeyError):
            call(asynchronous=asynchronous, seed=0, **options)
        assert call(asynchronous=not asynchronous, **options).nit > 5
    assert len(seen) - len(set(seen)) < 12  # The checks of the fitness and of the answer.
