from types import SimpleNamespace

import numpy as np
import pytest

import gamete as gm
from gamete.problems import ImageCopy

PICTURE = np.random.default_rng(0).integers(256, size=(23, 31, 3), dtype=np.uint8)


def test_the_default_ends_in_an_exact_copy(build):
    result = gm.solve(ImageCopy(PICTURE), seed=0, backend=build)
    assert result.x.dtype == np.uint8
    assert np.array_equal(result.x, PICTURE)
    assert (result.fun, result.success) == (24, True)
    assert 10 < result.nit < 100
    assert result.nfev < 15 * result.nit * 23 * 31 / 1.5, "finished pixels are not retired"


def test_the_search_starts_from_random_and_reports_its_accuracy(build):
    result = gm.solve(ImageCopy(PICTURE), seed=0, generations=0, backend=build)
    assert result.history["mean"][0] == pytest.approx(12, abs=0.1)
    assert result.fun == pytest.approx(24 - np.unpackbits(result.x ^ PICTURE).mean() * 24)
    assert not result.success


ALGORITHMS = [
    gm.GA(16, gm.Tournament(2), gm.OnePoint(0.7), gm.BitFlip(per_child=1, children=0.5), 0),
    gm.GA(16, gm.Tournament(5), gm.TwoPoint(), gm.BitFlip(per_child=1), 1),
    gm.GA(16, gm.Tournament(3), gm.Uniform(), gm.BitFlip(), 1),
    gm.GA(16, gm.Tournament(6), gm.Uniform(0), gm.BitFlip(0.12), 0),
    gm.GA(16, gm.Tournament(16), gm.OnePoint(1), gm.BitFlip(0), 1),
    gm.GA(16, gm.Roulette(), gm.Uniform(), gm.BitFlip(0.3), 0),
    gm.GA(16, gm.Tournament(3), gm.Uniform(), gm.BitSwap(), 1),
    gm.GA(10, elites=2),
]


@pytest.mark.parametrize("rule", [{"generations": 25}, {"evaluations": 70_000}], ids=str)
@pytest.mark.parametrize(
    ("preset", "algorithm"),
    [("default", None), ("classic", None), *(("default", each) for each in ALGORITHMS)],
)
def test_the_fused_kernel_gives_the_twins_search(isa, preset, algorithm, rule):
    native, twin = (
        gm.solve(ImageCopy(PICTURE, preset), algorithm=algorithm, seed=1, backend=backend, **rule)
        for backend in ("native", "numpy")
    )
    assert np.array_equal(native.x, twin.x)
    assert (native.nfev, native.nit, native.message) == (twin.nfev, twin.nit, twin.message)
    for name, column in twin.history.items():
        np.testing.assert_allclose(native.history[name], column)


@pytest.mark.parametrize("algorithm", [None, ALGORITHMS[0], *ALGORITHMS[2:5]])
def test_the_fused_kernel_climbs_as_the_general_loop_does(monkeypatch, algorithm):
    def mean_scores(seeds):
        options = {"algorithm": algorithm, "generations": 8, "target": None}
        results = [gm.solve(ImageCopy(PICTURE), seed=seed, **options) for seed in range(seeds)]
        return np.mean([result.history["mean"] for result in results], axis=0)

    # Its pixels share their tournaments' entrants, so they average out less.
    fused = mean_scores(100)
    monkeypatch.setattr("gamete.problems.image.copying.fused_phase", lambda _: None)
    np.testing.assert_allclose(fused, mean_scores(10), atol=0.1)


def test_pixels_of_one_colour_draw_apart():
    picture = np.zeros((100, 100, 3), np.uint8)
    colours = gm.solve(ImageCopy(picture), seed=0, generations=2).x.reshape(-1, 3)
    assert len(np.unique(colours, axis=0)) > 9000
    bits = np.unpackbits(colours, axis=1)
    assert abs(np.corrcoef(bits[1:].ravel(), bits[:-1].ravel())[0, 1]) < 0.01


