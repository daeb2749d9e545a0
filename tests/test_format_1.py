"""What release 0.1.0 stored opens whole, and goes on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gamete as gm
from cases import Recorder
from stored_searches import LATER, PICTURE, SEARCHES

FOLDER = Path(__file__).parent / "format_1"
RESULTS = json.loads((FOLDER / "results.json").read_text())
# These go on with other random draws than that release made.
DRAW_ANEW = ("picture", "picture_classic", "race", "nsga2", "nsga3", "islands_runs_cache")


def opened(name, tmp_path, **options):
    path = shutil.copy(FOLDER / f"{name}.npz", tmp_path)
    return gm.solve(
        options.pop("problem", None) or SEARCHES[name], checkpoint=path, resume=True, **options
    )


def plain(x):
    return json.loads(json.dumps(x, default=lambda array: (array * 1).tolist()))


@pytest.mark.parametrize("name", SEARCHES)
def test_it_opens_whole(name, backend, tmp_path):
    saved = RESULTS[name]["saved"]
    result = opened(name, tmp_path, generations=int(np.max(saved["nit"])), backend=backend)
    first = slice(8) if name == "many_runs" else ...
    assert result.seed == 7
    assert np.array_equal(np.array(result.nit)[first], saved["nit"])
    # `solve` now ends with a check of its answer.
    assert (np.array(result.nfev)[first] - saved["nfev"]).max() in (0, 1)
    assert plain(result.scores) == saved["scores"]
    for column in saved["history"].keys() - {"diversity"}:
        np.testing.assert_allclose(result.history[column], saved["history"][column], rtol=1e-12)
    if "nsga" in name:
        assert sorted(result.fun.tolist()) == sorted(saved["fun"])
    elif not name.startswith(("noise", "robby")):
        np.testing.assert_allclose(np.array(result.fun)[first], saved["fun"], rtol=1e-12)
        found, expected = plain(result.x[first] if name == "many_runs" else result.x), saved["x"]
        assert found == (pytest.approx(expected) if name == "mixed" else expected)


@pytest.mark.parametrize("name", SEARCHES)
def test_it_goes_on(name, tmp_path):
    saved, later = RESULTS[name].values()
    result = opened(name, tmp_path, generations=LATER)
    assert np.min(result.nfev) > np.max(saved["nfev"])
    if name not in DRAW_ANEW and not name.startswith(("noise", "robby", "mixed")):
        assert np.array_equal(np.ravel(result.fun)[:8], np.ravel(later["fun"]))
    elif np.ndim(saved["fun"]) == 0 and not name.startswith("robby"):
        assert result.fun >= saved["fun"] if "picture" in name else result.fun <= saved["fun"]
    again = gm.solve(
        SEARCHES[name], checkpoint=tmp_path / f"{name}.npz", resume=True, generations=LATER
    )
    np.testing.assert_equal((again.x, again.nfev), (result.x, result.nfev))


def test_its_cache_is_still_used(tmp_path):
    old = SEARCHES["cache"]
    fitness = Recorder(old.fitness)
    opened(
        "cache", tmp_path, problem=gm.Problem(fitness, old.space, **old.settings), generations=20
    )
    with np.load(FOLDER / "cache.npz") as before, np.load(tmp_path / "cache.npz") as after:
        assert np.array_equal(before["memo_genomes"], after["cache.genomes"])
        assert len(fitness.scores) < 16 < len(after["cache.genomes"])


def test_a_run_loads_it():
    assert gm.Run.load(FOLDER / "bits.npz").result.fun == RESULTS["bits"]["saved"]["fun"]
    unstarted = gm.Run.load(FOLDER / "unstarted.npz")
    assert np.array_equal(unstarted.ask(), gm.Run(gm.Bits(70), gm.GA(), seed=7).ask())


def test_another_picture_is_refused(tmp_path):
    with pytest.raises(ValueError, match="different picture"):
        opened("picture", tmp_path, problem=gm.problems.ImageCopy(255 - PICTURE))
