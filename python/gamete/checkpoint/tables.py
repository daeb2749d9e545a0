"""Scored genomes as plain arrays for a file, and back. Scores are stored in the user's signs."""

import json
import os
from typing import Any

import numpy as np

from gamete.batches import Batch, Columns, Scores
from gamete.evaluation.ledger import Entries
from gamete.evaluation.objectives import Objectives
from gamete.support.warning import warn_caller

_ARRAY, _PAIRS = "gamete_array", "gamete_dict"


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, (float, int, str)):
        return value
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    if isinstance(value, dict):
        # JSON has only strings for keys.
        if all(isinstance(key, str) and key not in (_ARRAY, _PAIRS) for key in value):
            return dict(zip(value, map(_plain, value.values())))
        return {_PAIRS: _plain(list(value.items()))}
    if isinstance(value, np.floating):
        return float(value)
    if type(value) is np.ndarray and value.dtype.kind in "biufUO":
        items = _plain(value.tolist()) if value.dtype.char in "Og" else value.tolist()
        return {_ARRAY: items, "dtype": value.dtype.str}
    if isinstance(value, np.generic) and value.dtype.kind in "biuU":
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    warn_caller(
        f"a checkpoint holds no code, so an extra of type {type(value).__name__} is saved as text"
    )
    return repr(value)


def _as_key(value: Any) -> Any:
    return tuple(map(_as_key, value)) if isinstance(value, list) else value


def _revived(fields: dict[str, Any]) -> Any:
    if fields.keys() == {_ARRAY, "dtype"}:
        return np.array(fields[_ARRAY], fields["dtype"])
    if fields.keys() == {_PAIRS}:
        return {_as_key(key): value for key, value in fields[_PAIRS]}
    return fields


def as_json(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(_plain(value)).encode(), np.uint8)


def from_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes(), object_hook=_revived)


def arrays_of(entries: Entries, objectives: Objectives) -> Columns:
    batch, scores, generations = entries
    arrays = {
        "genomes": batch.stored,
        "runs": batch.runs,
        "generations": generations,
        "scores": objectives.as_given(scores.values),
        "parts": None
        if isinstance(batch.part, int) and not batch.part
        else batch.part + 0 * batch.runs,
        "tags": batch.tags,
        "violations": scores.violations,
        "constraints": scores.constraints,
    }
    if scores.extras:
        arrays["extras"] = as_json(list(scores.extras))
        for number, column in enumerate(scores.extras.values()):
            plain = column.dtype != object
            arrays[f"extra_{number}" + ("" if plain else "_json")] = (
                column if plain else as_json(column.tolist())
            )
    return {name: array for name, array in arrays.items() if array is not None}


def entries_of(arrays: Columns, objectives: Objectives, words: int, runs: int) -> Entries:
    """It raises ValueError or KeyError if the arrays do not fit."""
    count, width = len(arrays["runs"]), (objectives.count,) * (objectives.count > 1)

    def column(name: str, kind: Any, *shape: int) -> Any:
        array = arrays.get(name)
        if array is not None and (array.dtype, array.shape) != (kind, (count, *shape)):
            raise ValueError(f"its {name} have the wrong form")
        return array if array is None else np.ascontiguousarray(array)

    parts = column("parts", np.int64)
    batch = Batch(
        column("genomes", np.uint64, words).reshape(count, words),
        column("runs", np.int64),
        part=0 if parts is None else parts,
        tags=column("tags", np.int64),
    )
    if ((batch.runs < 0) | (batch.runs >= runs)).any():
        raise ValueError("it names a run that it does not have")
    scores = Scores(objectives.as_given(column("scores", np.float64, *width)))
    scores.violations = column("violations", np.float64)
    if "constraints" in arrays:
        scores.constraints = column("constraints", np.float64, arrays["constraints"].shape[-1])
    if "extras" in arrays:
        scores.extras = {
            name: arrays[f"extra_{number}"]
            if f"extra_{number}" in arrays
            else np.fromiter(from_json(arrays[f"extra_{number}_json"]), object, count)
            for number, name in enumerate(from_json(arrays["extras"]))
        }
    return Entries(batch, scores, column("generations", np.int64).reshape(count))
