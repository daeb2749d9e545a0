import errno
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import gamete as gm
from cases import Recorder, assert_same, vector
from gamete.checkpoint.file import CheckpointFile

BITS = gm.Bits(50)
RACE = gm.Race([gm.Round(4, 6, gm.GA(6, elites=1)), gm.Round(2, 7), gm.Round(1, None, gm.GA(9))])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def resume(fitness, space, path, **options):
    return gm.minimize(fitness, space, checkpoint=path, resume=True, **{"seed": 0} | options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": gm.GA(9, elites=2)},
        {"algorithm": RACE},
        {"noisy": True},
        {"cache": True},
        {"runs": 3},
        {"islands": gm.Islands(3, interval=5)},
        {"constraints": lambda x: vector(x).sum() % 3 - 1},
    ],
    ids=["default", "textbook", "race", "noisy", "cache", "runs", "islands", "constraints"],
)
def test_a_resumed_search_equals_an_unbroken_one(case, backend, path, options):
    for generations in (0, 7, 7, 10, 16, 20):
        resumed = resume(
            case.fitness, case.space, path, generations=generations, backend=backend, **options
        )
    whole = gm.minimize(
        case.fitness, case.space, seed=0, generations=20, backend=backend, **options
    )
    assert_same(resumed, whole)


@pytest.mark.parametrize("first", [{"patience": 12}, {"evaluations": 600}, {"target": 15}], ids=str)
@pytest.mark.parametrize("runs", [6, 1030])
def test_runs_that_stopped_apart_obey_new_rules(path, first, runs):
    options = {"runs": runs, "vectorized": True, "seed": 0}
    early = resume(lambda x: x.sum(axis=1), BITS, path, **first, **options)
    assert len(set(early.nit)) > 1
    resumed = resume(lambda x: x.sum(axis=1), BITS, path, evaluations=900, **options)
    whole = gm.minimize(lambda x: x.sum(axis=1), BITS, evaluations=900, **options)
    np.testing.assert_equal(
        (resumed.x, resumed.nfev, resumed.nit), (whole.x, whole.nfev, whole.nit)
    )
    np.testing.assert_allclose(resumed.history["mean"], whole.history["mean"])


def test_a_search_can_change_backend_and_leave_out_its_seed(path):
    first = resume(sum, BITS, path, generations=10, seed=None, backend="numpy")
    resumed = resume(sum, BITS, path, generations=20, seed=None)
    assert_same(resumed, gm.minimize(sum, BITS, seed=first.seed, generations=20))


@pytest.mark.parametrize(
    "problem", [gm.problems.Sines(), gm.problems.ImageCopy(np.ones((4, 5, 3), int))]
)
def test_built_in_problems_resume(path, problem):
    for generations in (3, 8):
        resumed = gm.solve(problem, seed=0, generations=generations, checkpoint=path, resume=True)
    whole = gm.solve(problem, seed=0, generations=8)
    np.testing.assert_equal((resumed.x, resumed.nfev), (whole.x, whole.nfev))


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_writes_the_checkpoint(case, path, error):
    calls, lock = itertools.count(1), threading.Lock()

    def failing(genome):
        if next(calls) == 200:
            raise error
        return case.fitness(genome)

    with pytest.raises(error):
        resume(failing, case.space, path, evaluations=400, callback=lambda now: lock.locked())
    fitness = Recorder(case.fitness)
    resumed = resume(fitness, case.space, path, evaluations=400)
    assert len(fitness.scores) < 240
    assert_same(resumed, gm.minimize(case.fitness, case.space, seed=0, evaluations=400))


@pytest.mark.parametrize(
    "options", [{}, {"cache": True}, {"algorithm": gm.GA(9, elites=1)}], ids=str
)
def test_a_changed_fitness_is_scored_again(case, backend, path, options):
    resume(case.fitness, case.space, path, generations=10, backend=backend, **options)
    with pytest.warns(UserWarning, match="fitness has changed"):
        result = resume(
            lambda x: -case.fitness(x), case.space, path, generations=12, backend=backend, **options
        )
    assert result.fun == -case.fitness(result.x)
    assert result.scores.tolist() == [-case.fitness(x) for x in case.space.split(result.population)]


def test_changed_constraints_are_noticed(path):
    resume(sum, BITS, path, generations=10, constraints=lambda x: -1)
    with pytest.warns(UserWarning, match="changed"):
        assert not resume(sum, BITS, path, generations=10, constraints=lambda x: 1).success


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resume": False}, "exists"),
        ({"space": gm.Bits(51)}, r"different space: Bits\(length=50\), not Bits\(length=51\)"),
        ({"algorithm": gm.GA(8)}, "different algorithm"),
        ({"seed": 1}, "different seed: 0, not 1"),
        ({"runs": 2}, "different runs"),
        ({"noisy": True}, "different noisy"),
    ],
)
def test_a_different_search_is_refused_and_the_file_left_alone(path, change, cause):
    resume(sum, BITS, path, generations=3)
    saved = path.read_bytes()
    with pytest.raises((ValueError, FileExistsError), match=cause):
        gm.minimize(
            pytest.fail, **{"space": BITS, "seed": 0, "resume": True} | change, checkpoint=path
        )
    assert path.read_bytes() == saved


