"""Problems written for other libraries, as ones that `solve` runs."""

from typing import Any

import numpy as np

from gamete.evaluation.answers import Score
from gamete.problem import Problem
from gamete.spaces import Bits, Choice, Integer, Integers, Mixed, Permutation, Real, Reals, Space
from gamete.spaces.variables import Variable
from gamete.support.checks import real, shown

__all__ = ["from_pymoo"]


def _variable(name: str, variable: Any) -> Variable:
    from pymoo.core import variable as kinds

    if isinstance(variable, kinds.Choice):
        return Choice(variable.options)
    if isinstance(variable, kinds.Binary):
        return Choice([False, True])
    if not isinstance(variable, (kinds.Real, kinds.Integer)):
        raise TypeError(
            f"the variable {name!r} is a {type(variable).__name__}, which gamete cannot express"
        )
    low, high = variable.bounds
    if low is None or high is None:
        raise ValueError(f"the variable {name!r} has no bounds")
    if isinstance(variable, kinds.Integer):
        return Integer(*Integers([(low, high)]).bounds[0])
    return Real(low, high)


def _space(problem: Any) -> Space:
    if variables := getattr(problem, "vars", None):
        if not isinstance(variables, dict) or not all(isinstance(name, str) for name in variables):
            raise TypeError("vars must be a dict from names to variables")
        return Mixed({name: _variable(name, variable) for name, variable in variables.items()})
    if problem.n_var < 1:
        raise ValueError(f"n_var is {problem.n_var}: gamete needs a fixed number of variables")
    # pymoo leaves it to the operators whether integers form an order, so only its own are known.
    if any(
        base.__name__ in ("TravelingSalesman", "FlowshopScheduling")
        for base in type(problem).__mro__
    ):
        return Permutation(problem.n_var)
    kind = np.dtype(problem.vtype or float).kind
    if kind == "b":
        return Bits(problem.n_var)
    if kind not in "iuf":
        raise TypeError(f"vtype is {shown(problem.vtype)}; gamete can express float, int and bool")
    if problem.xl is None or problem.xu is None:
        raise ValueError("the problem has no bounds: set xl and xu, or pass space=")
    bounds = np.column_stack(
        [np.broadcast_to(end, problem.n_var) for end in (problem.xl, problem.xu)]
    )
    return Reals(bounds) if kind == "f" else Integers(bounds)


class _PymooProblem(Problem):
    def __init__(self, source: Any, space: Space, tolerance: float) -> None:
        super().__init__(
            self._evaluate, space, vectorized=True, objectives=source.n_obj, tolerance=tolerance
        )
        self._source = source

    def _evaluate(self, batch: Any) -> Any:
        if isinstance(batch, dict):
            batch = np.array(self.space.split(batch))
        found = self._source.evaluate(
            batch, return_values_of=["F", "G", "H"], return_as_dictionary=True
        )
        scores = found["F"] if self._source.n_obj > 1 else found["F"][:, 0]
        counts = self._source.n_ieq_constr, self._source.n_eq_constr
        return Score(scores, *(found[name] if count else None for name, count in zip("GH", counts)))


def from_pymoo(problem: Any, *, space: Space | None = None, tolerance: float = 1e-4) -> Problem:
    """A pymoo Problem or ElementwiseProblem, evaluated by pymoo once per generation.

    An equality constraint holds within `tolerance`, as in pymoo. `space` replaces the one read from
    the problem: pass `Permutation(n)` where the integers are an order.
    """
    # Not a lazy import, which `help` would resolve even where pymoo is absent.
    from pymoo.core.problem import Problem as Source

    if not isinstance(problem, Source):
        raise TypeError(f"problem must be a pymoo Problem, not {shown(problem)}")
    if any(base.__name__ == "DynamicProblem" for base in type(problem).__mro__):
        raise TypeError("a DynamicProblem changes over time, which gamete cannot express")
    return _PymooProblem(problem, space or _space(problem), real("tolerance", tolerance, 0))
