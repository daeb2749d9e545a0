"""Where a search's units stand, read off its state without evaluating anything."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gamete.backends.costs import costs_of, order_by_merit, violations_of
from gamete.engine.search import Search
from gamete.engine.stopping import champions


class Outcome(NamedTuple):
    """An entry per unit, in arrays of its own."""

    genomes: np.ndarray
    scores: np.ndarray
    violations: np.ndarray
    evaluations: np.ndarray
    generations: np.ndarray
    failures: np.ndarray
    reasons: np.ndarray


class Members(NamedTuple):
    """The last populations, a row per unit with its team's side by side. A place that is empty,
    or out of a race, has a NaN score."""

    genomes: np.ndarray
    scores: np.ndarray
    violations: np.ndarray


def members_of(search: Search) -> Members:
    state, units = search.state, len(search.teams)
    scores = state.scores.copy()
    scores[(np.arange(scores.shape[1]) >= state.size[:, None]) | state.retired[:, None]] = np.nan
    violations = (
        state.violations.copy() if search.setup.constrained else np.zeros(state.costs.shape)
    )
    return Members(
        state.genomes.reshape(units, -1, state.genomes.shape[2]).copy(),
        scores.reshape(units, -1, scores.shape[2]),
        violations.reshape(units, -1),
    )


def leading(members: Members, count: int, maximize: bool) -> Members:
    """Each unit's best `count` members."""
    order = order_by_merit(members.scores[..., 0], members.violations, maximize)[:, :count]
    chosen = np.arange(len(order))[:, None], order
    return Members(*(array[chosen] for array in members))


def outcome_of(search: Search) -> Outcome:
    search.settle()
    setup, state = search.setup, search.state
    if setup.noisy:
        # The best score ever is mostly luck; the last population has earned its place.
        best = [array[:, 0] for array in leading(members_of(search), 1, setup.maximize)]
        best[1] = best[1][:, 0]
    elif setup.members == 1:
        best = [state.best_genome.copy(), state.best_score.copy(), state.best_violation.copy()]
    else:
        rows = champions(state, search.teams, setup.maximize)
        best = [
            array.take(rows, axis=0)
            for array in (state.best_genome, state.best_score, state.best_violation)
        ]
    counters = [state.evaluations, state.generation - 1, state.failures]
    if setup.members > 1:
        folds = np.add, np.maximum, np.add
        counters = [
            fold.reduce(values[search.teams], axis=1) for fold, values in zip(folds, counters)
        ]
    evaluations, generations, failures = (values.copy() for values in counters)
    return Outcome(
        best[0], best[1], best[2], evaluations, generations, failures, search.reasons.copy()
    )


def fronts_of(search: Search) -> list[Members]:
    """Each unit's distinct non-dominated members, by their first score."""
    fronts = []
    for genomes, scores, violations in zip(*members_of(search)):
        costs = costs_of(scores, search.setup.maximize)
        levels = search.backend.fronts(costs, violations_of(scores[:, 0], violations))
        rows = np.flatnonzero((levels == 0) & ~np.isnan(scores[:, 0]))
        rows = rows[np.unique(genomes[rows].view(f"V{8 * genomes.shape[1]}"), return_index=True)[1]]
        rows = rows[np.lexsort(scores[rows].T[::-1])]
        fronts.append(Members(genomes[rows], scores[rows], violations[rows]))
    return fronts
