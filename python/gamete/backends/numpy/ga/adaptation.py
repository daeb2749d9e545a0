"""What a run of the genetic algorithm learns about itself: which recipes pay, when to restart."""

import numpy as np

from gamete.backends.ga_arrays import Plan, State
from gamete.backends.numpy.record import spread_of

_INTERVAL = 8
# The part of the children that is shared equally, so that no recipe is written off.
_EXPLORED = 0.2
# What is left of the counts after each interval.
_MEMORY = 0.9
# Imagined tries at the average success rate, which steady the estimate of a little-used recipe.
_PRIOR = 4


def _total(columns: np.ndarray) -> np.ndarray:
    """Each row's sum from left to right, as the kernel adds."""
    return columns.cumsum(axis=1)[:, -1:]


def adapt(plan: Plan, state: State, active: np.ndarray) -> None:
    runs, recipes = active[state.generation[active] % _INTERVAL == 0], len(plan.recipes)
    if not len(runs):
        return
    tries, wins = state.tries[runs], state.wins[runs]
    average = (_total(wins) + 1e-9) / (_total(tries) + 1)
    rates = (wins + _PRIOR * average) / (tries + _PRIOR)
    state.shares[runs] = _EXPLORED / recipes + (1 - _EXPLORED) * rates / _total(rates)
    state.tries[runs], state.wins[runs] = _MEMORY * tries, _MEMORY * wins
    if plan.restart_after and plan.objectives == 1:
        stalled = runs[_have_stalled(plan, state, runs)]
        state.restarting[stalled], state.shares[stalled] = True, 1 / recipes
        state.tries[stalled] = state.wins[stalled] = 0


def _have_stalled(plan: Plan, state: State, runs: np.ndarray) -> np.ndarray:
    """Whether the leader has stood still for `restart_after` generations, or for a fifth of that in
    a population whose scores are all alike."""
    leaders, now = state.leader[runs], state.generation[runs]
    scores, violations = state.scores[runs, leaders, 0], state.violations[runs, leaders]
    before, violated, since = state.last_progress[runs].T
    means = spread_of(state.scores[runs, : plan.population, 0])[1]
    with np.errstate(all="ignore"):
        moved = (np.abs(scores - before) > 1e-12 * np.abs(scores)) | (violations != violated)
        moved |= np.isnan(before) & ~np.isnan(scores)
        alike = np.abs(means - scores) <= 1e-9 * np.abs(scores)
    stalled: np.ndarray = ~moved & ((now - since) * (1 + 4 * alike) >= plan.restart_after)
    renewed = moved | stalled
    state.last_progress[runs[renewed]] = np.column_stack([scores, violations, now])[renewed]
    return stalled
