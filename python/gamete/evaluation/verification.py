"""Scoring kept genomes again: at the end of a search, and on resuming one."""

from __future__ import annotations

import numpy as np

from gamete.backends.costs import order_by_merit
from gamete.backends.state import Brood
from gamete.engine.outcome import Members, Outcome, leading, members_of
from gamete.engine.planning import plan_of
from gamete.evaluation.evaluator import Evaluator

_FINALISTS = 16


def noise_rounds(spent: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Rounds of the play-off, and fresh scores of its winner, after this many evaluations."""
    return np.clip(spent // 1000, 0, 32), np.clip(spent // 50, 1, 32)


def reserve_for_noise(budget: int) -> int:
    rounds, repeats = noise_rounds(budget)
    return int(rounds * _FINALISTS + repeats)


def differs(fresh: np.ndarray, kept: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """By more than rounding, which near zero is judged against `scale`, a typical score."""
    with np.errstate(all="ignore"):
        # Scores that single precision holds exactly were probably computed in it.
        single = (
            (fresh.astype(np.float32) == fresh)
            & (kept.astype(np.float32) == kept)
            & (fresh != np.rint(fresh))
        )
        allowed = np.where(single, 1e-6, 1e-10) * np.abs(kept) + 1e-13 * scale
        close = (fresh == kept) | (np.isfinite(kept) & (np.abs(fresh - kept) <= allowed))
    different: np.ndarray = ~(close | (np.isnan(fresh) & np.isnan(kept)))
    return different


def _typical(evaluator: Evaluator) -> np.ndarray:
    """By state row, the size of the first generation's best score, up to 1."""
    search = evaluator.search
    first = search.history[0, :, 0] if search.tracked else np.ones(search.teams.size)
    typical: np.ndarray = np.fmin(np.abs(first), 1)
    return typical


def confirm(evaluator: Evaluator, outcome: Outcome) -> bool:
    """Scores each answer once more. Where that differs, it takes the score's place."""
    rows = evaluator.search.teams[:, 0]
    scores, violations = (
        values[:, 0] for values in evaluator.check(outcome.genomes[:, None], rows)
    )
    outcome.evaluations[:] += 1
    scored = ~np.isnan(outcome.scores)
    outcome.failures[np.isnan(scores[:, 0])] += 1
    changed = scored & differs(scores[:, 0], outcome.scores, _typical(evaluator)[rows])
    moved = scored & differs(violations, outcome.violations, 1e3)
    outcome.scores[changed], outcome.violations[moved] = scores[changed, 0], violations[moved]
    return not (changed | moved).any()


def _means(
    evaluator: Evaluator, outcome: Outcome, genomes: np.ndarray, rounds: np.ndarray, first: int
) -> Members:
    """Each unit's genomes, with their means over its number of fresh rounds."""
    sums, counts = np.zeros((2, *genomes.shape[:2])), np.zeros(genomes.shape[:2])
    for round_ in range(int(rounds.max())):
        units = np.flatnonzero(rounds > round_)
        scores, violations = evaluator.check(
            genomes[units], evaluator.search.teams[units, 0], first + round_
        )
        known = ~np.isnan(scores[..., 0])
        with np.errstate(invalid="ignore"):
            sums[:, units] += np.where(known, [scores[..., 0], violations], 0) / 32
        counts[units] += known
        outcome.evaluations[units] += genomes.shape[1]
        outcome.failures[units] += (~known).sum(axis=1)
    with np.errstate(invalid="ignore"):
        means = sums / counts * 32
    return Members(genomes, means[0, ..., None], np.nan_to_num(means[1], posinf=np.inf))


def settle_noise(evaluator: Evaluator, outcome: Outcome) -> None:
    """A play-off among the last population's best picks the answer; new evaluations score it."""
    search = evaluator.search
    rounds, repeats = noise_rounds(outcome.evaluations)
    finalists = leading(members_of(search), _FINALISTS, search.setup.maximize)
    played = _means(evaluator, outcome, finalists.genomes, rounds, first=0)
    outcome.genomes[:] = leading(played, 1, search.setup.maximize).genomes[:, 0]
    fresh = _means(evaluator, outcome, outcome.genomes[:, None], repeats, first=32)
    outcome.scores[:], outcome.violations[:] = fresh.scores[:, 0, 0], fresh.violations[:, 0]


def still_holds(evaluator: Evaluator) -> bool:
    """Whether a few kept genomes have the scores and violations that they were saved with."""
    search = evaluator.search
    rows = search.teams[:2, 0]
    everyone = members_of(search)
    ranked = leading(
        Members(*(array[:2] for array in everyone)), everyone.scores.shape[1], search.setup.maximize
    )
    scored = max(1, int((~np.isnan(ranked.scores[..., 0])).sum(axis=1).min()))
    kept = Members(
        *(array[:, np.unique(np.linspace(0, scored - 1, 4).astype(int))] for array in ranked)
    )
    if search.setup.objectives == 1:
        state = search.state
        best = state.best_genome[rows], state.best_score[rows, None], state.best_violation[rows]
        kept = Members(
            *(np.concatenate([array, one[:, None]], axis=1) for array, one in zip(kept, best))
        )
    scores, violations = evaluator.check(kept.genomes, rows)
    changed = differs(scores, kept.scores, _typical(evaluator)[rows, None, None]).any(axis=2)
    changed |= differs(violations, kept.violations, 1e3)
    return not (changed & ~np.isnan(kept.scores[..., 0])).any()


def rescore_everything(evaluator: Evaluator) -> None:
    search = evaluator.search
    setup, state = search.setup, search.state
    for size in np.unique(state.size).tolist():
        rows = np.flatnonzero(state.size == size)
        genomes = np.concatenate(
            [state.genomes[rows, :size], state.best_genome[rows, None]], axis=1
        )
        genomes[np.isnan(state.best_score[rows]), -1] = genomes[np.isnan(state.best_score[rows]), 0]
        scores, violations = evaluator.check(genomes, rows)
        state.scores[rows, :size] = scores[:, :-1]
        if setup.constrained:
            state.violations[rows, :size] = violations[:, :-1]
        best = (
            np.arange(len(rows)),
            order_by_merit(scores[..., 0], violations, setup.maximize)[:, 0],
        )
        state.best_genome[rows], state.best_score[rows] = genomes[best], scores[best][:, 0]
        state.best_violation[rows] = violations[best]
        plan = plan_of(setup, setup.stages[0]._replace(population=size, elites=0), False)
        engine = search.backend.engine(plan, state, Brood(plan, len(state.keys)))
        engine.activate(rows)
        engine.reassess()
    state.improved[:] = state.novel[:] = state.generation - 1
    state.watch[:, :2] = np.inf
    if evaluator.memo:
        evaluator.memo.tables.clear()