def test_tiles_threads_and_watching_change_nothing(monkeypatch, backend):
    def copy(**options):
        return gm.solve(ImageCopy(PICTURE), seed=2, generations=6, backend=backend, **options)

    frames, whole = [], copy(threads=1)
    monkeypatch.setattr("gamete.problems.image.copying.FUSED_TILE", 100)
    for other in (
        copy(threads=1),
        copy(threads=3),
        copy(callback=lambda now: frames.append(now.x)),
    ):
        assert np.array_equal(other.x, whole.x)
        assert (other.fun, other.nfev) == (whole.fun, whole.nfev)
    wrong = [np.unpackbits(frame ^ PICTURE).mean() for frame in frames]
    assert len(wrong) == 7
    assert (np.diff(wrong) < 0).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"generations": 0},
        {"generations": 9, "runs": 3},
        {"generations": 30, "target": None},
        {"target": 19.5},
        {"evaluations": 70_000},
        {"evaluations": 16 * 23 * 31},
        {"seconds": 1e-9},
    ],
    ids=str,
)
def test_tiles_that_keep_only_sums_give_the_whole_result(monkeypatch, backend, options):
    whole = gm.solve(ImageCopy(PICTURE), seed=2, backend=backend, **options)
    monkeypatch.setattr("gamete.problems.image.copying.FUSED_TILE", 200)
    tiled = gm.solve(ImageCopy(PICTURE), seed=2, backend=backend, **options)
    for name in ("x", "fun", "nfev", "nit", "success", "message", "violation", "failures"):
        np.testing.assert_array_equal(getattr(tiled, name), getattr(whole, name), name)
    assert list(tiled.history) == list(whole.history)
    for name, column in whole.history.items():
        np.testing.assert_array_equal(tiled.history[name], column, name)


def test_an_interrupted_tile_keeps_what_it_found(monkeypatch):
    looks = iter(range(4))

    def clock():
        if next(looks, None) is None:
            raise KeyboardInterrupt
        return 0

    expected = gm.solve(ImageCopy(PICTURE), seed=2, generations=4).x.reshape(-1, 3)
    monkeypatch.setattr("gamete.problems.image.copying.FUSED_TILE", 200)
    monkeypatch.setattr("gamete.problems.image.tile.time", SimpleNamespace(monotonic=clock))
    with pytest.raises(KeyboardInterrupt) as caught:
        gm.solve(ImageCopy(PICTURE), seed=2, threads=1)
    result = caught.value.result
    assert np.array_equal(result.x.reshape(-1, 3)[:200], expected[:200])
    assert not result.x.reshape(-1, 3)[200:].any()
    assert (result.nit, result.success, len(result.history["best"])) == (4, False, 5)


def test_several_runs_of_a_picture():
    one, two = (gm.solve(ImageCopy(PICTURE), seed=2, generations=2, runs=n) for n in (None, 2))
    assert np.array_equal(two.x[0], one.x)
    assert not np.array_equal(two.x[1], one.x)


@pytest.mark.parametrize(
    "image", [PICTURE[..., 0], PICTURE / 255, PICTURE + np.int16(200), PICTURE[:0]]
)
def test_an_array_that_is_not_a_picture_is_refused(image):
    with pytest.raises((ValueError, TypeError), match="image must"):
        ImageCopy(image)


def test_a_picture_too_large_to_keep_in_step_is_refused_but_can_go_in_tiles(monkeypatch):
    monkeypatch.setattr("gamete.support.machine.memory_limit", lambda: 10**8)
    problem = ImageCopy(np.zeros((600, 600, 3), np.uint8))
    with pytest.raises(MemoryError, match="360,000 pixels in step"):
        gm.solve(problem, generations=1, callback=print)
    assert gm.solve(problem, generations=1).nit == 1
