"""`Mixed` with whole spaces as parts, steps, log scales and conditions."""

import itertools

import numpy as np
import pandas as pd
import pytest

import gamete as gm

POLY = {"kernel": "poly"}
SETTINGS = gm.Mixed(
    {"the model": gm.Choice(["svr", None])},
    degree=gm.Integer(2, 5, when=POLY),
    kernel=gm.Choice(["linear", "rbf", "poly"], when={"the model": "svr"}),
    gamma=gm.Real(0, 0.3, step=0.05, when={"kernel": ["rbf", "poly"]}),
    leaves=gm.Integer(1, 9, log=True, when={"the model": None}),
)
EVERY_SETTING = [
    *({"the model": None, "leaves": leaves} for leaves in range(1, 10)),
    {"the model": "svr", "kernel": "linear"},
    *(
        {"the model": "svr", "gamma": gamma, **more}
        for gamma in (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
        for more in ({"kernel": "rbf"}, *(POLY | {"degree": degree} for degree in range(2, 6)))
    ),
]
ROUTE = gm.Mixed(
    order=gm.Permutation(7),
    speed=gm.Symbols(7, 3),
    leave=gm.Real(0, 10),
    loads=gm.Reals([(0, 1)] * 2),
    extra=gm.Mixed(
        on=gm.Choice([False, True]),
        stops=gm.Subset(6, 2),
        count=gm.Integer(0, 9, when={"on": True}),
    ),
)


def route_cost(x):
    apart = (
        np.abs(x["order"] - np.arange(7)).sum()
        + (x["speed"] != 2).sum()
        + x["extra"]["stops"] @ np.arange(6)
    )
    return (
        apart
        - 1
        + (x["leave"] - np.pi) ** 2
        + ((x["loads"] - 0.3) ** 2).sum()
        + abs(x["extra"].get("count", 0) - 4)
    )


def spelt(settings):
    return sorted(map(str, (sorted(one.items()) for one in settings)))


@pytest.mark.parametrize("algorithm", [None, gm.GA(), gm.GA(30, elites=1)], ids=repr)
@pytest.mark.parametrize("vectorized", [False, True])
def test_each_setting_is_evaluated_once(algorithm, vectorized, backend):
    seen = []

    def fitness(x):
        seen.extend(SETTINGS.split(x) if vectorized else [x])
        return np.zeros(len(x["kernel"])) if vectorized else 0

    result = gm.minimize(
        fitness, SETTINGS, algorithm=algorithm, vectorized=vectorized, backend=backend, seed=0
    )
    assert "exhausted" in result.message
    seen = spelt(seen[:-1])  # The last is the final check.
    assert len(set(seen)) == len(seen)
    # A textbook GA converges, and so may stop before it has seen them all.
    assert set(seen) <= set(spelt(EVERY_SETTING))
    assert len(seen) == len(EVERY_SETTING) or algorithm == gm.GA(30, elites=1)


def test_a_vectorized_fitness_sees_masks():
    batch = gm.Run(SETTINGS, gm.GA(300, elites=0), seed=0, cache=False).ask()
    assert not hasattr(batch["the model"], "mask")
    assert (batch["degree"].mask == (batch["kernel"].filled("") != "poly")).all()
    assert batch["degree"].dtype == np.int64


def test_trials_show_inactive_variables_as_missing():
    trials = pd.DataFrame(gm.minimize(len, SETTINGS, keep_trials=True, seed=0).trials)
    assert (trials["degree"].notna() == (trials["kernel"] == "poly")).all()
    assert (trials["kernel"].isna() == trials["the model"].isna()).all()


def test_steps_and_log_scales():
    space = gm.Mixed(
        a=gm.Integer(80, 205, step=10), b=gm.Integer(1, 1024, log=True), c=gm.Real(-1, 1, step=0.3)
    )
    batch = gm.Run(space, gm.GA(4000, elites=0), seed=0, cache=False).ask()
    assert set(batch["a"]) == set(range(80, 201, 10))
    assert set(batch["c"]) == {-1, -0.7, -0.4, -0.1, 0.2, 0.5, 0.8}
    assert batch["b"].min() == 1
    assert 15 < np.median(batch["b"]) < 35
    assert gm.maximize(lambda x: x["b"], space, evaluations=2000, seed=0).fun == 1024


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: gm.Mixed(a=gm.Real(0, 1, when={"b": 1})),
            "a has a condition on 'b', which the space",
        ),
        (
            lambda: gm.Mixed(a=gm.Real(0, 1, when={"b": "z"}), b=gm.Choice(["x", "y"])),
            "condition of a.*'z'",
        ),
        (lambda: gm.Mixed(a=gm.Real(0, 1, when={"b": 7}), b=gm.Integer(0, 3)), "condition of a.*7"),
        (lambda: gm.Mixed(a=gm.Real(0, 1, when={"b": 0.5}), b=gm.Real(0, 1)), "range of reals"),
        (lambda: gm.Mixed(a=gm.Real(0, 1, when={"b": 1}), b=gm.Bits(3)), "whole space"),
        (
            lambda: gm.Mixed(a=gm.Integer(0, 1, when={"b": 1}), b=gm.Integer(0, 1, when={"a": 1})),
            "cycle: [ab], [ab]",
        ),
        (lambda: gm.Mixed({"a": gm.Bits(2)}, a=gm.Bits(2)), "a is given twice"),
        (lambda: gm.Real(1, 2, log=True, step=0.5), "not both"),
        (lambda: gm.Real(1, 2, step=0), "above 0"),
        (lambda: gm.Integer(0, 9, log=True), "log=True"),
        (lambda: gm.minimize(len, SETTINGS, initial={"the model": "svr"}), "lacks 'kernel'"),
        (
            lambda: gm.minimize(len, gm.Mixed(a=gm.Real(0, 1, step=0.5)), initial={"a": 0.2}),
            "multiple of 0.5",
        ),
        (
            lambda: gm.minimize(len, ROUTE, algorithm=gm.GA(mutation=gm.BitFlip(per_population=1))),
            "does not fit",
        ),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("algorithm", [None, gm.GA(), gm.GA(60, mutation=gm.Swap(0.3))], ids=repr)
