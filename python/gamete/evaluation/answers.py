"""What a fitness or a constraint function returns, and the checks of it."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gamete.support.checks import shown

# Types that need no closer look, which keeps the loop over genomes tight.
PLAIN_INTEGERS = frozenset({int, np.int64, np.uint64})
PLAIN_NUMBERS = frozenset({float, np.float64, np.float32, np.int32}) | PLAIN_INTEGERS
# A float holds every integer up to this.
_EXACT = 2**53
FLOAT = np.dtype(np.float64)


class Score:
    """All that one call of a fitness has to say: `return Score(mass, constraints=[g], sag=sag)`.

    Under `vectorized=True`, each field has a row per genome.

    Parameters
    ----------
    score
        What the fitness would otherwise return: a number, or one per objective.
    constraints
        One or several numbers that are at most 0 where the genome is feasible.
    equalities
        One or several numbers that are within the call's `tolerance` of 0 where it is feasible.
    **extras
        Any other outputs, by name. They come back in `Result.extras` and `Result.trials`.
    """

    __slots__ = ("constraints", "equalities", "extras", "score")

    def __init__(
        self, score: Any, /, constraints: Any = None, equalities: Any = None, **extras: Any
    ) -> None:
        self.score, self.constraints, self.equalities = score, constraints, equalities
        self.extras = extras

    def __repr__(self) -> str:
        fields = {"constraints": self.constraints, "equalities": self.equalities, **self.extras}
        given = (f", {name}={shown(value)}" for name, value in fields.items() if value is not None)
        return f"Score({shown(self.score)}{''.join(given)})"


def check_integers(scores: Iterable[Any], source: str) -> None:
    """Scores are compared as floats, so two integers that round alike would tie in silence."""
    for score in scores:
        whole = int(score) if isinstance(score, numbers.Integral) else 0
        if whole.bit_length() > 1023 or int(float(whole)) != whole:
            named = whole if whole.bit_length() < 200 else f"of {whole.bit_length()} bits"
            raise ValueError(
                f"{source} the integer {named}, which a float cannot hold exactly; "
                "keep integer scores within 2**53 of 0, or return a float"
            )


def _numbers(answer: Any, source: str, expected: str) -> np.ndarray:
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
    # A tuple of arrays, as in `return f1, f2`, holds columns.
    return values.T if isinstance(answer, tuple) and values.ndim == 2 else values


def scores_of(
    answer: Any, count: int | None, objectives: int, source: str = "the fitness returned"
) -> np.ndarray:
    """For `count` genomes, or for a single one if that is None."""
    shape = (() if count is None else (count,)) + ((objectives,) if objectives > 1 else ())
    if type(answer) is np.ndarray and answer.shape == shape and answer.dtype.kind in "iuf":
        scores: np.ndarray = answer.astype(FLOAT, order="C")
        if answer.dtype.kind != "f" and (flat := scores.ravel()).dot(flat) >= _EXACT**2:
            check_integers(answer.flat, source)
        return scores
    each = "one number" if objectives == 1 else f"{objectives} numbers (objectives={objectives})"
    expected = each if count is None else f"shape {shape}: {each} for each of {count} genomes"
    values = _numbers(answer, source, expected)
    # One genome's score may come bare, and one objective's in a column or a 1-tuple.
    forms = [
        shape,
        *([(*shape, 1)] if objectives == 1 else []),
        *([shape[1:]] if count == 1 else []),
    ]
    if values.shape not in forms:
        got = f"shape {values.shape}" if values.ndim else "a single number"
        several = objectives == 1 and values.ndim > len(shape) and values.shape[-1] > 1
        hint = ". For several scores, pass objectives=" if several else ""
        raise ValueError(f"{source} {got}; expected {expected}{hint}")
    if values.dtype == object or (np.abs(values.astype(FLOAT)) >= _EXACT).any():
        check_integers(np.array(answer, object).flat, source)
    return values.astype(FLOAT, order="C").reshape(shape)


def _plain_row(answer: Any) -> Sequence[float] | None:
    """The usual forms of several numbers, without the microseconds that an array's checks take."""
    if type(answer) is np.ndarray:
        return answer.tolist() if answer.ndim == 1 and answer.dtype.kind in "iuf" else None
    if type(answer) in PLAIN_NUMBERS:
        return (answer,)
    plain = type(answer) in (tuple, list) and PLAIN_NUMBERS.issuperset(map(type, answer))
    return answer if plain else None


def scores_of_one(answer: Any, objectives: int) -> Iterable[float]:
    row = _plain_row(answer)
    if row is not None and len(row) == objectives:
        return row
    scores: list[float] = scores_of(answer, None, objectives).ravel().tolist()
    return scores


def _holds_boolean(answer: Any) -> bool:
    if isinstance(answer, (list, tuple)):
        return any(type(item) not in PLAIN_NUMBERS and _holds_boolean(item) for item in answer)
    return isinstance(answer, bool) or np.asarray(answer).dtype == np.bool_


def constraints_of(answer: Any, count: int | None, source: str) -> np.ndarray:
    """A row of values for each of `count` genomes, or the row of a single one if that is None."""
    if _holds_boolean(answer):
        raise TypeError(
            f"{source} a boolean, and True would read as violated; expected numbers that are <= 0 "
            "where feasible, such as x[0] - x[1] for x[0] <= x[1]"
        )
    shape = () if count is None else (count,)
    expected = "one or several numbers" + (
        "" if count is None else f" for each of {count} genomes, a row each"
    )
    values = _numbers(answer, source, expected).astype(FLOAT, order="C")
    if count is not None and (values.shape == (0,) or (values.ndim == 0 and count == 1)):
        values = values.reshape(count, values.size)
    if values.shape[: len(shape)] != shape or values.ndim > len(shape) + 1:
        raise ValueError(f"{source} shape {values.shape}; expected {expected}")
    return values if values.ndim > len(shape) else values[..., None]


def constraints_of_one(answer: Any, source: str) -> list[float]:
    row = _plain_row(answer)
    return constraints_of(answer, None, source).tolist() if row is None else list(row)


def violations_of(constraints: np.ndarray) -> np.ndarray:
    """The sum of each row's positive values; infinite where one is NaN."""
    with np.errstate(over="ignore"):
        total: np.ndarray = np.fmin(np.maximum(constraints, 0).sum(axis=1), np.inf) + 0.0
    return total