def test_damage_is_refused_or_harmless(path):
    expected = resume(sum, BITS, path, generations=3)
    saved, rng, refusals = path.read_bytes(), random.Random(0), []
    for place in rng.sample(range(len(saved)), 100):
        for damaged in (
            saved[:place],
            saved[:place] + bytes([saved[place] ^ 16]) + saved[place + 1 :],
        ):
            path.write_bytes(damaged)
            try:
                assert_same(resume(sum, BITS, path, generations=3), expected)
            except ValueError as error:
                refusals.append(str(error))
    assert len(refusals) > 150
    assert all("damaged" in refusal for refusal in refusals)


def rewrite(path, change):
    with np.load(path, allow_pickle=False) as stored:
        arrays = dict(stored)
    change(arrays)
    with open(path, "wb") as file:
        np.savez(file, **arrays)


def test_a_newer_format_is_refused(path):
    resume(sum, BITS, path, generations=3)
    header = np.frombuffer(json.dumps({"gamete_checkpoint": 3}).encode(), np.uint8)
    rewrite(path, lambda arrays: arrays.update(header=header))
    with pytest.raises(ValueError, match="newer format version 3"):
        resume(sum, BITS, path)


@pytest.mark.parametrize(
    "name",
    ["state.genomes", "state.leader", "state.size", "record.generation", "population.genomes"],
)
def test_contradictory_arrays_are_refused(path, name):
    resume(sum, gm.Permutation(9), path, generations=3, algorithm=gm.GA())
    rewrite(path, lambda arrays: arrays[name].fill(10**6))
    with pytest.raises(ValueError, match="damaged"):
        resume(sum, gm.Permutation(9), path)


def test_a_file_of_format_1_opens_whole(path):
    path.write_bytes((Path(__file__).parent / "format_1/tour.npz").read_bytes())
    options = {"seed": 1, "runs": 2, "cache": True, "constraints": lambda x: x[0] - 5}
    stored = resume(
        lambda x: x @ np.arange(12), gm.Permutation(12), path, generations=25, **options
    )
    assert (stored.fun.tolist(), stored.nfev.tolist()) == ([295.0, 263.0], [93 + 1, 91 + 1])
    assert stored.run_history["best"].shape == (2, 26)
    later = resume(
        lambda x: x @ np.arange(12), gm.Permutation(12), path, generations=200, **options
    )
    assert (later.fun < stored.fun).all()


def test_a_run_is_saved_and_loaded_by_hand(case, path):
    def advance(run, steps):
        for _ in range(steps):
            run.tell(list(map(case.fitness, case.space.split(run.ask()))))
        return run

    run = gm.Run(case.space, direction="maximize")
    for steps in (0, 9):
        advance(run, steps).ask()
        run.save(path)
        assert_same(advance(gm.Run.load(path), 9).result, advance(run, 9).result)


def test_code_is_not_stored(path):
    algorithm = gm.GA(mutation=lambda x, rng: ~x)
    gm.Run(BITS, algorithm).save(path)
    with pytest.raises(ValueError, match="holds no code"):
        gm.Run.load(path)
    assert len(gm.Run.load(path, algorithm=algorithm).ask()) == 100


def test_saving_keeps_to_its_clock(path, monkeypatch):
    now, saves = [0.0], []

    def save(*_, **__):
        saves.append(now[0])
        now[0] += 0.5 * (len(saves) > 2)

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr("numpy.savez", save)
    saver, search = CheckpointFile(str(path)), gm.Run(BITS)._search
    while now[0] < 20:
        now[0] += 0.25
        saver(search)
    assert saves == [1, 2, 3, 13.5]


def test_a_full_disk_leaves_the_last_checkpoint_whole(path):
    resource = pytest.importorskip("resource")
    resume(sum, BITS, path, generations=3)
    saved, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) // 2, limits[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)) as caught:
            resume(sum, BITS, path, generations=6)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.result.nit == 6
    assert path.read_bytes() == saved
    assert list(path.parent.iterdir()) == [path]


SAVES_ALWAYS = """
import sys, time, gamete as gm
from gamete.checkpoint.file import CheckpointFile
CheckpointFile.__call__ = CheckpointFile.save
gm.minimize(lambda x: x @ range(60), gm.Permutation(60), seed=0, generations=10**6,
            checkpoint=sys.argv[1], resume=True, callback=lambda now: print(flush=True))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_fifty_kills_change_nothing(path):
    rng, kills, mid_save = random.Random(0), 0, 0
    while kills < 50 or mid_save < 3:
        with subprocess.Popen(
            [sys.executable, "-c", SAVES_ALWAYS, path], stdout=subprocess.PIPE
        ) as child:
            child.stdout.readline()
            time.sleep(rng.uniform(0, 0.01))
            child.kill()
        assert child.returncode == -signal.SIGKILL
        kills, mid_save = kills + 1, mid_save + (any(path.parent.glob(".*.partial")))
    generations = gm.Run.load(path).result.nit + 5
    assert generations > 50
    search = {
        "fitness": lambda x: x @ range(60),
        "space": gm.Permutation(60),
        "generations": generations,
    }
    assert_same(resume(path=path, **search), gm.minimize(seed=0, **search))
    assert list(path.parent.iterdir()) == [path]
