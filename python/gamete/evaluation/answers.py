"""Checks of what a fitness or constraint function returns."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gamete.checks import shown

# Types that need no closer look, which keeps the loop over genomes tight.
PLAIN_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, np.int32, np.uint64})


def _floats(answer: Any, source: str, expected: str) -> np.ndarray:
    try:
        values = (
            np.ma.filled(answer.astype(float), np.nan)
            if hasattr(answer, "_mask")
            else np.asarray(answer)
        )
    except ValueError:
        raise ValueError(f"{source} rows of different lengths; expected {expected}") from None
    exotic = values.dtype == object and all(
        isinstance(value, numbers.Number) and not isinstance(value, complex)
        for value in values.flat
    )
    if values.dtype.kind not in "biuf" and not exotic:
        raise TypeError(f"{source} {shown(answer)}; expected {expected}")
    return values.astype(np.float64, order="C")


def _as_rows(values: np.ndarray, answer: Any) -> np.ndarray:
    """A tuple of arrays, as in `return f1, f2`, holds columns."""
    return values.T.copy() if isinstance(answer, tuple) and values.ndim == 2 else values


def scores_of(
    answer: Any, count: int | None, objectives: int, source: str = "the fitness returned"
) -> np.ndarray:
    """For `count` genomes, or for a single one if that is None."""
    shape = (() if count is None else (count,)) + ((objectives,) if objectives > 1 else ())
    if type(answer) is np.ndarray and answer.shape == shape and answer.dtype.kind in "iuf":
        return answer.astype(np.float64, order="C")
    each = "one number" if objectives == 1 else f"{objectives} numbers (objectives={objectives})"
    expected = each if count is None else f"shape {shape}: {each} for each of {count} genomes"
    values = _as_rows(_floats(answer, source, expected), answer)
    if values.shape != shape:
        got = f"shape {values.shape}" if values.ndim else "a single number"
        hint = (
            ". For several scores, pass objectives="
            if objectives == 1 and values.ndim > len(shape) and values.shape[-1] > 1
            else ""
        )
        raise ValueError(f"{source} {got}; expected {expected}{hint}")
    return values


def _plain_row(answer: Any) -> Sequence[float] | None:
    """The usual forms of several numbers, without the microseconds that an array's checks take."""
    if type(answer) is np.ndarray:
        return answer.tolist() if answer.ndim == 1 and answer.dtype.kind in "iuf" else None
    plain = type(answer) in (tuple, list) and PLAIN_NUMBERS.issuperset(map(type, answer))
    return answer if plain else None


def scores_of_one(objectives: int, answer: Any) -> Iterable[float]:
    row = _plain_row(answer)
    if row is not None and 1 < len(row) == objectives:
        return row
    return scores_of(answer, None, objectives).flat


def violation_of_one(answer: Any) -> Iterable[float]:
    row = _plain_row(answer)
    if row is None:
        return violations_of(answer, None).flat
    return (sum([float(value) for value in row if not value <= 0]),)


def _holds_boolean(answer: Any) -> bool:
    if isinstance(answer, (list, tuple)):
        return any(type(item) not in PLAIN_NUMBERS and _holds_boolean(item) for item in answer)
    return isinstance(answer, bool) or np.asarray(answer).dtype == np.bool_


def violations_of(
    answer: Any, count: int | None, source: str = "the constraints returned"
) -> np.ndarray:
    """The sum of each genome's positive values; infinite where one is NaN."""
    if _holds_boolean(answer):
        raise TypeError(
            f"{source} a boolean, and True would read as violated; expected numbers that are <= 0 "
            "where feasible, such as x[0] - x[1] for x[0] <= x[1]"
        )
    shape = () if count is None else (count,)
    expected = "one or several numbers" + (
        "" if count is None else f" for each of {count} genomes, a row each"
    )
    values = _as_rows(_floats(answer, source, expected), answer)
    if values.shape[: len(shape)] != shape or values.ndim > len(shape) + 1:
        raise ValueError(f"{source} shape {values.shape}; expected {expected}")
    excess = np.maximum(values, 0)
    with np.errstate(over="ignore"):
        total: np.ndarray = (
            np.fmin(excess.sum(axis=-1) if values.ndim > len(shape) else excess, np.inf) + 0.0
        )
    return total
