"""Tune a model's real, integer and categorical settings together."""

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import gamete as gm

features, labels = load_wine(return_X_y=True)
space = gm.Mixed(
    C=gm.Real(1e-3, 1e2, log=True),
    gamma=gm.Real(1e-4, 1, log=True),
    degree=gm.Integer(2, 4, when={"kernel": "poly"}),
    kernel=gm.Choice(["rbf", "poly", "sigmoid"]),
)


def accuracy(settings):
    model = make_pipeline(StandardScaler(), SVC(**settings))
    return cross_val_score(model, features, labels, cv=3).mean()


result = gm.maximize(accuracy, space, evaluations=40, seed=0)
print(result.x, result.fun)
assert result.fun > 0.97
