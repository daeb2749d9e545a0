import importlib
import itertools
import json
import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gamete as gm
from cases import assert_same
from gamete import backends
from gamete.algorithms.race import round_starts
from gamete.backends.native import instruction_set
from gamete.backends.numpy.robby import worlds_of
from gamete.cli import main
from gamete.problems import Robby
from published import G_BOOK, G_OURS, M_BOOK, POST

G = Robby.parse(G_OURS)
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def slow_session(strategy, cans, start, directions):
    """Cans taken, empty pick-ups and bumps, straight from the rules."""
    left = {tuple(cell) for cell in np.argwhere(cans).tolist()}
    (row, column), taken, empty, bumps = start, 0, 0, 0

    def seen(r, c):
        return int((r, c) in left) if 0 <= r < cans.shape[0] and 0 <= c < cans.shape[1] else 2

    for direction in directions:
        view = [seen(row + r, column + c) for r, c in [*MOVES, (0, 0)]]
        action = strategy[int("".join(map(str, view)), 3)]
        action = direction if action == 4 else action
        if action < 4 and view[action] == 2:
            bumps += 1
        elif action < 4:
            row, column = row + MOVES[action][0], column + MOVES[action][1]
        elif action == 5:
            taken, empty = taken + view[4], empty + 1 - view[4]
            left.discard((row, column))
    return [taken, empty, bumps]


def slow_events(strategies, rules, key, sessions):
    worlds = worlds_of(rules, key, 0, sessions)
    starts = [np.subtract(divmod(cell, rules.columns + 2), 1).tolist() for cell in worlds.starts]
    games = list(zip(worlds.grids[:, 1:-1, 1:-1], starts, worlds.directions.T.tolist()))
    return [[slow_session(strategy, *game) for game in games] for strategy in strategies.tolist()]


def lively(count, seed=0):
    """G with changes, and a wanderer: a random strategy would soon stand still."""
    rng = np.random.default_rng(seed)
    changed = np.where(rng.random((count, 243)) < 0.15, rng.integers(7, size=(count, 243)), G)
    changed[0] = rng.choice([4, 4, 4, 5], 243)
    return changed.astype(np.uint8)


@pytest.mark.parametrize(
    ("text", "encoding", "start", "mean"),
    [
        (G_BOOK, "book", (0, 0), 483.0),
        (G_OURS, "ours", (0, 0), 483.0),
        (M_BOOK, "book", (0, 0), 347.5),
        (POST, "ours", (0, 0), 362.5),
        (POST, "ours", "random", 364.3),
    ],
    ids=["G-book", "G", "M", "post", "post-anywhere"],
)
def test_published_strategies_score_their_true_means(isa, text, encoding, start, mean):
    score, error = Robby(500_000, start=start).measure(Robby.parse(text, encoding), seed=1)
    assert 50 < error * 500_000**0.5 < 95
    assert score == pytest.approx(mean, abs=0.05 + 4 * error)


def test_the_encodings_of_g_agree():
    assert np.array_equal(Robby.parse(G_BOOK, "book"), G)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (3, 5), (10, 10), (11, 13), (32, 32)])
@pytest.mark.parametrize("start", [(0, 0), "random"])
def test_kernels_agree_with_the_slow_simulator(build, shape, start):
    rules, strategies = Robby(rows=shape[0], columns=shape[1], start=start).rules, lively(3)
    expected, play = slow_events(strategies, rules, 99, 9), backends.load(build).robby
    assert play(strategies, rules, 99, 0, 9, True).tolist() == expected
    assert np.array_equal(play(strategies, rules, 99, 0, 9, False), np.sum(expected, axis=1))


@given(
    st.integers(1, 20),
    st.integers(1, 20),
    st.integers(1, 300),
    st.floats(0, 1),
    st.sampled_from([1, 2, 7, 30, 63, 64, 65, 100, 129, 511, 513, 600, 1100]),
    st.integers(1, 11),
    st.data(),
)
def test_any_rules_give_the_twins_scores(isa, rows, columns, steps, cans, sessions, count, data):
    start = data.draw(st.tuples(st.integers(0, rows - 1), st.integers(0, columns - 1)))
    problem = Robby(
        sessions, rows=rows, columns=columns, steps=steps, can_probability=cans, start=start
    )
    strategies = lively(count, steps)
    assert np.array_equal(problem.evaluate(strategies, 3), problem.evaluate(strategies, 3, "numpy"))


def test_worlds_are_fair_and_independent():
    worlds = worlds_of(Robby(can_probability=0.3, start="random").rules, 5, 0, 20_000)
    cans = worlds.grids[:, 1:-1, 1:-1].reshape(-1, 100)
    assert cans.mean(axis=0) == pytest.approx(0.3, abs=0.015)
    assert np.abs(np.corrcoef(cans.T) - np.eye(100)).max() < 0.035
    assert abs(np.corrcoef(cans[1:].ravel(), cans[:-1].ravel())[0, 1]) < 0.004
    assert stats.chisquare(np.bincount(worlds.directions.ravel())).pvalue > 1e-3
    starts = np.unique(worlds.starts, return_counts=True)[1]
    assert len(starts) == 100
    assert stats.chisquare(starts).pvalue > 1e-3


