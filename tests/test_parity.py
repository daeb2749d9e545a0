"""A seed fixes a search on any backend, instruction set and number of threads."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamete as gm
from cases import CROSSOVERS, MUTATIONS, SELECTIONS, assert_same, is_order, vector, within

SURVIVALS = [None, gm.Best(), gm.Best(distinct=True), gm.OneToOne(), gm.OneToOne(distinct=True)]


def bumpy(batch):
    """Whole numbers, with ties."""
    return (np.floor(batch * 3.0 + 0.3) * (np.arange(batch.shape[1]) % 5 - 1)).sum(axis=1) % 23


@st.composite
def spaces(draw):
    genes = draw(st.sampled_from([1, 2, 3, 8, 17, 24, 33, 64, 65, 129, 600]))
    return draw(
        st.sampled_from(
            [
                (gm.Bits(genes), within(bool, genes, 0, 1)),
                (gm.Symbols(genes, 7), within(np.int64, genes, 0, 6)),
                (gm.Integers([(-4, 9)] * genes), within(np.int64, genes, -4, 9)),
                (gm.Permutation(min(genes, 130)), is_order(min(genes, 130))),
            ]
        )
    )


@given(spaces(), st.integers(2, 70), st.booleans(), st.booleans(), st.data())
def test_any_discrete_search_is_identical_and_stays_in_its_space(
    isa, drawn, size, noisy, constrained, data
):
    (space, holds), pick = drawn, lambda options: data.draw(st.sampled_from(options))
    family, survival = space.layout.family, pick(SURVIVALS)
    algorithm = gm.GA(
        size,
        pick(SELECTIONS),
        pick(CROSSOVERS[family]),
        pick(MUTATIONS[family]),
        None if survival else min(size - 1, pick([0, 1, 5])),
        survival=survival,
    )
    options = {
        "algorithm": algorithm,
        "noisy": noisy,
        "constraints": (lambda batch: bumpy(batch[:, ::-1]) - 9) if constrained else None,
        "runs": pick([1, 3]),
        "seed": data.draw(st.integers(0, 2**64 - 1)),
    }
    optimize = pick([gm.minimize, gm.maximize])
    native, twin = (
        optimize(bumpy, space, generations=4, vectorized=True, backend=backend, **options)
        for backend in ("native", "numpy")
    )
    assert_same(native, twin)
    assert all(map(holds, itertools.chain(*native.population)))


@pytest.mark.parametrize("items", [7, 8, 9, 16, 31, 100, 127, 128, 129, 255, 256, 257, 300])
@pytest.mark.parametrize("survival", [None, gm.OneToOne()], ids=str)
def test_orders_agree_at_the_lengths_where_kernels_change_method(isa, items, survival):
    algorithm = gm.GA(301, None, gm.Order(0.9), gm.Inversion(0.5), survival=survival)
    options = {"algorithm": algorithm, "seed": 2, "generations": 4, "vectorized": True}
    native, twin = (
        gm.minimize(bumpy, gm.Permutation(items), backend=backend, **options)
        for backend in ("native", "numpy")
    )
    assert_same(native, twin)


@pytest.mark.parametrize(
    "options", [{}, {"noisy": True}, {"islands": gm.Islands(3, interval=4)}], ids=str
)
def test_defaults_agree(isa, case, options):
    native, twin = (
        gm.minimize(case.fitness, case.space, seed=1, generations=30, backend=backend, **options)
        for backend in ("native", "numpy")
    )
    assert_same(native, twin, tolerance=1e-12 * (case.space.layout.family == "numbers"))


def test_restarts_agree(isa):
    native, twin = (
        gm.minimize(bumpy, gm.Bits(30), seed=1, generations=150, vectorized=True, backend=backend)
        for backend in ("native", "numpy")
    )
    assert_same(native, twin)
    assert np.diff(native.history["mean"]).max() > 2


def test_reals_are_identical_on_every_instruction_set(isa, monkeypatch):
    def search(crossover, mutation):
        algorithm, space = gm.GA(21, None, crossover, mutation), gm.Reals([(-1, 2)] * 11)
        return gm.minimize(np.var, space, algorithm=algorithm, seed=1, generations=20)

    pairs = list(itertools.product(CROSSOVERS["numbers"], MUTATIONS["numbers"]))
    results = [search(*pair) for pair in pairs]
    monkeypatch.setenv("GAMETE_ISA", "baseline")
    for pair, result in zip(pairs, results):
        assert_same(search(*pair), result)


def large_search(space, threads, runs=None, **parts):
    algorithm = gm.GA(12_000 // (runs or 1), **parts)
    options = {"seed": 0, "generations": 2, "vectorized": True, "runs": runs}
    return gm.minimize(
        lambda x: x[:, :9].sum(axis=1), space, algorithm=algorithm, threads=threads, **options
    )


@pytest.mark.parametrize(
    "space",
    [gm.Bits(2000), gm.Reals([(0, 1)] * 40), gm.Permutation(50)],
    ids=lambda space: type(space).__name__,
)
@pytest.mark.parametrize("parts", [{}, {"elites": 3}, {"selection": gm.Roulette()}], ids=str)
@pytest.mark.parametrize("runs", [None, 60])
def test_threads_change_nothing(space, parts, runs):
    assert_same(large_search(space, 3, runs, **parts), large_search(space, 1, runs, **parts))


def test_searches_in_python_threads_give_the_serial_answers(case):
    def search(seed):
        return gm.minimize(case.fitness, case.space, seed=seed, generations=30)

    with ThreadPoolExecutor(4) as pool:
        for seed, result in enumerate(pool.map(search, range(6))):
            assert_same(result, search(seed))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gives_the_same_answer():
    def answer():
        result = gm.solve(gm.problems.Robby(preset="classic"), seed=0, generations=2, threads=2)
        return [result.fun, *vector(result.x)]

    expected = answer()
    if not (child := os.fork()):
        try:
            os._exit(answer() != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
