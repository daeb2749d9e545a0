import numpy as np
import pytest
from scipy import stats

import gamete as gm
from gamete.backends.keys import seed_key, subkey, subkeys
from gamete.backends.numpy.random import Purpose, draw, draws, row_keys

COUNT = 50_000
KEY = np.array(seed_key(0), np.uint64)
NEIGHBOURS = {
    "seeds": lambda: draw(np.array([seed_key(s) for s in range(COUNT)], np.uint64), Purpose.SAMPLE),
    "runs": lambda: draw(subkeys(KEY, np.arange(COUNT)), Purpose.SAMPLE),
    "rows": lambda: draw(row_keys(KEY, COUNT), Purpose.SELECT),
    "positions": lambda: draws(KEY, Purpose.CROSS, COUNT),
    "purposes": lambda: np.ravel([draw(row_keys(KEY, COUNT // 10), p) for p in Purpose], "F"),
}


def test_the_generator_is_splitmix64():
    assert [subkey(1234567, k) for k in range(3)] == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
    ]


@pytest.mark.parametrize("neighbours", NEIGHBOURS)
def test_neighbouring_keys_give_unrelated_bits(neighbours):
    words = NEIGHBOURS[neighbours]()
    assert stats.chisquare(np.bincount(words.view(np.uint8))).pvalue > 1e-3
    signs = np.unpackbits(words.view(np.uint8)).reshape(-1, 64) * np.float32(2) - 1
    for lag in (1, 2):
        assert np.abs(signs[lag:].T @ signs[:-lag]).max() < 5 * len(words) ** 0.5


def test_a_million_runs_share_no_stream():
    run = gm.Run(gm.Bits(64), gm.GA(2), runs=1_000_000, seed=0)
    genomes = np.sort(np.packbits(run.ask(), axis=1).view(np.uint64).ravel())
    assert len(genomes) == 2_000_000
    assert np.diff(genomes).all()
