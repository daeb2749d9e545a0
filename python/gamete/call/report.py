"""From a search's outcome to the user's `Result`: their signs, their names and their genomes."""

import functools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.batches import Batch, Columns, Scores, places_in_runs
from gamete.call.outcome import Outcome
from gamete.evaluation.ledger import Entries, joined
from gamete.evaluation.objectives import Objectives
from gamete.options import Setup
from gamete.result import Result
from gamete.stopping import MESSAGES, Reason
from gamete.support.reductions import highest

_VERDICTS = (
    "",
    "; the target was not met",
    "; every feasible score was infinitely bad",
    "; no feasible genome was found",
    "; every evaluation gave NaN",
    "; no genome was evaluated",
)
_MET, _MISSED, _INFINITE, _INFEASIBLE, _FAILED, _UNEVALUATED = range(6)
_BY_RUN = Outcome._fields.index("history")  # The fields before it are arrays by run.
TEXTS = np.array(
    [[MESSAGES[reason] + verdict for verdict in _VERDICTS] for reason in Reason], object
)


def verdicts_of(
    scores: np.ndarray, violations: np.ndarray, spent: np.ndarray, target: float
) -> np.ndarray:
    """Why each run has no success; 0 where it has."""
    verdicts = (scores > target).view(np.uint8)
    if not (highest(scores) < np.inf and not highest(violations)):
        verdicts[scores == np.inf], verdicts[violations > 0] = _INFINITE, _INFEASIBLE
        verdicts[np.isnan(scores)], verdicts[spent == 0] = _FAILED, _UNEVALUATED
    return verdicts


def result_of(setup: Setup, outcomes: Sequence[Outcome]) -> Result:
    """A large study comes in several outcomes, each of some runs."""
    arrays: Any = outcomes[0][:_BY_RUN]
    if len(outcomes) > 1:
        arrays = map(np.concatenate, zip(*(outcome[:_BY_RUN] for outcome in outcomes)))
    genomes, scores, violations, evaluations, generations, failures, found_by, reasons = arrays
    objectives, read = setup.objectives, setup.space.reader(setup.backend)
    x: Any
    fun: Any
    if objectives.count == 1:
        x, fun = setup.space.split(read(genomes, None)), objectives.as_given(scores)
        extras = [o.extras.get(run, {}) for o in outcomes for run in range(len(o.scores))]
    else:
        fronts = [_sorted(setup, *front) for outcome in outcomes for front in outcome.fronts or ()]
        x = [read(genomes, None) for genomes, _ in fronts]
        fun = [objectives.as_given(front.values) for _, front in fronts]
        extras = [_tidy_extras(front) for _, front in fronts]
        violations = np.array([front.violated.max(initial=0) for _, front in fronts])
        scores = np.array([np.fmin.reduce(f.values.max(axis=1), initial=np.nan) for _, f in fronts])
    verdicts = verdicts_of(scores, violations, evaluations, setup.target)
    by_run: dict[str, Any] = {
        "x": x,
        "fun": fun,
        "nfev": evaluations,
        "nit": np.maximum(generations - 1, 0),
        "success": (verdicts | (reasons == int(Reason.INTERRUPTED))) == 0,
        "message": TEXTS[reasons, verdicts],
        "violation": violations,
        "failures": failures,
        "found_by": np.array(outcomes[0].part_names, object).take(found_by, mode="clip"),
        "extras": extras,
    }
    if setup.runs is None:
        by_run = {
            name: field.item() if name != "x" and type(field) is np.ndarray else field[0]
            for name, field in by_run.items()
        }
        if verdicts[0] == _UNEVALUATED and not violations[0]:
            by_run["x"] = None
    return Result(
        **by_run,
        seed=setup.seed,
        batch=setup.batch,
        direction=objectives.direction,
        objectives=dict(zip(objectives.columns, objectives.directions)),
        _in_turns=len(outcomes[0].part_names) > 1,
        _tables={
            "histories": functools.partial(_histories, objectives, outcomes),
            "individuals": functools.partial(_individuals, setup, outcomes[0]),
            "trials": functools.partial(_trials, setup, outcomes),
            "snapshots": functools.partial(_snapshots, outcomes[0]),
        },
    )


def _sorted(setup: Setup, genomes: np.ndarray, scores: Scores) -> tuple[np.ndarray, Scores]:
    order = np.lexsort(setup.objectives.as_given(scores.values).T[::-1])
    return genomes[order], scores.take(order)


def history_columns(objectives: Objectives, table: np.ndarray) -> Columns:
    names = ["best", "mean", "worst"]
    if objectives.count > 1:
        labels = objectives.names or range(objectives.count)
        names = [f"{name}_{label}" for label in labels for name in names]
    signs = np.array([*objectives.signs.repeat(3), 1, 1])
    return dict(
        zip([*names, "evaluations", "diversity"], np.moveaxis(table * signs + 0.0, -1, 0).copy())
    )


