"""Reading format 1, which had no record apart from the genetic algorithm's state.

Its arrays have a row per population: by run, then by island or by a race's contender.
"""

from typing import Any

import numpy as np

from gamete.algorithms.base import Optimizer
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.islands import Archipelago
from gamete.algorithms.race import Racing
from gamete.backends.costs import order_by_merit
from gamete.batches import Columns
from gamete.checkpoint.tables import as_json


def converted(header: dict[str, Any], arrays: Columns) -> tuple[dict[str, Any], Columns]:
    """The record in format 2. The old state stays, under `format_1.`, for `state_for`."""
    old = {name[6:]: array for name, array in arrays.items() if name.startswith("state_")}
    runs, sign = (
        (header["runs"] or 1) * header["parts"],
        -1 if header["direction"] == "maximize" else 1,
    )
    if not old["violations"].size:
        old["violations"] = np.zeros(old["costs"].shape)
    old["scores"][np.arange(old["costs"].shape[1]) >= old["size"][:, None]] = np.nan
    by_run = {
        name: array.reshape(runs, len(array) // runs, *array.shape[1:])
        for name, array in old.items()
    }
    count = by_run["keys"].shape[1]
    best = (
        np.arange(runs),
        order_by_merit(sign * by_run["best_score"], by_run["best_violation"])[:, 0],
    )
    history = _history(arrays["history"], by_run["generation"], sign)
    made, zeros = by_run["generation"].max(axis=1), np.zeros(runs, np.int64)
    summary = by_run["summary"].mean(axis=1)
    summary[:, -2] *= count
    scores = np.where(by_run["retired"][..., None, None], np.nan, by_run["scores"])
    new = {
        **{
            f"record.{name}": by_run[name][best]
            for name in ("best_genome", "best_score", "best_violation")
        },
        "record.summary": history[made - 1, np.arange(runs)]
        if history.ndim == 3 and len(history)
        else summary,
        "record.generation": made,
        "record.evaluations": by_run["evaluations"].sum(axis=1),
        "record.failures": by_run["failures"].sum(axis=1),
        "record.rejections": zeros,
        "record.last_improved": by_run["improved"][best],
        "record.last_evaluated": by_run["novel"].max(axis=1),
        "record.found_by": zeros,
        "record.extras": as_json([]),
        "history": history,
        "population.genomes": old["genomes"].reshape(runs, -1, old["genomes"].shape[2]),
        "population.scores": scores.reshape(runs, -1, scores.shape[3]),
        "population.violations": old["violations"].reshape(runs, -1),
    }
    if len(arrays.get("memo_rows", ())):
        values = arrays["memo_values"]
        new["cache.runs"], new["cache.generations"] = (
            arrays["memo_rows"] // count,
            0 * arrays["memo_rows"],
        )
        new["cache.scores"] = values[:, 0] if header["objectives"] == 1 else values[:, :-1]
        new["cache.genomes"], new["cache.violations"] = arrays["memo_genomes"], values[:, -1]
    old["scores"] = sign * old["scores"]
    old["watch"][:, :1] *= sign
    added = {
        "batch": 1,
        "constraints": 0,
        "preconditions": False,
        "keep_trials": False,
        "arrays": [],
    }
    return header | added, new | {f"format_1.{name}": array for name, array in old.items()}


def _history(table: np.ndarray, generations: np.ndarray, sign: int) -> np.ndarray:
    """By run, from one by population. One that has left a race counts only its evaluations."""
    runs, count = generations.shape
    if count == 1 or not len(table):
        return table if count == 1 or table.ndim == 2 else table[:, :runs]
    if table.ndim == 2:
        return np.asarray(table / ([count] * (table.shape[1] - 2) + [1, count]))
    steps = np.arange(len(table))[:, None, None]
    each = table[np.minimum(steps, generations - 1), np.arange(runs * count).reshape(runs, count)]
    spent = each[..., -2].sum(axis=2)
    each[steps >= generations] = np.nan
    best, worst = (np.fmin, np.fmax)[::sign]
    with np.errstate(all="ignore"):
        merged: np.ndarray = np.nansum(each, axis=2) / (~np.isnan(each)).sum(axis=2)
    merged[..., 0:-2:3] = best.reduce(each[..., 0:-2:3], axis=2)
    merged[..., 2:-2:3] = worst.reduce(each[..., 2:-2:3], axis=2)
    merged[..., -2] = spent
    return merged


def state_for(optimizer: Optimizer, old: Columns) -> Columns | None:
    """The state of a new optimizer, with the old one's in it; None if it is of another kind."""
    state, everyone = optimizer.save(), np.arange(len(old["keys"]))
    if isinstance(optimizer, Evolution):
        return _filled(state, "", everyone, old, everyone)
    if isinstance(optimizer, Archipelago) and isinstance(optimizer.each, Evolution):
        made, migrated = old["generation"][:: optimizer.count], old["prepared"][:: optimizer.count]
        interval = state["left"] - 1
        left = np.where(made > 0, interval - (made - 1) % interval, interval + 1)
        left[(left == interval) & (made > 1) & (migrated < made)] = 0
        return _filled(state, "each.", everyone, old, everyone) | {"left": left}
    return _race_state(optimizer, state, old) if isinstance(optimizer, Racing) else None


def _race_state(race: Racing, state: Columns, old: Columns) -> Columns:
    runs = race.task.runs
    made, prepared = (
        old[name].reshape(runs, -1).max(axis=1) for name in ("generation", "prepared")
    )
    # The field was cut only once the round's first generation had been prepared.
    rounds = (
        np.searchsorted(race.starts, np.maximum(np.maximum(made - 1, prepared), 0), "right") - 1
    )
    for number in set(rounds.tolist()):
        theirs = (rounds == number).repeat(len(old["keys"]) // runs) & ~old["retired"]
        count = len(state[f"round_{number}.each.keys"]) // runs
        rows = np.flatnonzero((rounds == number).repeat(count))
        state = _filled(state, f"round_{number}.each.", rows, old, np.flatnonzero(theirs))
        state[f"round_{number}.each.generation"][rows] -= max(race.starts[number] - 1, 0)
    return state | {"round": rounds, "generation": made}


def _filled(
    state: Columns, prefix: str, rows: np.ndarray, old: Columns, sources: np.ndarray
) -> Columns:
    """Puts the old populations `sources` in these rows of a genetic algorithm's state."""
    state, capacity = dict(state), max(old["costs"].shape[1], state[f"{prefix}costs"].shape[1])
    for name in ("genomes", "scores", "violations", "costs"):
        new, given = state[prefix + name], old[name][sources]
        state[prefix + name] = new.take(np.arange(capacity) % new.shape[1], axis=1)
        state[prefix + name][rows] = given.take(np.arange(capacity) % given.shape[1], axis=1)
    for name, was in (("restarting", "fresh"), ("last_progress", "watch")):
        old = old | {name: old[was]}
    for name in (
        "size",
        "leader",
        "generation",
        "restarting",
        "keys",
        "shares",
        "tries",
        "wins",
        "last_progress",
    ):
        new, given = state[prefix + name].copy(), old[name][sources]
        new[rows] = given[:, : new.shape[1]] if new.ndim == 2 else given
        state[prefix + name] = new
    empty = (np.arange(capacity) >= state[f"{prefix}size"][:, None]) | (
        state[f"{prefix}generation"] == 0
    )[:, None]
    state[f"{prefix}scores"][empty] = np.nan
    state[f"{prefix}violations"][np.isnan(state[f"{prefix}scores"][..., 0])] = 0
    return state
