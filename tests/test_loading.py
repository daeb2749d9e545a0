"""What a search must not lose on its way through a file."""

import numpy as np
import pytest

import gamete as gm

SPACE = gm.Reals([(-5, 5)] * 4)
FUNCTIONS = {"constraints": lambda x: x[0] + 1, "equalities": lambda x: x[1] - 1}


def advance(run, steps):
    for _ in range(steps):
        run.tell((run.ask() ** 2).sum(axis=1))
    return run


@pytest.mark.parametrize("steps", [0, 3])
@pytest.mark.parametrize("kept", [[], ["constraints"], ["equalities"]], ids=str)
def test_a_run_does_not_go_on_without_its_constraints(tmp_path, kept, steps):
    path, some = tmp_path / "a", {name: FUNCTIONS[name] for name in kept}
    run = advance(gm.Run(SPACE, seed=0, tolerance=0.5, **FUNCTIONS), steps)
    run.save(path)
    gm.Run.load(path).save(path)
    assert not steps or gm.Run.load(path).result.fun == run.result.fun
    with pytest.raises(ValueError, match=r"saved with (constraints|equalities)="):
        advance(gm.Run.load(path, **some), 1)
    loaded = advance(gm.Run.load(path, **FUNCTIONS), 30).result
    assert loaded.fun == advance(run, 30).result.fun == pytest.approx(1.25)
    with (
        gm.Run(SPACE, checkpoint=path, resume=True, **some) as resumed,
        pytest.raises(ValueError, match="lack those constraints"),
    ):
        advance(resumed, 1)


@pytest.mark.parametrize("options", [{"constrained": True}, {"constraints": lambda x: x[0] + 1}])
def test_a_loaded_run_may_be_told_the_values(tmp_path, options):
    gm.Run(SPACE, seed=0, **options).save(tmp_path / "a")
    run = gm.Run.load(tmp_path / "a")
    with pytest.raises(ValueError, match="lack those constraints"):
        advance(run, 1)
    for _ in range(30):
        x = run.ask()
        run.tell((x * x).sum(axis=1), x[:, 0] + 1)
    assert run.result.fun == pytest.approx(1)


def test_dicts_among_the_extras_keep_their_keys(tmp_path):
    inner = {"gamete_array": [1], "dtype": "f8"}
    extra = {1: 2, "1": 3, (1, (2, "a")): 4, None: [{np.int64(5): inner}], 0.5: {"gamete_dict": 1}}
    options = {"evaluations": 9, "keep_trials": True, "checkpoint": tmp_path / "a"}
    gm.minimize(lambda x: gm.Score(x[0], table=extra), SPACE, **options)
    result = gm.Run.load(tmp_path / "a").result
    assert result.extras["table"] == result.trials["table"][0] == extra


def test_warnings_point_at_the_callers_line(tmp_path):
    rng, options = np.random.default_rng(0), {"evaluations": 30, "checkpoint": tmp_path / "a"}
    with pytest.warns(UserWarning, match="noisy=True|saved as text|has changed") as caught:  # noqa: PT031
        for _ in range(2):
            gm.minimize(lambda _: gm.Score(rng.random(), a={len: 1}), SPACE, resume=True, **options)
    assert len({str(warning.message) for warning in caught}) == 3
    assert {warning.filename for warning in caught} == {__file__}
