"""The share of BBOB's targets that a search reaches, by evaluations per gene and by time."""

import numpy as np
import pytest

from bbob import curve, first_hits

PEERS = [
    "modcma CMA-ES",
    "modcma BIPOP",
    "genoxide CMA-ES",
    "genoxide BIPOP",
    "genoxide L-SHADE",
    "genoxide L-BFGS-B",
    "pycma",
]
BUDGETS = (100, 300, 1000, 3000, 10_000)
# Genes, budgets per gene, and instances. Each instance has a seed of its own.
SUITES = {
    "bbob/10-genes": (10, BUDGETS, range(1, 10)),
    "bbob/20-genes": (20, BUDGETS, range(1, 6)),
    "bbob/40-genes": (40, (1000, 3000), range(1, 4)),
    "held-out-bbob/5-genes": (5, (100, 1000, 10_000), range(101, 106)),
}
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.quality
@pytest.mark.parametrize("contender", ["native", *PEERS])
@pytest.mark.parametrize("suite", SUITES)
def test_targets_by_evaluations(benchmark, file_figure, quick, suite, contender):
    genes, budgets, instances = SUITES[suite]
    if (contender == "pycma" or quick) and genes != 10:
        pytest.skip("takes too long")
    instances = instances[: 1 if quick else 3 if contender == "pycma" else None]
    # L-SHADE plans for its budget, so it gets a run for each. The others need only the longest.
    planned = budgets if "L-SHADE" in contender else budgets[-1:]
    hits = benchmark.pedantic(
        lambda: {each: first_hits(contender, genes, genes * each, instances)[0] for each in planned}
    )
    longest = hits[budgets[-1]]
    shares = {each: np.mean(hits.get(each, longest) <= genes * each) for each in budgets}
    for budget, share in shares.items():
        details = {"seeds": len(instances)}
        if (suite, budget, len(planned)) == ("bbob/10-genes", budgets[-1], 1):
            details["curve"] = curve(longest, genes * np.geomspace(1, budget, 41))
        file_figure(f"{suite}-{budget}", contender, share, "%", **details)


@pytest.mark.parametrize("contender", ["native", *PEERS])
def test_targets_by_time(benchmark, file_figure, quick, contender):
    """At 10 genes, with the fitness's own time and each search's set-up included."""
    instances, limit = range(1, 2 if quick else 4), 0.2
    # L-SHADE plans for its budget, so it gets about as much as it can spend in the time.
    evaluations = 100_000 if "L-SHADE" in contender else 10**6
    first_hits(contender, 10, 100, [1])  # Imports are not timed.
    hits = benchmark.pedantic(first_hits, (contender, 10, evaluations, instances, limit))[1]
    for seconds in (0.002, 0.02, limit):
        details = {"seeds": len(instances)}
        if seconds == limit:
            details["curve"] = curve(hits, np.geomspace(2e-4, limit, 41))
        share = np.mean(hits <= seconds)
        file_figure(f"bbob-time/{1000 * seconds:g}-ms", contender, share, "%", **details)