def test_rewards_are_parameters(build):
    problem = Robby(5, can_probability=1, can_reward=7, empty_penalty=2, wall_penalty=3)
    always = np.repeat([[5], [0], [6]], 243, axis=1)
    assert problem.evaluate(always, 0, build).tolist() == [7 - 2 * 199, -3 * 200, 0]


def test_threads_do_not_change_scores():
    one, three = (Robby(3000).evaluate(lively(50), 0, threads=threads) for threads in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("seed", range(4))
def test_a_replay_is_the_kernels_session(seed):
    strategy = lively(2, seed)[seed % 2]
    frames = list(Robby().replay(strategy, seed))
    assert len(frames) == 201
    assert frames[-1].score == Robby(1).evaluate(strategy, seed)[0]


def test_memory_does_not_grow_with_sessions():
    peaks = []
    for sessions in (200_000, 2_000_000):
        tracemalloc.start()
        Robby(sessions, steps=5).measure(G, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_an_endless_evaluation(threads):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        Robby(10**12).evaluate([G, G], 0, threads=threads)


@pytest.mark.parametrize("preset", ["default", "classic", "book"])
def test_a_search_is_the_same_on_every_build(isa, preset):
    problem = Robby(8, preset=preset, steps=20)
    expected = gm.solve(problem, seed=2, generations=3, backend="numpy")
    assert_same(gm.solve(problem, seed=2, generations=3, threads=2), expected)


@pytest.fixture
def played(monkeypatch):
    """The steps of each call of the kernel, less those that measure the answer afterwards."""
    core = importlib.import_module(f"gamete._core.{instruction_set()}")
    steps, play = [], core.robby

    def counted(actions, rules, key, first, sessions, each, threads):
        if not each:
            steps.append(len(actions) * sessions * rules.steps)
        return play(actions, rules, key, first, sessions, each, threads)

    monkeypatch.setattr(core, "robby", counted)
    return steps


def test_the_default_beats_mitchells_strategy(played, capsys):
    main(["robby", "evolve", "--seed", "1", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["score"] >= 488.5
    assert report["steps"] == sum(played) <= 2.5e10


SMALL_RACE = gm.Race(
    [gm.Round(4, 400, gm.GA(10, elites=0)), gm.Round(2, None, gm.GA(10, elites=0))]
)


def test_a_resumed_search_reports_the_steps_of_both_parts(played, capsys, tmp_path):
    path = str(tmp_path / "race")
    gm.solve(Robby(), algorithm=SMALL_RACE, seed=1, generations=399, checkpoint=path)
    del played[400:]  # That play-off has no part in the resumed search's answer.
    main(["robby", "evolve", "--generations", "402", "--checkpoint", path, "--resume", "--json"])
    assert json.loads(capsys.readouterr().out)["steps"] == sum(played)


def test_a_search_reports_a_score_that_holds_on_fresh_worlds():
    result = gm.solve(Robby(), seed=1, generations=30)
    score, error = Robby(32 * 1024).measure(result.x, seed=1)
    assert result.fun == pytest.approx(score, abs=6 * error)


def test_a_resumed_race_keeps_to_its_schedule_of_sessions(tmp_path):
    problem, path = Robby(steps=10), tmp_path / "race"
    assert [problem.sessions_in(generation) for generation in (399, 400, 401)] == [8, 128, 16]
    gm.solve(problem, algorithm=SMALL_RACE, seed=1, generations=399, checkpoint=path)
    resumed = gm.solve(problem, generations=403, checkpoint=path, resume=True)
    assert_same(resumed, gm.solve(problem, algorithm=SMALL_RACE, seed=1, generations=403))


def test_only_a_rounds_last_generation_plays_more_sessions_than_the_one_before():
    problem = Robby()
    rounds, last = problem.settings["algorithm"].rounds, problem.settings["generations"]
    for first, after in itertools.pairwise([*round_starts(rounds), last + 1]):
        *usual, deciding = map(problem.sessions_in, range(first, after))
        assert min(usual) == max(usual) < deciding


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Robby.parse(G_OURS[1:]), "243 digits, not 242"),
        (lambda: Robby.parse("7" + G_OURS[1:]), "character 1 is '7'"),
        (lambda: Robby().evaluate([[200] * 243]), "200 at row 0, column 0"),
        (lambda: Robby().evaluate([[256] * 243]), "256 at row 0"),
        (lambda: Robby().evaluate([[0.9] * 243]), "0.9 at row 0"),
        (lambda: Robby().evaluate(np.zeros((2, 242))), "243 values"),
        (lambda: Robby(0), "sessions"),
        (lambda: Robby(can_probability=1.5), "can_probability"),
        (lambda: Robby(rows=129), "rows"),
        (lambda: Robby(start=(10, 0)), "start"),
        (lambda: Robby(grid=3), "grid"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
