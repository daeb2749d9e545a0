"""Choosing a scikit-learn model and its settings in few evaluations, beside Optuna's TPE."""

import functools

import numpy as np
import pytest

import gamete as gm

BUDGETS = (50, 100, 200)
SVR, KNN, TREE = ({"model": name} for name in ("svr", "knn", "tree"))
# A variable comes after those that its condition names, so that Optuna can go through in order.
VARIABLES = {
    "model": gm.Choice(["svr", "knn", "tree"]),
    "features": gm.Integer(2, 10),
    "C": gm.Real(1e-2, 1e3, log=True, when=SVR),
    "epsilon": gm.Real(0, 0.5, step=0.05, when=SVR),
    "kernel": gm.Choice(["linear", "rbf", "poly", "sigmoid"], when=SVR),
    "gamma": gm.Real(1e-4, 10, log=True, when={"kernel": ["rbf", "poly", "sigmoid"]}),
    "degree": gm.Integer(2, 5, when={"kernel": "poly"}),
    "coef0": gm.Real(0, 2, step=0.25, when={"kernel": "poly"}),
    "n_neighbors": gm.Integer(1, 49, step=2, when=KNN),
    "weights": gm.Choice(["uniform", "distance"], when=KNN),
    "max_depth": gm.Integer(1, 16, when=TREE),
    "min_samples_leaf": gm.Integer(1, 64, log=True, when=TREE),
}
pytestmark = [pytest.mark.quality, pytest.mark.filterwarnings("ignore")]


@functools.cache
def _friedman():
    from sklearn.datasets import make_friedman1

    inputs, outputs = make_friedman1(400, 10, noise=0.5, random_state=0)
    return 3.46 * (inputs - 0.5), (outputs - outputs.mean()) / outputs.std()


def loss(model, features, **settings):
    """The mean squared error on 250 rows, after training on 150."""
    from sklearn import neighbors, svm, tree

    if model == "svr":
        regressor = svm.SVR(max_iter=5000, **settings)
    elif model == "knn":
        regressor = neighbors.KNeighborsRegressor(**settings)
    else:
        regressor = tree.DecisionTreeRegressor(random_state=0, **settings)
    inputs, outputs = _friedman()
    regressor.fit(inputs[:150, :features], outputs[:150])
    return np.mean((regressor.predict(inputs[150:, :features]) - outputs[150:]) ** 2)


def by_gamete(seed):
    search = functools.partial(gm.minimize, lambda x: loss(**x), gm.Mixed(VARIABLES), seed=seed)
    return {budget: search(evaluations=budget).fun for budget in BUDGETS}


def _suggested(trial):
    settings = {}
    for name, variable in VARIABLES.items():
        conditions = (variable.when or {}).items()
        if any(
            settings.get(other) not in np.ravel(values).tolist() for other, values in conditions
        ):
            continue
        if isinstance(variable, gm.Choice):
            settings[name] = trial.suggest_categorical(name, variable.options)
        else:
            suggest = trial.suggest_float if isinstance(variable, gm.Real) else trial.suggest_int
            step = {"step": variable.step} if variable.step else {}
            settings[name] = suggest(name, variable.low, variable.high, log=variable.log, **step)
    return settings


def by_optuna(seed, **settings):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, **settings))
    study.optimize(lambda trial: loss(**_suggested(trial)), BUDGETS[-1])
    return {budget: min(trial.value for trial in study.trials[:budget]) for budget in BUDGETS}


SEARCHES = {
    "native": by_gamete,
    "Optuna TPE": by_optuna,
    # Optuna's way to model conditional settings together.
    "Optuna grouped TPE": functools.partial(by_optuna, multivariate=True, group=True),
}


@pytest.mark.parametrize("contender", SEARCHES)
def test_a_pipeline(over_seeds, contender):
    # So few evaluations leave much to chance, so this takes more seeds than the other rows.
    over_seeds("tuning/{}-evaluations", contender, SEARCHES[contender], 25)
