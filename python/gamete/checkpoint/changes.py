"""Finding out whether the fitness is still the one that a checkpoint was saved with."""

import numpy as np

from gamete.algorithms.opening import start
from gamete.batches import CACHED, Batch, Scores
from gamete.checkpoint.file import Saved
from gamete.checkpoint.resuming import refuse
from gamete.evaluation.kernel import Evaluate
from gamete.evaluation.rounding import have_changed
from gamete.loop import Search
from gamete.stopping import IDLE_LIMIT
from gamete.support.warning import warn_caller

# How often genomes that once had a score may all give NaN, before the fitness counts as broken.
_TRIES = 4
# Under noise: the scores of each probed genome, and the deviations by which their mean may move.
_REPEATS, _DEVIATIONS = 4, 6


def _spread(places: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of them, from the first to the last."""
    return places.take(np.linspace(0, len(places) - 1, min(count, len(places))).astype(int))


def _kept(search: Search, runs: np.ndarray) -> tuple[Batch, Scores]:
    """These runs' answers, where luck has no part in it, then their populations, best first."""
    record, population = search.record, search.optimizer.population(runs)
    individuals = population.pick(population.best_first(), runs)
    scored = runs[~np.isnan(record.best_score[runs])]
    if search.task.noisy or not (record.front or len(scored)):
        return individuals
    if record.front:
        batch, best = record.front.answers(runs)
    else:
        batch = Batch(record.best_genome[scored], scored)
        best = Scores(record.best_score[scored], record.best_violation[scored])
    return Batch.join([batch, individuals[0]]), Scores.join([best, individuals[1]])


def _probes(search: Search) -> tuple[Batch, Scores]:
    """A few kept genomes of each kind: a looser constraint shows only in an infeasible one, and a
    mended fitness only in one that had failed."""
    tables = [_kept(search, np.arange(min(2, search.task.runs)))]
    if search.cache and (cached := search.cache.entries()):
        tables.append(cached)
    if not tables[0][0].count and (entries := search.finished.entries()):
        tables.append(entries[:2])
    # If the space is used up, only a failure that has been mended can bring anything new.
    idle = (search.record.generation - search.record.last_evaluated).max() > IDLE_LIMIT
    used_up = search.cache and (idle or search.cache.counts.max() == search.setup.genomes)
    chosen, failures = [], 256 if used_up else 8 * bool(search.cache)
    for number, (batch, scores) in enumerate(tables):
        failed, violated = np.isnan(scores.first), scores.violated
        infeasible = np.flatnonzero(~failed & (violated > 0))
        places = [_spread(np.flatnonzero(~failed), 2 if number else 4)]
        places.append(_spread(infeasible[violated[infeasible].argsort()], 2 + 2 * number))
        places.append(_spread(np.flatnonzero(failed), failures))
        picked = np.unique(np.concatenate(places))
        chosen.append((batch.take(picked), scores.take(picked)))
    return Batch.join([batch for batch, _ in chosen]), Scores.join(
        [Scores(s.values, s.violations) for _, s in chosen]
    )


def _fresh(search: Search, evaluate: Evaluate, batch: Batch, check: int = 0) -> Scores:
    """The preconditions still hold back the fitness, but the cache has no say."""
    cache, search.cache = search.cache, None
    try:
        sheet = search.look_up(batch)
    finally:
        search.cache = cache
    if not len(sheet.open):
        return sheet.completed(Scores.failed(0, search.task.objectives))
    return sheet.completed(evaluate(sheet.missing, np.full(len(sheet.open), check)))


def check_fitness(saved: Saved, search: Search, evaluate: Evaluate) -> None:
    """These evaluations are outside the budget. If this raises, the file is left as it is."""
    batch, kept = _probes(search)
    if not batch.count:
        return
    scored = ~np.isnan(kept.first)
    for attempt in range(_TRIES):
        fresh = _fresh(search, evaluate, batch, attempt)
        rejected = (
            np.zeros(batch.count, np.bool_) if fresh.sources is None else fresh.sources > CACHED
        )
        if (rejected | ~np.isnan(fresh.first))[scored].any() or not scored.any():
            break
    else:
        raise ValueError(
            f"the fitness gives only NaN for genomes that the checkpoint {saved.path} has scores "
            "for, so the search does not go on, and the file is left as it is"
        )
    declared = saved.header.get("declares_constraints", search.constrained)
    if declared and fresh.violations is None and not np.isnan(fresh.first).all():
        raise refuse(saved, "constrained", True, False)
    if fresh.violations is not None and not search.constrained:
        raise refuse(saved, "constrained", False, True)
    if search.task.noisy:
        return _check_noisy(saved, search, evaluate, batch, kept, fresh)
    count = 0 if fresh.constraints is None else fresh.constraints.shape[1]
    changed = have_changed(fresh, kept, search.record.history, batch.runs) | (rejected & scored)
    if (
        changed.any()
        or _preconditions_changed(search)
        or _cached_constraints_changed(search, batch, fresh)
    ):
        warn_caller(
            "the fitness has changed since the checkpoint was saved, so everything kept is being "
            "scored again"
        )
        search.constraints = count
        _score_again(search, evaluate)
    elif (
        search.cache
        and (cached := search.cache.entries())
        and (~scored & ~np.isnan(fresh.first)).any()
    ):
        # The fitness was mended, or fails at random. Either way its failures deserve another try.
        sound = np.flatnonzero(~np.isnan(cached[1].first))
        search.cache.replace((cached[0].take(sound), cached[1].take(sound)))
        search.record.last_improved[:] = search.record.last_evaluated[:] = search.record.generation


def _preconditions_changed(search: Search) -> bool:
    """They cost little, so every cached genome that they rejected is tried again."""
    if not (search.setup.preconditions and search.cache and (cached := search.cache.entries())):
        return False
    batch, scores = cached
    rejected = np.isnan(scores.first) & (scores.violated > 0) & (scores.violated < np.inf)
    return bool(
        rejected.any() and not search.setup.preconditions(batch.take(rejected)).violated.all()
    )


def _cached_constraints_changed(search: Search, batch: Batch, fresh: Scores) -> bool:
    """The cache has each constraint's own value, which shows a change where a violation cannot."""
    if not search.cache:
        return False
    sheet = search.look_up(batch)
    return any(
        have_changed(fresh.take(places), kept, search.record.history, batch.runs[places]).any()
        for places, kept in sheet.known
        if len(places) and kept.constraints is not None
    )


def _check_noisy(
    saved: Saved, search: Search, evaluate: Evaluate, batch: Batch, kept: Scores, first: Scores
) -> None:
    repeats = [first, *(_fresh(search, evaluate, batch, _TRIES + k) for k in range(_REPEATS - 1))]
    fresh = np.array([np.column_stack([scores.values, scores.violated]) for scores in repeats])
    before = np.column_stack([kept.values, kept.violated])
    usable = np.isfinite(fresh).all(axis=(0, 2)) & np.isfinite(before).all(axis=1)
    if usable.sum() < 2:
        return
    fresh, before = fresh[:, usable], before[usable]
    with np.errstate(all="ignore"):
        # Scores such as wins and losses may agree by chance, so the kept ones' spread counts too.
        noise = fresh.std(axis=0, ddof=1).max(axis=0) + 0.1 * before.std(axis=0)
        moved = np.abs(fresh.mean(axis=0) - before) > _DEVIATIONS * noise + 1e-6 * np.abs(before)
    if (moved.mean(axis=0) > 0.5).any():
        raise ValueError(
            f"the fitness has changed since the checkpoint {saved.path} was saved, by far more "
            "than its noise; start a new search, with the old result's population as `initial`"
        )


def _score_again(search: Search, evaluate: Evaluate) -> None:
    """What the algorithm has learnt no longer holds, so it starts anew from the kept genomes."""
    record, everyone = search.record, np.arange(search.task.runs)
    batch = _kept(search, everyone)[0]
    search.task = search.task._replace(constraints=search.constraints)
    search.finished.chunks.clear()
    if search.cache:
        search.cache.replace(None)
    search.optimizer = start(search.setup.algorithm, search.task)
    record.forget_best()
    if batch.count:
        scores = _fresh(search, evaluate, batch)
        scores = search.with_all_constraints(scores) if search.constrained else scores
        scores.sources = np.full(batch.count, CACHED, np.uint8)
        record.add(batch, scores)
        order = np.lexsort((scores.first, scores.violated, np.isnan(scores.first), batch.runs))
        search.optimizer.adopt(batch.take(order), scores.take(order))
    record.last_improved[:] = record.last_evaluated[:] = record.generation
