import numpy as np
import pytest
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core import variable
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.problems import get_problem
from pymoo.problems.dynamic.df import DF1
from pymoo.problems.single.knapsack import create_random_knapsack_problem
from pymoo.problems.single.traveling_salesman import create_random_tsp_problem

import gamete as gm
from gamete.interop import from_pymoo

NAMES = [
    *(f"zdt{k}" for k in range(1, 7)),
    *(f"dtlz{k}" for k in range(1, 8)),
    *(f"g{k}" for k in range(1, 25)),
    *("bnh", "welded_beam", "osy", "tnk", "pressure_vessel"),
]


def confirm(source, result):
    answers = np.array([result.x]) if source.n_obj == 1 else result.x
    found = source.evaluate(answers, return_as_dictionary=True, return_values_of=["F", "G", "H"])
    np.testing.assert_allclose(found["F"], np.reshape(result.fun, found["F"].shape), rtol=1e-9)
    excess = np.hstack([found["G"], np.abs(found["H"]) - 1e-4]).clip(0).sum(axis=1)
    assert excess.max() == pytest.approx(result.violation, abs=1e-9)
    assert result.success == (result.violation == 0)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", NAMES)
def test_pymoo_confirms_each_answer(name):
    source = get_problem(name)
    confirm(source, gm.solve(from_pymoo(source), seed=0, evaluations=3000))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "optimum"), [("g1", -15), ("g4", -30665.539), ("g6", -6961.814), ("g24", -5.508013)]
)
def test_known_constrained_optima(name, optimum):
    result = gm.solve(from_pymoo(get_problem(name)), seed=0, evaluations=40_000)
    assert result.success
    assert result.fun == pytest.approx(optimum, rel=1e-4)


def test_a_wrapper_that_hides_its_constraints_runs():
    problem = from_pymoo(ConstraintsAsPenalty(get_problem("g1"), penalty=100))
    assert gm.solve(problem, seed=0, evaluations=20_000).fun < -12


def test_zdt1_reaches_its_front():
    first, second = gm.solve(from_pymoo(get_problem("zdt1")), seed=0).fun.T
    assert np.abs(second - 1 + np.sqrt(first)).mean() < 0.005
    assert np.diff([0, *first, 1]).max() < 0.05


class Design(ElementwiseProblem):
    def __init__(self):
        kinds = {
            "on": variable.Binary(),
            "metal": variable.Choice(options=["iron", "tin"]),
            "bolts": variable.Integer(bounds=(0, 9)),
            "width": variable.Real(bounds=(0, 5)),
        }
        super().__init__(vars=kinds, n_ieq_constr=1, n_eq_constr=1)

    def _evaluate(self, x, out):
        out["F"] = x["bolts"] + x["width"] - x["on"] + (x["metal"] == "iron")
        out["G"], out["H"] = 2.5 - x["bolts"], x["width"] - 2


def test_mixed_variables_with_both_kinds_of_constraint():
    result = gm.solve(from_pymoo(Design()), seed=0, evaluations=5000)
    assert result.x == {
        "on": True,
        "metal": "tin",
        "bolts": 3,
        "width": pytest.approx(2, abs=1.1e-4),
    }
    confirm(Design(), result)


@pytest.mark.parametrize(
    ("source", "space"),
    [
        (create_random_tsp_problem(12), gm.Permutation),
        (create_random_knapsack_problem(20), gm.Bits),
    ],
)
def test_discrete_problems(source, space):
    problem = from_pymoo(source)
    assert isinstance(problem.space, space)
    confirm(source, gm.solve(problem, seed=0, evaluations=1000))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (len, "pymoo Problem"),
        (Problem(n_var=2), "no bounds"),
        (Problem(), "n_var"),
        (Problem(n_var=2, xl=0, xu=np.inf), "finite"),
        (Problem(n_var=2, xl=0, xu=1, vtype=str), "vtype"),
        (Problem(vars={"x": variable.Real()}), "'x' has no bounds"),
        (DF1(), "changes over time"),
    ],
)
def test_what_cannot_be_expressed_is_refused(source, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        from_pymoo(source)
