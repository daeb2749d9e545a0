"""Find the columns that matter to a scikit-learn model."""

import numpy as np
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

import gamete as gm

features, outcome, weights = make_regression(
    200, 20, n_informative=4, noise=5, coef=True, random_state=3
)


def merit(chosen):
    if not chosen.any():
        return np.nan
    return (
        cross_val_score(Ridge(), features[:, chosen], outcome, cv=3).mean() - 0.001 * chosen.sum()
    )


result = gm.maximize(merit, gm.Bits(20), evaluations=400, cache=True, seed=0)
print("columns", np.flatnonzero(result.x))
assert np.array_equal(result.x, weights != 0)