def test_parts_of_every_kind(algorithm):
    result = gm.minimize(route_cost, ROUTE, algorithm=algorithm, evaluations=20_000, seed=0)
    assert list(result.x) == list(ROUTE.variables)
    assert result.fun < (1.5 if algorithm else 1e-9)


def test_parts_with_initial_repair_trials_and_a_checkpoint(tmp_path):
    first = gm.minimize(route_cost, ROUTE, generations=0, seed=5).x

    def slowly(x):
        return x | {"speed": np.minimum(x["speed"], 1)}

    options = {"initial": first, "repair": slowly, "keep_trials": True, "seed": 0}
    whole = gm.minimize(route_cost, ROUTE, evaluations=900, **options)
    for budget in (300, 900):
        resumed = gm.minimize(
            route_cost, ROUTE, evaluations=budget, checkpoint=tmp_path / "a", resume=True, **options
        )
    trials = pd.DataFrame(whole.trials)
    assert (resumed.fun, resumed.nfev) == (whole.fun, whole.nfev)
    assert trials.filter(like="order_").iloc[0].tolist() == first["order"].tolist()
    assert trials.filter(like="speed_").max(axis=None) == 1
    assert (trials.filter(like="extra_stops_").sum(axis=1) == 2).all()
    loaded = gm.Run.load(tmp_path / "a", repair=slowly).result
    assert loaded.fun == trials["fun"][: loaded.nfev].min()


def test_own_operators_see_and_return_dicts():
    def turn(batch, rng):
        return batch | {"order": rng.permuted(batch["order"], axis=1)}

    algorithm = gm.GA(20, crossover=lambda first, second, rng: (second, first), mutation=turn)
    result = gm.minimize(route_cost, ROUTE, algorithm=algorithm, generations=100, seed=0)
    assert np.abs(result.x["order"] - np.arange(7)).sum() <= 4


def test_several_objectives_on_parts():
    space = gm.Mixed(order=gm.Permutation(4), bits=gm.Bits(3))
    result = gm.minimize(
        lambda x: (x["order"][0] + x["bits"].sum(), -x["order"][0]), space, objectives=2, seed=0
    )
    assert set(map(tuple, result.fun)) == {(k, -k) for k in range(4)}


def test_numbers_in_parts_are_one_vector_to_the_algorithms():
    space = gm.Mixed(
        a=gm.Reals([(-2, 2)] * 3), b=gm.Real(1e-3, 10, log=True), c=gm.Integers([(0, 9)] * 2)
    )
    result = gm.minimize(
        lambda x: ((x["a"] - x["b"]) ** 2).sum() + (x["b"] - 1) ** 2 + np.abs(x["c"] - 7).sum(),
        space,
        algorithm=gm.CMAES(),
        evaluations=4000,
        seed=0,
    )
    assert result.fun < 1e-12


def test_the_model_of_good_settings_is_the_same_on_every_backend(isa):
    native, twin = (
        gm.minimize(
            lambda x: len(str(x)),
            SETTINGS,
            evaluations=40,
            keep_trials=True,
            seed=0,
            backend=backend,
        )
        for backend in ("native", "numpy")
    )
    assert native.found_by == "Parzen estimator"
    assert native.trials["fun"].tolist() == twin.trials["fun"].tolist()


@pytest.mark.parametrize("sizes", list(itertools.product([1, 3], [2, 4])))
def test_the_count_of_settings(sizes):
    space = gm.Mixed(
        a=gm.Integer(1, sizes[0]), b=gm.Integer(1, sizes[1], when={"a": 1}), c=gm.Bits(2)
    )
    assert space.count_up_to(1000) == 4 * (sizes[0] - 1 + sizes[1])