def mean_history(objectives: Objectives, sums: Sequence[np.ndarray], runs: int) -> Columns:
    """From the sums of several sets of runs, of which some stopped earlier than others."""
    generations = np.arange(max(map(len, sums)))
    with np.errstate(all="ignore"):
        total = np.sum([some[np.minimum(generations, len(some) - 1)] for some in sums], axis=0)
    columns = history_columns(objectives, total / runs)
    del columns["diversity"]
    return columns


def _histories(
    objectives: Objectives, outcomes: Sequence[Outcome]
) -> tuple[Columns, Columns | None]:
    """Over all runs, and by run. A run that has stopped repeats its last entry."""
    table, made = outcomes[0].history, outcomes[0].generations
    if table.ndim == 2:
        runs = sum(len(outcome.generations) for outcome in outcomes)
        return mean_history(objectives, [outcome.history for outcome in outcomes], runs), None
    reached = np.minimum(np.arange(made.max()), made[:, None] - 1)
    by_run = history_columns(objectives, table[reached, np.arange(len(made))[:, None]])
    by_run["evaluations"] = by_run["evaluations"].astype(np.int64)
    if len(made) == 1:
        return {name: column[0].copy() for name, column in by_run.items()}, by_run
    with np.errstate(all="ignore"):
        known = {name: ~np.isnan(column) for name, column in by_run.items()}
        return {k: by_run[k].sum(0, where=known[k]) / known[k].sum(0) for k in by_run}, by_run


def _individuals(setup: Setup, outcome: Outcome) -> tuple[Any, Any]:
    if outcome.population is None:
        return None, None
    read, genomes, scores, population = (
        setup.space.reader(setup.backend),
        [],
        [],
        outcome.population,
    )
    if len(outcome.part_names) > 1 and outcome.fronts is None and not setup.noisy:
        # The part whose turn it is may not be the one that found the best.
        population = population.with_best(outcome.genomes, outcome.scores, outcome.violations)
    for stored, values in zip(population.genomes, population.scores):
        rows = np.flatnonzero(~np.isnan(values[:, 0]))
        genomes.append(read(stored, rows))
        scores.append(
            setup.objectives.as_given(values[rows] if values.shape[1] > 1 else values[rows, 0])
        )
    return (genomes[0], scores[0]) if setup.runs is None else (genomes, scores)


def _snapshots(outcome: Outcome) -> np.ndarray | None:
    return np.concatenate(outcome.snapshots) if outcome.population and outcome.snapshots else None


def _tidy(column: np.ndarray) -> np.ndarray:
    """One dimension, as pandas needs, and numbers as numbers, with NaN where there is none."""
    if column.ndim > 1:
        return np.fromiter(column.copy(), object, len(column))
    if column.dtype != object:
        return column.copy()
    items = column.tolist()
    if not all(item is None or isinstance(item, (numbers.Real, np.bool_)) for item in items):
        return column.copy()
    return np.array([np.nan if item is None else item for item in items])


def _tidy_extras(scores: Scores) -> Columns:
    return {
        name: _tidy(column) for name, column in (scores.extras or {}).items() if name != "error"
    }


def _trials(setup: Setup, outcomes: Sequence[Outcome]) -> Columns | None:
    if outcomes[0].trials is None:
        return None
    chunks, first = [], 0
    for outcome in outcomes:
        if outcome.trials:
            entries = joined(outcome.trials).take(slice(None))
            entries.batch.runs = entries.batch.runs + first
            chunks.append(entries)
        first += len(outcome.scores)
    if not chunks:
        none, words = np.zeros(0, np.int64), setup.space.layout.words
        nothing = Batch(np.zeros((0, words), np.uint64), none)
        chunks.append(Entries(nothing, Scores.failed(0, setup.objectives.count), none))
    batch, scores, _ = joined(chunks)
    # A resumed search may have begun to keep trials late.
    spent = np.concatenate([outcome.evaluations for outcome in outcomes])
    untried = np.maximum(spent - np.bincount(batch.runs, minlength=first), 0)
    values = setup.objectives.as_given(scores.values).reshape(-1, setup.objectives.count)
    errors = (scores.extras or {}).get("error", np.full(batch.count, None))
    return {
        "evaluation": untried[batch.runs] + places_in_runs(batch.runs),
        "run": batch.runs,
        **setup.space.columns(setup.space.reader(setup.backend)(batch.genomes, batch.rows)),
        **dict(zip(setup.objectives.columns, values.T)),
        "violation": scores.violated.copy(),
        "error": np.array([text or "" for text in errors.tolist()], object),
        **_tidy_extras(scores),
    }
