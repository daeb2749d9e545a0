"""Compare two algorithms over 30 runs each."""

import numpy as np
from matplotlib import pyplot

import gamete as gm


def rastrigin(x):
    return (x * x + 20 * np.sin(np.pi * x) ** 2).sum(axis=1)


space, axes, medians = gm.Reals([(-4, 6)] * 10), pyplot.subplots()[1], {}
for name, algorithm in {"default": gm.Auto(), "textbook": gm.GA(100, elites=1)}.items():
    result = gm.minimize(
        rastrigin, space, algorithm=algorithm, runs=30, evaluations=10_000, vectorized=True, seed=0
    )
    gm.plots.convergence(result, axes, x="evaluations", label=name)
    medians[name] = np.median(result.fun)
axes.set_yscale("log")
pyplot.savefig("study.png")
print(medians)
assert medians["default"] < medians["textbook"]
