"""The default's front on four standard problems, beside the peers' NSGA-II."""

import numpy as np
import pytest

import gamete as gm
from contenders import Workload, in_genoxide, in_pymoo

pytestmark = [pytest.mark.quality, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


@pytest.mark.parametrize("contender", ["native", "native, half budget", "genoxide", "pymoo"])
@pytest.mark.parametrize("name", ["zdt1", "zdt2", "zdt3", "dtlz2"])
def test_hypervolume(over_seeds, name, contender):
    """After 25,000 evaluations, up to 1.1 in every objective."""
    from pymoo.indicators.hv import HV
    from pymoo.problems import get_problem

    source = get_problem(name)
    problem, volume = gm.interop.from_pymoo(source), HV(np.full(source.n_obj, 1.1))
    work = Workload(problem.space, problem.fitness, objectives=source.n_obj)

    def search(seed):
        if contender == "pymoo":
            return volume(in_pymoo(work, 249, seed, distinct=True)())
        if contender == "genoxide":
            return volume(np.array(in_genoxide(work, 249, seed)()))
        budget = 25_000 if contender == "native" else 12_500
        return volume(gm.solve(problem, evaluations=budget, seed=seed).fun)

    over_seeds(f"hypervolume/{name}", contender, search, 3 if contender == "pymoo" else 9)
