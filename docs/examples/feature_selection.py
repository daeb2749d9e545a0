"""Find the columns that matter to a scikit-learn model."""

import numpy as np
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

import gamete as gm

features, outcome, weights = make_regression(
    200, 20, n_informative=4, noise=5, coef=True, random_state=3
)
train, test = train_test_split(np.arange(len(outcome)), random_state=0)


def merit(chosen):
    if not chosen.any():
        return np.nan
    model = Ridge().fit(features[train][:, chosen], outcome[train])
    return model.score(features[test][:, chosen], outcome[test]) - 0.001 * chosen.sum()


result = gm.maximize(merit, gm.Bits(20), evaluations=400, seed=0)
print("columns", np.flatnonzero(result.x))
assert np.array_equal(result.x, weights != 0)
