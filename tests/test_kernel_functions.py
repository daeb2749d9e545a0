"""`gamete.kernels` on callers' own arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls import CALLS, arguments_for
from gamete import kernels


def call(name, arrays, **options):
    answer = CALLS[name](*arrays, **options)
    return np.array(answer)


def test_every_kernel_is_covered():
    assert sorted(CALLS) == kernels.__all__


@pytest.mark.parametrize("name", CALLS)
@given(st.integers(2, 40), st.integers(1, 140), st.integers(0, 2**64 - 1))
def test_builds_agree(isa, name, count, genes, seed):
    arrays = arguments_for(name, count, genes)
    native, twin = (call(name, arrays, seed=seed, backend=each) for each in ("native", "numpy"))
    assert native.dtype == twin.dtype
    np.testing.assert_allclose(native, twin, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", CALLS)
def test_threads_change_nothing(name):
    arrays = arguments_for(name, 1500, 600)
    assert np.array_equal(
        call(name, arrays, seed=1, threads=1), call(name, arrays, seed=1, threads=3)
    )


def _strided(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def _read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def _big_endian(array):
    return array.astype(array.dtype.newbyteorder(">"))


def _bits_as_integers(array):
    return array.astype(np.int8) if array.dtype == bool else array


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, np.asfortranarray, _strided, _read_only, _big_endian, _bits_as_integers],
)
def test_any_form_of_input_works_and_is_left_alone(backend, name, form):
    plain, given = arguments_for(name, 9, 70), list(map(form, arguments_for(name, 9, 70)))
    expected = call(name, plain, seed=3, backend=backend)
    assert np.array_equal(call(name, given, seed=3, backend=backend), expected)
    for arrays in (plain, given):
        assert all(map(np.array_equal, arrays, arguments_for(name, 9, 70)))


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (kernels.hamming, ([[0, 256]], [0, 1]), "256 at row 0, column 1"),
        (kernels.hamming, ([[0, 1]], [0, 1, 1]), "target must have the shape"),
        (kernels.bit_flip, ([[0, 1], [0.9, 1]],), "0.9 at row 1, column 0"),
        (kernels.bit_flip, ([[0, 1]], 1.5), "rate"),
        (kernels.bit_flip, ([0, 1],), "2-D"),
        (kernels.bit_flip, ([[0, 1], [1]],), "different lengths"),
        (kernels.bit_flip, ([["0", "1"]],), "real numbers"),
        (kernels.decode, ([[0, 1, 1]], [(0, 1)] * 2), "3 columns"),
        (kernels.decode, ([[0, -1]], [(0, 1)]), "-1 at row 0"),
        (kernels.random_reset, ([[0, 7]], 7), "7 at row 0, column 1"),
        (kernels.random_reset, ([[0, 65536]], 7), "65536 at row 0"),
        (kernels.swap, ([[0, 0, 2]],), "once in the row"),
        (kernels.order, ([[0, 1]], [[0, 2**32 + 1]]), "second has 4294967297"),
        (kernels.polynomial, ([[0.5, 1.5]], (0, 1)), "1.5 at row 0, column 1"),
        (kernels.sbx, ([[0.5]], [[np.nan]], (0, 1)), "second has nan"),
        (kernels.uniform, ([[0, 1]], [[0, 1, 1]]), "one shape"),
        (kernels.tournament, ([],), "at least one"),
        (kernels.roulette, ([1, 2], -1), "count"),
    ],
)
def test_what_does_not_fit_is_refused(backend, function, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        function(*arguments, backend=backend)


@pytest.mark.parametrize("length", [4080, 8160, 16_320, 16_385, 50_001])
def test_long_rows_that_differ_everywhere_overflow_no_counter(build, length):
    rows = np.ones((2, length), bool)
    rows[1, ::3] = False
    distances = kernels.hamming(rows, np.zeros(length, bool), backend=build)
    assert distances.tolist() == rows.sum(axis=1).tolist()


@pytest.mark.parametrize("length", [127, 128, 129, 255, 256, 257])
def test_order_crossover_agrees_where_its_marks_outgrow_the_registers(isa, length):
    parents = np.random.default_rng(0).random((2, 50, length)).argsort()
    native, twin = (kernels.order(*parents, seed=1, backend=name) for name in ("native", "numpy"))
    np.testing.assert_array_equal(native, twin)
