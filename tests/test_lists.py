"""Lists of columns and lists of rows, above all where their lengths cannot tell them apart."""

import numpy as np
import pytest

import gamete as gm
from cases import Recorder, assert_same

SPACE = gm.Reals([(-5, 5)] * 2)
forms = pytest.mark.parametrize("listed", [list, lambda x: list(x.T)], ids=["rows", "columns"])


@forms
@pytest.mark.parametrize("population", [2, 3])
@pytest.mark.parametrize("keyword", ["constraints", "equalities", "preconditions"])
def test_constraints_may_come_either_way(listed, population, keyword):
    options = {"algorithm": gm.GA(population), "vectorized": True, "evaluations": 21, "seed": 0}
    results = (
        gm.minimize(lambda x: x[:, 0], SPACE, **options, **{keyword: function})
        for function in (lambda x: x - [1, 2], lambda x: listed(x - [1, 2]))
    )
    assert_same(*results)


@forms
@pytest.mark.parametrize("population", [2, 3])
@pytest.mark.parametrize("wrap", [lambda scores: scores, gm.Score], ids=["bare", "Score"])
def test_objectives_may_come_either_way_at_no_cost(listed, population, wrap):
    options = {"algorithm": gm.NSGA2(population), "vectorized": True, "keep_trials": True}
    fitness = Recorder(lambda x: wrap(listed(x)))
    result = gm.minimize(fitness, SPACE, objectives=2, evaluations=21, seed=0, **options)
    assert sum(map(len, fitness.genomes)) == result.nfev == 21
    for k in range(2):
        assert np.array_equal(result.trials[f"fun_{k}"], result.trials[f"x_{k}"])


@forms
def test_tell_reads_a_square_list_like_the_last_or_refuses_it(listed):
    run = gm.Run(SPACE, objectives=2, constrained=True, keep_trials=True, seed=0)
    ids, x = run.take(11)
    for scores, constraints in ((listed(x[:2]), x[:2]), (x[:2], listed(x[:2]))):
        with pytest.raises(ValueError, match="could be rows or columns"):
            run.tell(scores, constraints, ids=ids[:2])
    for part in (slice(9), slice(9, 11)):
        run.tell(listed(x[part]), listed(x[part]), ids=ids[part])
    trials = run.result.trials
    assert np.array_equal(trials["fun_1"], x[:, 1])
    assert np.array_equal(trials["violation"], x.clip(0).sum(axis=1))
