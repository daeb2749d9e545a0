"""Errors for unknown keywords that name the right one."""

from collections.abc import Collection, Iterable
lazy import difflib

_POPULATION = "the population and operators go in algorithm=gamete.GA(...)"
# What SciPy, scikit-learn, pycma, pymoo, Optuna, PyGAD and DEAP call our keywords.
_OURS = {
    "initial": "x0 init initial_population sampling",
    "generations": "maxiter max_iter n_iter ngen n_gen num_generations max_generations",
    "evaluations": "maxfev maxfun maxfevals max_evals max_nfev n_eval n_trials n_calls budget",
    "workers": "n_jobs n_workers num_workers processes parallel",
    "seed": "rng random_state random_seed",
    "progress": "verbose disp show_progress_bar",
    "algorithm": "method strategy sampler",
    "target": "ftarget",
    "seconds": "max_time maxtime time_limit",
    "patience": "tol atol ftol n_iter_no_change",
    "on_error": "catch",
    "callback": "callbacks on_generation",
}
_HINTS = {
    name: f"gamete calls it {ours}=" for ours, names in _OURS.items() for name in names.split()
}
_HINTS |= dict.fromkeys(
    ("selection", "crossover", "mutation", "elites", "sol_per_pop"), _POPULATION
)
_HINTS["bounds"] = "pass the space gamete.Reals(bounds)"


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = (
                f"did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1)
            )
            hint = _POPULATION if name.startswith("pop") else _HINTS.get(name) or next(close, "")
            raise TypeError(f"unknown keyword {name!r}{'; ' * bool(hint)}{hint}")
