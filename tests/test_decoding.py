from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamete as gm
from gamete import kernels


def test_the_worked_example(build):
    bits = [[int(bit) for bit in "10000100110011001111100"]]
    assert kernels.decode(bits, [(0, 6)], backend=build).item() == 3.1125158205647256


def test_each_variable_has_the_fewest_bits_for_its_digits():
    assert gm.BinaryReals([(0, 6)] * 2, digits=6).bits == (23, 23)
    assert gm.BinaryReals([(-3, 12.1), (4.1, 5.8)], digits=4).bits == (18, 15)
    assert gm.BinaryReals([(0, 7), (0, 8), (2, 2)], digits=0).bits == (3, 4, 1)


@pytest.mark.parametrize("gray", [False, True])
def test_both_ends_are_exact_at_every_length(build, gray):
    bounds = [(0.1, 0.7), (-5.12, 5.12), (-1e9, 1e-9), (2, 2)]
    for length in [*range(1, 70), 128, 1100]:
        top = [1] + [not gray] * (length - 1)
        ends = kernels.decode([[0] * length * 4, top * 4], bounds, gray, backend=build)
        assert ends.T.tolist() == [list(pair) for pair in bounds]


@given(st.integers(1, 64), st.integers(1, 9), st.booleans(), st.data())
def test_decoding_agrees_with_exact_arithmetic(build, length, variables, gray, data):
    levels = data.draw(
        st.lists(st.integers(0, 2**length - 1), min_size=variables, max_size=variables)
    )
    text = "".join(f"{level ^ (level >> 1) * gray:0{length}b}" for level in levels)
    values = kernels.decode([list(map(int, text))], [(-2, 7)] * variables, gray, backend=build)
    exact = [float(-2 + Fraction(9 * level, 2**length - 1)) for level in levels]
    assert values[0] == pytest.approx(exact, abs=4e-15)


@given(st.lists(st.integers(1, 48), min_size=1, max_size=7), st.booleans(), st.floats(-1, 3))
def test_initial_values_become_the_nearest_point(build, lengths, gray, value):
    space = gm.BinaryReals([(-1, 3)] * len(lengths), gray=gray, bits=lengths)
    first = gm.Run(space, initial=[value] * len(lengths), backend=build).ask()[0]
    assert (np.abs(first - value) <= 2 / (2.0 ** np.array(lengths) - 1) + 2e-15).all()


@given(st.integers(1, 1100), st.integers(0, 20))
def test_hamming_counts_differences(build, length, count):
    target, *_ = bits = np.random.default_rng(length).random((count + 1, length)) < 0.5
    distances = kernels.hamming(bits[1:], target, backend=build)
    assert distances.tolist() == (bits[1:] != target).sum(axis=1).tolist()


@pytest.mark.parametrize("length", [1, 63, 64, 65, 513, 1000])
def test_the_hamming_problem_scores_matching_bits(build, length):
    target = np.random.default_rng(0).random(length) < 0.5
    result = gm.solve(
        gm.problems.Hamming(target), algorithm=gm.GA(37, elites=1), generations=3, backend=build
    )
    assert np.array_equal(result.scores, (result.population == target).sum(axis=1))


def test_the_hamming_problem_ends_at_its_target():
    target = np.random.default_rng(0).random(300) < 0.5
    result = gm.solve(gm.problems.Hamming(target), seed=0)
    assert np.array_equal(result.x, target)
    assert (result.fun, result.success) == (300, True)


def test_sines_scores_its_formula(build):
    result = gm.solve(gm.problems.Sines(), algorithm=gm.GA(5000), generations=0, backend=build)
    x, y = result.population.T
    assert result.scores == pytest.approx(3 - np.sin(2 * x) ** 2 - np.sin(2 * y) ** 2, abs=1e-14)


def test_sines_finds_the_minimum():
    result = gm.solve(gm.problems.Sines(), seed=0, runs=9)
    assert np.median(result.fun) < 1 + 1e-11
    assert result.nfev.max() <= 10_000
    assert np.median(np.abs(result.x / (np.pi / 4) % 2 - 1)) < 1e-5
